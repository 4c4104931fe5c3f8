#include "command/common/pattern.h"
#include "command/facts/budget.h"
#include "command/facts/runtime_errors.h"
#include "command/frames/owners.h"
#include "command/frames/source.h"
#include "command/input/printed.h"
#include "command/input/shapes.h"
#include "library/base/scan.h"
#include "library/base/unconst.h"

#include <ctype.h>
#include <string.h>

enum {
    LONGEST_WORDS = 2000, /* no more of a line is looked at, which keeps the time linear */
    MOST_LINES = 40,      /* of its words */
    MOST_STRANGERS = 12,  /* lines of its speaker that may stand within an exception's block */
    MOST_IDLE_LINES = 100
};

typedef enum {
    IDLE,
    IN_FRAMES,
    IN_WORDS,
    AFTER_WORDS /* of an exception, to which another may yet be chained */
} phase;

/* What one speaker is printing. */
typedef struct cudalog_voice {
    cudalog_speaker speaker;
    cudalog_block block;
    const char *margin;
    phase phase;
    size_t indent; /* of its first line */
    uint32_t lines;
    uint32_t strangers;
    bool after_frame;
    bool skips_frames;
    bool is_ignored; /* by Python, as it said on the line before the traceback */
} voice;

typedef struct cudalog_opening {
    voice *voice;
    size_t line;
} opening;

typedef struct {
    cudalog_printed_reader *reader;
    cudalog_prefix prefix;
    const char *body;
    bool may_open;
    size_t number;
    uint64_t repeats;
} line_in_hand;

static const char *keep(cudalog_printed_reader *self, const char *text) {
    return cudalog_map_string(&self->texts, text, LONGEST_WORDS);
}

static void close_one(cudalog_printed_reader *self, voice *from) {
    const bool was_open = from->phase != IDLE;
    from->phase = IDLE;
    self->open_count -= was_open;
    if (was_open && from->block.last.words != NULL) {
        cudalog_tell_block(self, from->block);
    }
}

static void close_up_to(cudalog_printed_reader *self, size_t line) {
    for (; self->first_open < self->openings.count; self->first_open++) {
        const opening *const each = &self->openings.items[self->first_open];
        if (each->line > line) {
            return;
        }
        if (each->voice->block.line == each->line) {
            close_one(self, each->voice);
        }
    }
}

/* What came before a launcher's line is told before it. */
static void close_block(cudalog_printed_reader *self, voice *from) {
    if (self->open_count > 1 && from->phase == IN_WORDS && !from->block.is_exception &&
        cudalog_read_end(from->block.last.words, NULL)) {
        close_up_to(self, from->block.line - 1);
    }
    close_one(self, from);
}

static void open_block(const line_in_hand *line, voice *from, phase first, bool is_exception) {
    cudalog_printed_reader *const self = line->reader;
    close_block(self, from);
    const bool is_mild = is_exception && from->is_ignored;
    *from = (voice){.speaker = from->speaker,
                    .block = {.speaker = from->speaker,
                              .level = is_mild ? CUDALOG_LEVEL_MILD : line->prefix.level,
                              .is_exception = is_exception,
                              .is_fatal = line->prefix.level == CUDALOG_LEVEL_FATAL,
                              .line = line->number,
                              .repeats = line->repeats},
                    .margin = "",
                    .indent = is_exception ? 0 : strspn(line->body, " \t"),
                    .phase = first};
    if (self->open_count++ == 0) {
        self->openings.count = self->first_open = 0;
    }
    cudalog_pool *const before = cudalog_use_pool(&self->texts.pool);
    *CUDALOG_PUSH(self->openings) = (opening){from, line->number};
    cudalog_use_pool(before);
}

static void set_words(const line_in_hand *line, voice *from, const char *words) {
    from->block.last.words = keep(line->reader, words + strspn(words, " \t"));
    from->block.output_before = line->reader->output;
    from->block.repeats = line->repeats;
    from->block.went_on = false;
    from->phase = IN_WORDS;
    from->strangers = 0;
}

static void add_words(const line_in_hand *line, voice *from, const char *more) {
    from->lines++;
    if (strlen(from->block.last.words) + 1 < LONGEST_WORDS) {
        set_words(line, from,
                  cudalog_sprint("%s\n%s", from->block.last.words, more + strspn(more, " \t")));
    }
}

static void add_frame(cudalog_printed_reader *self, voice *from, const cudalog_match *found) {
    char *const path = cudalog_unconst(cudalog_group(found, "file"));
    for (char *at = path; (at = strchr(at, '\\')) != NULL;) { /* to know Windows's packages too */
        *at = '/';
    }
    const char *const function = cudalog_group(found, "function");
    const cudalog_printed_frame frame = {from->block.last.frames, keep(self, path),
                                         keep(self, function[0] != '\0' ? function : "<module>"),
                                         cudalog_group_number(found, "line")};
    from->block.is_fatal |= frame.before == NULL && from->block.level == CUDALOG_LEVEL_NONE &&
                            cudalog_has(OUTERMOST, frame.function);
    from->block.last.frames = cudalog_map_bytes(&self->texts, &frame, sizeof frame);
}

static bool wraps_another(const voice *from) {
    return from->phase != IDLE && from->block.is_exception && from->block.last.words != NULL &&
           cudalog_has(WRAPS, from->block.last.words);
}

static bool read_heading(const line_in_hand *line, voice *from) {
    cudalog_match found;
    cudalog_block *const block = &from->block;
    if (from->phase >= IN_WORDS && block->is_exception && cudalog_has(CHAINING, line->body)) {
        block->first = block->first.words != NULL ? block->first : block->last;
        block->last.frames = NULL;
        block->is_fatal = false;
        from->phase = IN_FRAMES;
        from->strangers = 0;
        return true;
    }
    if (!cudalog_search(HEADING, line->body, &found)) {
        return false;
    }
    if (wraps_another(from)) {
        from->phase = IN_FRAMES;
    } else if (from->phase != IN_FRAMES || block->last.frames != NULL) {
        open_block(line, from, IN_FRAMES, true);
        block->is_quoted = cudalog_group_start(&found, "quoted") != NULL;
    }
    return true;
}

/* Of a fatal error in Python itself, only the thread that had it counts. */
static bool read_frame(const line_in_hand *line, voice *from) {
    cudalog_match found;
    const bool of_threads = from->phase >= IN_WORDS && from->block.innermost_first;
    if (of_threads && cudalog_has("\\(most recent call first\\):$", line->body)) {
        from->skips_frames = cudalog_has("^Thread ", line->body);
        return true;
    }
    if ((from->phase != IN_FRAMES && !cudalog_has("File \"|Cell In", line->body)) ||
        !cudalog_search(FRAME, line->body, &found)) {
        return false;
    }
    if (from->phase != IN_FRAMES && !of_threads && !wraps_another(from)) {
        open_block(line, from, IN_FRAMES, true);
    }
    if (!from->skips_frames) {
        add_frame(line->reader, from, &found);
    }
    const ptrdiff_t before = found.start - line->body;
    from->margin =
        cudalog_map_string(&line->reader->texts, line->body, before > 2 ? (size_t)before - 2 : 0);
    from->phase = of_threads ? from->phase : IN_FRAMES;
    from->after_frame = true;
    from->strangers = 0;
    return true;
}

static void keep_source(const cudalog_printed_reader *self, const cudalog_printed_frame *frame,
                        const char *text) {
    if (self->quoted != NULL && cudalog_package_of(frame->file) == NULL) {
        cudalog_keep_quoted(self->quoted, frame->file, frame->line, text);
    }
}

/* Source lines, and then the exception. */
static bool read_after_frames(const line_in_hand *line, voice *from, const char *body) {
    cudalog_match found;
    const bool after_frame = from->after_frame;
    const cudalog_printed_frame *const last = from->block.last.frames;
    from->after_frame = false;
    if (line->prefix.level <= from->block.level + (from->block.level != CUDALOG_LEVEL_NONE) &&
        cudalog_search(EXCEPTION, body, &found) &&
        (after_frame || line->may_open || cudalog_has("^\\w+\\.|[a-z][A-Z]\\w*(?::|$)", body))) {
        set_words(line, from, cudalog_group(&found, "words"));
        return true;
    }
    if (line->may_open && !isspace((unsigned char)body[0]) && wraps_another(from)) {
        add_words(line, from, body);
        return true;
    }
    if (last != NULL && cudalog_search(ARROW, body, &found)) { /* IPython's mark on the line */
        const cudalog_printed_frame frame = {last->before, last->file, last->function,
                                             cudalog_group_number(&found, "line")};
        if (last->line == 0) {
            from->block.last.frames = cudalog_map_bytes(&line->reader->texts, &frame, sizeof frame);
        }
        keep_source(line->reader, &frame, found.end);
    } else if (after_frame && last != NULL && cudalog_has(SOURCE_LINE, body)) {
        keep_source(line->reader, last, body);
    }
    return after_frame || cudalog_has("^(?:[ \\t^~\xe2]|-+>|$)", body);
}

static bool continues(const line_in_hand *line, voice *from, const char *body) {
    cudalog_match found;
    const char *const words = from->block.last.words;
    if (from->phase < IN_WORDS || cudalog_has("^ *what\\(\\)|^ *traceback : Trace", body)) {
        return false;
    }
    if (cudalog_has(FILLER, body)) {
        return true;
    }
    if (cudalog_search(COLLECTIVES_FRAME, body, &found)) {
        from->block.innermost_first = true;
        add_frame(line->reader, from, &found);
        return true;
    }
    if (from->phase != IN_WORDS || from->lines >= MOST_LINES ||
        (line->prefix.level == CUDALOG_LEVEL_MILD && from->block.level > CUDALOG_LEVEL_MILD) ||
        !(strspn(body, " \t") > from->indent || cudalog_has(GOES_ON, body) ||
          cudalog_has(LEAVES_OPEN, words) ||
          (line->may_open && cudalog_has("(?:CUDA|Cuda) error$", words))) ||
        cudalog_has(LONE_EXCEPTION, body) || cudalog_has(HEADING "|File \"", body)) {
        return false;
    }
    add_words(line, from, body);
    return true;
}

/* A C++ exception's type and its words are on two lines. */
static void read_last_cry(const line_in_hand *line, voice *from, const cudalog_match *found) {
    cudalog_match before;
    const bool awaits_what = from->phase >= IN_WORDS && !from->block.innermost_first &&
                             cudalog_search(LAST_CRY "$", from->block.last.words, &before) &&
                             cudalog_group_start(&before, "type") != NULL;
    const char *const what = cudalog_group_start(found, "what");
    if (!awaits_what) {
        open_block(line, from, IN_WORDS, true);
    }
    set_words(line, from,
              awaits_what && what != NULL
                  ? cudalog_sprint("%s: %s", cudalog_group(&before, "type"), what)
                  : line->body);
    from->block.is_fatal = true;
    from->block.innermost_first = cudalog_group_start(found, "python") != NULL;
}

static void read_opening(const line_in_hand *line, voice *from, const char *body) {
    cudalog_match found;
    if (cudalog_search(LAST_CRY, body, &found)) {
        read_last_cry(line, from, &found);
    } else if (cudalog_search(LONE_EXCEPTION, body, &found)) {
        if (!wraps_another(from)) {
            open_block(line, from, IN_WORDS, true);
        }
        set_words(line, from, cudalog_group(&found, "words"));
    } else if (from->lines < MOST_LINES && wraps_another(from) &&
               line->prefix.level == from->block.level && !cudalog_read_end(body, NULL)) {
        add_words(line, from, body);
    } else {
        open_block(line, from, IN_WORDS, false);
        set_words(line, from, body);
        from->is_ignored = cudalog_starts_with(body, "Exception ignored");
    }
}

/* Returns whether the line is of a block. */
static bool take_line(const line_in_hand *line, voice *from) {
    const char *const body =
        from->phase != IDLE ? cudalog_after_margin(line->body, from->margin) : line->body;
    if (((line->may_open || from->phase != IDLE) &&
         (read_heading(line, from) || read_frame(line, from))) ||
        (from->phase == IN_FRAMES && read_after_frames(line, from, body)) ||
        continues(line, from, body)) {
        return true;
    }
    const bool outlasts_it = from->block.is_exception && ++from->strangers <= MOST_STRANGERS;
    /* Another thread may log in the midst of a traceback, which only a CUDA error breaks off. */
    const bool is_logged_amid_frames =
        from->phase == IN_FRAMES && outlasts_it &&
        (line->prefix.level == CUDALOG_LEVEL_MILD || line->prefix.level == CUDALOG_LEVEL_ERROR);
    if (line->may_open && (!is_logged_amid_frames || cudalog_find_error(body, false) != NULL)) {
        read_opening(line, from, body);
        return true;
    }
    if (!outlasts_it) {
        close_block(line->reader, from);
    } else if (from->phase == IN_WORDS) {
        from->phase = AFTER_WORDS;
    }
    return false;
}

/* Only the first line of a message has PyTorch's prefix, or a logger's. */
static voice *find_taker(const line_in_hand *line) {
    cudalog_printed_reader *const self = line->reader;
    const cudalog_speaker *const speaker = &line->prefix.speaker;
    voice *const own = line->may_open
                           ? cudalog_map_get(&self->voices, speaker, sizeof *speaker, sizeof(voice))
                           : cudalog_map_find(&self->voices, speaker, sizeof *speaker);
    voice *const latest = self->latest;
    if (latest != NULL && latest != own && (own == NULL || own->phase != IN_FRAMES) &&
        (speaker->rank == CUDALOG_UNKNOWN || speaker->is_weak) &&
        strcmp(speaker->label, latest->speaker.label) == 0 && !latest->speaker.is_weak &&
        line->prefix.level == CUDALOG_LEVEL_NONE && continues(line, latest, line->body)) {
        return latest;
    }
    if (own != NULL && take_line(line, own)) {
        if (own->phase == IN_WORDS && cudalog_has("ChildFailedError:$", line->body)) {
            own->block.last.words = NULL; /* torchrun's summary follows */
            close_one(self, own);
        }
        return own;
    }
    if (cudalog_note_output(self, speaker, line->body) && own != NULL) {
        own->block.went_on = true;
    }
    return NULL;
}

/* Closes every block, and keeps only the texts that the run still needs. If those too are many, the
 * run is ended. */
static void make_room(cudalog_printed_reader *self, bool ends_run) {
    close_up_to(self, SIZE_MAX);
    cudalog_map old_texts = self->texts;
    self->texts = (cudalog_map){0};
    cudalog_keep_run(self);
    if (ends_run || cudalog_bytes_of_map(&self->texts) + cudalog_bytes_of_map(&self->run.speakers) >
                        CUDALOG_ROOM_FOR_PRINTED / 4) {
        cudalog_end_run(self);
        cudalog_map_free(&self->texts);
    }
    cudalog_map_free(&old_texts);
    cudalog_map_free(&self->voices);
    memset(&self->openings, 0, sizeof self->openings);
    self->first_open = 0;
    self->latest = NULL;
}

/* Of a long line, the part about its first sign of a failure. */
static const char *shorten(const char *body, const char *sign) {
    if (strnlen(body, LONGEST_WORDS + 1) <= LONGEST_WORDS) {
        return body;
    }
    const bool is_late = sign != NULL && sign - body > LONGEST_WORDS / 2;
    return cudalog_sprint("%.*s", LONGEST_WORDS, is_late ? sign - LONGEST_WORDS / 20 : body);
}

bool cudalog_read_printed_line(cudalog_printed_reader *self, const char *text, size_t number,
                               uint64_t repeats) {
    if (self->run.assert.last.words != NULL && !self->run.assert_is_claimed &&
        strstr(text, "] Assertion `") != NULL) {
        return false; /* they come in floods, of which the first is enough */
    }
    cudalog_match sign = {.start = NULL};
    const bool may_open = cudalog_search(MAY_OPEN, text, &sign) ||
                          cudalog_search(cudalog_pattern_of_runtime_words(), text, &sign);
    if (!may_open && self->open_count == 0 && self->output >= self->follows_until &&
        !cudalog_awaits_progress(&self->run, self->output)) {
        self->output++;
        return false;
    }
    line_in_hand line = {self, cudalog_read_prefix(text, NULL), NULL, may_open, number, repeats};
    const char *rest = line.prefix.body;
    const bool is_flat = may_open && cudalog_has(FLAT, rest);
    const char *const end = strchr(rest, '\0');
    cudalog_match cut;
    while (is_flat && cudalog_search_within(FLATS_BREAK, rest, (size_t)(end - rest), &cut)) {
        line.body = shorten(cudalog_keep_part(rest, cut.start), NULL);
        self->latest = find_taker(&line);
        rest = cut.end;
    }
    line.body = shorten(rest, is_flat ? NULL : sign.start);
    self->latest = find_taker(&line);
    self->idle_lines = self->latest != NULL ? 0 : self->idle_lines + 1;
    const bool is_of_exception = self->latest != NULL && self->latest->block.is_exception;

    if (self->idle_lines == MOST_IDLE_LINES) {
        close_up_to(self, SIZE_MAX);
    }
    const size_t bytes = cudalog_bytes_of_map(&self->voices) + cudalog_bytes_of_map(&self->texts) +
                         cudalog_bytes_of_map(&self->run.speakers);
    if (bytes > CUDALOG_ROOM_FOR_PRINTED / (self->open_count == 0 ? 2 : 1)) {
        make_room(self, false);
    }
    return is_of_exception;
}

void cudalog_finish_printed(cudalog_printed_reader *self) {
    make_room(self, true);
}
