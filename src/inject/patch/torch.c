/* PyTorch's own record of tensors has one user, who may be the program, and only Python can read
 * it, which a process that the driver aborts never does. But the allocator also tells PyTorch's
 * profiler of each tensor, whether or not that is on, through a function of another library. So we
 * stand between the two. The function's mangled name has its parameters, as they are since
 * PyTorch 2.0. */
#include "inject/patch/torch.h"

#include "inject/patch/loaded.h"
#include "library/os/linux/python_frames.h"
#include "library/os/process.h"
#include "library/sources/libraries.h"
#include "library/track/allocations.h"
#include "library/track/own_calls.h"
#include "library/track/sites.h"
#include "library/track/store.h"

#include <errno.h>
#include <stdatomic.h>
#include <stddef.h>

#define REPORTER "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE"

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

/* `change` is the tensor's bytes, or minus those as it is freed. The totals are the device's. */
static void note_tensor(uint64_t address, int64_t change, uint64_t allocated, uint64_t reserved,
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

/* A c10::Device is passed as a word, with a byte for its type and then one for its index. */
typedef void (*reporter)(uint64_t address, int64_t change, uint64_t allocated, uint64_t reserved,
                         uint64_t device);

static _Atomic(reporter) report;

static void hear_and_report(uint64_t address, int64_t change, uint64_t allocated, uint64_t reserved,
                            uint64_t device) {
    const int saved_errno = errno;
    note_tensor(address, change, allocated, reserved, (int8_t)(device >> 8));
    errno = saved_errno;
    report(address, change, allocated, reserved, device);
}

/* A second PyTorch in the process is left alone. */
void cudalog_torch_hook(void *library) {
    const reporter found = CUDALOG_FUNCTION(reporter, library, REPORTER);
    reporter known = NULL;
    const struct link_map *entry;
    cudalog_module module;
    if (found != NULL &&
        (atomic_compare_exchange_strong(&report, &known, found) || known == found) &&
        dlinfo(library, RTLD_DI_LINKMAP, (void *)&entry) == 0 &&
        cudalog_module_at(entry->l_ld, &module)) {
        cudalog_redirect_import(&module, REPORTER, (cudalog_any_function)hear_and_report);
    }
    dlclose(library);
}
