/* Which rank failed first, and what became of the others. */
#include "command/print/parts.h"

#include <stdio.h>

static void put_moment_line(FILE *stream, const char *opening, const cudalog_moment *moment) {
    if (cudalog_print_moment(stream, opening, moment)) {
        CUDALOG_PRINT("\n");
    }
}

void cudalog_print_order(FILE *stream, const cudalog_told_run *run) {
    if (run->decisive != NULL && run->cause_may_have_ended_it && run->ending == NULL) {
        put_moment_line(stream, "Most likely ended the job: ", run->decisive);
    } else if (run->too_close_to_order != NULL && run->decisive == NULL) {
        put_moment_line(stream,
                        run->times_are_incomplete
                            ? "The order is unsure, since these logs name no day or host. Next: "
                            : "Too close to order, since the clocks of hosts differ: ",
                        run->too_close_to_order);
    }
}

/* As "ranks 1, 5", "2 processes", or "rank 1, and 2 processes with no rank". False for none. */
static bool put_who(FILE *stream, const char *opening, cudalog_numbers ranks, uint64_t unranked) {
    cudalog_print_ranks(stream, opening, ranks, "");
    if (unranked != 0 && ranks.count != 0) {
        cudalog_print_count(stream, ", and ", unranked, "process with no rank",
                            "processes with no rank");
    } else if (unranked != 0) {
        cudalog_print_count(stream, opening, unranked, "process", "processes");
    }
    return unranked + ranks.count != 0;
}

/* Both are in order. */
static cudalog_numbers without(cudalog_numbers ranks, cudalog_numbers unwanted) {
    cudalog_numbers rest = {0};
    size_t at = 0;
    CUDALOG_EACH(rank, ranks) {
        while (at < unwanted.count && unwanted.items[at] < rank) {
            at++;
        }
        if (at == unwanted.count || unwanted.items[at] != rank) {
            *CUDALOG_PUSH(rest) = rank;
        }
    }
    return rest;
}

/* Not if that is only the one that ended the job, of which the first line has told. */
static void put_failed(FILE *stream, const cudalog_told_run *run) {
    const cudalog_going *const first = run->first_without_cuda_error;
    const cudalog_going *const ending = run->ending;
    const cudalog_numbers ranks = without(run->failed_without_cuda_error, run->lost_peer_ranks);
    const uint64_t unranked = run->unranked_failed_without_cuda_error;
    if (first == NULL || (ending != NULL && ending->victim != NULL) ||
        (ending != NULL && ranks.count + unranked == 1 && !ending->whole_job &&
         first->at.rank == ending->at.rank && first->at.pid == ending->at.pid)) {
        return;
    }
    put_who(stream, "Failed with no CUDA error: ", ranks, unranked);
    cudalog_print_moment(stream, "; first: ", &first->at);
    if (cudalog_tells_how(first->how)) {
        CUDALOG_PRINT(", with %s %d", first->how.signal != 0 ? "signal" : "status",
                      first->how.signal != 0 ? first->how.signal : first->how.status);
    }
    CUDALOG_PRINT("\n");
}

void cudalog_print_fates(FILE *stream, const cudalog_told_run *run, bool is_whole_job) {
    put_failed(stream, run);
    cudalog_print_ranks(stream, "Only lost a peer: ", run->lost_peer_ranks, "\n");
    cudalog_print_ranks(stream, "Stopped from outside: ", run->stopped_ranks, "\n");
    cudalog_print_ranks(stream, "Went without exiting: ", run->gone_ranks, "\n");
    if (put_who(stream, "End unknown (killed, or still running): ", run->ended_unknown,
                run->unranked_ended_unknown)) {
        CUDALOG_PRINT("\n");
    }
    cudalog_print_ranks(stream, "No error on ", run->healthy_ranks, "\n");
    if (is_whole_job) {
        cudalog_print_ranks(stream, "Missing, with no log: ", run->missing_ranks, "\n");
    }
}
