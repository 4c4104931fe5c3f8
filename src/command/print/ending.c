#include "command/common/terminal.h"
#include "command/print/parts.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

static const char *word_signal(int number) {
#define NAME(signal) [signal] = #signal
    static const char *const NAMES[NSIG] = {
        NAME(SIGHUP),  NAME(SIGINT),  NAME(SIGQUIT), NAME(SIGILL),  NAME(SIGTRAP), NAME(SIGABRT),
        NAME(SIGBUS),  NAME(SIGFPE),  NAME(SIGKILL), NAME(SIGUSR1), NAME(SIGSEGV), NAME(SIGUSR2),
        NAME(SIGPIPE), NAME(SIGALRM), NAME(SIGTERM), NAME(SIGXCPU), NAME(SIGXFSZ), NAME(SIGSYS)};
#undef NAME

    const char *const name = NAMES[number % NSIG];
    return name != NULL ? cudalog_sprint("signal %d (%s)", number, name)
                        : cudalog_sprint("signal %d", number);
}

const char *cudalog_word_ending(const cudalog_going *ending) {
    if (ending == NULL) {
        return "";
    }
    const char *const how =
        ending->how.signal != 0 ? cudalog_sprint("killed by %s", word_signal(ending->how.signal))
        : ending->how.exited    ? cudalog_sprint("exit status %d", ending->how.status)
                                : "";
    if (!ending->whole_job && ending->at.rank >= 0) {
        return cudalog_sprint(" (rank %d ended the job%s%s)", ending->at.rank,
                              how[0] != '\0' ? ": " : "", how);
    }
    return how[0] != '\0' ? cudalog_sprint(" (%s)", how) : "";
}

static void put_how(FILE *stream, const cudalog_going *ending) {
    if (ending->how.signal != 0) {
        CUDALOG_PRINT("was %s by %s", ending->stopped ? "stopped" : "killed",
                      word_signal(ending->how.signal));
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
    } else if (moment->prefix[0] != '\0') {
        cudalog_print_text(stream, "(", moment->prefix, ")");
    } else {
        CUDALOG_PRINT("A process");
    }
}

static void put_ending(FILE *stream, const cudalog_going *ending) {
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
        CUDALOG_PRINT("The job ");
        put_how(stream, ending);
        CUDALOG_PRINT("%s.", ending->stopped || ending->at.pid < 0
                                 ? ""
                                 : ", and no process that used CUDA is known to have ended it");
    } else if (ending->victim != NULL) {
        put_who(stream, ending->victim);
        CUDALOG_PRINT(" went first, but is a victim: it gave up waiting, and ");
        put_how(stream, ending);
        CUDALOG_PRINT(".");
    } else {
        put_who(stream, &ending->at);
        CUDALOG_PRINT(" ended the job%s",
                      ending->unsure ? ", unless one whose end is unknown went first" : "");
        if (cudalog_tells_how(ending->how) || ending->exception == NULL) {
            CUDALOG_PRINT(": it ");
            put_how(stream, ending);
        }
        CUDALOG_PRINT("%s%s.",
                      ending->how.reason == CUDALOG_REASON_HOST_MEMORY ? " when host memory ran out"
                                                                       : "",
                      ending->no_cuda_error ? ", and had no CUDA error" : "");
    }
    if (ending->cause >= 0) {
        CUDALOG_PRINT(" Behind that is cause %ld.", ending->cause + 1);
    }
}

static void put_exception(FILE *stream, const char *opening, const cudalog_exception *exception,
                          const cudalog_style *style) {
    CUDALOG_PRINT("   %s%s:\n", opening,
                  exception->is_cuda_error ? "" : ", which is no CUDA error that we know");
    cudalog_print_quote(stream, exception->words, style);
    cudalog_print_site(stream, &exception->where, "   at ", style);
    if (exception->raised_from[0] != '\0' && !exception->is_cuda_error &&
        strcmp(exception->raised_from, exception->words) != 0) {
        CUDALOG_PRINT("   That was raised for this:\n");
        cudalog_print_quote(stream, exception->raised_from, style);
    }
}

void cudalog_print_exceptions(FILE *stream, const cudalog_told_run *run,
                              const cudalog_style *style) {
    const cudalog_going *const ending = run->ending;
    const cudalog_exception *const last = ending != NULL ? ending->exception : NULL;
    bool is_quoted =
        last != NULL && last->is_cuda_error && ending->cause >= 0 && last->where.place == NULL;
    CUDALOG_EACH(cause, run->causes) {
        is_quoted |= last != NULL && strcmp(cause->words, last->words) == 0;
    }
    if (last != NULL && !is_quoted) {
        put_exception(stream, "It ended with this", last, style);
    }
    CUDALOG_EACH(other, run->other_exceptions) {
        const char *const who =
            other->first.rank >= 0 ? cudalog_sprint("Rank %d", other->first.rank) : "The job";
        put_exception(stream,
                      other->ran_on    ? cudalog_sprint("%s went on after this", who)
                      : ending != NULL ? cudalog_sprint("%s also printed this", who)
                                       : "The output ends with this",
                      other, style);
    }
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

static void put_hang(FILE *stream, const cudalog_told_run *run, const char *lead,
                     const cudalog_style *style) {
    if (run->waiting.count == 0 || run->waiting.items[0]->waits_for != 0) {
        return;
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
            cudalog_print_caller(stream, &group->where, "", 0, style);
            shown = place;
        }
    }
    if (run->hint[0] != '\0') {
        cudalog_print_wrapped(stream, "   Hint: ", run->hint, style);
    }
}

/* Ranks also time out waiting for one that has died. Then that comes first. */
void cudalog_print_ending(FILE *stream, const cudalog_told_run *run, const char *lead,
                          const cudalog_style *style) {
    const bool hang_leads =
        run->hint[0] != '\0' || (run->ending != NULL && run->ending->victim != NULL);
    if (hang_leads) {
        put_hang(stream, run, lead, style);
    }
    if (run->ending != NULL) {
        CUDALOG_PRINT("%s%s", lead, cudalog_colour(style, CUDALOG_BOLD));
        put_ending(stream, run->ending);
        CUDALOG_PRINT("%s\n", cudalog_colour(style, CUDALOG_PLAIN));
        if (run->ending->crash != NULL) {
            cudalog_print_crash(stream, run->ending->crash, style);
        }
    }
    cudalog_print_exceptions(stream, run, style);
    if (!hang_leads) {
        put_hang(stream, run, lead, style);
    }
}
