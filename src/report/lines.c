#include "report/lines.h"

#include "report/terminal.h"

#include <errno.h>
#include <iconv.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    CHUNK = 64 * 1024
};

typedef struct {
    cudalog_line_handler handle;
    void *context;
    size_t length; /* of the unfinished line; more than CUDALOG_LONGEST_LINE once it is too long */
    char line[CUDALOG_LONGEST_LINE + 1];
    char input[CHUNK + 1];
    char converted[2 * CHUNK + 1];
} splitter;

static void end_line(splitter *lines, bool ended) {
    if (lines->length > CUDALOG_LONGEST_LINE) {
        lines->handle(lines->context, NULL, ended);
    } else if (lines->length != 0) {
        lines->line[lines->length] = '\0';
        lines->handle(lines->context, lines->line, ended);
    }
    lines->length = 0;
}

/* `text` has room for one byte more. */
static void split(splitter *lines, char *text, size_t length) {
    text[length] = '\0';
    for (const char *at = text; at < text + length; at++) {
        const size_t part = strcspn(at, "\r\n");
        if (lines->length + part <= CUDALOG_LONGEST_LINE) {
            memcpy(lines->line + lines->length, at, part);
        }
        lines->length += part;
        at += part;
        if (at < text + length) {
            end_line(lines, true);
        }
    }
}

/* Returns how many bytes of a character that is not yet whole it left at the start of the input. */
static size_t convert_and_split(splitter *lines, iconv_t converter, size_t length) {
    char *in = lines->input;
    char *out = lines->converted;
    size_t room = sizeof lines->converted - 1;
    while (iconv(converter, &in, &length, &out, &room) == (size_t)-1 && errno == EILSEQ) {
        in += 2; /* half of a surrogate pair */
        length -= 2;
    }
    split(lines, lines->converted, (size_t)(out - lines->converted));
    memmove(lines->input, in, length);
    return length;
}

static bool open_converter(const char *start, iconv_t *out) {
    const bool little = memcmp(start, "\xff\xfe", 2) == 0;
    if (!little && memcmp(start, "\xfe\xff", 2) != 0) {
        return false;
    }
    *out = iconv_open("UTF-8", little ? "UTF-16LE" : "UTF-16BE");
    return (intptr_t)*out != -1;
}

bool cudalog_each_line(int fd, cudalog_line_handler handle, void *context) {
    splitter *const lines = cudalog_must(malloc(sizeof *lines));
    lines->handle = handle;
    lines->context = context;
    lines->length = 0;
    iconv_t converter = NULL;
    bool converting = false;
    bool begun = false;
    size_t held = 0;
    ssize_t got;
    while ((got = read(fd, lines->input + held, CHUNK - held)) > 0) {
        held += (size_t)got;
        if (!begun && held < 2) {
            continue;
        }
        converting = begun ? converting : open_converter(lines->input, &converter);
        begun = true;
        if (converting) {
            held = convert_and_split(lines, converter, held);
        } else {
            split(lines, lines->input, held);
            held = 0;
        }
    }
    const int error = errno;
    end_line(lines, false);
    if (converting) {
        iconv_close(converter);
    }
    free(lines);
    errno = error;
    return got == 0;
}
