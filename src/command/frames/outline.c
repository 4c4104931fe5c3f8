#include "command/frames/outline.h"

#include "command/frames/owners.h"
#include "library/base/hash.h"
#include "library/record/record.h"

#include <string.h>

static uint64_t add_to_place(uint64_t place, const char *name, uint64_t number) {
    return cudalog_hash_word(cudalog_hash_word(place, (uintptr_t)name), number) | 1;
}

static void outline_native(cudalog_caller stacks, bool is_running, cudalog_outline *out) {
    bool is_librarys_thread = stacks.python_depth == 0; /* NCCL, MPI or the driver started it */
    for (size_t i = 0; i < stacks.call_site_depth; i++) {
        const cudalog_frame *const frame = &stacks.call_site[i];
        cudalog_call call = cudalog_call_at(frame->module, frame->offset);
        cudalog_judge_module(&call);
        const bool is_drivers = cudalog_is_owned_by(&call, CUDALOG_OWNER_DRIVER);
        if (out->in_system == i && (is_drivers || cudalog_is_owned_by(&call, CUDALOG_OWNER_LIBC))) {
            out->in_system++;
            out->in_driver |= is_drivers;
        }
        const bool is_collectives =
            cudalog_is_owned_by(&call, "NCCL") || cudalog_is_owned_by(&call, "MPI");
        out->in_collective |= !out->has_own_native && is_collectives;
        is_librarys_thread &=
            i + 1 == stacks.call_site_depth
                ? cudalog_is_owned_by(&call, CUDALOG_OWNER_LIBC)
                : is_collectives || is_drivers || cudalog_is_commonplace(call.owner);
        out->has_own_native |= cudalog_is_own(&call);
        if (cudalog_is_own(&call) && !(is_running && i == 0)) {
            out->place = add_to_place(out->place, frame->module, frame->offset);
        }
    }
    out->in_collective &= !is_librarys_thread;
    out->called_driver = out->in_driver && out->in_system < stacks.call_site_depth;
}

static void outline_python(cudalog_caller stacks, cudalog_outline *out) {
    cudalog_call calls[CUDALOG_MAX_PYTHON_FRAMES];
    cudalog_judge_python_frames(stacks.python_frames, stacks.python_depth, calls);
    uint64_t own = 0;
    uint64_t all = 0;
    uint64_t imports = 0; /* one line can take a minute to import a library, and moves meanwhile */
    for (const cudalog_call *call = calls; call < calls + stacks.python_depth; call++) {
        all = add_to_place(all, call->file, (uint64_t)call->line);
        own = cudalog_is_own(call) ? add_to_place(own, call->file, (uint64_t)call->line) : own;
        if (strcmp(call->function, "<module>") == 0) {
            imports = add_to_place(imports, call->file, (uint64_t)call->line);
        }
    }
    out->has_python = true;
    out->has_own_python = own != 0;
    out->place = own != 0 ? add_to_place(own, NULL, imports) : all;
}

cudalog_outline cudalog_outline_of(cudalog_caller stacks, bool is_running) {
    cudalog_outline outline = {0};
    outline_native(stacks, is_running, &outline);
    if (stacks.python_depth != 0) {
        outline_python(stacks, &outline);
    }
    return outline;
}
