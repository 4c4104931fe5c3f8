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

static void put_frame(FILE *stream, const char *opening, const cudalog_call *frame,
                      cudalog_emphasis emphasis, const cudalog_style *style) {
    const char *const place = cudalog_word_place(frame, style->all_frames);
    const bool named = frame->function[0] != '\0';
    CUDALOG_PRINT("%s", opening);
    if (named) {
        cudalog_print_function(stream, frame->function, strlen(opening) + strlen(place) + 3,
                               emphasis == CUDALOG_FAINT ? emphasis : CUDALOG_PLAIN, style);
        CUDALOG_PRINT(" (");
    }
    cudalog_print_marked(stream, place, emphasis, style);
    CUDALOG_PRINT("%s", named ? ")" : "");
}

/* As "step (train.py:31), in transformers' modeling_bert.py:1139". */
static void put_place(FILE *stream, const char *opening, const cudalog_where *where,
                      bool with_owners, const cudalog_style *style) {
    const cudalog_users_line *const place = where->place;
    put_frame(stream, opening, &place->call,
              place->call.own && !cudalog_is_nameless(&place->call) ? CUDALOG_STRONG
                                                                    : CUDALOG_PLAIN,
              style);
    if (place->inner != NULL) {
        const char *const owner = place->inner->owner;
        cudalog_print_text(stream, ", in ", owner, owner[strlen(owner) - 1] == 's' ? "' " : "'s ");
        cudalog_print_text(stream, "", cudalog_file_part(place->inner->file), "");
        CUDALOG_PRINT(":%d", place->inner->line);
    }
    for (size_t i = 0; with_owners && place->inner == NULL && i < place->through.count; i++) {
        CUDALOG_PRINT("%s", i == 0 ? ", through " : ", ");
        cudalog_print_marked(stream, place->through.items[i], CUDALOG_FAINT, style);
    }
    cudalog_print_text(stream, ", in ", where->operator_name, "");
}

void cudalog_print_mention(FILE *stream, const cudalog_where *where, const cudalog_style *style) {
    if (where->place != NULL) {
        put_place(stream, " at ", where, false, style);
    }
}

bool cudalog_print_frames(FILE *stream, const cudalog_where *where, cudalog_site_form form,
                          const cudalog_style *style) {
    const cudalog_calls all = style->all_frames ? cudalog_merge_stacks(where) : (cudalog_calls){0};
    for (size_t i = 0; i < all.count; i++) {
        put_frame(stream, i == 0 ? form.opening : form.before_caller, all.items[i],
                  all.items[i]->own ? CUDALOG_STRONG : CUDALOG_FAINT, style);
        CUDALOG_PRINT("%s\n", i == 0 ? form.closing : "");
    }
    if (style->all_frames || where->place == NULL) {
        return all.count != 0;
    }
    put_place(stream, form.opening, where, true, style);
    CUDALOG_PRINT("%s\n", form.closing);
    if (form.quotes) {
        cudalog_print_source(stream, &where->place->call);
    }
    const cudalog_calls callers = where->place->called_from;
    const size_t room = style->brevity == CUDALOG_WHOLE        ? SIZE_MAX
                        : style->brevity == CUDALOG_ONE_CALLER ? 1
                                                               : 0;
    for (size_t i = 0; i < callers.count && i < form.most_callers && i < room; i++) {
        put_frame(stream, form.before_caller, callers.items[i], CUDALOG_PLAIN, style);
        CUDALOG_PRINT("\n");
    }
    return true;
}

void cudalog_print_site(FILE *stream, const cudalog_where *where, const char *opening,
                        const cudalog_style *style) {
    cudalog_print_frames(
        stream, where, (cudalog_site_form){opening, "", "   called from ", SIZE_MAX, true}, style);
}

void cudalog_print_caller(FILE *stream, const cudalog_where *where, const char *closing,
                          bool is_main, const cudalog_style *style) {
    enum {
        CALLERS = 2
    };
    const cudalog_site_form form = {" at ", closing, "      called from ", is_main ? CALLERS : 0,
                                    is_main};
    if (!cudalog_print_frames(stream, where, form, style)) {
        CUDALOG_PRINT("%s\n", closing);
    }
}
