/* An *observation* is what the command saw of a process from outside, such as its unfinished work,
 * or what a launcher printed of it. In a JSON log it is one line. */
#ifndef CUDALOG_FACTS_OBSERVATION_H
#define CUDALOG_FACTS_OBSERVATION_H

#include "command/facts/addresses.h"
#include "command/facts/dump.h"
#include "command/facts/printed.h"
#include "command/facts/survey.h"

/* What only `cudalog run` knows, once its program has ended. A text here is a reason in the words
 * of whoever met it. Those that take time to find are blank unless they may matter. */
typedef struct cudalog_run_facts {
    uint64_t began_ns;
    cudalog_end end;
    bool checks;    /* with --error-exitcode */
    bool preloaded; /* else injected */
    uint64_t logs;
    bool has_unread_log;
    const char *loss; /* why a log lacks lines */

    bool kernel_faults;
    bool dumps_on;
    bool dumps_discarded;
    uint64_t dump_count;
    cudalog_texts dumps; /* the first few that are kept */
    const char *dump_obstacle;
    const char *dump_switch_mistake;

    /* What the processes left word of: see inject/protocol.h. */
    cudalog_texts of_profilers;
    cudalog_texts of_modules;
    cudalog_texts of_tracking;
    cudalog_texts of_unheard;

    /* Where nothing was watched. */
    bool may_lack_cuda; /* a job in which no process starts CUDA looks the same */
    const cudalog_survey *trial;
    const char *driver_problem;
    const char *private_library; /* which a process that changes user may not read */

    cudalog_needs unmet; /* in the job's packages, of libraries that it had not loaded */
} cudalog_run_facts;
CUDALOG_SHAPE(cudalog_run_facts, TIME(began_ns, .key = "began"), WITHIN(end, cudalog_end),
              FIELD(checks), FIELD(preloaded), FIELD(logs), FIELD(has_unread_log), FIELD(loss),
              FIELD(kernel_faults), FIELD(dumps_on), FIELD(dumps_discarded), FIELD(dump_count),
              VALUES(dumps), FIELD(dump_obstacle), FIELD(dump_switch_mistake), VALUES(of_profilers),
              VALUES(of_modules), VALUES(of_tracking), VALUES(of_unheard), FIELD(may_lack_cuda),
              OBJECT(trial, cudalog_survey), FIELD(driver_problem), FIELD(private_library),
              LIST(unmet, cudalog_need));

typedef enum cudalog_topic {
    CUDALOG_OF_SOMETHING_NEWER,
    CUDALOG_OF_END,
    CUDALOG_OF_JOB_END, /* its writer only tells which attempt has ended, and may name no process */
    CUDALOG_OF_WORK,    /* when a tracked process went, unless it exited */
    CUDALOG_OF_DUMPED_KERNEL,
    CUDALOG_OF_ADDRESS,
    CUDALOG_OF_CRASH,
    CUDALOG_OF_MACHINE,
    CUDALOG_OF_INSPECTION,
    CUDALOG_OF_THREAD,
    CUDALOG_OF_FRAMES,
    CUDALOG_OF_LAUNCH,
    CUDALOG_OF_COLLECTIVE,
    CUDALOG_OF_RESUMED, /* a launch has finished since the last inspection */
    CUDALOG_OF_PRINTED, /* in a log. As a fact it is an end, a failure, or one of the next four */
    CUDALOG_OF_UNFINISHED,
    CUDALOG_OF_PROGRESS,
    CUDALOG_OF_COLLECTIVES_CALLER,
    CUDALOG_OF_LAST_WORDS,
    CUDALOG_OF_DUMP, /* these two are not of the process whose log has them */
    CUDALOG_OF_RUN
} cudalog_topic;
CUDALOG_WORDS(cudalog_topic_name, "end", "job_end", "work", "dumped_kernel", "address", "crash",
              "machine", "inspection", "thread", "frames", "launch", "collective", "resumed",
              "printed", "unfinished", "progress", "collectives_caller", "last_words", "dump",
              "run");

typedef struct cudalog_observation {
    cudalog_topic of;
    union {
        const void *any;
        const cudalog_seen_end *end;
        const cudalog_seen_work *work;
        const cudalog_seen_address *address;
        const cudalog_seen_crash *crash;
        const cudalog_survey *survey;
        const cudalog_seen_member *member;
        const cudalog_seen_thread *thread;
        const cudalog_piece *piece;
        const cudalog_seen_launch *launch;
        const cudalog_collective *collective;
        const cudalog_printed *printed;
        const cudalog_watchdog *watchdog;
        const cudalog_last_words *last_words;
        const cudalog_dump *dump;
        const cudalog_run_facts *run;
    };
    const char *spelling; /* its JSON, by which facts share equal ones and order the others */
} cudalog_observation;

/* As in CUDALOG_OBSERVED(END, .end = &end). */
#define CUDALOG_OBSERVED(topic, ...) ((cudalog_observation){.of = CUDALOG_OF_##topic, __VA_ARGS__})

/* NULL for one that has no fields. */
cudalog_shape_of *cudalog_shape_of_topic(cudalog_topic of);

/* The line for a log, with its ending, in the pool. */
const char *cudalog_observation_line(cudalog_observation seen, const cudalog_origin *origin,
                                     int32_t pid, uint64_t time_ns);

#endif
