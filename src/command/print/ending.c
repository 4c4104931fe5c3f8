#include "command/print/parts.h"

#include <signal.h>
#include <stdio.h>

static void put_signal(FILE *stream, const char *before, int number) {
#define NAME(signal) [signal] = #signal
    static const char *const NAMES[NSIG] = {
        NAME(SIGHUP),  NAME(SIGINT),  NAME(SIGQUIT), NAME(SIGILL),  NAME(SIGTRAP), NAME(SIGABRT),
        NAME(SIGBUS),  NAME(SIGFPE),  NAME(SIGKILL), NAME(SIGUSR1), NAME(SIGSEGV), NAME(SIGUSR2),
        NAME(SIGPIPE), NAME(SIGALRM), NAME(SIGTERM), NAME(SIGXCPU), NAME(SIGXFSZ), NAME(SIGSYS)};
#undef NAME

    CUDALOG_PRINT("%ssignal %d", before, number);
    if (NAMES[number % NSIG] != NULL) {
        CUDALOG_PRINT(" (%s)", NAMES[number % NSIG]);
    }
}

static void put_how(FILE *stream, const cudalog_going *ending) {
    if (ending->how.signal != 0) {
        put_signal(stream, ending->stopped ? "was stopped by " : "was killed by ",
                   ending->how.signal);
    } else if (ending->how.exited) {
        CUDALOG_PRINT("exited with status %d", ending->how.status);
    } else {
        CUDALOG_PRINT("went without exiting");
    }
}

static void put_who(FILE *stream, const cudalog_moment *moment) {
    if (moment->rank >= 0) {
        CUDALOG_PRINT("Rank %d", moment->rank);
    } else if (moment->local_rank >= 0) {
        CUDALOG_PRINT("Local rank %d", moment->local_rank);
    } else if (moment->pid >= 0) {
        CUDALOG_PRINT("Process %d", moment->pid);
    } else {
        CUDALOG_PRINT("A process");
    }
}

static void put_ending(FILE *stream, const cudalog_going *ending) {
    static const char *const REASONS[] = {
        [CUDALOG_REASON_CANCELLED] = "was cancelled",
        [CUDALOG_REASON_PREEMPTED] = "was preempted",
        [CUDALOG_REASON_TIME_LIMIT] = "reached its time limit",
        [CUDALOG_REASON_NODE_FAILURE] = "was cancelled when a node failed",
        [CUDALOG_REASON_HOST_MEMORY] =
            "ran out of host memory, not GPU memory, and a process was killed"};
    if (ending->whole_job && REASONS[ending->how.reason] != NULL) {
        CUDALOG_PRINT("The job %s.", REASONS[ending->how.reason]);
    } else if (ending->whole_job) {
        CUDALOG_PRINT("The job ");
        put_how(stream, ending);
        CUDALOG_PRINT("%s.", ending->stopped
                                 ? ""
                                 : ", and no process that used CUDA is known to have ended it");
    } else if (ending->victim != NULL) {
        put_who(stream, ending->victim);
        CUDALOG_PRINT(" went first, but is a victim: it gave up waiting, and ");
        put_how(stream, ending);
        CUDALOG_PRINT(".");
    } else {
        put_who(stream, &ending->at);
        CUDALOG_PRINT(" ended the job%s: it ",
                      ending->unsure ? ", unless one whose end is unknown went first" : "");
        put_how(stream, ending);
        CUDALOG_PRINT("%s%s.",
                      ending->how.reason == CUDALOG_REASON_HOST_MEMORY ? " when host memory ran out"
                                                                       : "",
                      ending->no_cuda_error ? ", and had no CUDA error" : "");
    }
    if (ending->cause >= 0) {
        CUDALOG_PRINT(" Behind that is cause %ld.", ending->cause + 1);
    }
}

/* The groups of an inspection follow these. */
static void put_time_outs(FILE *stream, cudalog_waiting_list groups) {
    CUDALOG_PRINT("The job hung");
    for (size_t i = 0; i < groups.count && groups.items[i]->waits_for == 0; i++) {
        const cudalog_waiting *const group = groups.items[i];
        CUDALOG_PRINT("%s%s", i == 0 ? ": " : "; ", group->ranks.count == 0 ? "a rank" : "");
        cudalog_print_ranks(stream, "", group->ranks, "");
        if (group->behind) {
            CUDALOG_PRINT(" never began it, and had got only to %ld", group->sequence);
        } else {
            cudalog_print_text(stream, " timed out in ", group->collective, "");
            CUDALOG_PRINT(" %ld after %ld s", group->sequence, group->seconds);
        }
    }
    CUDALOG_PRINT(".");
}

/* Ranks also time out waiting for one that has died. Then that comes first. */
void cudalog_print_ending(FILE *stream, const cudalog_told_run *run, const char *lead,
                          const cudalog_style *style) {
    const bool hang_leads = run->ending != NULL && run->ending->victim != NULL;
    for (int turn = 0; turn < 2; turn++) {
        const bool of_hang = (turn == 0) == hang_leads;
        if (of_hang ? run->waiting.count != 0 && run->waiting.items[0]->timed_out
                    : run->ending != NULL) {
            CUDALOG_PRINT("%s%s", lead, cudalog_colour(style, CUDALOG_BOLD));
            of_hang ? put_time_outs(stream, run->waiting) : put_ending(stream, run->ending);
            CUDALOG_PRINT("%s\n", cudalog_colour(style, CUDALOG_PLAIN));
        }
    }
}
