#include "command/live/python_stack.h"

#include "command/common/terminal.h"
#include "library/os/python_frames.h"
#include "library/os/python_lines.h"
#include "library/os/python_stack.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_STEPS = 4096,
    LONGEST_LINE_TABLE = 1 << 24
};

/* The first bytes of an object, with every field that a layout names. */
typedef struct {
    _Alignas(uint64_t) char bytes[UINT8_MAX + 1];
} copy;

typedef struct {
    uint64_t address;
    uint64_t code;
    int32_t byte_offset;
    uint8_t owner;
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

static bool copy_of_type(const cudalog_remote_python *python, uint64_t address, uint64_t type,
                         copy *out) {
    return copy_object(python, address, out) && word_in(out, CUDALOG_PYTHON_OBJECT_TYPE) == type;
}

/* A chain that does not come to its end is left empty. */
static void read_chain(const cudalog_remote_python *python, uint64_t thread_state, chain *out) {
    const cudalog_python_layout *const layout = python->layout;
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
        out->frames[out->depth++] =
            layout->index_unit != 0
                ? (frame){address, code, (int32_t)((uint32_t)position * layout->index_unit), 0}
                : (frame){address, code, (int32_t)(position - code - layout->code_instructions),
                          (uint8_t)object.bytes[layout->frame_owner]};
    }
    out->depth = address == 0 || out->depth == MOST_STEPS ? out->depth : 0;
}

/* How many outer frames both have. Only the innermost of those may have moved on. */
static size_t count_shared(const chain *one, const chain *other) {
    size_t count = 0;
    for (bool still = true; still && count < one->depth && count < other->depth; count++) {
        const frame *const ones = &one->frames[one->depth - 1 - count];
        const frame *const others = &other->frames[other->depth - 1 - count];
        if (ones->address != others->address || ones->code != others->code) {
            break;
        }
        still = ones->byte_offset == others->byte_offset;
    }
    return count;
}

static const char *keep_name(const char *text, size_t length) {
    static cudalog_map names;
    return cudalog_map_string(&names, text, length);
}

/* "?" for one that cannot be read, such as one of a subclass. */
static const char *read_string(const cudalog_remote_python *python, uint64_t address) {
    static struct {
        copy head;
        uint32_t characters[PATH_MAX];
    } object;
    cudalog_python_string string;
    if (!copy_of_type(python, address, python->string_type, &object.head)) {
        return "?";
    }
    memcpy(&string, object.head.bytes, sizeof string);
    const size_t start =
        string.ascii ? python->layout->ascii_characters : python->layout->other_characters;
    const size_t unit = string.character_size;
    if (!string.compact || (uint64_t)string.length > PATH_MAX || unit > sizeof(uint32_t) ||
        !cudalog_peek(python->space, address + start, (char *)&object + start,
                      (size_t)string.length * unit)) {
        return "?";
    }
    return cudalog_keep_python_string(python->layout, (const char *)&object, keep_name);
}

static int32_t read_line(const cudalog_remote_python *python, const copy *code, int32_t offset) {
    const uint64_t address = word_in(code, python->offsets->code_lines);
    copy head;
    if (!copy_of_type(python, address, python->bytes_type, &head) ||
        word_in(&head, CUDALOG_PYTHON_BYTES_SIZE) > LONGEST_LINE_TABLE) {
        return 0;
    }
    const size_t size = word_in(&head, CUDALOG_PYTHON_BYTES_SIZE);
    uint8_t *const bytes = cudalog_must(malloc(size + 1));
    const cudalog_line_table table = {python->offsets->minor,
                                      (int32_t)word_in(code, python->offsets->code_first_line),
                                      bytes, size};
    const int32_t line =
        cudalog_peek(python->space, address + CUDALOG_PYTHON_BYTES_DATA, bytes, size)
            ? cudalog_python_line_at(&table, offset)
            : 0;
    free(bytes);
    return line;
}

/* Each object must be of the type that the layout expects there. */
static bool name_frame(const cudalog_remote_python *python, const frame *raw,
                       cudalog_python_frame *out) {
    const cudalog_python_layout *const layout = python->layout;
    copy code;
    if (raw->owner >= CUDALOG_PYTHON_OWNER_INTERNAL ||
        !copy_of_type(python, raw->code, python->code_type, &code) ||
        !cudalog_python_frame_has_begun(
            layout, &(const cudalog_raw_frame){code.bytes, raw->byte_offset, raw->owner})) {
        return false;
    }
    *out =
        (cudalog_python_frame){.file = read_string(python, word_in(&code, layout->code_file)),
                               .function = read_string(python, word_in(&code, layout->code_name)),
                               .line = read_line(python, &code, raw->byte_offset)};
    return true;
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
        depth += name_frame(python, &second.frames[i], &out[depth]);
    }
    return depth;
}
