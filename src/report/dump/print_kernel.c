#include "report/dump/print_kernel.h"

#include "report/fields.h"
#include "report/frames/frame.h"

#include <string.h>

#define PRINT(...) ((void)fprintf(stream, __VA_ARGS__))

/* Of a longer run of frames that are not the user's, the short form has the first and the last. */
enum {
    LONGEST_RUN = 3
};

/* The function is left out where it is the kernel, which the cause's text has just named. */
static void put_frame(FILE *stream, const char *opening, const json_t *frame, bool name_function,
                      cudalog_emphasis emphasis, const cudalog_style *style) {
    PRINT("   %s ", opening);
    char place[CUDALOG_PLACE_SIZE];
    cudalog_word_place(frame, style, place);
    if (!cudalog_has(frame, "file")) {
        (void)snprintf(place, sizeof place, "offset %s", cudalog_string_of(frame, "offset"));
    }
    cudalog_print_marked(stream, place, emphasis, style);
    if (name_function && cudalog_has(frame, "function")) {
        PRINT(", in ");
        cudalog_print_function(stream, frame, strlen("    , in ") + strlen(opening) + strlen(place),
                               emphasis == CUDALOG_FAINT ? emphasis : CUDALOG_PLAIN, style);
    }
}

static bool is_others(const json_t *frames, size_t index) {
    return cudalog_has(json_array_get(frames, index), "owner");
}

/* How many frames from this one on are the same call, as in a recursion. */
static size_t count_repeats(const json_t *frames, size_t index) {
    size_t count = 1;
    while (index + count < json_array_size(frames) &&
           json_equal(json_array_get(frames, index), json_array_get(frames, index + count))) {
        count++;
    }
    return count;
}

/* How many frames from this one on the short form leaves out. */
static size_t count_folded(const json_t *frames, size_t index) {
    if (index == 0 || !is_others(frames, index - 1) ||
        (index > 1 && is_others(frames, index - 2))) {
        return 0;
    }
    size_t rest = 0;
    while (is_others(frames, index + rest)) {
        rest++;
    }
    return rest >= LONGEST_RUN ? rest - 1 : 0;
}

static const char *opening_of(const json_t *kernel, size_t index) {
    const json_t *const callee = json_array_get(json_object_get(kernel, "frames"), index - 1);
    if (index == 0) {
        return cudalog_has(kernel, "approximate") ? "shortly before" : "at";
    }
    return cudalog_has(callee, "inlined") ? "inlined at" : "called from";
}

static void put_source(FILE *stream, const json_t *frame, const cudalog_style *style) {
    if (cudalog_has(frame, "source")) {
        PRINT("      | ");
        cudalog_print_marked(stream, cudalog_string_of(frame, "source"), CUDALOG_PLAIN, style);
        PRINT("\n");
    }
}

/* Frames in others' headers name their owner, and have no source line unless no frame is the
 * user's. */
static void put_frames(FILE *stream, const json_t *kernel, const cudalog_style *style) {
    const json_t *const frames = json_object_get(kernel, "frames");
    const size_t count = json_array_size(frames);
    size_t leading = 0;
    while (is_others(frames, leading)) {
        leading++;
    }
    leading = leading < count ? leading : 0;
    const bool only_the_kernel = count == 1 && cudalog_has(kernel, "name") &&
                                 strstr(cudalog_string_of(json_array_get(frames, 0), "function"),
                                        cudalog_string_of(kernel, "name")) != NULL;
    for (size_t i = 0, step; i < count; i += step) {
        const json_t *const frame = json_array_get(frames, i);
        step = style->all_frames ? 0 : count_folded(frames, i);
        if (step != 0) {
            PRINT("      through %zu more\n", step);
            continue;
        }
        step = style->all_frames ? 1 : count_repeats(frames, i);
        const cudalog_emphasis emphasis = i == leading           ? CUDALOG_STRONG
                                          : is_others(frames, i) ? CUDALOG_FAINT
                                                                 : CUDALOG_PLAIN;
        put_frame(stream, opening_of(kernel, i), frame, !only_the_kernel || style->all_frames,
                  emphasis, style);
        if (is_others(frames, i)) {
            PRINT(" [");
            cudalog_print_marked(stream, cudalog_string_of(frame, "owner"), CUDALOG_FAINT, style);
            PRINT("]");
        }
        if (step > 1) {
            PRINT(", %zu times", step);
        }
        PRINT("\n");
        const json_t *const before = json_array_get(frames, i - 1);
        if (emphasis != CUDALOG_FAINT && (i == 0 || !cudalog_same_place(frame, before))) {
            put_source(stream, frame, style);
        }
    }
    if (cudalog_has(kernel, "calls_left_out")) {
        PRINT("      and %lld calls before the last\n",
              cudalog_number_of(kernel, "calls_left_out"));
    }
    if (count == 0) {
        PRINT("   at a place that the dump does not show\n");
    }
}

static long long part(const json_t *xyz, size_t index) {
    return json_integer_value(json_array_get(xyz, index));
}

static void put_xyz(FILE *stream, const char *before, const json_t *xyz, bool only_x) {
    if (only_x) {
        PRINT("%s%lld", before, part(xyz, 0));
    } else {
        PRINT("%s(%lld,%lld,%lld)", before, part(xyz, 0), part(xyz, 1), part(xyz, 2));
    }
}

static bool is_flat(const json_t *size) {
    return part(size, 1) == 1 && part(size, 2) == 1;
}

static void put_threads(FILE *stream, const json_t *threads, bool flat) {
    const json_t *const first = json_object_get(threads, "first");
    const json_t *const last = json_object_get(threads, "last");
    const long long count = cudalog_number_of(threads, "count");
    if (count == 1) {
        put_xyz(stream, ", thread ", first, flat);
        return;
    }
    if (!json_is_true(json_object_get(threads, "exact"))) {
        PRINT(", one of");
    } else if (!flat || part(last, 0) - part(first, 0) + 1 != count) {
        PRINT(", %lld of", count);
    } else {
        PRINT(",");
    }
    put_xyz(stream, " threads ", first, flat);
    put_xyz(stream, "-", last, flat);
}

static void put_launch(FILE *stream, const json_t *kernel, const cudalog_style *style) {
    const json_t *const blocks = json_object_get(kernel, "grid_dim");
    const json_t *const threads = json_object_get(kernel, "block_dim");
    const json_t *const device = json_object_get(kernel, "device");
    if (cudalog_has(kernel, "block")) {
        put_xyz(stream, "   block ", json_object_get(kernel, "block"), false);
    } else {
        PRINT("   block and thread unknown, as the warp had exited");
    }
    if (cudalog_has(kernel, "threads")) {
        put_threads(stream, json_object_get(kernel, "threads"), is_flat(threads));
    }
    PRINT(";");
    if (blocks != NULL) {
        put_xyz(stream, " launched as <<<", blocks, is_flat(blocks));
        put_xyz(stream, ", ", threads, is_flat(threads));
        PRINT(">>>");
    }
    PRINT(" on device %lld", cudalog_number_of(device, "index"));
    if (cudalog_has(device, "name")) {
        PRINT(" (");
        cudalog_print_marked(stream, cudalog_string_of(device, "name"), CUDALOG_PLAIN, style);
        PRINT(")");
    }
    PRINT("\n");
}

void cudalog_print_kernel(FILE *stream, const json_t *kernel, const cudalog_style *style) {
    put_frames(stream, kernel, style);
    put_launch(stream, kernel, style);
    if (cudalog_number_of(kernel, "warps") > 1) {
        PRINT("   that is the first of %lld warps that faulted\n",
              cudalog_number_of(kernel, "warps"));
    } else if (cudalog_number_of(kernel, "sms") > 1) {
        PRINT("   it faulted on several of the GPU's SMs\n");
    }
}
