#include "library/track/allocations.h"

#include "library/base/hash.h"
#include "library/track/own_calls.h"
#include "library/track/sites.h"
#include "library/track/store.h"

enum {
    WAYS = 64
};

static cudalog_allocation *way_of(uint64_t address, uint8_t kind, size_t way) {
    cudalog_track_history *const history = cudalog_store_history();
    const size_t at = (cudalog_hash_word(0, address) + way) % CUDALOG_TRACK_ALLOCATIONS;
    return kind == CUDALOG_MEMORY_TENSOR ? &history->tensors[at] : &history->allocations[at];
}

/* Physical memory has a handle in place of an address. */
static bool is_at(const cudalog_allocation *allocation, uint64_t address, uint8_t kind) {
    return allocation->address == address &&
           (allocation->kind == CUDALOG_MEMORY_PHYSICAL) == (kind == CUDALOG_MEMORY_PHYSICAL);
}

/* The live one, or NULL. Any kind but physical memory and tensors stands for the others too. */
static cudalog_allocation *find(uint64_t address, uint8_t kind) {
    for (size_t way = 0; way < WAYS && way_of(address, kind, way)->kind != 0; way++) {
        cudalog_allocation *const allocation = way_of(address, kind, way);
        if (is_at(allocation, address, kind)) {
            return allocation->released == CUDALOG_NOT_RELEASED ? allocation : NULL;
        }
    }
    return NULL;
}

/* Takes the place of the same address, or a free one, or that which was released longest ago. With
 * none, the allocation goes uncounted. */
void cudalog_add_allocation(cudalog_allocation allocation) {
    cudalog_allocation *chosen = NULL;
    for (size_t way = 0; way < WAYS; way++) {
        cudalog_allocation *const place = way_of(allocation.address, allocation.kind, way);
        if (place->kind == 0 || is_at(place, allocation.address, allocation.kind)) {
            chosen = place;
            break;
        }
        if (place->released != CUDALOG_NOT_RELEASED &&
            (chosen == NULL || place->number < chosen->number)) {
            chosen = place;
        }
    }
    if (chosen != NULL) {
        allocation.made = allocation.number = cudalog_store_take_number();
        allocation.holds = 1;
        *chosen = allocation;
    }
}

/* Once the driver has freed an address, another thread can be given it before we hear of the free.
 * So a call releases only what is older than its entry, `began`. */
static void let_go(cudalog_allocation *allocation, uint64_t began, cudalog_release_kind how,
                   cudalog_track_site site) {
    if (allocation != NULL && allocation->number < began && --allocation->holds == 0) {
        allocation->released = (uint8_t)how;
        allocation->released_at = site;
        allocation->number = cudalog_store_take_number();
    }
}

void cudalog_release_tensor(uint64_t address) {
    let_go(find(address, CUDALOG_MEMORY_TENSOR), UINT64_MAX, CUDALOG_RELEASED_BY_FREE,
           (cudalog_track_site){0});
}

/* Returns the physical memory's device. */
static int32_t hold(uint64_t handle) {
    cudalog_allocation *const physical = find(handle, CUDALOG_MEMORY_PHYSICAL);
    if (physical != NULL) {
        physical->holds++;
    }
    return physical != NULL ? physical->device : -1;
}

/* One call can unmap several neighbours. */
static void unmap(uint64_t address, uint64_t bytes, uint64_t began, cudalog_track_site site) {
    const uint64_t end = address + bytes;
    for (cudalog_allocation *mapping;
         address < end && (mapping = find(address, CUDALOG_MEMORY_MAPPING)) != NULL;
         address += mapping->bytes) {
        let_go(find(mapping->owner, CUDALOG_MEMORY_PHYSICAL), began, CUDALOG_RELEASED_BY_FREE,
               site);
        let_go(mapping, began, CUDALOG_RELEASED_BY_FREE, site);
    }
}

/* Of the thread's context, or -1. */
static int32_t current_device(void) {
    int device;
    return cudalog_ask_for_context() != 0 && CUDALOG_OWN_CALL(cuCtxGetDevice, &device) == 0 ? device
                                                                                            : -1;
}

uint64_t cudalog_requested_bytes(const cudalog_driver_call *call, int32_t *device) {
    const uint8_t effect = call->kind->effect;
    if (effect < CUDALOG_DOES_ALLOCATE || effect > CUDALOG_DOES_CREATE) {
        return 0;
    }
    if (effect == CUDALOG_DOES_CREATE) {
        const cudalog_memory_properties *const wanted = cudalog_pointer_argument(call, 2);
        *device = wanted != NULL && wanted->location_type == CUDALOG_CU_LOCATION_DEVICE
                      ? wanted->location_id
                      : -1;
    } else {
        *device = current_device();
    }
    if (effect != CUDALOG_DOES_ALLOCATE_PITCHED) {
        return call->words[1];
    }
    const uint64_t *const pitch = cudalog_pointer_argument(call, 1);
    return (call->has_returned ? *pitch : call->words[2]) * call->words[3];
}

/* It is followed because it may take an address that was freed. */
static void describe_foreign(const cudalog_driver_call *call, cudalog_allocation *made) {
    size_t bytes = call->kind->effect == CUDALOG_DOES_ALLOCATE_HOST ? call->words[1] : 0;
    made->kind = CUDALOG_MEMORY_FOREIGN;
    made->address = *(const uint64_t *)cudalog_pointer_argument(call, 0);
    if (call->kind->effect == CUDALOG_DOES_IMPORT && made->owner != 0) {
        CUDALOG_OWN_CALL(cuMemGetAddressRange_v2, NULL, &bytes, made->address);
    }
    made->bytes = bytes;
}

void cudalog_allocation_begin(const cudalog_driver_call *call) {
    cudalog_store_lock();
    *call->kept = cudalog_store_next_number();
    cudalog_store_unlock();
}

void cudalog_allocation_end(const cudalog_driver_call *call) {
    cudalog_allocation made = {.owner = cudalog_ask_for_context(),
                               .made_at = cudalog_site_here(call->kind->id, false)};
    made.bytes = cudalog_requested_bytes(call, &made.device);
    if (call->kind->effect == CUDALOG_DOES_ALLOCATE_HOST ||
        call->kind->effect == CUDALOG_DOES_IMPORT) {
        describe_foreign(call, &made);
    }
    int is_captured = 0;
    if (call->kind->effect == CUDALOG_DOES_ALLOCATE_POOLED && made.owner != 0) {
        CUDALOG_OWN_CALL(cuStreamIsCapturing, cudalog_call_stream(call), &is_captured);
    }
    const uint64_t began = *call->kept;
    const uint64_t first = call->words[0];
    const uint64_t *const given = cudalog_pointer_argument(call, 0);
    cudalog_store_lock();
    switch (call->kind->effect) {
    case CUDALOG_DOES_FREE:
    case CUDALOG_DOES_RELEASE:
        let_go(find(first, call->kind->effect == CUDALOG_DOES_RELEASE ? CUDALOG_MEMORY_PHYSICAL
                                                                      : CUDALOG_MEMORY_PLAIN),
               began, CUDALOG_RELEASED_BY_FREE, made.made_at);
        break;
    case CUDALOG_DOES_ALLOCATE_HOST:
    case CUDALOG_DOES_IMPORT:
        break;
    case CUDALOG_DOES_RETAIN:
        hold(*given);
        break;
    case CUDALOG_DOES_MAP:
        made.kind = CUDALOG_MEMORY_MAPPING;
        made.address = first;
        made.bytes = call->words[1];
        made.owner = call->words[3];
        made.device = hold(made.owner);
        break;
    case CUDALOG_DOES_UNMAP:
        unmap(first, call->words[1], began, made.made_at);
        break;
    default:
        made.kind = call->kind->effect == CUDALOG_DOES_CREATE            ? CUDALOG_MEMORY_PHYSICAL
                    : is_captured != 0                                   ? CUDALOG_MEMORY_OF_GRAPH
                    : call->kind->effect == CUDALOG_DOES_ALLOCATE_POOLED ? CUDALOG_MEMORY_POOLED
                                                                         : CUDALOG_MEMORY_PLAIN;
        made.address = made.bytes != 0 ? *given : 0;
    }
    if (made.bytes != 0) {
        cudalog_add_allocation(made);
    }
    cudalog_store_unlock();
}

void cudalog_allocations_end_context(uint64_t context) {
    const cudalog_track_site site = cudalog_site_here(0, false);
    cudalog_store_lock();
    for (size_t i = 0; i < CUDALOG_TRACK_ALLOCATIONS; i++) {
        cudalog_allocation *const allocation = &cudalog_store_history()->allocations[i];
        if ((allocation->kind == CUDALOG_MEMORY_PLAIN ||
             allocation->kind == CUDALOG_MEMORY_FOREIGN) &&
            allocation->owner == context && allocation->released == CUDALOG_NOT_RELEASED) {
            let_go(allocation, UINT64_MAX, CUDALOG_RELEASED_WITH_CONTEXT, site);
        }
    }
    cudalog_store_unlock();
}
