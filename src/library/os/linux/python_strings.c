#include "library/os/linux/python_strings.h"

#include "library/base/buffer.h"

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
