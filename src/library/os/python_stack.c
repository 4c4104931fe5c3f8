#include "library/os/python_stack.h"

#include "library/base/buffer.h"
#include "library/base/hash.h"
#include "library/os/python_borrowed.h"

#include <limits.h>

static void put_utf8(cudalog_buffer *out, uint32_t character) {
    /* Python keeps a byte of a file name that is not valid UTF-8 as U+DC00 plus that byte. */
    if (character < 0x80 || (character >= 0xDC80 && character <= 0xDCFF)) {
        cudalog_put_char(out, (char)character);
        return;
    }
    int shift = character < 0x800 ? 6 : character < 0x10000 ? 12 : 18;
    cudalog_put_char(out, (char)(0xFF80U >> (shift / 6) | character >> shift));
    while ((shift -= 6) >= 0) {
        cudalog_put_char(out, (char)(0x80 | (character >> shift & 0x3F)));
    }
}

const char *cudalog_keep_python_string(const cudalog_python_layout *layout, const char *object,
                                       cudalog_python_keep keep) {
    static char utf8[PATH_MAX]; /* guarded by the dispatch lock */
    const cudalog_python_string *const string = (const void *)object;
    const size_t length = (size_t)string->length < PATH_MAX ? (size_t)string->length : PATH_MAX;
    if (string->compact && string->ascii) {
        return keep(object + layout->ascii_characters, length);
    }
    const void *characters = object + layout->other_characters;
    if (!string->compact) {
        characters = *(const void *const *)characters;
    }
    cudalog_buffer out = cudalog_buffer_over(utf8, sizeof utf8);
    for (size_t i = 0; i < length; i++) {
        put_utf8(&out, string->character_size == 1   ? ((const uint8_t *)characters)[i]
                       : string->character_size == 2 ? ((const uint16_t *)characters)[i]
                                                     : ((const uint32_t *)characters)[i]);
    }
    return keep(utf8, cudalog_buffer_end(&out));
}

/* Keeps the string that a field of a code object points to. */
static const char *keep_string(const cudalog_python_layout *layout, const char *field,
                               cudalog_python_keep keep) {
    return cudalog_keep_python_string(layout, *(const char *const *)(const void *)field, keep);
}

static const char *keep_borrowed_string(const cudalog_python_layout *layout, const char *field,
                                        cudalog_python_keep keep) {
    const char *const copy = cudalog_copy_borrowed_string(layout, field);
    return copy != NULL ? cudalog_keep_python_string(layout, copy, keep) : keep("?", 1);
}

/* They count only if their thread is still waiting afterwards. */
static size_t name_borrowed_frames(const cudalog_python *python, cudalog_raw_stack *stack,
                                   cudalog_python_frame *frames, size_t most,
                                   cudalog_python_keep keep) {
    const cudalog_python_layout *const layout = python->layout;
    const size_t depth = stack->depth;
    size_t count = 0;
    for (size_t i = stack->own_depth; i < depth && count < most; i++) {
        const cudalog_raw_frame *const raw = &stack->frames[i];
        if (cudalog_borrowed_frame_has_begun(layout, raw)) {
            frames[count++] = (cudalog_python_frame){
                .file = keep_borrowed_string(layout, raw->code + layout->code_file, keep),
                .function = keep_borrowed_string(layout, raw->code + layout->code_name, keep),
                .line = cudalog_borrowed_line(layout, raw)};
        }
    }
    if (count != 0) {
        cudalog_python_read_frames(python, stack);
    }
    return stack->depth == depth ? count : 0;
}

size_t cudalog_python_stack(const cudalog_place *callers, size_t caller_count,
                            cudalog_python_frame *frames, size_t most, cudalog_python_keep keep) {
    static cudalog_raw_stack stack; /* guarded by the dispatch lock */
    const cudalog_python *const python = cudalog_python_find(callers, caller_count);
    if (python == NULL) {
        return 0;
    }
    cudalog_python_read_frames(python, &stack);
    const cudalog_python_layout *const layout = python->layout;
    size_t depth = 0;
    for (size_t i = 0; i < stack.depth && i < stack.own_depth && depth < most; i++) {
        const cudalog_raw_frame *const raw = &stack.frames[i];
        if (python->is_finalizing()) {
            return 0;
        }
        if (cudalog_python_frame_has_begun(layout, raw)) {
            const int line = python->line_at(raw->code, raw->byte_offset);
            frames[depth++] = (cudalog_python_frame){
                .file = keep_string(layout, raw->code + layout->code_file, keep),
                .function = keep_string(layout, raw->code + layout->code_name, keep),
                .line = line > 0 ? line : 0};
        }
    }
    depth += name_borrowed_frames(python, &stack, frames + depth, most - depth, keep);
    return depth != 0 && python->is_finalizing() ? 0 : depth;
}

/* Code that was freed, as a notebook's cells are, leaves its address to other code. What tells them
 * apart lies after the object's head in every version: the first line, the file, the name, a serial
 * number. This runs for each frame of each launch, so it is a sum that the compiler can unroll. */
enum {
    HEAD_SIZE = 4 * sizeof(uint64_t),
    TELLING_WORDS = 14
};

static uint64_t hash_frame(uint64_t hash, const cudalog_raw_frame *frame, const uint64_t *words) {
    uint64_t sum = (uintptr_t)frame->code;
#pragma GCC unroll 16
    for (size_t i = 0; i < TELLING_WORDS; i++) {
        sum += words[i];
    }
    return cudalog_hash_word(hash, cudalog_hash_word((uint32_t)frame->byte_offset, 0) + sum);
}

uint64_t cudalog_python_fingerprint(const cudalog_python *python) {
    cudalog_raw_stack stack;
    cudalog_python_read_frames(python, &stack);
    if (stack.depth == 0) {
        return 0;
    }
    cudalog_python_note_launcher(&stack);
    uint64_t hash = 0;
    for (size_t i = 0; i < stack.own_depth; i++) {
        hash = hash_frame(hash, &stack.frames[i], (const void *)(stack.frames[i].code + HEAD_SIZE));
    }
    for (size_t at = stack.own_depth; at < stack.depth; at += CUDALOG_CODES_AT_ONCE) {
        uint64_t copies[CUDALOG_CODES_AT_ONCE][TELLING_WORDS];
        const size_t left = stack.depth - at;
        const size_t count = left < CUDALOG_CODES_AT_ONCE ? left : CUDALOG_CODES_AT_ONCE;
        if (!cudalog_copy_borrowed_codes(&stack.frames[at], count, HEAD_SIZE, sizeof *copies,
                                         copies)) {
            return 0;
        }
        for (size_t i = 0; i < count; i++) {
            hash = hash_frame(hash, &stack.frames[at + i], copies[i]);
        }
    }
    return hash | 1;
}
