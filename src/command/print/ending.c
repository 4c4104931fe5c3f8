#include "command/common/terminal.h"
#include "command/print/parts.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

/* NULL for a rare one. */
static const char *name_signal(int number) {
#define NAME(signal) [signal] = #signal
    static const char *const NAMES[NSIG] = {
        NAME(SIGHUP),  NAME(SIGINT),  NAME(SIGQUIT), NAME(SIGILL),  NAME(SIGTRAP), NAME(SIGABRT),
        NAME(SIGBUS),  NAME(SIGFPE),  NAME(SIGKILL), NAME(SIGUSR1), NAME(SIGSEGV), NAME(SIGUSR2),
        NAME(SIGPIPE), NAME(SIGALRM), NAME(SIGTERM), NAME(SIGXCPU), NAME(SIGXFSZ), NAME(SIGSYS)};
#undef NAME
    return NAMES[number % NSIG];
}

static const char *word_signal(int number) {
    return name_signal(number) != NULL ? name_signal(number) : cudalog_sprint("signal %d", number);
}

static const char *word_how(const cudalog_going *ending) {
    return ending->how.signal != 0
               ? cudalog_sprint("was %s by %s", ending->stopped ? "stopped" : "killed",
                                word_signal(ending->how.signal))
           : ending->how.exited ? cudalog_sprint("exited with status %d", ending->how.status)
                                : "went without exiting";
}

const char *cudalog_word_ending(const cudalog_going *ending) {
    const char *const how =
        ending->how.signal != 0 ? cudalog_sprint("killed by %s", word_signal(ending->how.signal))
        : ending->how.exited    ? cudalog_sprint("exit status %d", ending->how.status)
                                : "";
    return !ending->whole_job && ending->at.rank >= 0
               ? cudalog_sprint("rank %d ended the job%s%s", ending->at.rank,
                                how[0] != '\0' ? ": " : "", how)
               : how;
}

void cudalog_print_headline(FILE *stream, const char *lead, const char *words,
                            const cudalog_going *ending, const cudalog_style *style) {
    CUDALOG_PRINT("%s%s", lead, cudalog_colour(style, CUDALOG_RED));
    cudalog_print_text(stream, "", words, "");
    cudalog_print_text(stream, " (", ending != NULL ? cudalog_word_ending(ending) : "", ")");
    CUDALOG_PRINT("%s\n", cudalog_colour(style, CUDALOG_PLAIN));
}

static void put_who(FILE *stream, const cudalog_moment *moment, bool with_host) {
    if (moment->rank >= 0) {
        CUDALOG_PRINT("Rank %d", moment->rank);
    } else if (moment->local_rank >= 0) {
        CUDALOG_PRINT("Local rank %d", moment->local_rank);
    } else if (moment->pid >= 0) {
        CUDALOG_PRINT("Process %d", moment->pid);
    } else if (moment->prefix[0] != '\0') {
        cudalog_print_text(stream, "(", moment->prefix, ")");
    } else {
        CUDALOG_PRINT("A process");
    }
    cudalog_print_text(stream, " on ", with_host ? moment->host : "", "");
}

static void put_ending(FILE *stream, const cudalog_told_run *run, bool is_alone) {
    const cudalog_going *const ending = run->ending;
    static const char *const REASONS[] = {
        [CUDALOG_REASON_TASK_FAILURE] = "was stopped when one of its tasks failed",
        [CUDALOG_REASON_CANCELLED] = "was cancelled",
        [CUDALOG_REASON_REQUEUED] = "was requeued",
        [CUDALOG_REASON_PREEMPTED] = "was preempted",
        [CUDALOG_REASON_TIME_LIMIT] = "reached its time limit",
        [CUDALOG_REASON_NODE_FAILURE] = "was cancelled when a node failed",
        [CUDALOG_REASON_HOST_MEMORY] =
            "ran out of host memory, not GPU memory, and a process was killed"};
    if (ending->whole_job && REASONS[ending->how.reason] != NULL) {
        CUDALOG_PRINT("The job %s.", REASONS[ending->how.reason]);
    } else if (ending->whole_job && !cudalog_tells_how(ending->how) && ending->exception != NULL) {
        CUDALOG_PRINT("The job failed.");
    } else if (ending->whole_job) {
        CUDALOG_PRINT("The job %s%s.", word_how(ending),
                      ending->stopped || ending->at.pid < 0
                          ? ""
                          : ", and no process that used CUDA is known to have ended it");
    } else if (ending->victim != NULL) {
        put_who(stream, ending->victim, run->on_several_hosts);
        CUDALOG_PRINT(" went first, but is a victim: it gave up waiting, and %s.",
                      word_how(ending));
    } else {
        if (is_alone && ending->at.rank < 0) {
            CUDALOG_PRINT("The program %s", word_how(ending));
        } else {
            put_who(stream, &ending->at, run->on_several_hosts);
            CUDALOG_PRINT(" ended the job%s",
                          ending->unsure ? ", unless one whose end is unknown went first" : "");
            const bool says_how = cudalog_tells_how(ending->how) || ending->exception == NULL;
            cudalog_print_text(stream, ": it ", says_how ? word_how(ending) : "", "");
        }
        CUDALOG_PRINT("%s%s.",
                      ending->how.reason == CUDALOG_REASON_HOST_MEMORY ? " when host memory ran out"
                                                                       : "",
                      ending->no_cuda_error ? ", and had no CUDA error" : "");
    }
}

void cudalog_print_ending(FILE *stream, const cudalog_told_run *run, const char *lead,
                          bool is_alone, const cudalog_style *style) {
    CUDALOG_PRINT("%s%s", lead, cudalog_colour(style, CUDALOG_BOLD));
    put_ending(stream, run, is_alone);
    const cudalog_inspection *const look = run->inspection;
    if (look != NULL && look->moved < look->processes &&
        (look->occasion.kind == CUDALOG_ON_STALL || look->occasion.kind == CUDALOG_ON_STANDSTILL)) {
        CUDALOG_PRINT(" Its GPU work had stood still.");
    }
    CUDALOG_PRINT("%s\n", cudalog_colour(style, CUDALOG_PLAIN));
}

/* The groups of an inspection follow these. */
static void put_time_outs(FILE *stream, cudalog_waiting_list groups) {
    CUDALOG_PRINT("%s", groups.items[0]->elements >= 0
                            ? "The ranks gave a collective different sizes"
                            : "The job hung");
    for (size_t i = 0; i < groups.count && groups.items[i]->waits_for == 0; i++) {
        const cudalog_waiting *const group = groups.items[i];
        CUDALOG_PRINT("%s%s", i == 0 ? ": " : "; ", group->ranks.count == 0 ? "a rank" : "");
        cudalog_print_ranks(stream, "", group->ranks, "");
        if (group->behind) {
            CUDALOG_PRINT(" never began it, and had got only to %ld", group->sequence);
            continue;
        }
        cudalog_print_text(stream, group->timed_out ? " timed out in " : " failed in ",
                           group->collective[0] != '\0' ? group->collective : "a collective", "");
        if (group->sequence >= 0) {
            CUDALOG_PRINT(" %ld", group->sequence);
        }
        if (group->elements >= 0) {
            CUDALOG_PRINT(" of %ld elements", group->elements);
        }
        if (group->timed_out) {
            CUDALOG_PRINT(" after %ld s", group->seconds);
        }
    }
    CUDALOG_PRINT(".");
}

bool cudalog_print_hang(FILE *stream, const cudalog_told_run *run, const char *lead,
                        const cudalog_style *style) {
    if (run->waiting.count == 0 || run->waiting.items[0]->waits_for != 0) {
        return false;
    }
    CUDALOG_PRINT("%s%s", lead, cudalog_colour(style, CUDALOG_BOLD));
    put_time_outs(stream, run->waiting);
    CUDALOG_PRINT("%s\n", cudalog_colour(style, CUDALOG_PLAIN));
    const cudalog_users_line *shown = NULL;
    CUDALOG_EACH(group, run->waiting) {
        const cudalog_users_line *const place = group->where.place;
        if (group->waits_for == 0 && place != NULL &&
            (shown == NULL || !cudalog_is_same_line(&shown->call, &place->call))) {
            cudalog_print_ranks(stream, "   ", group->ranks, "");
            cudalog_print_caller(stream, &group->where, "", false, style);
            shown = place;
        }
    }
    if (run->hint[0] != '\0') {
        cudalog_print_wrapped(stream, CUDALOG_INDENT, run->hint, style);
    }
    return true;
}
