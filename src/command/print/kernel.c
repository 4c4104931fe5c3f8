#include "command/frames/owners.h"
#include "command/print/parts.h"

#include <stdio.h>
#include <string.h>

/* Of a longer run of calls that are not the user's, only the two ends are shown. */
enum {
    LONGEST_RUN = 3
};

typedef struct {
    FILE *stream;
    const cudalog_style *style;
    cudalog_calls frames;
    bool name_functions; /* not if the only one is the kernel, which the cause's text has named */
} printer;

static bool is_others(const printer *out, size_t index) {
    return index < out->frames.count && !cudalog_is_own(out->frames.items[index]);
}

static void put_frame(const printer *out, const char *opening, size_t index, size_t times,
                      cudalog_emphasis emphasis) {
    FILE *const stream = out->stream;
    const cudalog_call *const frame = out->frames.items[index];
    const char *const place =
        frame->file[0] != '\0'
            ? cudalog_word_place(frame, out->style->all_frames || emphasis == CUDALOG_STRONG)
        : frame->has_offset ? cudalog_sprint("offset 0x%lx", frame->offset)
                            : "offset ";
    CUDALOG_PRINT("   %s ", opening);
    cudalog_print_marked(stream, place, emphasis, out->style);
    if (out->name_functions && frame->function[0] != '\0') {
        CUDALOG_PRINT(", in ");
        cudalog_print_function(stream, frame->function,
                               strlen("    , in ") + strlen(opening) + strlen(place),
                               emphasis == CUDALOG_FAINT ? emphasis : CUDALOG_PLAIN, out->style);
    }
    if (times > 1) {
        CUDALOG_PRINT(", %zu times", times);
    }
    CUDALOG_PRINT("\n");
    const bool has_room = emphasis == CUDALOG_STRONG || out->style->brevity < CUDALOG_NO_CALLERS;
    if (has_room && emphasis != CUDALOG_FAINT &&
        (index == 0 || !cudalog_is_same_line(frame, out->frames.items[index - 1]))) {
        cudalog_print_source(stream, frame);
    }
}

/* The frames before `end`, in the order of the calls. */
static void put_way_through(const printer *out, size_t end) {
    if (end > 1 && out->style->brevity >= CUDALOG_NO_ASIDES) {
        put_frame(out, "   through", 0, 1, CUDALOG_FAINT);
        return;
    }
    for (size_t i = end; i-- > 0;) {
        if (end <= LONGEST_RUN || i == end - 1 || i == 0) {
            put_frame(out, "   through", i, 1, CUDALOG_FAINT);
        } else if (i == 1) {
            (void)fprintf(out->stream, "      through %zu more\n", end - 2);
        }
    }
}

static bool is_same_call(const cudalog_call *one, const cudalog_call *other) {
    return cudalog_is_same_line(one, other) && one->offset == other->offset &&
           one->inlined == other->inlined;
}

/* How many frames from this one on are the same call, as in a recursion. */
static size_t count_repeats(cudalog_calls frames, size_t index) {
    size_t count = 1;
    while (index + count < frames.count &&
           is_same_call(frames.items[index], frames.items[index + count])) {
        count++;
    }
    return count;
}

static void put_callers(const printer *out, size_t first, size_t first_own) {
    const bool fold = !out->style->all_frames;
    for (size_t i = first, times; i < out->frames.count; i += times) {
        if (i != first && out->style->brevity == CUDALOG_BAREST) {
            return; /* the title has the last of them, which is the kernel */
        }
        size_t run = 0;
        while (fold && is_others(out, i + run)) {
            run++;
        }
        times = fold && run <= LONGEST_RUN ? count_repeats(out->frames, i) : 1;
        const bool inlined = out->frames.items[i - 1]->inlined;
        const cudalog_emphasis usual = is_others(out, i) ? CUDALOG_FAINT : CUDALOG_PLAIN;
        put_frame(out, inlined ? "inlined at" : "called from", i, times,
                  i == first_own ? CUDALOG_STRONG : usual);
        if (run > LONGEST_RUN) {
            (void)fprintf(out->stream, "      and %zu more\n", run - 2);
            times = run - 1;
        }
    }
}

static void put_frames(FILE *stream, const cudalog_kernel *kernel, const cudalog_style *style) {
    const cudalog_calls frames = kernel->frames;
    if (frames.count == 0 || kernel->place == NULL) {
        CUDALOG_PRINT("   at a place that the dump does not show\n");
        return;
    }
    const bool only_the_kernel = frames.count == 1 && kernel->name[0] != '\0' &&
                                 strstr(frames.items[0]->function, kernel->name) != NULL;
    const printer out = {stream, style, frames, style->all_frames || !only_the_kernel};
    size_t first_own = 0;
    while (first_own + 1 < frames.count && !is_same_call(frames.items[first_own], kernel->place)) {
        first_own++;
    }
    const size_t leading = style->all_frames ? 0 : first_own;
    put_frame(&out, kernel->approximate ? "shortly before" : "at", leading, 1,
              leading == first_own ? CUDALOG_STRONG : CUDALOG_FAINT);
    put_way_through(&out, leading);
    put_callers(&out, leading + 1, first_own);
    if (kernel->calls_left_out != 0) {
        CUDALOG_PRINT("      with %zu calls left out before the last\n", kernel->calls_left_out);
    }
}

static const char *word_xyz(const uint32_t xyz[3], bool only_x) {
    return only_x ? cudalog_sprint("%u", xyz[0])
                  : cudalog_sprint("(%u,%u,%u)", xyz[0], xyz[1], xyz[2]);
}

static bool is_flat(const uint32_t size[3]) {
    return size[1] == 1 && size[2] == 1;
}

static void put_threads(FILE *stream, const cudalog_faulty_threads *threads, bool flat) {
    if (threads->count == 1) {
        CUDALOG_PRINT(", thread %s", word_xyz(threads->first, flat));
        return;
    }
    const bool are_all = flat && threads->last[0] - threads->first[0] + 1 == threads->count;
    CUDALOG_PRINT(",%s threads %s-%s",
                  !threads->exact ? " one of"
                  : are_all       ? ""
                                  : cudalog_sprint(" %zu of", threads->count),
                  word_xyz(threads->first, flat), word_xyz(threads->last, flat));
}

void cudalog_print_kernel(FILE *stream, const cudalog_kernel *kernel, const cudalog_style *style) {
    put_frames(stream, kernel, style);
    if (style->brevity == CUDALOG_BAREST) {
        return;
    }
    CUDALOG_PRINT("   block %s", kernel->has_block ? word_xyz(kernel->block, false)
                                                   : "and thread unknown, as the warp had exited");
    if (kernel->threads != NULL) {
        put_threads(stream, kernel->threads, is_flat(kernel->block_dim));
    }
    CUDALOG_PRINT(";");
    if (kernel->has_grid) {
        CUDALOG_PRINT(" launched as <<<%s, %s>>>",
                      word_xyz(kernel->grid_dim, is_flat(kernel->grid_dim)),
                      word_xyz(kernel->block_dim, is_flat(kernel->block_dim)));
    }
    CUDALOG_PRINT(" on device %u", kernel->device.index);
    cudalog_print_text(stream, " (", kernel->device.name, ")");
    if (kernel->warps > 1) {
        CUDALOG_PRINT("; the first of %zu warps that faulted", kernel->warps);
    } else if (kernel->sms > 1) {
        CUDALOG_PRINT("; it faulted on several of the GPU's SMs");
    }
    CUDALOG_PRINT("\n");
}
