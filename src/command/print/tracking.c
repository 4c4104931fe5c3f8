#include "command/common/terminal.h"
#include "command/common/text.h"
#include "command/print/parts.h"

#include <stdio.h>
#include <string.h>

enum {
    FEWEST_HOLDERS = 2
};

static const char *word_shape(const cudalog_told_launch *launch) {
    char shape[128];
    cudalog_buffer out = cudalog_buffer_over(shape, sizeof shape);
    cudalog_put_dimensions(&out, launch->grid_dim);
    cudalog_put(&out, ", ");
    cudalog_put_dimensions(&out, launch->block_dim);
    cudalog_buffer_end(&out);
    return cudalog_sprint(", as <<<%s>>>", shape);
}

/* Ends a line with a site that is not the cause's main one. */
static void put_side_site(FILE *stream, const cudalog_where *where, const cudalog_style *style) {
    if (style->all_frames) {
        cudalog_print_caller(stream, where, "", false, style);
    } else {
        cudalog_print_mention(stream, where, style);
        CUDALOG_PRINT("\n");
    }
}

/* "launched at FRAME, as <<<1, 32>>>" */
static void put_origin(FILE *stream, const cudalog_told_launch *launch, bool is_main,
                       bool with_shape, const cudalog_style *style) {
    const char *const shape = with_shape && launch->has_shape ? word_shape(launch) : "";
    CUDALOG_PRINT("%s", launch->work == CUDALOG_WORK_KERNEL     ? "launched"
                        : launch->work == CUDALOG_WORK_GRAPH    ? "replayed"
                        : launch->work == CUDALOG_WORK_CAPTURED ? "captured"
                                                                : "queued");
    cudalog_print_caller(stream, &launch->where, shape, is_main, style);
}

/* A graph's suspect kernels. */
static void put_kernels(FILE *stream, const cudalog_told_launch *graph, const char *indent,
                        uint32_t told_apart, const cudalog_style *style) {
    CUDALOG_EACH(kernel, graph->kernels) {
        CUDALOG_PRINT("%sIn it is", indent);
        cudalog_print_text(stream, " kernel ", kernel->kernel[0] != '\0' ? kernel->kernel : "?",
                           ", ");
        put_origin(stream, kernel, false, true, style);
        cudalog_print_arguments(stream, kernel, cudalog_sprint("%s   ", indent), told_apart, style);
    }
}

/* The one whose memory the bad address is in, if that is told with the address; else 0. */
static uint32_t argument_at_address(const cudalog_cause *cause) {
    const cudalog_told_allocations near = cudalog_near_fault(cause);
    return near.count != 0 ? near.items[0]->argument : 0;
}

static bool reads_the_same(const cudalog_told_launch *one, const cudalog_told_launch *other) {
    return one->work == CUDALOG_WORK_KERNEL && other->work == one->work &&
           !one->given_freed_memory && !other->given_freed_memory &&
           strcmp(one->kernel, other->kernel) == 0 &&
           strcmp(word_shape(one), word_shape(other)) == 0 && one->where.place != NULL &&
           other->where.place != NULL &&
           cudalog_is_same_line(&one->where.place->call, &other->where.place->call);
}

static void put_list(FILE *stream, const cudalog_suspects *suspects, const cudalog_style *style) {
    for (size_t i = 0, times; i < suspects->launches.count; i += times) {
        const cudalog_told_launch *const launch = suspects->launches.items[i];
        for (times = 1; style->brevity == CUDALOG_BAREST && i + times < suspects->launches.count &&
                        reads_the_same(launch, suspects->launches.items[i + times]);) {
            times++;
        }
        if (launch->kernel[0] != '\0') {
            cudalog_print_text(stream, "   - kernel ", launch->kernel,
                               times > 1 ? ", more than once, " : ", ");
        } else if (launch->work == CUDALOG_WORK_UNTRACKED) {
            CUDALOG_PRINT("   - work that is not tracked\n");
            continue;
        } else if (launch->work == CUDALOG_WORK_STREAM_VALUE) {
            CUDALOG_PRINT("   - a stream's write of a value, or its wait for one, ");
        } else {
            CUDALOG_PRINT("   - a %s, ",
                          launch->work != 0 ? cudalog_work_name(launch->work) : "task");
        }
        put_origin(stream, launch, suspects->launches.count == 1, true, style);
        cudalog_print_arguments(stream, launch, "     ", 0, style);
        put_kernels(stream, launch, "     ", 0, style);
    }
}

bool cudalog_print_fault(FILE *stream, const cudalog_cause *cause, const cudalog_style *style) {
    const cudalog_suspects *const suspects = &cause->suspects;
    const cudalog_told_launch *const first = CUDALOG_FIRST(suspects->launches);
    if (suspects->launch_unknown[0] != '\0') {
        cudalog_print_wrapped(stream, "   ",
                              cudalog_sprint("The launch is unknown: %s%c",
                                             suspects->launch_unknown, first != NULL ? ':' : '.'),
                              style);
        put_list(stream, suspects, style);
        return false;
    }
    if (first == NULL) {
        return false;
    }
    if (first->work == CUDALOG_WORK_REFUSED) {
        CUDALOG_PRINT("   It was to launch %s", first->kernel[0] != '\0' ? "kernel " : "a kernel");
        cudalog_print_text(stream, "", first->kernel, "");
        CUDALOG_PRINT("%s\n", word_shape(first));
        return false;
    }
    if (suspects->launches.count != 1 || (cause->kernel == NULL && cause->culprit[0] == '\0')) {
        CUDALOG_PRINT("   %s:\n",
                      cause->kernel != NULL ? "It came from one of these"
                      : suspects->launches.count == 1
                          ? "This was running, and may be the culprit"
                          : "These were running side by side, and any may be the culprit");
        put_list(stream, suspects, style);
        return false;
    }
    if (!first->has_shape && first->work == CUDALOG_WORK_KERNEL && first->where.place == NULL) {
        return false; /* only its name is known */
    }
    CUDALOG_PRINT("   ");
    put_origin(stream, first, true, cause->kernel == NULL, style); /* or the dump gives the shape */
    if (!cudalog_has_meaning(cause) || style->all_frames) { /* which says more than PyTorch's do */
        cudalog_print_arguments(stream, first, CUDALOG_INDENT, argument_at_address(cause), style);
    }
    put_kernels(stream, first, CUDALOG_INDENT, argument_at_address(cause), style);
    if (cause->kernel != NULL) {
        return false;
    }
    const bool is_news =
        cause->where.place == NULL
            ? first->launches_since != 0
            : first->where.place == NULL ||
                  !cudalog_is_same_line(&cause->where.place->call, &first->where.place->call);
    if (!cause->launched_it && (is_news || style->all_frames) &&
        style->brevity < CUDALOG_NO_ASIDES) {
        CUDALOG_PRINT("   noticed");
        if (first->launches_since != 0) {
            cudalog_print_count(stream, " ", first->launches_since, "launch later,",
                                "launches later,");
        }
        put_side_site(stream, &cause->where, style);
    }
    return true;
}

/* These share out large blocks, so the line that took one may no longer be using it. */
static void put_allocator_remark(FILE *stream, const cudalog_shortage *memory,
                                 const cudalog_style *style) {
    static const char *const SNAPSHOTS[][2] = {
        {"torch", "torch.cuda.memory_snapshot()"},
        {"cupy", "cupy.get_default_memory_pool() and cupy.cuda.memory_hooks"},
        {"jax", "jax.profiler.save_device_memory_profile()"},
        {"tensorflow", "the memory profile of tf.profiler"}};
    CUDALOG_EACH(holder, memory->holders) {
        for (size_t i = 0; i < CUDALOG_COUNT_OF(SNAPSHOTS); i++) {
            if (strcmp(holder->allocator, SNAPSHOTS[i][0]) == 0) {
                cudalog_print_wrapped(
                    stream, "   ",
                    cudalog_sprint("The allocator of %s keeps what these lines reserved, and may "
                                   "have given it to others since. For who holds it now, see %s.",
                                   SNAPSHOTS[i][0], SNAPSHOTS[i][1]),
                    style);
                return;
            }
        }
    }
}

static void put_memory(FILE *stream, const cudalog_shortage *memory, const cudalog_style *style) {
    CUDALOG_PRINT("   It asked for %s", cudalog_name_bytes((int64_t)memory->requested_bytes));
    if (memory->holders.count != 0) {
        CUDALOG_PRINT(", and this process held %s",
                      cudalog_name_bytes((int64_t)memory->held_bytes));
    }
    if (memory->device >= 0) {
        CUDALOG_PRINT(" on device %d", memory->device);
    }
    if (memory->tensor_bytes != 0) {
        CUDALOG_PRINT(", with %s in live tensors",
                      cudalog_name_bytes((int64_t)memory->tensor_bytes));
    }
    CUDALOG_PRINT("%s\n", memory->holders.count != 0 ? ":" : ".");
    const size_t most = style->brevity == CUDALOG_BAREST ? FEWEST_HOLDERS : SIZE_MAX;
    for (size_t i = 0; i < memory->holders.count && i < most; i++) {
        const cudalog_holding *const holder = memory->holders.items[i];
        CUDALOG_PRINT("   - %s", cudalog_name_bytes((int64_t)holder->bytes));
        cudalog_print_count(stream, " in ", holder->count,
                            memory->tensor_bytes != 0 ? "tensor" : "allocation",
                            memory->tensor_bytes != 0 ? "tensors" : "allocations");
        CUDALOG_PRINT("%s", holder->allocator[0] != '\0' ? ", reserved" : ", made");
        put_side_site(stream, &holder->where, style);
    }
    put_allocator_remark(stream, memory, style);
}

void cudalog_print_holdings(FILE *stream, const cudalog_cause *cause, const cudalog_style *style) {
    static const char *const STEPS[] = {CUDALOG_TRACKED_ALLOCATED, CUDALOG_TRACKED_FREED,
                                        CUDALOG_TRACKED_DESTROYED};
    if (cause->memory.requested_bytes != 0) {
        put_memory(stream, &cause->memory, style);
    }
    CUDALOG_EACH(step, cause->pointer) {
        CUDALOG_PRINT("   %s", STEPS[step->was - 1]);
        put_side_site(stream, &step->where, style);
    }
}

/* A process can learn that work has finished in ways that we do not follow, and die at once. */
void cudalog_print_unfinished(FILE *stream, const cudalog_unfinished *group, bool has_ended,
                              const cudalog_style *style) {
    CUDALOG_PRINT("\n%s", group->finished ? "The GPU had finished all work for "
                          : group->suspects.launches.count == 0 ? "The GPU's work is unknown for "
                          : has_ended ? "The GPU was not seen to finish work for "
                                      : "The GPU had not finished work for ");
    if (group->ranks.count != 0) {
        cudalog_print_ranks(stream, "", group->ranks, "");
    } else if (group->processes > 1) {
        CUDALOG_PRINT("%zu processes", group->processes);
    } else {
        CUDALOG_PRINT("process %d", group->first.pid);
    }
    if (group->seconds >= 0) {
        CUDALOG_PRINT("%s %.1f s %s", group->finished ? ". The last launch was" : ", launched",
                      group->seconds, has_ended ? "before the end" : "before");
    }
    CUDALOG_PRINT(":");
    cudalog_print_text(stream, " ", group->suspects.launch_unknown, ".");
    CUDALOG_PRINT("\n");
    put_list(stream, &group->suspects, style);
}
