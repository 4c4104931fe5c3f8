/* cudalog: the CUDA driver's error log, delivered to your own sinks.
 * SPDX-License-Identifier: Apache-2.0
 *
 * BEFORE YOU WRITE A SINK. Its `write` runs on the thread whose CUDA call failed, under a
 * process-wide driver lock, and its `flush` keeps that thread waiting. So neither may call CUDA,
 * throw, longjmp, or wait for anything that a thread may hold across a CUDA call, such as your
 * logger's mutex or Python's interpreter lock. A sink that has to wait takes a queue
 * (cudalog_route.queue_length), whose worker holds no lock of cudalog's or the driver's. The sink
 * of cudalog_add_callback has one.
 *
 * Every function may be called from any thread, and none from a signal handler. Inside a sink's
 * `write` or `flush`, those that flush, or change holds, routes, rules or scopes, return
 * CUDALOG_ERR_IN_SINK.
 *
 * Every struct opens with `size`: set it to sizeof the struct and zero the rest. A NULL options
 * pointer, or a zero field, means the default. A struct from an older or newer header is accepted,
 * unless it sets a field that this version does not know.
 */
#ifndef CUDALOG_CUDALOG_H
#define CUDALOG_CUDALOG_H

#include "tracked.h"

#include <limits.h>
#include <stdbool.h>

/* With CUDALOG_DISABLE every call is a no-op that needs no library, as it is wherever NVIDIA has no
 * driver that cudalog supports. */
#if !defined(CUDALOG_DISABLE) &&                                       \
    !(defined(__linux__) && defined(__GLIBC__) && defined(__LP64__) && \
      (defined(__x86_64__) || defined(__aarch64__))) &&                \
    !(defined(_WIN64) && (defined(__x86_64__) || defined(_M_X64)) && !defined(_M_ARM64EC))
#define CUDALOG_DISABLE 1
#endif
#ifdef CUDALOG_DISABLE
#include <string.h>
#endif
#if defined(CUDALOG_API_ATTRIBUTES)
#define CUDALOG_API extern CUDALOG_API_ATTRIBUTES
#elif defined(CUDALOG_DISABLE)
#define CUDALOG_API static inline
#else
#define CUDALOG_API extern
#endif

#ifdef __cplusplus
extern "C" {
#endif

#define CUDALOG_VERSION_MAJOR 1
#define CUDALOG_VERSION_MINOR 3
#define CUDALOG_VERSION_PATCH 0

/* The longest that one call, or exit, waits for sinks. */
#define CUDALOG_TIME_LIMIT_MS 2000
/* The longest that a failing call waits for queued sinks to take its error. */
#define CUDALOG_QUEUE_WAIT_MS 200
/* Live threads that can have scopes, explanations and incidents. Any further thread's lines are
 * messages only, and a notice counts them. */
#define CUDALOG_MAX_THREADS 16384
/* Nested scopes on one thread, and the bytes of all their labels and separators together. */
#define CUDALOG_MAX_SCOPE_DEPTH 16
#define CUDALOG_MAX_SCOPE_LENGTH 255

typedef enum cudalog_status {
    CUDALOG_OK = 0,
    CUDALOG_ERR_NO_DRIVER = 1,
    CUDALOG_ERR_DRIVER_TOO_OLD = 2,
    CUDALOG_ERR_DRIVER_REFUSED = 3,
    CUDALOG_ERR_BAD_ARGUMENT = 4,
    CUDALOG_ERR_IO = 5, /* errno says which; on Windows, GetLastError */
    CUDALOG_ERR_NO_MEMORY = 6,
    CUDALOG_ERR_TIMEOUT = 7,
    CUDALOG_ERR_IN_SINK = 8,
    CUDALOG_ERR_LIMIT = 9, /* a stated limit, or the caller's buffer, is too small */
    CUDALOG_ERR_NO_CUPTI = 10,
    CUDALOG_ERR_CUPTI_REFUSED = 11,
    CUDALOG_ERR_CORE_DUMPS = 12,
    CUDALOG_ERR_UNSUPPORTED = 13 /* on this operating system */
} cudalog_status;

/* A static sentence that says what happened and what to do. Never NULL. For
 * CUDALOG_ERR_BAD_ARGUMENT, it names the argument that this thread last got wrong. */
CUDALOG_API const char *cudalog_status_string(cudalog_status status);

/* The running library's version, such as "1.3.0". */
CUDALOG_API const char *cudalog_version(void);

/* ---- Lifecycle: a register or an acquire is a "hold", and we listen while any stands ---- */

/* For programs. Idempotent. Starts the default outputs: those that the environment names, and
 * stderr for as long as the program has added no sink. After an error nothing is logged, and the
 * program can carry on. */
CUDALOG_API cudalog_status cudalog_register(void);

/* Idempotent. Flushes and stops the default outputs. Once the last hold is gone and this returned
 * CUDALOG_OK, no sink is called. Added sinks stay added, and hear again after the next register.
 * After CUDALOG_ERR_TIMEOUT the call can be repeated. */
CUDALOG_API cudalog_status cudalog_unregister(void);

/* The same pair, counted: the last end unregisters, unless a cudalog_register stands. */
CUDALOG_API cudalog_status cudalog_registration_begin(void);
CUDALOG_API cudalog_status cudalog_registration_end(void);

/* For libraries. Counted, and starts no output. */
CUDALOG_API cudalog_status cudalog_acquire(void);

/* Gives up one acquire, or returns CUDALOG_ERR_BAD_ARGUMENT if none stands. The hold is given up
 * even after CUDALOG_ERR_TIMEOUT, so do not repeat the call: wait again with cudalog_flush. */
CUDALOG_API cudalog_status cudalog_release(void);

/* Whether a register or an acquire stands. */
CUDALOG_API bool cudalog_is_registered(void);

/* Sends out pending notices and the unfinished lines of this thread and of ended threads, waits for
 * the queues, and calls each sink's `flush`. */
CUDALOG_API cudalog_status cudalog_flush(void);

/* Delivers the lines that the driver logged while no hold stood, as far as its own buffer of 100
 * still has them: once, and none that was heard. A notice first counts those that the buffer has
 * lost. They have no scope or call site, and a `tid` of 0 unless they are this thread's, which
 * cudalog_explain then knows too. Their time is right if they are less than a day old. Needs a
 * register or an acquire, or returns CUDALOG_ERR_BAD_ARGUMENT. */
CUDALOG_API cudalog_status cudalog_catch_up(void);

/* ---- Records ---- */

typedef enum cudalog_kind {
    CUDALOG_KIND_MESSAGE = 1,  /* one driver line */
    CUDALOG_KIND_INCIDENT = 2, /* one failed call, or one line that stands alone */
    CUDALOG_KIND_NOTICE = 4    /* cudalog's word that `count` records were dropped or held back */
} cudalog_kind;

typedef enum cudalog_severity {
    CUDALOG_SEVERITY_ANY = 0, /* only as a route's minimum */
    CUDALOG_SEVERITY_WARNING = 30,
    CUDALOG_SEVERITY_ERROR = 40
} cudalog_severity;

typedef enum cudalog_role {
    CUDALOG_ROLE_NONE = 0,     /* the record is no incident */
    CUDALOG_ROLE_PRIMARY = 1,  /* worth a person's attention */
    CUDALOG_ROLE_ROUTINE = 2,  /* a probe that healthy programs make and handle */
    CUDALOG_ROLE_FOLLOW_ON = 3 /* fails only because of the incident that `root` names */
} cudalog_role;

/* Who can fix it. */
typedef enum cudalog_blame {
    CUDALOG_BLAME_UNKNOWN = 0, /* the failure does not tell */
    CUDALOG_BLAME_PROGRAM = 1,
    CUDALOG_BLAME_SETUP = 2, /* the driver, the build, the container or a daemon */
    CUDALOG_BLAME_HARDWARE = 3
} cudalog_blame;

/* Who logged it. The libraries' values are also the bits of a mask. */
typedef enum cudalog_source {
    CUDALOG_SOURCE_DRIVER = 0, /* or the CUDA runtime, which logs through it */
    CUDALOG_SOURCE_CUBLAS = 1,
    CUDALOG_SOURCE_CUDNN = 2,
    CUDALOG_SOURCE_NCCL = 4
} cudalog_source;

/* How the process was set up, where that changes what a primary incident means. */
typedef enum cudalog_circumstance {
    CUDALOG_LAUNCHED_IT = 1, /* launches block, so this call launched the kernel that faulted */
    CUDALOG_DUMPS_ON = 2,    /* that fault leaves a GPU core dump */
    CUDALOG_GPUS_HIDDEN = 4  /* CUDA_VISIBLE_DEVICES asks for no GPU */
} cudalog_circumstance;

/* Valid only during the call that receives it. Strings are NUL-terminated and never NULL; a field
 * that does not apply is zero or "". Text is raw: it may hold newlines, escape codes and invalid
 * UTF-8. Fields are only ever appended. */
typedef struct cudalog_record {
    size_t size;
    cudalog_kind kind;
    cudalog_severity severity; /* an unknown driver level is an error */
    int32_t driver_level;      /* the raw CUlogLevel */
    int32_t pid;
    int32_t tid;
    int32_t code;      /* incident: the CUresult, or the runtime's code for a line of its own */
    const char *text;  /* the driver's line, or a sentence */
    size_t length;     /* of `text` */
    uint64_t sequence; /* from 1 in each process, over messages and incidents together */
    uint64_t time_ns;  /* since the Unix epoch */
    const char *scope; /* the thread's scope labels, joined by '/' */

    const char *code_name; /* incident: "CUDA_ERROR_INVALID_VALUE" */
    const char *api;       /* incident: the driver's entry point, "cuMemAlloc_v2" */
    const char *cause;     /* incident: the lines of explanation, joined by newlines */
    const char *hint;      /* incident: cudalog's advice on what to check */
    cudalog_role role;
    uint64_t root;                  /* follow-on: the `sequence` of the incident that it follows */
    const cudalog_frame *call_site; /* incident, if the route asks: innermost frame first */
    size_t call_site_depth;

    uint64_t count; /* notice */

    /* Since 1.1. */
    cudalog_blame blame; /* incident */
    /* A library's incident has no `code`. Its function is in `api`, and its status in `code_name`.
     */
    cudalog_source source;
    const cudalog_python_frame *python_frames; /* with `call_site`: innermost frame first */
    size_t python_depth;

    /* Since 1.2. */
    const cudalog_tracked *tracked; /* primary incident, after cudalog_track; else NULL */
    /* A notice of what was held back: the `sequence` and kind of the last record like those that
     * passed, or 0. With `other_causes`, only their API, code and role were that record's. */
    uint64_t like;
    cudalog_kind like_kind;
    bool other_causes;

    /* Since 1.3. An incident of a CUDALOG_CHECK has these three, each cut to 191 bytes. They are in
     * its `text` too. */
    const char *file;
    const char *expression;
    int32_t line;
    uint32_t circumstances; /* a mask of cudalog_circumstance */
    /* With `call_site`: its first frame outside NVIDIA's libraries, or call_site_depth if it lists
     * none; and an address inside that frame's call, as libbacktrace and cpptrace take it, or 0. */
    size_t caller_index;
    uintptr_t caller_address;
    /* Of the modules that its frames name, and others. Of two with one name, the later counts. */
    const cudalog_build *builds;
    size_t build_count;
} cudalog_record;

/* These four write as snprintf does: they return the length that the whole result needs, and
 * terminate the buffer unless `size` is 0. The result is one line of valid UTF-8, with no newline
 * and no control code. They take no lock and allocate nothing, so a sink may call them. In a
 * record that a test has made, a NULL string counts as "". They read no field of a record that is
 * newer than 1.2. */
CUDALOG_API size_t cudalog_record_to_text(const cudalog_record *record, char *buffer, size_t size);
CUDALOG_API size_t cudalog_record_to_json(const cudalog_record *record, char *buffer, size_t size);
/* The text, what was tracked and the hint, for a sink whose logger has headings of its own. */
CUDALOG_API size_t cudalog_record_describe(const cudalog_record *record, char *buffer, size_t size);
CUDALOG_API size_t cudalog_escape(const char *text, size_t length, char *buffer, size_t size);

/* ---- Sinks and routes (the built-in sinks are in <cudalog/sinks.h>) ---- */

typedef struct cudalog_sink cudalog_sink;

/* A sink in one call, in place of stderr. `callback` gets each primary incident and each failed
 * check, with its call site, one at a time on a thread of its own, where it may take locks. `out`
 * may be NULL, or gets a sink for cudalog_sink_destroy. */
typedef void (*cudalog_callback)(void *state, const cudalog_record *incident);
CUDALOG_API cudalog_status cudalog_add_callback(cudalog_callback callback, void *state,
                                                cudalog_sink **out);

/* For tests of sinks: passes a line through as if the driver had logged it. It needs no driver and
 * no hold, and starts no output. A failed call is its lines of cause, and then a line such as
 * "Returning 2 (CUDA_ERROR_OUT_OF_MEMORY) from cuMemAlloc". Other errors wait for a flush. */
CUDALOG_API cudalog_status cudalog_emit(cudalog_severity severity, const char *text);

/* Which records reach a sink, and how. Notices pass every filter. */
typedef struct cudalog_route {
    size_t size;
    cudalog_severity min_severity; /* default: all */
    uint32_t kinds;                /* a mask of cudalog_kind; default: messages */
    bool include_routine;          /* routine incidents pass too */
    bool call_sites;               /* incidents carry their stack; they become a default kind */
    /* Deliver on a worker thread, through a queue of this many records (at most 1048576). When it
     * is full, new records are dropped, counted and told in a notice. A call with a new primary
     * error waits up to CUDALOG_QUEUE_WAIT_MS for the worker to deliver it. */
    uint32_t queue_length;
    /* How many of one repeated record pass in an interval. A notice counts the rest. */
    uint32_t repeat_limit;
    uint32_t repeat_interval_ms; /* default: 10 seconds */
    bool passive;                /* leaves the last-resort stderr on, as a library's sink should */
} cudalog_route;

/* A sink's functions are never called concurrently. Driver lines that they cause are counted and
 * dropped. A sink that is still added at exit is flushed then, so its state must outlive main. */
typedef struct cudalog_sink_vtable {
    size_t size;
    int (*write)(void *state, const cudalog_record *record); /* 0, or a failure that is counted */
    int (*flush)(void *state);                               /* optional; likewise */
    void (*destroy)(void *state);                            /* optional */
    const cudalog_route *default_route; /* optional: fills a route's zero fields */
} cudalog_sink_vtable;

/* Copies the vtable and its default route. The caller owns the sink. After an error, *out is NULL
 * and `destroy` has not been called. */
CUDALOG_API cudalog_status cudalog_sink_create(const cudalog_sink_vtable *vtable, void *state,
                                               cudalog_sink **out);

/* Starts delivery, before or after register. A sink has one route: adding it again without a remove
 * is CUDALOG_ERR_BAD_ARGUMENT. */
CUDALOG_API cudalog_status cudalog_add_sink(cudalog_sink *sink, const cudalog_route *route);

/* Idempotent. Drains and flushes the sink; after CUDALOG_OK none of its functions is running or
 * will be called. After CUDALOG_ERR_TIMEOUT it is still alive, and the call can be repeated. A
 * plugin removes its own sinks before it is unloaded. */
CUDALOG_API cudalog_status cudalog_remove_sink(cudalog_sink *sink);

/* Removes the sink and, only if that succeeded, calls its `destroy` and frees it. */
CUDALOG_API cudalog_status cudalog_sink_destroy(cudalog_sink *sink);

/* Once queues are flushed, offered == delivered + filtered + failed + dropped. */
typedef struct cudalog_stats {
    size_t size;
    uint64_t received;       /* lines from the driver and libraries, in the whole process */
    uint64_t offered;        /* messages and incidents, once for each route */
    uint64_t delivered;      /* `write` returned 0 */
    uint64_t filtered;       /* by kind, severity, role or the repeat limit */
    uint64_t failed;         /* `write` returned something else */
    uint64_t dropped;        /* a full queue, a line caused by a sink, a stuck sink, exit */
    uint64_t failed_flushes; /* `flush` returned non-zero */
} cudalog_stats;

/* The totals of every route that the process has had. */
CUDALOG_API cudalog_status cudalog_get_stats(cudalog_stats *out);

/* One sink's share, since it was last added. */
CUDALOG_API cudalog_status cudalog_get_sink_stats(const cudalog_sink *sink, cudalog_stats *out);

/* ---- Explaining a failed call ---- */

/* CUDALOG_CHECK(call) evaluates to the result of a driver or runtime call. A failure is told once,
 * with its file, line, expression and reason: to the sinks, or else to stderr. It needs no hold,
 * but without one knows only the code. "Not ready" is no failure. Do not longjmp out of it. */
#define CUDALOG_CHECK(...) \
    CUDALOG_CHECK_AT(__FILE__ "\0" CUDALOG_TEXT_OF(__LINE__) "\0" #__VA_ARGS__, __VA_ARGS__)

/* After a driver or runtime call on this thread failed with `result`, writes the thread's latest
 * incident with that code, its hint, and its root if it is a follow-on, as one escaped line. Writes
 * and returns as snprintf does; with nothing to say, "" and 0. Needs a register or an acquire, of
 * any copy of cudalog in the process, and no sink. The incident is used up once it has fitted.
 *
 * The match is by code alone, and some failures log nothing. So the text may describe an earlier
 * call that failed with the same code, which is why it always names the API. */
CUDALOG_API size_t cudalog_explain(int result, char *buffer, size_t size);

/* The same for this thread's latest incident that is an error and not routine, whatever its code or
 * source. Use it after a call to cuBLAS or cuDNN, whose statuses are no driver codes. */
CUDALOG_API size_t cudalog_explain_last(char *buffer, size_t size);

/* Forgets this thread's incidents. Call it after a failure that the program handled. */
CUDALOG_API void cudalog_explain_clear(void);

/* ---- NVIDIA's libraries ---- */

/* Makes incidents of the errors of those libraries in `mask` that are loaded now, while a register
 * or an acquire stands. It loads none, and can be called again after more were loaded. A library
 * whose logging variables are set is left alone. One that is watched stays loaded, and watched.
 *
 * CUDALOG_SOURCE_CUBLAS   REPLACES the host's cuBLASLt logger: its callback cannot be read back.
 * CUDALOG_SOURCE_CUDNN    The host's callback, if it is set by now, still gets its messages.
 * CUDALOG_SOURCE_NCCL     Does nothing here: NCCL has no callback. `cudalog run` hears it.
 *
 * These records reach a sink on the failing thread, before its call returns, and one at a time, as
 * the driver's do. The driver's lock is not held then, but one of the library's may be. So the
 * rules for a sink hold all the same, and it may not call these libraries either. */
CUDALOG_API cudalog_status cudalog_watch_libraries(uint32_t mask);

/* ---- Tracking ---- */

/* From now until the process ends, keeps a history of launches and allocations with their call
 * sites. Incidents and explanations then say which launch a sticky fault came from, who holds the
 * memory that ran out, and where a refused pointer was freed. Idempotent. Call it before or after
 * CUDA has started; it does not start CUDA, and is no hold.
 *
 * It starts two threads with the first launch. Unless it runs under `cudalog run --track`, it
 * loads CUPTI, which serves one tool at a time: profilers are refused afterwards, and tracking is
 * while GPU core dumps are on. After an error the program runs on, untracked. */
CUDALOG_API cudalog_status cudalog_track(void);

/* ---- Scopes: nested labels that this thread's records carry. No lock, no allocation. ---- */

/* Copies the label. Past a limit it is cut or left out, and the result is CUDALOG_ERR_LIMIT. Every
 * push needs its pop, whatever it returned. */
CUDALOG_API cudalog_status cudalog_scope_push(const char *label);
CUDALOG_API cudalog_status cudalog_scope_pop(void);

/* ---- Routine rules ---- */

/* An incident is routine when every field that is set matches. Globs ignore ASCII letter case; `*`
 * is any text, newlines included, `?` is one byte, and a backslash quotes the next. */
typedef struct cudalog_rule {
    size_t size;
    const char *api;   /* a glob of up to 63 bytes; "cuMemAlloc" also matches cuMemAlloc_v2 */
    int32_t code;      /* a CUresult */
    const char *cause; /* a glob of up to 255 bytes, on the whole cause; "" matches no cause */
} cudalog_rule;

/* Copies the rule, which must set at least one field. A program can have 32. */
CUDALOG_API cudalog_status cudalog_routine_add(const cudalog_rule *rule);

/* Forgets the rules that the program added. */
CUDALOG_API cudalog_status cudalog_routine_clear(void);

/* Switches the built-in rules on, as they start, or off. */
CUDALOG_API cudalog_status cudalog_routine_use_builtin(bool enabled);

#ifdef __cplusplus
}
#endif

#include "detail.h"

#endif
