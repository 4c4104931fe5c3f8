#include "library/os/linux/python_copies.h"

#include "library/os/linux/python_lines.h"
#include "library/os/pages.h"

#include <limits.h>
#include <string.h>

/* For a string or a table of lines. */
static union {
    cudalog_python_string string;
    uint8_t bytes[1 << 20];
} * room;

static uint64_t word_in(const void *object, size_t offset) {
    uint64_t word;
    memcpy(&word, (const char *)object + offset, sizeof word);
    return word;
}

static bool copy_head(const cudalog_python_memory *memory, uint64_t address, uint64_t type,
                      void *copy, size_t size) {
    return memory->copy(memory->context, address, copy, size) &&
           (type == 0 || word_in(copy, CUDALOG_PYTHON_OBJECT_TYPE) == type);
}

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

static const char *keep_string(const cudalog_python_memory *memory, uint64_t address,
                               cudalog_python_keep keep) {
    const cudalog_python_layout *const layout = memory->layout;
    if (!copy_head(memory, address, memory->string_type, room, sizeof room->string) ||
        !room->string.compact) {
        return keep("?", 1);
    }
    const size_t start = room->string.ascii ? layout->ascii_characters : layout->other_characters;
    const size_t length =
        (uint64_t)room->string.length < PATH_MAX ? (size_t)room->string.length : PATH_MAX;
    return memory->copy(memory->context, address + start, room->bytes + start,
                        length * room->string.character_size)
               ? cudalog_keep_python_string(layout, (const char *)room, keep)
               : keep("?", 1);
}

static int32_t find_line(const cudalog_python_memory *memory, const cudalog_raw_frame *copied) {
    const cudalog_python_layout *const layout = memory->layout;
    const uint64_t address = word_in(copied->code, layout->code_lines);
    if (!copy_head(memory, address, memory->bytes_type, room, CUDALOG_PYTHON_BYTES_DATA)) {
        return 0;
    }
    const cudalog_line_table table = {layout->minor,
                                      (int32_t)word_in(copied->code, layout->code_first_line),
                                      room->bytes, word_in(room, CUDALOG_PYTHON_BYTES_SIZE)};
    return table.size <= sizeof *room &&
                   memory->copy(memory->context, address + CUDALOG_PYTHON_BYTES_DATA, room,
                                table.size)
               ? cudalog_python_line_at(&table, copied->byte_offset)
               : 0;
}

bool cudalog_name_copied_frame(const cudalog_python_memory *memory, const cudalog_raw_frame *raw,
                               cudalog_python_keep keep, cudalog_python_frame *out) {
    const cudalog_python_layout *const layout = memory->layout;
    _Alignas(uint64_t) char code[UINT8_MAX + 1];
    const cudalog_raw_frame copied = {code, raw->byte_offset, raw->owner};
    /* An object may end with its mapping, so no more is copied than it is sure to have. */
    const size_t size = layout->code_instructions != 0 ? layout->code_instructions
                                                       : layout->code_lines + sizeof(uint64_t);
    static cudalog_pages pages;
    room = cudalog_pages_of(&pages, sizeof *room);
    if (room == NULL || raw->owner >= CUDALOG_PYTHON_OWNER_INTERNAL ||
        !copy_head(memory, (uintptr_t)raw->code, memory->code_type, code, size) ||
        !cudalog_python_frame_has_begun(layout, &copied)) {
        return false;
    }
    out->file = keep_string(memory, word_in(code, layout->code_file), keep);
    out->function = keep_string(memory, word_in(code, layout->code_name), keep);
    out->line = find_line(memory, &copied);
    return true;
}
