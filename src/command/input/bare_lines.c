/* Knows some of the driver's lines by their words, for output in which nothing marks them. */
#include "command/common/pattern.h"
#include "command/facts/budget.h"
#include "command/input/parts.h"
#include "command/input/prefix.h"
#include "library/incident/line.h"

#include <string.h>

#define QUOTE_HEADING "The CUDA driver logged these messages"
#define EXCEPTION_MARK "what():"

/* A line with these words counts only if a result line comes right after it. */
#define CAUSES                                                                                     \
    "No CUDA context is current|Sticky error detected|cudaVersion argument \\(|Kernel \\(|"        \
    "No device code available|No available relocatable PTX|Error handling fatbinary|"              \
    "JIT compilation failed|To get more information, use the CU_JIT_|Capture was invalidated|"     \
    "API call conflicts with a stream capture|Requested dynamic shared memory|"                    \
    "Requested stack size|Copy is larger than memobj|One or more of block dimensions|"             \
    "Grid Dimension |NULL return value pointer|Invalid device attribute|Device pointer must be|"   \
    "Unable to enumerate any CUDA|Start event has not been|Could not find allocation for|"         \
    "CUDA Stream does not belong|Failed to open/create interprocess|Failed to create GPU mapping|" \
    "Callback handle cannot be NULL|Check failed: "

/* The runtime's, which stand alone. */
#define REFUSALS "Invalid device number \\S{1,20} provided, must be |Insufficient driver: "
#define RESULT "Returning \\d{1,9} \\(CUDA_ERROR_\\w{1,99}\\) from \\w"
#define MAY_MATTER CAUSES "|" REFUSALS "|" RESULT "|" QUOTE_HEADING "|what\\(\\):"

/* A framework's own lines, which surround its quote of the driver. */
#define FRAMEWORKS                                                                              \
    "^(?:For debugging consider|CUDA kernel errors might|Search for `cuda|Compile with `TORCH|" \
    "Device-side assertion|For more detailed error|GPU device may be out of|"                   \
    "Exception raised from|Traceback \\(most recent|During handling of|The above exception|"    \
    "File \"|frame #|terminate called)|CUDA error: "

/* Where the pattern's first match begins, or NULL. */
static char *find(const char *pattern, char *text) {
    cudalog_match found;
    return cudalog_search(pattern, text, &found) ? text + (found.start - text) : NULL;
}

enum {
    MOST_CAUSE_LINES = 6, /* the driver's four, two of which may have their advice apart */
    LONGEST_KEPT = 511,
    BYTES_WHEN_IDLE = 1 << 20
};

/* What one speaker has printed lately. */
typedef struct {
    cudalog_speaker speaker;
    bool quoting;
    bool quote_is_empty;
    const char *margin; /* what came before the quote's heading on its line */
    size_t count;
    const char *causes[MOST_CAUSE_LINES]; /* the lines that are one if a result line follows */
} recent;

/* An empty text says that no result line will come. */
static void emit(const cudalog_bare_lines *lines, const recent *from, const char *text) {
    cudalog_entry entry;
    cudalog_entry_reset(&entry, CUDALOG_FORM_BARE);
    entry.speaker = from->speaker;
    entry.record.text = text;
    entry.record.length = strlen(text);
    lines->handle(lines->context, &entry);
}

static void end_quote(const cudalog_bare_lines *lines, recent *from) {
    if (from->quoting) {
        emit(lines, from, "");
    }
    from->quoting = false;
    from->count = 0;
}

static void remember(cudalog_bare_lines *lines, recent *from, char *text, bool vouched_for) {
    if (from->count == MOST_CAUSE_LINES && from->quoting) { /* too long for a cause: it is over */
        end_quote(lines, from);
        vouched_for = false;
    } else if (from->count == MOST_CAUSE_LINES) {
        memmove(from->causes, from->causes + 1, --from->count * sizeof *from->causes);
    }
    const char *const cause = vouched_for ? text : find(CAUSES, text);
    if (cause != NULL && cause[0] != '\0') {
        from->causes[from->count++] = cudalog_map_string(&lines->texts, cause, LONGEST_KEPT);
    } else {
        from->count = 0;
    }
}

static bool stands_alone(const char *text) {
    cudalog_line line;
    cudalog_line_parse(text, strlen(text), CUDALOG_SEVERITY_ERROR, &line);
    return line.shape == CUDALOG_SHAPE_REFUSAL || line.shape == CUDALOG_SHAPE_REMARK;
}

static void read_quoted(cudalog_bare_lines *lines, recent *from, char *text) {
    if (text[0] == '\0') {
        return;
    }
    if (cudalog_has(FRAMEWORKS, text)) {
        end_quote(lines, from);
    } else if (from->quote_is_empty || (from->count == 0 && stands_alone(text))) {
        emit(lines, from, text);
    } else {
        remember(lines, from, text, true);
    }
    from->quote_is_empty = false;
}

static void read_piece(cudalog_bare_lines *lines, recent *from, char *line) {
    char *const result = find(RESULT, line);
    const char *const refusal = find(REFUSALS, line);
    if (result != NULL) {
        cudalog_trim_result_line(result);
    }
    char *what = strstr(line, EXCEPTION_MARK);
    if (result != NULL || refusal != NULL) {
        for (size_t i = 0; result != NULL && i < from->count; i++) {
            emit(lines, from, from->causes[i]);
        }
        from->count = 0;
        emit(lines, from, result != NULL ? result : refusal);
        from->quote_is_empty = false;
    } else if (what != NULL) {
        end_quote(lines, from);
        what += strlen(EXCEPTION_MARK);
        what += strspn(what, " ");
        remember(lines, from, what, !cudalog_has(FRAMEWORKS, what));
    } else if (from->quoting) {
        line += cudalog_after_margin(line, from->margin) - line;
        read_quoted(lines, from, line + strspn(line, " \t"));
    } else {
        remember(lines, from, line, false);
    }
}

/* Python's repr, syslog and web pages put a whole quote on one line. Ends the first of its lines,
 * and returns the rest, or NULL. */
static char *split_flat_quote(char *text, const char *end) {
    cudalog_match found;
    if (!cudalog_search_within("\\\\n|#012| (?=Returning )", text, (size_t)(end - text), &found)) {
        return NULL;
    }
    text[found.start - text] = '\0';
    return text + (found.end - text);
}

static void read_line(cudalog_bare_lines *lines, recent *from, char *line) {
    char *const heading = strstr(line, QUOTE_HEADING);
    if (heading == NULL) {
        read_piece(lines, from, line);
        return;
    }
    char *const colon = strchr(heading, ':');
    const char *const end = strchr(heading, '\0');
    end_quote(lines, from);
    *heading = '\0';
    from->margin = "";
    from->quoting = from->quote_is_empty = true;
    for (char *piece = colon != NULL ? colon + 1 : NULL, *rest; piece != NULL; piece = rest) {
        rest = split_flat_quote(piece, end);
        read_piece(lines, from, piece);
    }
    if (!from->quote_is_empty) {
        end_quote(lines, from);
    }
    from->margin = cudalog_map_string(&lines->texts, line, LONGEST_KEPT);
}

static bool is_waiting(const recent *from) {
    return from->quoting || from->count != 0;
}

void cudalog_read_bare_line(cudalog_bare_lines *lines, char *line) {
    const bool may_matter = cudalog_has(MAY_MATTER, line);
    if (!may_matter && lines->waiting == 0) {
        return;
    }
    const cudalog_prefix prefix = cudalog_read_prefix(line, NULL);
    const cudalog_speaker speaker = prefix.speaker;
    recent *const from =
        may_matter ? cudalog_map_get(&lines->speakers, &speaker, sizeof speaker, sizeof *from)
                   : cudalog_map_find(&lines->speakers, &speaker, sizeof speaker);
    if (from == NULL || (!may_matter && !is_waiting(from))) {
        return;
    }
    lines->waiting -= is_waiting(from);
    read_line(lines, from, line + (prefix.body - line));
    lines->waiting += is_waiting(from);
    if (cudalog_bytes_of_map(&lines->speakers) + cudalog_bytes_of_map(&lines->texts) >
        (lines->waiting != 0 ? CUDALOG_ROOM_FOR_BARE_LINES : BYTES_WHEN_IDLE)) {
        lines->lost_causes |= lines->waiting != 0;
        cudalog_bare_lines_finish(lines);
    }
}

void cudalog_bare_lines_finish(cudalog_bare_lines *lines) {
    cudalog_map_free(&lines->speakers);
    cudalog_map_free(&lines->texts);
    lines->waiting = 0;
}
