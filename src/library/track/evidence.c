#include "library/track/evidence.h"

#include "library/base/hash.h"
#include "library/incident/codes.h"
#include "library/os/clock.h"
#include "library/os/linux/readable.h"
#include "library/os/pages.h"
#include "library/os/thread.h"
#include "library/track/allocations.h"
#include "library/track/operations.h"
#include "library/track/store.h"
#include "library/track/suspects.h"

enum {
    CALL_PLACES = 4096,
    MOST_CALLERS = 1024,   /* different ones in all of a process's incidents */
    MOST_ARGUMENTS = 4096, /* likewise */
    GROUP_PLACES = 4096
};

typedef struct {
    int32_t tid;
    int32_t device;
    const char *function;
    uint64_t pointers[2];
    uint64_t bytes;
} arguments;

typedef struct {
    uint64_t key; /* 0: free */
    uint64_t bytes;
    uint64_t count;
    cudalog_track_site site;
    uint64_t oldest; /* these two are of tensors: in backward passes since they were made, */
    uint64_t ages;   /* and a bit for each of the lowest 64 */
} group;

/* All guarded by the tracking lock. */
static group *groups;
static struct {
    arguments calls[CALL_PLACES]; /* the latest of each thread */
    cudalog_running running;
    cudalog_inquiry inquiry;
    size_t argument_count;
    cudalog_argument arguments[MOST_ARGUMENTS];
    size_t count;
    cudalog_track_site sites[MOST_CALLERS];
    cudalog_caller callers[MOST_CALLERS];
    cudalog_caller_room rooms[MOST_CALLERS];
} * kept;

bool cudalog_evidence_map(void) {
    static cudalog_pages pages[2];
    groups = cudalog_pages_of(&pages[0], GROUP_PLACES * sizeof *groups);
    kept = cudalog_pages_of(&pages[1], sizeof *kept);
    return groups != NULL && kept != NULL;
}

void cudalog_evidence_note_arguments(const cudalog_driver_call *call) {
    arguments noted = {.tid = cudalog_tid(), .function = call->kind->name};
    cudalog_call_pointers(call, noted.pointers);
    noted.bytes = cudalog_requested_bytes(call, &noted.device);
    cudalog_store_lock();
    kept->calls[noted.tid % CALL_PLACES] = noted;
    cudalog_store_unlock();
}

/* The log may give a function another ending, such as "_v2" or "_ptsz". */
static arguments arguments_of(const cudalog_record *incident) {
    const arguments *const noted = &kept->calls[incident->tid % CALL_PLACES];
    const size_t length = strcspn(incident->api, "_");
    const bool same = noted->tid == incident->tid && strcspn(noted->function, "_") == length &&
                      strncmp(noted->function, incident->api, length) == 0;
    return same ? *noted : (arguments){0};
}

static cudalog_caller caller_at(const cudalog_track_history *history, cudalog_track_site site) {
    size_t at = 0;
    while (at < kept->count &&
           (kept->sites[at].native != site.native || kept->sites[at].python != site.python)) {
        at++;
    }
    if (at == kept->count && at < MOST_CALLERS) {
        kept->sites[kept->count++] = site;
        kept->callers[at] = cudalog_track_caller(history, site, &kept->rooms[at]);
    }
    return at < MOST_CALLERS ? kept->callers[at] : (cudalog_caller){0};
}

/* CUDA keeps the GPU's addresses unreadable. A low number may only happen to be an address. */
static void tell_of_fault(cudalog_tracked_room *room) {
    cudalog_running *const suspects = &kept->running;
    cudalog_argument *const given = kept->argument_count + CUDALOG_MAX_ARGUMENTS <= MOST_ARGUMENTS
                                        ? &kept->arguments[kept->argument_count]
                                        : NULL;
    kept->inquiry.history = cudalog_store_history();
    kept->inquiry.caller_at = caller_at;
    cudalog_track_find_suspects(kept->inquiry.history, cudalog_clock(CUDALOG_WALL_CLOCK), suspects);
    cudalog_describe_suspects(&kept->inquiry, suspects, suspects->unknown[0] == '\0', room, given);
    for (size_t i = 0; i < room->tracked.argument_count; i++) {
        cudalog_argument *const argument = &kept->arguments[kept->argument_count++];
        if (argument->points_into == CUDALOG_INTO_NOTHING_KNOWN && argument->value > UINT32_MAX &&
            cudalog_is_readable(argument->value & ~UINT64_C(7))) {
            argument->points_into = CUDALOG_INTO_HOST;
        }
    }
}

static bool tell_of_refusal(const cudalog_record *incident, cudalog_tracked_room *room) {
    const cudalog_operation *const operation = cudalog_operation_under_way();
    if (operation == NULL || operation->work != CUDALOG_WORK_KERNEL ||
        strncmp(incident->api, "cuLaunch", strlen("cuLaunch")) != 0) {
        return false;
    }
    room->launches[0] =
        cudalog_track_launch(cudalog_store_history(), operation, (cudalog_caller){0});
    room->launches[0].work = CUDALOG_WORK_REFUSED;
    room->launches[0].launches_since = 0;
    room->tracked.launch_count = 1;
    return true;
}

/* A framework reaches the driver in many ways from one line of the user's. They count as one. */
static void add_to_group(const cudalog_allocation *allocation) {
    const cudalog_track_frame *const frames = cudalog_store_history()->frames;
    const cudalog_track_site site = allocation->made_at;
    const cudalog_track_frame *const own = &frames[frames[site.python].own];
    const uint64_t key = (own != frames ? (uint64_t)own->file << 32 | own->number
                                        : (uint64_t)site.native << 32 | site.python | 1U << 31);
    for (size_t i = 0; i < GROUP_PLACES; i++) {
        group *const found = &groups[(cudalog_hash_word(0, key) + i) % GROUP_PLACES];
        if (found->key == 0 || found->key == key) {
            const uint64_t age = allocation->kind == CUDALOG_MEMORY_TENSOR
                                     ? cudalog_store_history()->backward_passes - allocation->owner
                                     : 0;
            *found = (group){key,
                             found->bytes + allocation->bytes,
                             found->count + 1,
                             site,
                             age > found->oldest ? age : found->oldest,
                             found->ages | (age < 64 ? UINT64_C(1) << age : 0)};
            return;
        }
    }
}

/* Returns their bytes. */
static uint64_t group_live(const cudalog_allocation *table, int32_t device) {
    uint64_t bytes = 0;
    memset(groups, 0, GROUP_PLACES * sizeof *groups);
    for (const cudalog_allocation *one = table; one != table + CUDALOG_TRACK_ALLOCATIONS; one++) {
        if (one->kind != 0 && one->kind != CUDALOG_MEMORY_MAPPING &&
            one->kind != CUDALOG_MEMORY_FOREIGN && one->released == CUDALOG_NOT_RELEASED &&
            one->device == device) {
            bytes += one->bytes;
            add_to_group(one);
        }
    }
    return bytes;
}

/* The step that is under way may not have got to the line yet. */
static uint64_t growing_steps(const group *tensors) {
    const uint64_t gaps = ~tensors->ages >> 1;
    return gaps != 0 ? (uint64_t)__builtin_ctzll(gaps) : tensors->oldest;
}

/* Tensors tell who holds the memory only where PyTorch has reserved most of it. */
static void tell_of_memory(const arguments *request, cudalog_tracked_room *room) {
    const cudalog_track_history *const history = cudalog_store_history();
    cudalog_tracked *const tracked = &room->tracked;
    tracked->requested_bytes = request->bytes;
    tracked->device = request->device;
    tracked->held_bytes = group_live(history->allocations, request->device);
    if ((uint32_t)request->device < CUDALOG_TRACK_DEVICES &&
        history->reserved_bytes[request->device] > tracked->held_bytes / 2) {
        tracked->tensor_bytes = history->tensor_bytes[request->device];
    }
    if (tracked->tensor_bytes != 0) {
        group_live(history->tensors, request->device);
    }
    while (tracked->holder_count < CUDALOG_MAX_HOLDERS) {
        group *largest = groups;
        for (size_t i = 1; i < GROUP_PLACES; i++) {
            largest = groups[i].bytes > largest->bytes ? &groups[i] : largest;
        }
        if (largest->bytes == 0) {
            return;
        }
        if (tracked->holder_count == 0) {
            tracked->growing_steps = growing_steps(largest);
        }
        room->holders[tracked->holder_count++] =
            (cudalog_holder){largest->bytes, largest->count, caller_at(history, largest->site)};
        largest->bytes = 0;
    }
}

/* The host may have used a foreign allocation's address again, unseen. */
static bool tell_of_pointer(uint64_t pointer, cudalog_tracked *tracked) {
    const cudalog_track_history *const history = cudalog_store_history();
    const cudalog_allocation *const allocation =
        pointer != 0 ? cudalog_track_allocation_at(history->allocations, pointer) : NULL;
    if (allocation == NULL || allocation->released == CUDALOG_NOT_RELEASED ||
        allocation->kind == CUDALOG_MEMORY_FOREIGN) {
        return false;
    }
    tracked->released = (cudalog_release_kind)allocation->released;
    tracked->allocated_by = caller_at(history, allocation->made_at);
    tracked->released_by = caller_at(history, allocation->released_at);
    return true;
}

const cudalog_tracked *cudalog_evidence_for(const cudalog_record *incident,
                                            cudalog_tracked_room *room) {
    room->tracked = (cudalog_tracked){.size = sizeof room->tracked,
                                      .launches = room->launches,
                                      .launch_unknown = "",
                                      .holders = room->holders,
                                      .device = -1};
    bool told = cudalog_is_sticky(incident);
    if (cudalog_store_history() == NULL) {
        room->tracked.launch_unknown = "no history could be kept";
        return told ? &room->tracked : NULL;
    }
    cudalog_store_lock();
    const arguments call = arguments_of(incident);
    if (told) {
        tell_of_fault(room);
    } else if (tell_of_refusal(incident, room)) {
        told = true;
    } else if (incident->code == CUDALOG_CUDA_ERROR_OUT_OF_MEMORY && call.bytes != 0) {
        tell_of_memory(&call, room);
        told = true;
    } else if (incident->code == CUDALOG_CUDA_ERROR_INVALID_VALUE ||
               incident->code == CUDALOG_CUDA_ERROR_INVALID_CONTEXT ||
               incident->code == CUDALOG_CUDA_ERROR_CONTEXT_IS_DESTROYED) {
        told = tell_of_pointer(call.pointers[0], &room->tracked) ||
               tell_of_pointer(call.pointers[1], &room->tracked);
    }
    cudalog_store_unlock();
    return told ? &room->tracked : NULL;
}
