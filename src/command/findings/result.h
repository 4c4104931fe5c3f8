/* The *result* has every verdict. docs/results.md says what each field means. */
#ifndef CUDALOG_FINDINGS_RESULT_H
#define CUDALOG_FINDINGS_RESULT_H

#include "command/common/style.h"
#include "command/facts/assertion.h"
#include "command/facts/facts.h"
#include "command/facts/xid.h"
#include "command/frames/place.h"

/* Where and when something happened. */
typedef struct cudalog_moment {
    int32_t rank;
    int32_t local_rank;
    int32_t pid;
    const char *host;
    const char *file;
    const char *prefix;
    const char *time;
    int64_t line;
    const char *scope;
} cudalog_moment;
CUDALOG_SHAPE(cudalog_moment, FIELD(rank), FIELD(host), FIELD(pid), FIELD(file), FIELD(prefix),
              FIELD(local_rank), FIELD(time), FIELD(line), FIELD(scope));

/* What a job printed of a failure, in its own words. */
typedef struct cudalog_exception {
    const char *words;
    const char *raised_from;
    cudalog_where where;
    bool is_cuda_error;
    bool ran_on;
    cudalog_moment first;
} cudalog_exception;
CUDALOG_SHAPE(cudalog_exception, FIELD(words), FIELD(raised_from), WITHIN(where, cudalog_where),
              FIELD(is_cuda_error), FIELD(ran_on), INNER(first, cudalog_moment));

typedef struct cudalog_step {
    cudalog_step_kind was;
    cudalog_where where;
} cudalog_step;
CUDALOG_SHAPE(cudalog_step, WORD(was, cudalog_step_name), WITHIN(where, cudalog_where));

typedef CUDALOG_LIST_OF(cudalog_step *) cudalog_steps;

typedef struct cudalog_told_allocation {
    uint64_t bytes;
    int64_t bytes_past;
    int64_t bytes_before;
    cudalog_steps pointer;
    const char *allocator; /* a framework that reserved it, to share it out */
    bool tensor;
    uint32_t argument; /* the position of one that points into it, or 0 */
} cudalog_told_allocation;
CUDALOG_SHAPE(cudalog_told_allocation, ALWAYS(bytes), FIELD(bytes_past), FIELD(bytes_before),
              LIST(pointer, cudalog_step), FIELD(allocator), FIELD(tensor), FIELD(argument));

static inline bool cudalog_was_released(const cudalog_told_allocation *allocation) {
    const size_t steps = allocation != NULL ? allocation->pointer.count : 0;
    return steps != 0 && allocation->pointer.items[steps - 1]->was != CUDALOG_STEP_ALLOCATED;
}

typedef CUDALOG_LIST_OF(cudalog_told_allocation *) cudalog_told_allocations;

/* A kernel's bad one, from a core dump. */
typedef struct cudalog_told_address {
    uint64_t value;
    bool null;
    uint64_t multiple_of; /* of a misaligned one */
    cudalog_told_allocations allocations;
} cudalog_told_address;
CUDALOG_SHAPE(cudalog_told_address, HEX(value, .always = true), FIELD(null), FIELD(multiple_of),
              LIST(allocations, cudalog_told_allocation));

/* Of host code. */
typedef struct cudalog_crash {
    cudalog_where where;
    uint64_t address;
    bool has_address;
    bool null;
    const cudalog_told_allocation *allocation;
    const char *hint;
} cudalog_crash;
CUDALOG_SHAPE(cudalog_crash, WITHIN(where, cudalog_where), HEX(address, IF(has_address)),
              FIELD(null), OBJECT(allocation, cudalog_told_allocation), FIELD(hint));

/* The end of a process, or of the whole job. */
typedef struct cudalog_going {
    cudalog_moment at;
    cudalog_end how;
    bool whole_job;
    bool stopped;
    bool unsure;
    bool no_cuda_error;
    const cudalog_moment *victim;
    int64_t cause; /* its index */
    const cudalog_exception *exception;
    const cudalog_crash *crash;
} cudalog_going;
CUDALOG_SHAPE(cudalog_going, WITHIN(at, cudalog_moment), WITHIN(how, cudalog_end), FIELD(whole_job),
              FIELD(stopped), FIELD(unsure), FIELD(no_cuda_error), OBJECT(victim, cudalog_moment),
              FIELD(cause), OBJECT(exception, cudalog_exception), OBJECT(crash, cudalog_crash));

typedef struct cudalog_told_argument {
    uint32_t position;
    const char *type;
    const char *value; /* as its type would print it; "" for a struct */
    bool is_pointer;
    bool null;
    bool host;
    uint64_t address; /* where its allocation begins, and how far into that it points */
    uint64_t offset;
    const cudalog_told_allocation *allocation;
} cudalog_told_argument;
CUDALOG_SHAPE(cudalog_told_argument, ALWAYS(position), FIELD(type), FIELD(value), FIELD(is_pointer),
              FIELD(null), FIELD(host), HEX(address, .key = "start"), FIELD(offset),
              OBJECT(allocation, cudalog_told_allocation));

typedef struct cudalog_told_launch {
    cudalog_where where;
    cudalog_work_kind work;
    const char *kernel;
    const char *full_name;
    bool is_librarys;
    bool has_shape;
    uint32_t grid_dim[3];
    uint32_t block_dim[3];
    uint64_t launches_since;
    CUDALOG_LIST_OF(cudalog_told_argument *) arguments;
    bool given_freed_memory;                               /* itself, or one of its kernels */
    CUDALOG_LIST_OF(struct cudalog_told_launch *) kernels; /* the suspects in a graph */
} cudalog_told_launch;
CUDALOG_SHAPE(cudalog_told_launch, WITHIN(where, cudalog_where), WORD(work, cudalog_work_name),
              FIELD(kernel), FIELD(full_name), FIELD(grid_dim, IF(has_shape)),
              FIELD(block_dim, IF(has_shape)), ALWAYS(launches_since),
              LIST(arguments, cudalog_told_argument), FIELD(given_freed_memory),
              LIST(kernels, cudalog_told_launch));

typedef struct cudalog_suspects {
    CUDALOG_LIST_OF(cudalog_told_launch *) launches;
    const char *launch_unknown;
} cudalog_suspects;
CUDALOG_SHAPE(cudalog_suspects, LIST(launches, cudalog_told_launch), FIELD(launch_unknown));

/* The kernel, if just one is left to be guilty. Else NULL. */
static inline const cudalog_told_launch *cudalog_guilty_kernel(const cudalog_suspects *suspects) {
    const cudalog_told_launch *const only =
        suspects->launches.count == 1 && suspects->launch_unknown[0] == '\0'
            ? suspects->launches.items[0]
            : NULL;
    return only == NULL || only->work == CUDALOG_WORK_KERNEL ? only
           : only->kernels.count == 1                        ? only->kernels.items[0]
                                                             : NULL;
}

/* Graphs count too. */
static inline size_t cudalog_count_kernels(const cudalog_suspects *suspects) {
    size_t count = 0;
    CUDALOG_EACH(launch, suspects->launches) {
        count += launch->work == CUDALOG_WORK_KERNEL || launch->work == CUDALOG_WORK_GRAPH;
    }
    return count;
}

/* The live allocations of one line. */
typedef struct cudalog_holding {
    cudalog_where where;
    uint64_t bytes;
    uint64_t count;
    const char *allocator;
} cudalog_holding;
CUDALOG_SHAPE(cudalog_holding, WITHIN(where, cudalog_where), ALWAYS(bytes), ALWAYS(count),
              FIELD(allocator));

/* A process's share of a GPU's memory. */
typedef struct cudalog_share {
    const char *name;
    cudalog_gpu_holder holder;
} cudalog_share;
CUDALOG_SHAPE(cudalog_share, FIELD(name), WITHIN(holder, cudalog_gpu_holder));

typedef CUDALOG_LIST_OF(cudalog_share *) cudalog_shares;

typedef struct cudalog_told_gpu {
    const char *name;
    cudalog_gpu figures; /* only some of them */
    int64_t job_bytes;
    int64_t others_bytes;
    int64_t hidden_bytes;
    cudalog_shares job;
    cudalog_shares others;
    bool job_may_be_among_others;

    /* The rest is doctor's. */
    const char *model;
    int32_t device;
    bool has_health;
    bool healthy;
    bool was_tried;
    bool starts;
    const char *failure;
} cudalog_told_gpu;
CUDALOG_SHAPE(cudalog_told_gpu, FIELD(name), WITHIN(figures, cudalog_gpu), FIELD(job_bytes),
              LIST(job, cudalog_share), FIELD(others_bytes), LIST(others, cudalog_share),
              FIELD(job_may_be_among_others), FIELD(hidden_bytes), FIELD(model),
              FIELD(healthy, IF(has_health)), FIELD(device), FIELD(starts, IF(was_tried)),
              FIELD(failure));

typedef CUDALOG_LIST_OF(cudalog_told_gpu *) cudalog_told_gpus;

typedef struct cudalog_shortage {
    uint64_t requested_bytes; /* these six are from tracking */
    uint64_t held_bytes;
    uint64_t tensor_bytes;
    uint64_t growing_steps;
    int32_t device;
    CUDALOG_LIST_OF(cudalog_holding *) holders;
    cudalog_told_gpus gpus;
    const cudalog_host_memory *host;
    double seconds_later;
    bool process_had_gone;
    bool mostly_free;
    bool full_of_tensors; /* where there is no verdict */
    cudalog_memory_verdict verdict;
} cudalog_shortage;
CUDALOG_SHAPE(cudalog_shortage, FIELD(requested_bytes), FIELD(held_bytes), FIELD(tensor_bytes),
              FIELD(growing_steps), FIELD(device), LIST(holders, cudalog_holding),
              LIST(gpus, cudalog_told_gpu), OBJECT(host, cudalog_host_memory), FIELD(seconds_later),
              FIELD(process_had_gone), FIELD(mostly_free), FIELD(full_of_tensors),
              WORD(verdict, cudalog_verdict_name));

typedef struct cudalog_told_xid {
    cudalog_xid said;
    bool has_address;
    const char *meaning;
    const char *action;
    int32_t gpu;
    bool null;
    const char *host_mapping;
    cudalog_told_allocations allocations;
} cudalog_told_xid;
CUDALOG_SHAPE(cudalog_told_xid, FIELD(said.number, .key = "number"),
              FIELD(said.of_switch, .key = "switch"), FIELD(meaning), FIELD(action),
              FIELD(said.pci, .key = "pci"), FIELD(said.pid, .key = "pid", .from_one = true),
              FIELD(said.program, .key = "program"),
              HEX(said.address, .key = "address", IF(has_address)),
              FIELD(said.access, .key = "access"), FIELD(gpu), FIELD(null), FIELD(host_mapping),
              LIST(allocations, cudalog_told_allocation));

typedef struct cudalog_cause {
    const char *text;
    cudalog_severity severity;
    cudalog_role role;
    cudalog_source source;
    uint32_t code;
    const char *code_name;
    const char *api;
    const char *cause;
    const char *words; /* that the job printed */
    const char *hint;
    cudalog_blame blame;
    bool sticky;
    const cudalog_told_xid *xid;
    const cudalog_assertion *assertion;
    const cudalog_kernel *kernel;
    cudalog_where where;

    bool noticed_by_several_calls;
    bool has_outcome;
    bool survived;
    bool excused;
    bool at_least;
    cudalog_numbers ranks;
    uint64_t count;
    uint64_t follow_ons;
    uint64_t retries;
    uint64_t processes;
    double ran_on_seconds;
    cudalog_moment first;

    const cudalog_told_address *address;
    bool launched_it;
    const char *culprit;
    const char *deed; /* of work that is not named */
    cudalog_suspects suspects;
    cudalog_shortage memory;
    cudalog_steps pointer;

    const char *diagnosis;
    cudalog_texts also_found;
    cudalog_texts checked;
    bool nvml_timed_out;
} cudalog_cause;
CUDALOG_SHAPE(cudalog_cause, FIELD(text), WORD(severity, cudalog_severity_name),
              WORD(role, cudalog_role_name), WORD(source, cudalog_library_word), FIELD(code),
              FIELD(code_name), FIELD(api), FIELD(cause), FIELD(words), FIELD(hint),
              WORD(blame, cudalog_blame_name), FIELD(sticky), OBJECT(xid, cudalog_told_xid),
              OBJECT(assertion, cudalog_assertion), OBJECT(kernel, cudalog_kernel),
              FIELD(noticed_by_several_calls), FIELD(survived, IF(has_outcome)),
              VALUES(ranks, .always = true), ALWAYS(count), ALWAYS(follow_ons), FIELD(retries),
              FIELD(excused), FIELD(ran_on_seconds), FIELD(at_least), ALWAYS(processes),
              INNER(first, cudalog_moment, .always = true), WITHIN(where, cudalog_where),
              OBJECT(address, cudalog_told_address), FIELD(launched_it), FIELD(culprit),
              FIELD(deed), WITHIN(suspects, cudalog_suspects), INNER(memory, cudalog_shortage),
              LIST(pointer, cudalog_step), FIELD(diagnosis), VALUES(also_found), VALUES(checked),
              FIELD(nvml_timed_out));

/* The processes that stood at the same launches. */
typedef struct cudalog_unfinished {
    cudalog_numbers ranks;
    uint64_t processes;
    cudalog_moment first;
    cudalog_suspects suspects;
    bool finished;
    double seconds;
} cudalog_unfinished;
CUDALOG_SHAPE(cudalog_unfinished, VALUES(ranks, .always = true), INNER(first, cudalog_moment),
              WITHIN(suspects, cudalog_suspects), FIELD(finished), ALWAYS(processes),
              FIELD(seconds));

typedef CUDALOG_LIST_OF(cudalog_unfinished *) cudalog_unfinished_list;

typedef enum cudalog_wait {
    CUDALOG_WAIT_GPU = 1,
    CUDALOG_WAIT_COLLECTIVE,
    CUDALOG_WAIT_BACKWARD,
    CUDALOG_WAIT_LOCK,
    CUDALOG_WAIT_DATA_LOADER,
    CUDALOG_WAIT_CHILD,
    CUDALOG_WAIT_IO,
    CUDALOG_WAIT_SIGNAL,
    CUDALOG_WAIT_SLEEP,
    CUDALOG_WAIT_RUNNING,
    CUDALOG_WAIT_MOVING,
    CUDALOG_WAIT_STOPPED,
    CUDALOG_WAIT_DEBUGGER,
    CUDALOG_WAIT_KERNEL,
    CUDALOG_WAIT_UNKNOWN
} cudalog_wait;
CUDALOG_WORDS(cudalog_wait_name, "gpu", "collective", "backward", "lock", "data_loader", "child",
              "io", "signal", "sleep", "running", "moving", "stopped", "debugger", "kernel",
              "unknown");

/* What something is to an inspected member. */
typedef enum cudalog_relation {
    CUDALOG_IS_MEMBER,
    CUDALOG_IS_THREAD,
    CUDALOG_IS_HELPER,
    CUDALOG_IS_ASIDE
} cudalog_relation;
CUDALOG_WORDS(cudalog_relation_name, "thread", "helper", "aside");

/* A group that stands at one place, by a watchdog's word or by an inspection. */
typedef struct cudalog_waiting {
    cudalog_numbers ranks;
    bool timed_out;
    bool behind;
    const char *collective;
    int64_t sequence;
    int64_t elements;
    int64_t seconds;

    cudalog_wait waits_for;
    cudalog_relation role;
    cudalog_relation meanwhile; /* what works */
    cudalog_moment first;
    cudalog_thread_traits traits;
    cudalog_where where;
    cudalog_numbers pids;
    uint64_t processes;
    uint64_t threads;
    uint64_t moved;
    bool unknown_python;
    bool progress;
    bool odd;
    CUDALOG_LIST_OF(struct cudalog_waiting *) others;
    uint64_t others_left_out;
} cudalog_waiting;
CUDALOG_SHAPE(cudalog_waiting, VALUES(ranks, .always = true), FIELD(timed_out), FIELD(behind),
              FIELD(collective), FIELD(sequence), FIELD(elements), FIELD(seconds),
              WORD(waits_for, cudalog_wait_name), WORD(role, cudalog_relation_name),
              WORD(meanwhile, cudalog_relation_name), INNER(first, cudalog_moment),
              WITHIN(traits, cudalog_thread_traits), FIELD(unknown_python),
              WITHIN(where, cudalog_where), FIELD(processes), FIELD(threads), VALUES(pids),
              FIELD(moved), FIELD(progress), FIELD(odd), LIST(others, cudalog_waiting),
              FIELD(others_left_out));

typedef CUDALOG_LIST_OF(cudalog_waiting *) cudalog_waiting_list;

typedef struct cudalog_inspection {
    const char *time;
    uint64_t seconds;
    cudalog_occasion occasion;
    uint64_t processes;
    uint64_t unranked;
    uint64_t unread;
    uint64_t moved;
    uint64_t odd;
    uint64_t left_out;
    uint64_t idle_threads;
    cudalog_collectives collectives;
    bool collectives_agree;
    bool collectives_unsound;
    bool nccl_not_asked;
    const char *nccl_version;
    cudalog_unfinished_list unfinished;
} cudalog_inspection;
CUDALOG_SHAPE(cudalog_inspection, FIELD(time), ALWAYS(seconds), WITHIN(occasion, cudalog_occasion),
              ALWAYS(processes), ALWAYS(unranked), ALWAYS(unread), ALWAYS(moved),
              ALWAYS(idle_threads), ALWAYS(odd), FIELD(left_out),
              LIST(collectives, cudalog_collective), FIELD(collectives_agree),
              FIELD(collectives_unsound), FIELD(nccl_not_asked), FIELD(nccl_version),
              LIST(unfinished, cudalog_unfinished));

/* An Xid that failed no call, or a host with hardware errors in several attempts. */
typedef struct cudalog_host_trouble {
    const char *host;
    const char *text;
    uint64_t attempts;
} cudalog_host_trouble;
CUDALOG_SHAPE(cudalog_host_trouble, ALWAYS(host), FIELD(text), FIELD(attempts));

typedef CUDALOG_LIST_OF(cudalog_host_trouble *) cudalog_host_troubles;

/* Of one attempt. */
typedef struct cudalog_told_run {
    cudalog_membership of;
    uint64_t processes;
    bool on_several_hosts;
    const cudalog_going *ending;
    CUDALOG_LIST_OF(cudalog_exception *) other_exceptions;
    cudalog_waiting_list waiting;
    const char *hint; /* on those */
    const cudalog_inspection *inspection;
    const cudalog_moment *first;
    int64_t first_cause;
    const cudalog_moment *too_close_to_order;
    bool times_are_incomplete;
    const cudalog_moment *decisive;
    bool cause_may_have_ended_it;
    CUDALOG_LIST_OF(cudalog_cause *) causes;
    cudalog_numbers failed_ranks;
    cudalog_numbers healthy_ranks;
    cudalog_numbers failed_without_cuda_error;
    cudalog_numbers ended_unknown;
    cudalog_numbers lost_peer_ranks;
    cudalog_numbers gone_ranks;
    cudalog_numbers stopped_ranks;
    cudalog_numbers missing_ranks;
    uint64_t unranked_failed_without_cuda_error;
    uint64_t unranked_ended_unknown;
    const cudalog_going *first_without_cuda_error;
    bool no_failure;
    cudalog_unfinished_list unfinished;
    cudalog_host_troubles gpu_errors;
} cudalog_told_run;
CUDALOG_SHAPE(cudalog_told_run, WITHIN(of, cudalog_membership), ALWAYS(processes),
              FIELD(on_several_hosts), OBJECT(ending, cudalog_going),
              LIST(other_exceptions, cudalog_exception), LIST(waiting, cudalog_waiting),
              FIELD(hint), OBJECT(inspection, cudalog_inspection), OBJECT(first, cudalog_moment),
              FIELD(first_cause), OBJECT(too_close_to_order, cudalog_moment),
              FIELD(times_are_incomplete), OBJECT(decisive, cudalog_moment),
              FIELD(cause_may_have_ended_it), LIST(causes, cudalog_cause, .always = true),
              VALUES(failed_ranks, .always = true), VALUES(healthy_ranks, .always = true),
              VALUES(failed_without_cuda_error, .always = true),
              VALUES(ended_unknown, .always = true), VALUES(lost_peer_ranks),
              VALUES(gone_ranks, .always = true), VALUES(stopped_ranks, .always = true),
              VALUES(missing_ranks, .always = true), ALWAYS(unranked_failed_without_cuda_error),
              ALWAYS(unranked_ended_unknown), OBJECT(first_without_cuda_error, cudalog_going),
              FIELD(no_failure), LIST(unfinished, cudalog_unfinished),
              LIST(gpu_errors, cudalog_host_trouble));

typedef struct cudalog_result {
    uint32_t v;
    CUDALOG_LIST_OF(cudalog_told_run *) runs;
    cudalog_texts notes;
    uint64_t errors;
    uint64_t warnings;
    uint64_t library_errors;
    uint64_t library_warnings;
    uint64_t kernel_faults;
    uint64_t follow_ons;
    uint64_t routine;
    uint64_t processes;
    uint64_t cuda_processes;
    bool at_least;
    bool excused;
    bool sticky;
    bool no_gpu;
    bool only_inspected;
    bool writers_unknown;
    cudalog_host_troubles suspect_hosts;
    uint64_t records_not_logged;
    uint64_t records_not_compared;
    uint64_t records_beyond_limits;
    bool merged;
    bool truncated;
    cudalog_line_counts lines;
} cudalog_result;
CUDALOG_SHAPE(cudalog_result, ALWAYS(v), LIST(runs, cudalog_told_run, .always = true),
              VALUES(notes), ALWAYS(errors), ALWAYS(warnings), ALWAYS(library_errors),
              ALWAYS(library_warnings), ALWAYS(kernel_faults), ALWAYS(follow_ons), ALWAYS(routine),
              ALWAYS(processes), ALWAYS(cuda_processes), FIELD(at_least), FIELD(excused),
              FIELD(sticky), FIELD(no_gpu), FIELD(only_inspected), FIELD(writers_unknown),
              LIST(suspect_hosts, cudalog_host_trouble, .always = true), ALWAYS(records_not_logged),
              ALWAYS(records_not_compared), ALWAYS(records_beyond_limits), FIELD(merged),
              ALWAYS(truncated), WITHIN(lines, cudalog_line_counts));

/* Whether cudalog itself can work on a machine. */
typedef struct cudalog_own_state {
    const char *version;
    const char *log_test;
    const char *inject;
    bool has_driver;
    bool kernel_faults;
    cudalog_texts about_dumps;
    const char *to_do;
} cudalog_own_state;
CUDALOG_SHAPE(cudalog_own_state, FIELD(version), FIELD(log_test), FIELD(to_do), FIELD(inject),
              FIELD(kernel_faults, IF(has_driver)), VALUES(about_dumps));

/* doctor's result: the verdict on a survey that has trials in it. */
typedef struct cudalog_checkup {
    uint32_t v;
    const char *verdict;
    bool starts;
    cudalog_texts problems;
    cudalog_texts notes;
    cudalog_texts checked;
    const char *obstacle; /* the first problem that is with the given files */
    cudalog_told_gpus gpus;
    cudalog_own_state cudalog;
    const cudalog_survey *survey;
} cudalog_checkup;
CUDALOG_SHAPE(cudalog_checkup, ALWAYS(v), FIELD(verdict), ALWAYS(starts),
              VALUES(problems, .always = true), VALUES(notes, .always = true), VALUES(checked),
              LIST(gpus, cudalog_told_gpu, .always = true), FIELD(obstacle),
              INNER(cudalog, cudalog_own_state), OBJECT(survey, cudalog_survey));

typedef struct cudalog_report_options {
    size_t most_causes; /* to print of each run; only their call sites are looked up */
    bool whole_job;     /* the logs should cover every rank, so one without a log is missing */
    bool every_symbol;  /* look up the frames that are not printed too, as JSON needs */
    uint64_t began_ns;  /* when the job did, if that is known apart from its logs; else 0 */
    cudalog_style style;
} cudalog_report_options;

#endif
