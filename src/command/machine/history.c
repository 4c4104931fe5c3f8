#include "command/machine/history.h"

#include "command/machine/maps.h"
#include "library/base/scan.h"
#include "library/base/unconst.h"
#include "library/track/reader.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

/* A file that could shrink could also crash us. */
const cudalog_track_history *cudalog_map_history(int fd) {
    struct stat status;
    const size_t size = sizeof(cudalog_track_history);
    const int seals = fcntl(fd, F_GET_SEALS);
    if (seals < 0 || (seals & F_SEAL_SHRINK) == 0 || fstat(fd, &status) != 0 ||
        (size_t)status.st_size != size) {
        return NULL;
    }
    void *const history = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
    return history != MAP_FAILED ? history : NULL;
}

/* That is what mremap does with an old size of 0. */
const cudalog_track_history *cudalog_map_history_again(const cudalog_track_history *history) {
    void *const again = history != NULL
                            ? mremap(cudalog_unconst(history), 0, sizeof *history, MREMAP_MAYMOVE)
                            : MAP_FAILED;
    return again != MAP_FAILED ? again : NULL;
}

void cudalog_unmap_history(const cudalog_track_history *history) {
    if (history != NULL) {
        munmap(cudalog_unconst(history), sizeof *history);
    }
}

cudalog_caller cudalog_stacks_at(const cudalog_track_history *history, cudalog_track_site site) {
    return cudalog_track_caller(history, site, cudalog_allocate(sizeof(cudalog_caller_room)));
}

/* CUDA keeps the GPU's addresses free with mappings that allow nothing, and shares those that are
 * pinned or managed. */
static void find_host_mapping(uint64_t page, const char *maps, cudalog_heard_xid *xid) {
    for (cudalog_mapping mapping; cudalog_next_mapping(&maps, &mapping);) {
        if (page >= mapping.start && page < mapping.end && mapping.permissions[0] == 'r' &&
            mapping.permissions[3] == 'p' && !cudalog_starts_with(mapping.name, "/dev/")) {
            xid->host_mapping =
                cudalog_keep(mapping.name[0] != '\0' ? mapping.name : "[anonymous]");
        }
    }
}

/* A program may destroy its context after the fault, and before we look. */
static bool was_live(const cudalog_allocation *allocation, const cudalog_operation *last_launch) {
    return allocation->released == CUDALOG_NOT_RELEASED ||
           (allocation->released == CUDALOG_RELEASED_WITH_CONTEXT && last_launch != NULL &&
            allocation->number > last_launch->number);
}

static const cudalog_caller *describe_step(const cudalog_track_history *history,
                                           cudalog_track_site site) {
    cudalog_caller *const caller = CUDALOG_NEW(cudalog_caller);
    *caller = cudalog_stacks_at(history, site);
    return caller;
}

/* A live tensor that has the byte at `address` says more than the block that it is a part of. */
static cudalog_near_allocation *describe_allocation(const cudalog_track_history *history,
                                                    const cudalog_allocation *allocation,
                                                    uint64_t address, bool is_live) {
    cudalog_near_allocation *const near = CUDALOG_NEW(cudalog_near_allocation);
    const cudalog_allocation *const tensor =
        is_live ? cudalog_track_allocation_at(history->tensors, address) : NULL;
    if (tensor != NULL && tensor->released == CUDALOG_NOT_RELEASED) {
        near->tensor = true;
        allocation = tensor;
    }
    near->bytes = allocation->bytes;
    near->steps[0] = describe_step(history, allocation->made_at);
    if (!is_live) {
        near->steps[allocation->released == CUDALOG_RELEASED_BY_FREE ? 1 : 2] =
            describe_step(history, allocation->released_at);
    }
    return near;
}

cudalog_seen_crash cudalog_describe_crash(const cudalog_track_history *history) {
    const cudalog_track_crash noted = history->head.crash;
    const cudalog_allocation *const inside =
        noted.has_address != 0 ? cudalog_track_allocation_at(history->allocations, noted.address)
                               : NULL;
    const bool is_live = inside != NULL && inside->released == CUDALOG_NOT_RELEASED;
    /* Pinned host memory is no cause while it lives. */
    const bool matters = inside != NULL && (!is_live || inside->kind != CUDALOG_MEMORY_FOREIGN);
    return (cudalog_seen_crash){
        cudalog_stacks_at(history, noted.site), noted.address, noted.has_address != 0,
        matters ? describe_allocation(history, inside, noted.address, is_live) : NULL};
}

/* Around a bad range: an address, or a page where only that is known. */
typedef struct {
    const cudalog_allocation *inside; /* the live one, or else the last to be released */
    bool is_inside_live;
    const cudalog_allocation *below; /* these two are the nearest live ones */
    const cudalog_allocation *above;
} neighbours;

static neighbours find_neighbours(const cudalog_track_history *history, uint64_t start,
                                  uint64_t size) {
    const cudalog_operation *const last_launch = cudalog_track_latest_launch(history);
    neighbours found = {0};
    for (size_t i = 0; i < CUDALOG_TRACK_ALLOCATIONS && !found.is_inside_live; i++) {
        const cudalog_allocation *const one = &history->allocations[i];
        const uint64_t end = one->address + one->bytes;
        const bool is_live = was_live(one, last_launch);
        if (one->kind == 0 || one->kind == CUDALOG_MEMORY_PHYSICAL) {
            continue;
        }
        if (one->address < start + size && end > start) {
            if (is_live) {
                found = (neighbours){.inside = one, .is_inside_live = true};
            } else if (found.inside == NULL || one->number > found.inside->number) {
                found.inside = one;
            }
        } else if (is_live && end <= start && start - end < CUDALOG_GPU_BLOCK &&
                   (found.below == NULL || one->address > found.below->address)) {
            found.below = one;
        } else if (is_live && one->address > start && one->address - start <= CUDALOG_GPU_BLOCK &&
                   (found.above == NULL || one->address < found.above->address)) {
            found.above = one;
        }
    }
    return found;
}

static cudalog_near_allocations find_allocations(const cudalog_track_history *history,
                                                 uint64_t start, uint64_t size) {
    const neighbours found = find_neighbours(history, start, size);
    cudalog_near_allocations near = {0};
    if (found.inside != NULL) {
        *CUDALOG_PUSH(near) =
            describe_allocation(history, found.inside, start, found.is_inside_live);
    }
    if (found.below != NULL) {
        cudalog_near_allocation *const below = describe_allocation(
            history, found.below, found.below->address + found.below->bytes - 1, true);
        below->bytes_past = (int64_t)(start - found.below->address - found.below->bytes);
        *CUDALOG_PUSH(near) = below;
    }
    if (found.above != NULL) {
        cudalog_near_allocation *const above =
            describe_allocation(history, found.above, found.above->address, true);
        above->bytes_before = (int64_t)(found.above->address - start);
        *CUDALOG_PUSH(near) = above;
    }
    return near;
}

const cudalog_seen_address *cudalog_pick_address(const cudalog_track_history *history,
                                                 const cudalog_access *access) {
    const cudalog_suspect_address *picked = NULL;
    for (size_t i = 0; access != NULL && i < access->suspects.count; i++) {
        const cudalog_suspect_address *const one = access->suspects.items[i];
        if (access->suspects.count == 1 ||
            !find_neighbours(history, one->address / CUDALOG_GPU_PAGE * CUDALOG_GPU_PAGE,
                             CUDALOG_GPU_PAGE)
                 .is_inside_live) {
            if (picked != NULL) {
                return NULL;
            }
            picked = one;
        }
    }
    if (picked == NULL) {
        return NULL;
    }
    cudalog_seen_address *const seen = CUDALOG_NEW(cudalog_seen_address);
    *seen = (cudalog_seen_address){picked->address, find_allocations(history, picked->address, 1)};
    return seen;
}

void cudalog_describe_address(uint64_t page, const char *maps, const cudalog_track_history *history,
                              cudalog_heard_xid *xid) {
    find_host_mapping(page, maps, xid);
    if (history != NULL && cudalog_track_is_readable(history) && xid->host_mapping[0] == '\0') {
        xid->allocations = find_allocations(history, page, CUDALOG_GPU_PAGE);
    }
}
