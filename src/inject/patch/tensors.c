#include "inject/patch/tensors.h"

#include "library/os/linux/python_frames.h"
#include "library/os/process.h"
#include "library/track/allocations.h"
#include "library/track/own_calls.h"
#include "library/track/sites.h"
#include "library/track/store.h"

#include <stdatomic.h>

/* A call site costs too much beside the short kernels that work on smaller tensors. Those are
 * listed only once they take a quarter of a GPU. */
#define LEAST_LISTED (INT64_C(8) << 20)

static struct {
    _Atomic uint64_t total_bytes;
    _Atomic int64_t listed_bytes;
    atomic_bool lists_all;
} devices[CUDALOG_TRACK_DEVICES];

/* A pass begins when PyTorch's backward thread takes over from the main thread. */
static void count_passes(cudalog_track_history *history) {
    static atomic_bool is_in_backward;
    if (cudalog_tid() == cudalog_pid()) {
        atomic_store_explicit(&is_in_backward, false, memory_order_relaxed);
    } else if (!is_in_backward && cudalog_is_backward_thread() &&
               !atomic_exchange(&is_in_backward, true)) {
        history->backward_passes++;
    }
}

static void consider_listing_all(int device, uint64_t allocated) {
    if (devices[device].total_bytes == 0) {
        size_t total = SIZE_MAX;
        CUDALOG_OWN_CALL(cuDeviceTotalMem_v2, &total, device);
        devices[device].total_bytes = total;
    }
    if ((int64_t)allocated - devices[device].listed_bytes >
        (int64_t)(devices[device].total_bytes / 4)) {
        devices[device].lists_all = true;
    }
}

void cudalog_note_tensor(uint64_t address, int64_t change, uint64_t allocated, uint64_t reserved,
                         int device) {
    cudalog_track_history *const history = cudalog_store_history();
    if (history == NULL || device < 0 || device >= CUDALOG_TRACK_DEVICES) {
        return;
    }
    atomic_store_explicit(&history->tensor_bytes[device], allocated, memory_order_relaxed);
    atomic_store_explicit(&history->reserved_bytes[device], reserved, memory_order_relaxed);
    if (change > 0) {
        count_passes(history);
    }
    if (change >= LEAST_LISTED || change <= -LEAST_LISTED) {
        devices[device].listed_bytes += change;
    } else if (!devices[device].lists_all) {
        consider_listing_all(device, allocated);
        return;
    }
    const cudalog_track_site site =
        change > 0 ? cudalog_site_into(devices, 1, false) : (cudalog_track_site){0};
    cudalog_store_lock();
    if (change > 0) {
        cudalog_add_allocation((cudalog_allocation){.address = address,
                                                    .bytes = (uint64_t)change,
                                                    .owner = history->backward_passes,
                                                    .made_at = site,
                                                    .device = device,
                                                    .kind = CUDALOG_MEMORY_TENSOR});
    } else {
        cudalog_release_tensor(address);
    }
    cudalog_store_unlock();
}
