/* A *watcher* is told what happens to the watched processes. watch.c has the table of them. */
#ifndef CUDALOG_WATCH_WATCHERS_H
#define CUDALOG_WATCH_WATCHERS_H

#include "command/common/map.h"
#include "command/facts/observation.h"
#include "inject/news.h"
#include "library/track/history.h"

/* Whether the kernel has lately killed a process of a cgroup for want of host memory. */
typedef struct cudalog_oom_kills {
    char *path;         /* of the file with the count, or NULL */
    uint64_t counts[2]; /* at the last two looks, the older first */
} cudalog_oom_kills;

typedef struct cudalog_watched {
    pid_t pid;       /* as the command sees it (0 if it cannot), */
    int32_t own_pid; /* and as its logs have it, which differs if it is in a container */
    cudalog_origin origin;
    int pidfd; /* -1 where Linux has none */
    bool uses_cuda;
    uint64_t heard_ns;                    /* when its first news came, by the monotonic clock */
    cudalog_news start;                   /* its latest news of starting; all zero if none came */
    bool fault_surveyed;                  /* the machine was surveyed after its sticky fault */
    const cudalog_track_history *history; /* NULL unless it is tracked */
    const cudalog_track_history *faulted; /* the same after a fault; it outlasts the watch */
    uint64_t launched_ns;                 /* its last launch, once it has gone */
    uint32_t crash_signal;                /* likewise, what its host code crashed with, or 0 */
    uint64_t progress;                    /* in that history, as last seen, */
    bool was_idle;                        /* and whether all its work had finished then */
    cudalog_oom_kills oom_kills;
} cudalog_watched;

/* Set the first five; the rest starts as zero. */
typedef struct cudalog_watch {
    const char *folder;
    uint64_t stall_ns; /* 0: none */
    bool all_frames;
    bool prints_stalls;
    /* Runs in a child, on the lines of a look for --stall. Returns whether the whole job moved. */
    bool (*judge)(const char *lines, bool prints, bool all_frames);

    int epoll; /* whatever is readable in here has each watcher served */
    int listener;
    cudalog_watched **processes;
    size_t count;
    pid_t program;
    bool interrupted; /* a SIGINT has come since the watchers were last served */
    bool terminated;  /* or a SIGTERM */
    bool has_ended;   /* the program has been collected, with that status */
    int wait_status;

    /* The last CUDA process to go, or else the last of any. Its log gets what is of the job. */
    cudalog_watched last;
    /* CUDA processes that have gone, by rank and by pid: see printed.c. It outlasts the watch. */
    cudalog_map speakers;
    cudalog_texts libraries; /* NVIDIA's that any had loaded when it started CUDA */
} cudalog_watch;

/* Any may be NULL. None may wait for long, since signals are not passed on meanwhile. What they
 * take from the pool in use is gone by their next call. */
typedef struct cudalog_watcher {
    /* The program starts next. */
    void (*begin)(const cudalog_watch *watch);
    /* `fd` is the one that came with the news, or -1. It is closed afterwards. */
    void (*hear)(cudalog_watch *watch, cudalog_watched *process, const cudalog_news *news, int fd);
    /* The process has gone, and leaves the list next. */
    void (*see_go)(cudalog_watch *watch, cudalog_watched *process);
    /* After each event. Returns the most milliseconds until it is to be served again, or -1. */
    int (*serve)(cudalog_watch *watch);
    /* The program has ended. The list still has the processes that were not seen to go. */
    void (*finish)(cudalog_watch *watch);
} cudalog_watcher;

extern const cudalog_watcher cudalog_end_watcher, cudalog_history_watcher, cudalog_stall_watcher,
    cudalog_survey_watcher;

/* logging.c */

/* Has the watchers served when more comes to be read there. They must then read all of it. */
void cudalog_wake_for(const cudalog_watch *watch, int fd);

/* The path of one of the process's files in the folder, by a pattern of inject/protocol.h. */
const char *cudalog_path_of(const cudalog_watch *watch, const cudalog_watched *process,
                            const char *pattern);

/* Writes it for the summary, and into the process's --json log. */
void cudalog_observe(const cudalog_watch *watch, const cudalog_watched *process,
                     cudalog_observation seen);

/* The same for lines that are ready. */
void cudalog_log_lines(const cudalog_watch *watch, const cudalog_watched *process,
                       const char *lines);

/* Its line for a log, in the pool. */
const char *cudalog_line_of(const cudalog_watched *process, cudalog_observation seen);

/* Whose log gets what is of the whole job. With no process, that is the command itself. */
cudalog_watched cudalog_writer_for_job(const cudalog_watch *watch);

/* Adds it to the job's --json log, if it has one. The watch has been closed. */
void cudalog_observe_job(const cudalog_watch *watch, cudalog_observation seen);

/* printed.c */

/* For a CUDA process that has gone, which may be known later by what it printed. */
void cudalog_note_speaker(cudalog_watch *watch, const cudalog_watched *process, bool failed);

/* Logs the failing blocks in the output of a job that failed, which it reads from `fd` and closes.
 * The watch has been closed. */
void cudalog_log_printed(const cudalog_watch *watch, int fd);

/* xids.c hears the GPUs' Xids: from NVML, and from the kernel's log if it may be read. */

void cudalog_open_xids(const cudalog_watch *watch);
void cudalog_close_xids(void);

/* Takes in what has come. NVML is heard only while the watch has processes, since it keeps the GPUs
 * open, and a script may want to reset one between two programs. */
void cudalog_serve_xids(const cudalog_watch *watch);

bool cudalog_can_hear_xids(void);
bool cudalog_had_xid_in_life(const cudalog_watched *process);

/* Adds the Xids in the process's life, and its GPUs' new ECC errors. */
void cudalog_add_xids(const cudalog_watched *process, const char *maps, cudalog_survey *survey);

/* Of two times to wait, as poll takes them. */
static inline int cudalog_sooner(int one_ms, int other_ms) {
    return one_ms < 0 || (other_ms >= 0 && other_ms < one_ms) ? other_ms : one_ms;
}

#endif
