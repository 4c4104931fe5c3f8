#include "library/track/calls.h"

enum {
    NO_STREAM = CUDALOG_NO_STREAM,
/* cuIpcOpenMemHandle takes 64 bytes by value. On x86-64 they follow the six words in registers. */
#ifdef __x86_64__
    WITH_IPC_HANDLE = CUDALOG_MOST_WORDS
#else
    WITH_IPC_HANDLE = 3
#endif
};

const cudalog_call_kind cudalog_call_kinds[CUDALOG_CALL_KINDS] = {
#define CALL(name, id, per_thread, effect, ...) \
    {#name, (id), (per_thread), CUDALOG_DOES_##effect, __VA_ARGS__},
#include "library/track/call_table.h"
#undef CALL
};

/* NULL for any other call than cuLaunchKernelEx. */
static const cudalog_launch_config *config_of(const cudalog_driver_call *call) {
    return call->kind->effect == CUDALOG_DOES_LAUNCH_EX ? cudalog_pointer_argument(call, 0) : NULL;
}

uint64_t cudalog_call_stream(const cudalog_driver_call *call) {
    const cudalog_call_kind *const kind = call->kind;
    const uint64_t stream = config_of(call) != NULL          ? config_of(call)->stream
                            : kind->stream_word != NO_STREAM ? call->words[kind->stream_word]
                                                             : 0;
    return stream != 0        ? stream
           : kind->per_thread ? CUDALOG_CU_STREAM_PER_THREAD
                              : CUDALOG_CU_STREAM_LEGACY;
}

cudalog_kernel_call cudalog_call_kernel(const cudalog_driver_call *call) {
    const bool is_ex = call->kind->effect == CUDALOG_DOES_LAUNCH_EX;
    const cudalog_launch_config *const config = config_of(call);
    const size_t arguments = is_ex ? 2 : 9;
    cudalog_kernel_call kernel = {.function = call->words[is_ex],
                                  .arguments = cudalog_pointer_argument(call, arguments)};
    if (call->kind->word_count > arguments + 1) {
        kernel.extra = cudalog_pointer_argument(call, arguments + 1);
    }
    for (size_t i = 0; i < 3 && (config != NULL || !is_ex); i++) {
        kernel.grid_dim[i] = is_ex ? config->grid_dim[i] : (uint32_t)call->words[1 + i];
        kernel.block_dim[i] = is_ex ? config->block_dim[i] : (uint32_t)call->words[4 + i];
    }
    return kernel;
}

void cudalog_call_pointers(const cudalog_driver_call *call, uint64_t pointers[2]) {
    const uint8_t effect = call->kind->effect;
    const uint64_t *words = call->words;
    uint32_t mask = call->kind->pointer_mask;
    if (effect == CUDALOG_DOES_COPY_2D || effect == CUDALOG_DOES_COPY_3D) {
        words = cudalog_pointer_argument(call, 0);
        mask =
            effect == CUDALOG_DOES_COPY_2D ? CUDALOG_CU_POINTERS_IN_2D : CUDALOG_CU_POINTERS_IN_3D;
    }
    for (size_t i = 0; i < 2; i++, mask &= mask - 1) {
        pointers[i] = mask != 0 && words != NULL ? words[__builtin_ctz(mask)] : 0;
    }
}
