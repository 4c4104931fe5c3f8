/* PyTorch's own record of tensors has one user, who may be the program, and only Python can read
 * it, which a process that the driver aborts never does. But the allocator also tells PyTorch's
 * profiler of each tensor, whether or not that is on, through a function of another library. So we
 * stand between the two. The function's mangled name has its parameters, as they are since
 * PyTorch 2.0. */
#include "inject/patch/torch.h"

#include "inject/patch/loaded.h"
#include "inject/patch/tensors.h"
#include "library/sources/libraries.h"

#include <errno.h>
#include <stdatomic.h>
#include <stddef.h>

#define REPORTER "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE"

/* A c10::Device is passed as a word, with a byte for its type and then one for its index. */
typedef void (*reporter)(uint64_t address, int64_t change, uint64_t allocated, uint64_t reserved,
                         uint64_t device);

static _Atomic(reporter) report;

static void hear_and_report(uint64_t address, int64_t change, uint64_t allocated, uint64_t reserved,
                            uint64_t device) {
    const int saved_errno = errno;
    cudalog_note_tensor(address, change, allocated, reserved, (int8_t)(device >> 8));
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
