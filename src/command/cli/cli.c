#include "command/cli/cli.h"

#include "command/common/terminal.h"
#include "library/base/buffer.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>

static const char OVERVIEW[] =
    "Usage: cudalog COMMAND [OPTION]...\n"
    "\n"
    "Says which CUDA call or kernel failed, why, and in which line of your code.\n"
    "\n"
    "  run -- PROGRAM    watch a program, with no rebuild, and sum up what failed\n"
    "  inspect [PID]...  say what a running job is waiting for\n"
    "  report FILE...    sum up a job's saved logs, its output, or GPU core dumps\n"
    "  doctor            say what keeps CUDA from working on this machine\n"
    "\n"
    "Where to start:\n"
    "  invalid argument, or any failing call    cudalog run -- PROGRAM\n"
    "  illegal memory access, or an assert      cudalog run --track -- PROGRAM\n"
    "  a job that hangs                         cudalog inspect\n"
    "  a job that has died already              cudalog report slurm-1234.out\n"
    "  CUDA does not start                      cudalog doctor\n"
    "\n"
    "cudalog COMMAND --help lists its options. cudalog --version shows the version.\n";

static const char RUN[] =
    "Usage: cudalog run [OPTION]... -- PROGRAM [ARGUMENT]...\n"
    "\n"
    "Watches a program and its children, and sums up what failed. It needs a driver\n"
    "for CUDA 12.9 or later, and no rebuild.\n"
    "\n"
    "To learn more:\n"
    "  --track                name the line that launched a kernel that faults, and\n"
    "                         those that hold memory\n"
    "  --stall DURATION       --track, and inspect the job when it stands still and\n"
    "                         no GPU work has finished for that long: 90s, 5m, 1h\n"
    "  --kernel-faults[=DIR]  --track, and name the line inside a kernel that faults,\n"
    "                         from a GPU core dump. A fault then ABORTS the process.\n"
    "                         DIR keeps the dumps; --exec and several hosts need it\n"
    "  --modules DIR          save PTX, cubins and fatbins that fail to load, with\n"
    "                         the compiler's errors\n"
    "  --frames all           show every frame and every thread\n"
    "  --break                raise SIGTRAP at the first error, for a debugger\n"
    "\n"
    "For scripts and CI:\n"
    "  --error-exitcode N     exit with N after a primary error or a lost log, or if\n"
    "                         nothing was watched\n"
    "  --if-failed            print nothing at all unless the job fails\n"
    "  --quiet                show no incidents as they happen; the summary stays\n"
    "  --exec                 become the program; there is then no summary\n"
    "  --attach HOW           injection (default), or preload, which also works under\n"
    "                         a profiler, and where the driver is never started\n"
    "  --libraries LIST       whose errors to hear: cudnn,nccl (default), cublas, all\n"
    "                         or none. cublas takes cuBLASLt's logger\n"
    "\n"
    "Outputs. A PATH expands %h (host), %p (process), %r (rank), %j (job) and %%:\n"
    "  --json PATH            write JSON Lines, for cudalog report\n"
    "  --file PATH            write text\n"
    "  --trace PATH           keep a Chrome trace\n"
    "  --metrics PATH         keep a Prometheus textfile\n"
    "  --syslog[=SOCKET]      write to syslog\n"
    "  --view KIND            incidents (default), or messages for every raw line\n"
    "  --level LEVEL          warning (default) or error\n"
    "  --routine              include the probes that healthy programs make\n"
    "  --call-sites           include each incident's stack\n"
    "  --repeat-limit N       pass N repeats in 10 s; 0 for all (5 on stderr)\n";

static const char INSPECT[] =
    "Usage: cudalog inspect [--json] [--frames all] [--intrusive] [PID]...\n"
    "\n"
    "Looks at running processes and their descendants for two seconds, and says\n"
    "where each rank stands and what it waits for. With no PID, it takes your\n"
    "processes that have a GPU open. They need not have been started under cudalog.\n"
    "\n"
    "  --json        write what was seen, for cudalog report to merge over hosts:\n"
    "                srun --overlap cudalog inspect --json > stuck.jsonl\n"
    "  --frames all  show every frame, and idle threads too\n"
    "  --intrusive   also do what can harm the job: stop threads for stacks that\n"
    "                cannot be had otherwise, which can cut a call short, and ask\n"
    "                versions of NCCL that can crash when asked\n";

static const char REPORT[] =
    "Usage: cudalog report [--json] [--frames all] [FILE|FOLDER]...\n"
    "\n"
    "Sums up saved logs, or standard input: cudalog's JSON Lines and text, the\n"
    "driver's CUDA_LOG_FILE, what a job printed by itself, .gz files of those, and\n"
    "GPU core dumps.\n"
    "\n"
    "  --json        write the summary as JSON\n"
    "  --frames all  show every frame of a call site\n";

static const char DOCTOR[] =
    "Usage: cudalog doctor [--json] [--strict] [FILE|FOLDER]...\n"
    "\n"
    "Starts CUDA on each GPU, and says what is wrong with this machine. Given\n"
    "programs, libraries or folders, it also says which of NVIDIA's libraries they\n"
    "need and cannot find.\n"
    "\n"
    "  --json    write the result as JSON\n"
    "  --strict  exit with 1 on any problem, not only if cudalog cannot work here\n";

int cudalog_help(const char *command) {
    static const char *const PAGES[][2] = {
        {"run", RUN}, {"inspect", INSPECT}, {"report", REPORT}, {"doctor", DOCTOR}};
    const char *page = OVERVIEW;
    for (size_t i = 0; i < CUDALOG_COUNT_OF(PAGES); i++) {
        if (strcmp(command, PAGES[i][0]) == 0) {
            page = PAGES[i][1];
        }
    }
    (void)fputs(page, stdout);
    return 0;
}

int cudalog_usage_error(const char *subject, const char *message) {
    cudalog_say(subject, message);
    (void)fputs("Try 'cudalog --help'.\n", stderr);
    return 2;
}

int cudalog_option_error(int result, char **argv) {
    const char letter[] = {'-', (char)optopt, '\0'};
    return cudalog_usage_error(optopt > ' ' && optopt <= '~' ? letter : argv[optind - 1],
                               result == ':' ? "this option needs a value" : "unknown option");
}

int cudalog_read_summary_flags(int argc, char **argv, cudalog_summary_flags *out) {
    enum {
        JSON = 256,
        FRAMES,
        INTRUSIVE
    };
    static const struct option KNOWN[] = {{"intrusive", no_argument, NULL, INTRUSIVE},
                                          {"json", no_argument, NULL, JSON},
                                          {"frames", required_argument, NULL, FRAMES},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    const struct option *const known = strcmp(argv[0], "inspect") == 0 ? KNOWN : KNOWN + 1;
    for (int found; (found = getopt_long(argc, argv, ":h", known, NULL)) != -1;) {
        if (found == JSON) {
            out->as_json = true;
        } else if (found == INTRUSIVE) {
            out->intrusive = true;
        } else if (found != FRAMES) {
            return found == 'h' ? cudalog_help(argv[0]) : cudalog_option_error(found, argv);
        } else if (!(out->all_frames = strcmp(optarg, "all") == 0)) {
            return cudalog_usage_error("--frames", "its only value is all");
        }
    }
    return -1;
}

bool cudalog_flush_output(void) {
    const bool written = fflush(stdout) == 0 && !ferror(stdout);
    if (!written) {
        cudalog_say("standard output", strerror(errno));
    }
    return written;
}
