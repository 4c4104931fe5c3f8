#include "command/common/pattern.h"
#include "command/common/times.h"
#include "command/input/printed.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define STATUS "(?<status>\\d{1,3})\\b"
#define SIGNAL "(?<signal>\\d{1,2})\\b"
#define EXIT_CODE "(?:-" SIGNAL "|" STATUS ")"
#define RANK "(?<ranks>\\d{1,9})"
#define PID "\\(pid: (?<pid>\\d{1,9})\\)"
#define DEATH \
    "Killed|Aborted|Segmentation fault|Bus error|Illegal instruction|Floating point exception"
/* From Slurm 24, a time in brackets may stand for the daemon's name. */
#define SLURM "^(?:slurmstepd[^ :]*: |srun: )?error: "

typedef enum {
    OTHERS,
    TORCHRUNS,
    SLURMS
} teller;

/* The first row that matches counts. */
static const struct {
    const char *pattern;
    teller teller;
    cudalog_end_reason reason;
} ENDS[] = {
    {"(?s)^(?:(?<first>Root Cause).*?|Failures:.*?)?time +: "
     "(?<day>[\\d-]+)_(?<clock>\\S+).*?\\brank +: " RANK " \\(local_rank.*?exitcode +: " EXIT_CODE
     " " PID,
     TORCHRUNS, 0},
    {"failed \\(exitcode: " EXIT_CODE "\\) local_rank: (?<local_rank>\\d{1,9}) " PID, TORCHRUNS, 0},
    {SLURM ".*(?: oom[_-]kill event|: Out Of Memory|Exceeded job memory limit)", SLURMS,
     CUDALOG_REASON_HOST_MEMORY},
    {SLURM "\\*.* DUE TO TIME LIMIT", SLURMS, CUDALOG_REASON_TIME_LIMIT},
    {SLURM "\\*.* DUE TO PREEMPTION", SLURMS, CUDALOG_REASON_PREEMPTED},
    {SLURM "\\*.* DUE TO NODE FAILURE", SLURMS, CUDALOG_REASON_NODE_FAILURE},
    {SLURM "\\*.* DUE TO TASK FAILURE", SLURMS, CUDALOG_REASON_TASK_FAILURE},
    {"^srun: (?:Job step aborted|Terminating )", SLURMS, CUDALOG_REASON_LAUNCHER},
    {SLURM "\\*.* DUE TO JOB REQUEUE", SLURMS, CUDALOG_REASON_REQUEUED},
    {SLURM "\\*.* CANCELLED AT ", SLURMS, CUDALOG_REASON_CANCELLED},
    {"^srun: error: \\S+: tasks? (?<ranks>[\\d,-]+): (?:Exited with exit code " STATUS
     "|(?<name>Terminated|" DEATH "))",
     SLURMS, 0},
    {"(?s)^(?<first>MPI_ABORT) was invoked on rank " RANK
     "(?:.*?[Ee]rrorcode:? (?<status>-?\\d+))?",
     OTHERS, 0},
    {"(?s)^\\w+ (?<first>noticed) that process rank " RANK " .*?exited\\son\\ssignal " SIGNAL,
     OTHERS, 0},
    {"^(?<first>Process name): \\[\\S+," RANK "\\]\\s+Exit code: +" STATUS, OTHERS, 0},
    {"^(?<first>Abort)\\((?<status>-?\\d+)\\) on node " RANK " .*MPI_Abort", OTHERS, 0},
    {"^\\S+: rank " RANK " (?:exited with code " STATUS "|died from signal " SIGNAL ")", OTHERS, 0},
    {"^(?:kernel: )?(?:Memory cgroup o|O)ut of memory: Killed process|^ *Reason: +OOMKilled",
     OTHERS, CUDALOG_REASON_HOST_MEMORY},
    {"^(?:(?:Process finished|\\S*Process completed) with exit code(?! -)|\\S+ exited with code|"
     "= +EXIT CODE:|Exit Code: *) (?!0)" EXIT_CODE,
     OTHERS, 0},
    {"^\\S+ Main process exited, code=(?:exited, status=(?!0)" STATUS "|dumped, status=" SIGNAL ")",
     OTHERS, 0},
    {"\\] exits with return code = (?!0)" EXIT_CODE, OTHERS, 0},
    {"^(?:\\S+: line \\d+: +\\d+ |\\[\\d+\\][+-]? +(?:\\d+ )?|(?:\\[\\S+\\] )?Signal: )?"
     "(?<name>" DEATH ")(?: +\\((?:core dumped|\\d+)\\)|$|\\n|  |(?<=\\d Killed) )",
     OTHERS, 0},
    {"^zsh: (?<name>killed|abort|segmentation fault|bus error) ", OTHERS, 0},
};

static uint8_t signal_called(const char *name) {
    static const int NUMBERS[] = {SIGKILL, SIGTERM, SIGABRT, SIGSEGV, SIGBUS, SIGILL, SIGFPE};
    for (size_t i = 0; i < CUDALOG_COUNT_OF(NUMBERS); i++) {
        if (name[0] != '\0' && strncasecmp(strsignal(NUMBERS[i]), name, strlen(name)) == 0) {
            return (uint8_t)NUMBERS[i];
        }
    }
    return 0;
}

/* torchrun's times are in whole seconds, so its root cause gets the earlier turn. */
static cudalog_seen_end describe_end(const cudalog_match *found, cudalog_end_reason reason) {
    /* MPI_Abort takes any number, of which a status keeps the low byte. */
    const uint8_t status = (uint8_t)strtol(cudalog_group(found, "status"), NULL, 10);
    const int32_t signal = cudalog_group_number(found, "signal");
    const int32_t pid = cudalog_group_number(found, "pid");
    const bool is_first = cudalog_group_start(found, "first") != NULL;
    const char *time =
        cudalog_sprint("%s %s", cudalog_group(found, "day"), cudalog_group(found, "clock"));
    uint64_t time_ns = 0;
    const bool has_turn = cudalog_scan_local_time(&time, &time_ns) || is_first;
    return (cudalog_seen_end){
        .how = {.status = status,
                .exited = status != 0,
                .signal = signal > 0 && signal < NSIG ? (uint8_t)signal
                                                      : signal_called(cudalog_group(found, "name")),
                .reason = (uint8_t)reason},
        .pid = pid > 0 ? (uint32_t)pid : 0,
        .turn = has_turn ? time_ns / CUDALOG_SECOND * 2 + (is_first ? 1 : 2) : 0};
}

bool cudalog_read_end(const char *words, cudalog_told_end *out) {
    cudalog_match found;
    const size_t length = strlen(words);
    const bool may_be_slurms = cudalog_has("^(?:srun|slurmstepd|error)", words);
    size_t i = 0;
    while (i < CUDALOG_COUNT_OF(ENDS) &&
           ((ENDS[i].teller == SLURMS && !may_be_slurms) ||
            !cudalog_search_within(ENDS[i].pattern, words, length, &found))) {
        i++;
    }
    if (i < CUDALOG_COUNT_OF(ENDS) && out != NULL) {
        *out =
            (cudalog_told_end){describe_end(&found, ENDS[i].reason), cudalog_group(&found, "ranks"),
                               cudalog_group_number(&found, "local_rank"),
                               ENDS[i].teller == TORCHRUNS, ENDS[i].teller == SLURMS};
    }
    return i < CUDALOG_COUNT_OF(ENDS);
}

#define WORK                                                                             \
    "(?<timed_out>operation timeout: )?WorkNCCL\\((?:SeqNum=(?<sequence>\\d{1,9}), )?"   \
    "OpType=(?<collective>\\w{1,31})(?:, NumelIn=(?<elements>\\d{1,18}))?[^)]*\\(ms\\)=" \
    "(?<milliseconds>\\d{1,9})"
#define NCCL2_TIME_OUT \
    "\\[rank=\\d+\\].* (?<timed_out>Operation timed out) after (?<milliseconds>\\d{1,9}) ms"
#define PROGRESS                                                                       \
    "\\[PG (?:ID \\d+ PG GUID |ID )?(?<group>\\d{1,9})(*COMMIT).*?"                    \
    "(?<failed>(?:by watchdog|Timeout at NCCL work).*?)?ast enqueued (?:NCCL )?work: " \
    "(?<enqueued>\\d{1,9})"

bool cudalog_read_watchdog(const char *words, cudalog_caller caller, cudalog_printed *out) {
    cudalog_match found;
    if (!cudalog_has("\\[PG |WorkNCCL|\\[rank=|collective", words)) {
        return false;
    }
    const bool is_progress = cudalog_search(PROGRESS, words, &found);
    const bool is_unfinished = !is_progress && (cudalog_search(WORK, words, &found) ||
                                                cudalog_search(NCCL2_TIME_OUT, words, &found));
    const bool is_caller =
        caller.python_depth != 0 && cudalog_has("of the failed collective", words);
    if (!is_progress && !is_unfinished && !is_caller) {
        return false;
    }
    cudalog_watchdog *const seen = CUDALOG_NEW(cudalog_watchdog);
    seen->caller = caller;
    *(is_progress     ? &out->progress
      : is_unfinished ? &out->unfinished
                      : &out->collectives_caller) = seen;
    if (is_progress || is_unfinished) {
        const char *const elements = cudalog_group_start(&found, "elements");
        seen->collective = cudalog_group(&found, "collective");
        seen->sequence = cudalog_group_number(&found, "sequence");
        seen->elements = elements != NULL ? strtoll(elements, NULL, 10) : CUDALOG_UNKNOWN;
        seen->timed_out = cudalog_group_start(&found, "timed_out") != NULL;
        seen->seconds =
            seen->timed_out ? cudalog_group_number(&found, "milliseconds") / 1000 : CUDALOG_UNKNOWN;
        seen->group = cudalog_group_number(&found, "group");
        seen->enqueued = cudalog_group_number(&found, "enqueued");
        seen->failed = cudalog_group_start(&found, "failed") != NULL;
    }
    return true;
}
