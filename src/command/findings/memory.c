/* Why the GPU's memory ran out. */
#include "command/common/text.h"
#include "command/findings/rules.h"

enum {
    LEAST_LEAKING_STEPS = 4 /* an optimizer's state, or a warm-up, takes fewer */
};

/* The allocator's own, and where it printed none, those of tracking and of the survey. Until it has
 * given up, its cache may yet be freed. */
static cudalog_memory_figures gather_figures(const cudalog_cause *cause, bool gave_up) {
    const cudalog_shortage *const memory = &cause->memory;
    cudalog_memory_figures bytes = cudalog_read_memory_figures(cause->words);
    if (bytes.total >= 0 || memory->gpus.count != 1 || memory->requested_bytes > INT64_MAX / 8 ||
        memory->held_bytes > INT64_MAX / 8) {
        return bytes;
    }
    const cudalog_told_gpu *const gpu = memory->gpus.items[0];
    bytes.total = gpu->figures.total_bytes;
    if (memory->requested_bytes != 0) {
        bytes.requested = (int64_t)memory->requested_bytes;
    }
    if (gave_up && memory->tensor_bytes != 0 && memory->tensor_bytes <= memory->held_bytes) {
        bytes.free = gpu->figures.free_bytes;
        bytes.in_use = (int64_t)memory->tensor_bytes;
        bytes.cached = (int64_t)(memory->held_bytes - memory->tensor_bytes);
    }
    return bytes;
}

/* A process's context and libraries take up to a few GiB beside its allocator. */
void cudalog_judge_memory(cudalog_cause *cause, bool gave_up) {
    const cudalog_memory_figures bytes = gather_figures(cause, gave_up);
    const int64_t own =
        bytes.of_process >= 0 ? bytes.of_process : bytes.in_use + bytes.cached + (INT64_C(3) << 30);
    const int64_t others = bytes.total - bytes.free - own;
    const bool has_figures = bytes.requested >= 0 && bytes.total >= 0;
    const cudalog_holding *const largest = CUDALOG_FIRST(cause->memory.holders);
    cause->memory.mostly_free &= bytes.requested < 0;
    if (has_figures && bytes.requested > bytes.total) {
        cause->memory.verdict = CUDALOG_VERDICT_TOO_LARGE;
        cause->hint = "Check the shapes at this line, or work in parts.";
    } else if (cause->memory.growing_steps >= LEAST_LEAKING_STEPS && largest != NULL &&
               largest->bytes > cause->memory.held_bytes / 10 &&
               largest->bytes > cause->memory.requested_bytes / 2) {
        cause->memory.verdict = CUDALOG_VERDICT_LEAK;
        cause->hint = cudalog_sprint(
            "The first of these lines has a live tensor from each of the last %lu steps. Find what "
            "keeps its results, or their graph, as a list or a sum of losses does. Keep .item() or "
            ".detach() instead.",
            cause->memory.growing_steps);
    } else if (!has_figures) {
        return;
    } else if (bytes.cached + bytes.free > bytes.requested && bytes.cached > bytes.total / 10) {
        cause->memory.verdict = CUDALOG_VERDICT_FRAGMENTATION;
        cause->hint = cudalog_sprint(
            "The allocator's cache is fragmented: it holds %s that no tensor uses, but cannot "
            "join or release that. Set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True.",
            cudalog_name_bytes(bytes.cached));
    } else if (bytes.free >= 0 && bytes.cached >= 0 && others > bytes.total / 10 &&
               others + bytes.free > bytes.requested) {
        cause->memory.verdict = CUDALOG_VERDICT_OTHERS;
        cause->hint =
            cudalog_sprint("About %s of the GPU is held outside this process. Check with "
                           "nvidia-smi what holds it, and that each rank selects its own GPU.",
                           cudalog_name_bytes(others));
    } else if (bytes.in_use > bytes.total / 2) {
        cause->memory.full_of_tensors = true;
        cause->hint = cudalog_sprint("This process's own tensors hold %s. Lower the batch size, or "
                                     "keep fewer of them alive.",
                                     cudalog_name_bytes(bytes.in_use));
    }
}
