#include "command/live/python_stack.h"

#include <string.h>

enum {
    MOST_STEPS = 4096
};

/* The first bytes of a frame, with every field that a layout names. */
typedef struct {
    _Alignas(uint64_t) char bytes[UINT8_MAX + 1];
} copy;

typedef struct {
    uint64_t address;
    cudalog_raw_frame raw;
} frame;

typedef struct {
    size_t depth;
    frame frames[MOST_STEPS];
} chain;

static uint64_t word_in(const copy *object, size_t offset) {
    uint64_t word;
    memcpy(&word, object->bytes + offset, sizeof word);
    return word;
}

/* An object may end with its mapping, so it need not fill the copy. */
static bool copy_object(const cudalog_remote_python *python, uint64_t address, copy *out) {
    *out = (copy){{0}};
    return pread(python->space->memory, out->bytes, sizeof out->bytes, (off_t)address) > 0;
}

/* A chain that does not come to its end is left empty. */
static void read_chain(const cudalog_remote_python *python, uint64_t thread_state, chain *out) {
    const cudalog_python_layout *const layout = python->memory.layout;
    uint64_t address = cudalog_follow(python->space, thread_state, layout->thread_frame);
    if (layout->cframe_frame >= 0) {
        address = cudalog_follow(python->space, address, (uint64_t)layout->cframe_frame);
    }
    copy object;
    for (out->depth = 0;
         address != 0 && out->depth < MOST_STEPS && copy_object(python, address, &object);
         address = word_in(&object, layout->frame_caller)) {
        const uint64_t code =
            word_in(&object, layout->frame_code) & ~(uint64_t)CUDALOG_PYTHON_REFERENCE_TAGS;
        const uint64_t position = word_in(&object, layout->frame_position);
        cudalog_raw_frame raw = {.code = (const char *)code}; // NOLINT(performance-no-int-to-ptr)
        if (layout->index_unit != 0) {
            raw.byte_offset = (int32_t)((uint32_t)position * layout->index_unit);
        } else {
            raw.byte_offset = (int32_t)(position - code - layout->code_instructions);
            raw.owner = (uint8_t)object.bytes[layout->frame_owner];
        }
        out->frames[out->depth++] = (frame){address, raw};
    }
    out->depth = address == 0 || out->depth == MOST_STEPS ? out->depth : 0;
}

/* How many outer frames both have. Only the innermost of those may have moved on. */
static size_t count_shared(const chain *one, const chain *other) {
    size_t count = 0;
    for (bool still = true; still && count < one->depth && count < other->depth; count++) {
        const frame *const ones = &one->frames[one->depth - 1 - count];
        const frame *const others = &other->frames[other->depth - 1 - count];
        if (ones->address != others->address || ones->raw.code != others->raw.code) {
            break;
        }
        still = ones->raw.byte_offset == others->raw.byte_offset;
    }
    return count;
}

static const char *keep_name(const char *text, size_t length) {
    static cudalog_map names;
    return cudalog_map_string(&names, text, length);
}

size_t cudalog_read_remote_frames(const cudalog_remote_python *python, uint64_t thread_state,
                                  cudalog_python_frame out[CUDALOG_MAX_PYTHON_FRAMES]) {
    static chain first;
    static chain second;
    read_chain(python, thread_state, &first);
    read_chain(python, thread_state, &second);
    size_t depth = 0;
    for (size_t i = second.depth - count_shared(&first, &second);
         i < second.depth && depth < CUDALOG_MAX_PYTHON_FRAMES; i++) {
        depth += cudalog_name_copied_frame(&python->memory, &second.frames[i].raw, keep_name,
                                           &out[depth]);
    }
    return depth;
}
