#include "command/common/terminal.h"
#include "command/input/parts.h"
#include "library/base/scan.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum {
    CHUNK = 64 * 1024
};

typedef struct {
    cudalog_line_handler handle;
    void *context;
    size_t number;
    size_t length; /* of the unfinished line; more than CUDALOG_LONGEST_LINE once it is too long */
    char line[CUDALOG_LONGEST_LINE + 1];
    char input[CHUNK + 1];
    char converted[2 * CHUNK + 1];
} splitter;

static void end_line(splitter *lines, bool ended) {
    if (lines->length > CUDALOG_LONGEST_LINE) {
        lines->handle(lines->context, (cudalog_text_line){NULL, lines->number, ended});
    } else if (lines->length != 0) {
        lines->line[lines->length] = '\0';
        lines->handle(lines->context, (cudalog_text_line){lines->line, lines->number, ended});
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
            lines->number += *at == '\n';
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
    const bool little = cudalog_starts_with(start, "\xff\xfe");
    if (!little && !cudalog_starts_with(start, "\xfe\xff")) {
        return false;
    }
    *out = iconv_open("UTF-8", little ? "UTF-16LE" : "UTF-16BE");
    return (intptr_t)*out != -1;
}

static const char *why_not_text(const char *start) {
    static const struct {
        const char *magic;
        const char *message;
    } PACKED[] = {
        {"\3757zXZ", "compressed with xz: unpack it first (unxz)"},
        {"(\265/\375", "compressed with zstd: unpack it first (unzstd)"},
        {"BZh9", "compressed with bzip2: unpack it first (bunzip2)"},
        {"\004\"M\030", "compressed with lz4: unpack it first (unlz4)"},
        {"PK\003\004", "a zip archive: unpack it first (unzip)"},
        {"LPKSHHRH", "a journal file: pipe in `journalctl --file`"},
    };
    for (size_t i = 0; i < CUDALOG_COUNT_OF(PACKED); i++) {
        if (cudalog_starts_with(start, PACKED[i].magic)) {
            return PACKED[i].message;
        }
    }
    return NULL;
}

static const char *why_it_stopped(gzFile input) {
    int error;
    (void)gzerror(input, &error);
    return error == Z_OK          ? NULL
           : error == Z_ERRNO     ? strerror(errno)
           : error == Z_BUF_ERROR ? "the gzip data is cut short; what came before was read"
                                  : "the gzip data is damaged; what came before was read";
}

static const char *split_all(splitter *lines, gzFile input) {
    int got = gzread(input, lines->input, CHUNK);
    lines->input[got > 0 ? got : 0] = '\0';
    const char *const refusal = why_not_text(lines->input);
    if (refusal != NULL) {
        return refusal;
    }
    iconv_t converter = NULL;
    const bool converting = open_converter(lines->input, &converter);
    /* A read past the end makes zlib 1.3.2 forget that the data was cut short. */
    for (size_t held = 0; got > 0;
         got = gzeof(input) ? 0 : gzread(input, lines->input + held, CHUNK - (unsigned)held)) {
        if (converting) {
            held = convert_and_split(lines, converter, held + (size_t)got);
        } else {
            split(lines, lines->input, (size_t)got);
        }
    }
    const char *const problem = why_it_stopped(input);
    end_line(lines, false);
    if (converting) {
        iconv_close(converter);
    }
    return problem;
}

const char *cudalog_each_line(gzFile input, cudalog_line_handler handle, void *context) {
    splitter *const lines = cudalog_must(malloc(sizeof *lines));
    lines->handle = handle;
    lines->context = context;
    lines->number = 1;
    lines->length = 0;
    const char *const problem = split_all(lines, input);
    free(lines);
    return problem;
}

/* A colour, or the "erase" that grep puts after one. rsyslog spells the escape code "#033". */
static bool scan_terminal_code(const char **at) {
    const char *end = *at;
    if (!cudalog_scan_literal(&end, "\033[") && !cudalog_scan_literal(&end, "#033[")) {
        return false;
    }
    end += strspn(end, "0123456789;?");
    const bool whole = *end >= '@' && *end <= '~';
    *at = whole ? end + 1 : *at;
    return whole;
}

void cudalog_tidy_line(char *line) {
    static const char SUSPECTS[] = "\033#\xc2\xef";
    char *out = line;
    for (const char *at = line; *at != '\0';) {
        if (cudalog_scan_literal(&at, "\xc2\xa0")) {
            *out++ = ' ';
        } else if (!scan_terminal_code(&at) && !cudalog_scan_literal(&at, "\xef\xbb\xbf")) {
            const size_t plain = 1 + strcspn(at + 1, SUSPECTS);
            memmove(out, at, plain);
            out += plain;
            at += plain;
        }
    }
    while (out != line && (out[-1] == ' ' || out[-1] == '\t')) {
        out--;
    }
    *out = '\0';
}
