#include "library/os/linux/python_lines.h"

#include <stdbool.h>

/* 3.9 has pairs: how far to move on in the code, and then in the lines. */
static int64_t by_steps(const cudalog_line_table *table, int64_t wanted) {
    int64_t line = table->first_line;
    int64_t offset = 0;
    for (size_t i = 0; i + 1 < table->size && (offset += table->bytes[i]) <= wanted; i += 2) {
        line += (int8_t)table->bytes[i + 1];
    }
    return line;
}

/* 3.10 has pairs: the length of a range of code, and how far its line is from the last. */
static int64_t by_ranges(const cudalog_line_table *table, int64_t wanted) {
    int64_t line = table->first_line;
    int64_t end = 0;
    for (size_t i = 0; i + 1 < table->size; i += 2) {
        const bool has_line = (int8_t)table->bytes[i + 1] != INT8_MIN;
        line += has_line ? (int8_t)table->bytes[i + 1] : 0;
        if ((end += table->bytes[i]) > wanted) {
            return has_line ? line : 0;
        }
    }
    return 0;
}

/* Six bits to a byte, the lowest first, with the sign in the lowest of all. */
static int64_t signed_number_at(const cudalog_line_table *table, size_t at) {
    int64_t number = 0;
    for (unsigned shift = 0; at < table->size && shift < 32; shift += 6) {
        number |= (int64_t)(table->bytes[at] & 0x3F) << shift;
        at = (table->bytes[at] & 0x40) != 0 ? at + 1 : table->size;
    }
    return (number & 1) != 0 ? -(number >> 1) : number >> 1;
}

/* Since 3.11, an entry begins at each byte whose top bit is set. That byte has the entry's form and
 * how many instructions it covers. */
static int64_t by_locations(const cudalog_line_table *table, int64_t wanted) {
    enum {
        SAME_LINE = 10, /* as are all below it; the next two move on by one and two lines */
        FIRST_WITH_NUMBER = 13,
        NO_LINE = 15
    };
    int64_t line = table->first_line;
    int64_t end = 0;
    for (size_t i = 0; i < table->size; i++) {
        const int form = table->bytes[i] >> 3 & 0xF;
        if ((table->bytes[i] & 0x80) == 0) {
            continue;
        }
        line += form == NO_LINE || form < SAME_LINE ? 0
                : form < FIRST_WITH_NUMBER          ? form - SAME_LINE
                                                    : signed_number_at(table, i + 1);
        if ((end += (int64_t)((table->bytes[i] & 7) + 1) * 2) > wanted) {
            return form != NO_LINE ? line : 0;
        }
    }
    return 0;
}

int32_t cudalog_python_line_at(const cudalog_line_table *table, int32_t byte_offset) {
    const int64_t line = byte_offset < 0      ? table->first_line
                         : table->minor <= 9  ? by_steps(table, byte_offset)
                         : table->minor == 10 ? by_ranges(table, byte_offset)
                                              : by_locations(table, byte_offset);
    return line > 0 && line <= INT32_MAX ? (int32_t)line : 0;
}
