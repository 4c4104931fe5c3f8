#include "command/frames/names.h"
#include "command/print/parts.h"
#include "library/base/path.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    USUAL_WIDTH = 100,
    NARROWEST_NAME = 40
};

/* NULL if the path is not under the folder. Nothing counts as under "/". */
static const char *below(const char *folder, const char *path) {
    const size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && path[length] == '/' ? path + length + 1 : NULL;
}

/* Paths from a build are often like "build/../src/app.cu", or lead through a link. */
static const char *from_here(const char *path) {
    char here[PATH_MAX];
    char real[PATH_MAX];
    const char *relative = NULL;
    if (path[0] == '/' && getcwd(here, sizeof here) != NULL) {
        relative = realpath(path, real) != NULL ? below(here, real) : NULL;
        relative = relative != NULL ? relative : below(here, path);
    }
    return relative != NULL ? cudalog_keep(relative) : path;
}

/* Of another's code, the place where it is installed is only noise. */
static const char *without_prefix(const char *path, bool is_source) {
    static const char PACKAGES[] = "-packages/";
    const char *const packages = is_source ? strstr(path, PACKAGES) : NULL;
    return packages != NULL ? packages + strlen(PACKAGES) : cudalog_file_part(path);
}

const char *cudalog_word_place(const cudalog_call *frame, bool in_full) {
    const bool has_file = frame->file[0] != '\0';
    const char *const whole = has_file ? frame->file : frame->module;
    const char *const path =
        from_here(in_full || frame->own ? whole : without_prefix(whole, has_file));
    if (has_file || whole[0] == '\0') {
        return has_file && frame->line > 0 ? cudalog_sprint("%s:%d", path, frame->line) : path;
    }
    return cudalog_sprint("%s+0x%lx%s", path, frame->offset,
                          frame->rebuilt ? " (rebuilt since it ran)" : "");
}

void cudalog_print_function(FILE *stream, const char *name, size_t taken, cudalog_emphasis emphasis,
                            const cudalog_style *style) {

    const size_t width = style->width != 0 ? style->width : USUAL_WIDTH;
    char shortened[CUDALOG_FUNCTION_SIZE];
    cudalog_shorten(name, width > taken + NARROWEST_NAME ? width - taken : NARROWEST_NAME,
                    shortened);
    cudalog_print_marked(stream, style->all_frames ? name : shortened, emphasis, style);
}

typedef struct {
    FILE *stream;
    const cudalog_style *style;
    const char *opening; /* of the next frame, */
    const char *later;   /* and of those after the first */
    const char *closing; /* of the first line, which then also has the owners; else NULL */
    size_t most;         /* frames */
    const cudalog_where *where;
} printer;

static void put_frame(const printer *out, const cudalog_call *frame, cudalog_emphasis emphasis) {
    const char *const place = cudalog_word_place(frame, out->style->all_frames);
    const bool named = frame->function[0] != '\0';
    (void)fputs(out->opening, out->stream);
    if (named) {
        cudalog_print_function(out->stream, frame->function,
                               strlen(out->opening) + strlen(place) + 3,
                               emphasis == CUDALOG_FAINT ? emphasis : CUDALOG_PLAIN, out->style);
        (void)fputs(" (", out->stream);
    }
    cudalog_print_marked(out->stream, place, emphasis, out->style);
    (void)fputs(named ? ")" : "", out->stream);
}

static void end_line(printer *out) {
    (void)fprintf(out->stream, "%s\n", out->closing != NULL ? out->closing : "");
    out->opening = out->later;
    out->closing = out->closing != NULL ? "" : NULL;
}

static void put_place(printer *out, const cudalog_users_line *place) {
    put_frame(out, &place->call,
              place->call.own && !cudalog_is_nameless(&place->call) ? CUDALOG_STRONG
                                                                    : CUDALOG_PLAIN);
    const char *before = out->closing != NULL ? ", through " : "\n      through ";
    CUDALOG_EACH(owner, place->through) {
        (void)fputs(before, out->stream);
        cudalog_print_marked(out->stream, owner, CUDALOG_FAINT, out->style);
        before = ", ";
    }
    cudalog_print_text(out->stream, ", in ", out->where->operator_name, "");
    end_line(out);
    for (size_t i = 0; i < place->called_from.count && i + 1 < out->most; i++) {
        put_frame(out, place->called_from.items[i], CUDALOG_PLAIN);
        end_line(out);
    }
}

/* False if there are no frames to show. */
static bool put_frames(printer *out) {
    if (!out->style->all_frames) {
        if (out->where->place != NULL) {
            put_place(out, out->where->place);
        }
        return out->where->place != NULL;
    }
    const cudalog_calls frames = cudalog_merge_stacks(out->where);
    CUDALOG_EACH(frame, frames) {
        put_frame(out, frame, frame->own ? CUDALOG_STRONG : CUDALOG_FAINT);
        end_line(out);
    }
    return frames.count != 0;
}

void cudalog_print_site(FILE *stream, const cudalog_where *where, const char *opening,
                        const cudalog_style *style) {
    put_frames(&(printer){stream, style, opening, "   called from ", NULL, SIZE_MAX, where});
}

void cudalog_print_caller(FILE *stream, const cudalog_where *where, const char *closing,
                          size_t callers, const cudalog_style *style) {
    printer out = {stream, style, " at ", "      called from ", closing, 1 + callers, where};
    if (!put_frames(&out)) {
        end_line(&out);
    }
}

void cudalog_print_stack(FILE *stream, const cudalog_where *where, bool is_nested,
                         const cudalog_style *style) {
    const size_t skipped = is_nested ? 0 : strlen("   ");
    put_frames(&(printer){stream, style, &"      at "[skipped], &"      called from "[skipped], "",
                          SIZE_MAX, where});
}
