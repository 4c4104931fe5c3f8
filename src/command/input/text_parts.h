/* Takes apart a line of text. */
#ifndef CUDALOG_INPUT_TEXT_PARTS_H
#define CUDALOG_INPUT_TEXT_PARTS_H

#include <ctype.h>
#include <stddef.h>

/* Of the letters, digits and underscores at the start. */
static inline size_t cudalog_name_length(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_') {
        length++;
    }
    return length;
}

/* Undoes the escapes of our text log in place, and returns the text. A \x00 becomes a space, so
 * that the result is one string. */
char *cudalog_unescape(char *text);

/* Ends the text at the first `separator`, and returns what follows it, or NULL. */
char *cudalog_split_at(char *text, const char *separator);

#endif
