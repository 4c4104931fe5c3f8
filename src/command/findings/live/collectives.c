#include "command/findings/live/parts.h"

enum {
    MOST_DIFFERENCES = 32,
    MOST_PARTS = 8,
    MOST_RANKS = 64,
    LARGEST_COMPLETED = 1 << 17
};

static bool is_in_a_part(const cudalog_collective *difference, int64_t rank) {
    CUDALOG_EACH(part, difference->parts) {
        CUDALOG_EACH(each, part->ranks) {
            if (each == rank) {
                return true;
            }
        }
    }
    return false;
}

/* NCCL does not list the ranks of the largest part. They are the rest, if all have answered. */
static void complete_ranks(const cudalog_collective *difference, int64_t total) {
    cudalog_rank_part *unlisted = NULL;
    size_t unlisted_count = 0;
    CUDALOG_EACH(part, difference->parts) {
        unlisted_count += part->ranks.count == 0;
        unlisted = part->ranks.count == 0 ? part : unlisted;
    }
    if (unlisted_count != 1 || total != difference->size || total > LARGEST_COMPLETED) {
        return;
    }
    cudalog_numbers rest = {0};
    for (int64_t rank = 0; rank < total; rank++) {
        if (!is_in_a_part(difference, rank)) {
            *CUDALOG_PUSH(rest) = rank;
        }
    }
    unlisted->ranks = rest;
}

/* Those that are furthest ahead come first. A part's ranks are listed only if all are known. */
static cudalog_collective *describe_difference(const cudalog_collective *seen, int32_t world_size) {
    cudalog_collective *const difference = CUDALOG_NEW(cudalog_collective);
    int64_t total = 0;
    for (size_t i = 0; i < seen->parts.count && i < MOST_PARTS; i++) {
        cudalog_rank_part *const part = CUDALOG_ADD(cudalog_rank_part, difference->parts);
        cudalog_rank_part **const parts = difference->parts.items;
        *part = *seen->parts.items[i];
        if (part->ranks.count != part->count || part->count > MOST_RANKS) {
            part->ranks = (cudalog_numbers){0};
        }
        for (size_t at = i;
             at != 0 && part->launched > 0 && parts[at - 1]->launched < part->launched; at--) {
            parts[at] = parts[at - 1];
            parts[at - 1] = part;
        }
        total += part->count;
    }
    difference->communicator = seen->communicator;
    difference->differ_in = seen->differ_in;
    difference->size = seen->size < 0 && total == world_size ? world_size : seen->size;
    difference->whole_job = difference->size == world_size;
    complete_ranks(difference, total);
    return difference;
}

/* NCCL 2.26 to 2.28 may count ranks from memory that holds something else (its issue 1762). */
static bool can_be_true(const cudalog_collective *seen, int32_t world_size) {
    const int64_t size = seen->size >= 0 ? seen->size : world_size;
    int64_t total = 0;
    CUDALOG_EACH(part, seen->parts) {
        total += part->count;
        CUDALOG_EACH(rank, part->ranks) {
            if (rank >= size) {
                return false;
            }
        }
    }
    return total <= size && !seen->unsound;
}

void cudalog_add_collectives(const cudalog_member *members, size_t count,
                             cudalog_inspection *inspection) {
    size_t found = 0;
    for (const cudalog_member *member = members; member < members + count && found == 0; member++) {
        const int32_t world_size =
            member->seen->of.world_size >= 0 ? member->seen->of.world_size : (int32_t)count;
        for (size_t i = 0; i < member->count && found < MOST_DIFFERENCES; i++) {
            if (!cudalog_observes(&member->facts[i], CUDALOG_OF_COLLECTIVE)) {
                continue;
            }
            const cudalog_collective *const seen = member->facts[i].observation->collective;
            inspection->collectives_agree |= seen->agree;
            inspection->collectives_unsound |= !can_be_true(seen, world_size);
            inspection->nccl_not_asked |= seen->not_asked;
            inspection->nccl_version = seen->not_asked ? seen->version : inspection->nccl_version;
            if (seen->parts.count != 0) {
                *CUDALOG_PUSH(inspection->collectives) = describe_difference(seen, world_size);
            }
            found++;
        }
    }
    if (inspection->collectives_unsound) {
        inspection->collectives = (cudalog_collectives){0};
        inspection->collectives_agree = false;
    }
}
