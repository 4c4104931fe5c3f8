#include "command/input/mentions.h"

#include "command/input/prefix.h"
#include "command/input/text_parts.h"
#include "library/base/scan.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

/* The lists end with NULL. */
static bool has_any(const char *line, const char *end, const char *const *words) {
    for (; *words != NULL; words++) {
        if (memmem(line, (size_t)(end - line), *words, strlen(*words)) != NULL) {
            return true;
        }
    }
    return false;
}

/* The same, but not within a path, or a name of several parts. */
static bool has_any_in_prose(const char *line, const char *end, const char *const *words) {
    for (const char *at = line, *next; at < end; at = next + 1) {
        next = memchr(at, ' ', (size_t)(end - at));
        next = next != NULL ? next : end;
        if (has_any(at, next, words) &&
            !has_any(at, next, (const char *const[]){"/", "-", "_", "[", NULL})) {
            return true;
        }
    }
    return false;
}

static bool ends_in_any(const char *line, const char *end, const char *const *words) {
    for (; *words != NULL; words++) {
        const size_t length = strlen(*words);
        if ((size_t)(end - line) >= length && strncasecmp(end - length, *words, length) == 0) {
            return true;
        }
    }
    return false;
}

static bool begins_with_any(const char *text, const char *const *words) {
    while (*words != NULL && !cudalog_starts_with(text, *words)) {
        words++;
    }
    return *words != NULL;
}

#define ANY_OF(...) ((const char *const[]){__VA_ARGS__, NULL})

/* An apostrophe inside a word opens nothing, unless it is Python's f'. */
static bool is_in_quotes(const char *line, const char *end) {
    char open = '\0';
    for (const char *at = line; at != end; at++) {
        const bool in_word = at != line && isalpha((unsigned char)at[-1]) && at[-1] != 'f';
        if (*at == open) {
            open = '\0';
        } else if (open == '\0' && (*at == '"' || *at == '`' || (*at == '\'' && !in_word))) {
            open = *at;
        }
    }
    return open != '\0';
}

static bool is_code_or_advice(const char *line, const char *end) {
    const char *const first = line + strspn(line, " \t");
    return begins_with_any(first, ANY_OF("# ", "## ", "//", "/*", "* ", "- ", "FAILED ")) ||
           has_any(line, end,
                   ANY_OF(" # ", " // ", "raise ", "except ", "return ", "if (", "if(", "case ",
                          "printf(", "f you", "hen you", "you see", "you get", "ou may", "ou might",
                          "ou will", "I get", "I got", "I am ", "I'm ", "I see", "I keep", "e.g.",
                          "such as", "or example", "Tip:", "TIP:", "Hint:", "HINT:", "Note:",
                          "NOTE:", "How to", "how to", " if ")) ||
           has_any_in_prose(line, end, ANY_OF("avoid", "prevent", "orkaround"));
}

/* A report follows a prefix, a logger's heading, or a colon. In prose it follows a word. */
bool cudalog_leads_to_report(const char *line, const char *start) {
    line = cudalog_after_names(line, start);
    const char *end = start;
    while (end != line && isspace((unsigned char)end[-1])) {
        end--;
    }
    return !is_code_or_advice(line, start) && !is_in_quotes(line, start) &&
           (end == line || !islower((unsigned char)end[-1]));
}

/* It ends the line, or a place or a reason follows. */
static bool is_followed_well(const char *line, const cudalog_error_place *error) {
    const char *rest = error->end + strspn(error->end, "'\")]");
    if (error->is_name && cudalog_starts_with(rest, " (") && cudalog_is_digit(rest[2])) {
        return !ends_in_any(line, error->start, ANY_OF("failed with ")); /* our own words */
    }
    if (*rest != ' ') {
        return !isalnum((unsigned char)*rest) && (*rest != ';' || rest[1] != '\0');
    }
    rest += strspn(rest, " ");
    const char *const words = cudalog_runtime_error_of(error->code)->words;
    return (words[0] != '\0' && cudalog_starts_with(rest, words)) ||
           (!islower((unsigned char)*rest) && *rest != '{' && *rest != '=') ||
           begins_with_any(rest, ANY_OF("at ", "in ", "on ", "when ", "while ", "for ", "from ",
                                        "during ", "line ", "file ")) ||
           strcspn(rest, "./") + 1 < strcspn(rest, " ");
}

static bool is_introduced(const char *line, const char *start) {
    return ends_in_any(line, start,
                       ANY_OF("failed with ", "returned ", "result ", "error ", "code ", "hit ",
                              "failure ", "exception ", "caught ", "raised ", "encountered "));
}

/* Where the report begins: at a name like "RuntimeError" or at "CUDA error", if one leads up to the
 * error. */
static const char *start_of_report(const char *line, const char *error) {
    const char *start = memmem(line, (size_t)(error - line), "Error: ", strlen("Error: "));
    if (start == NULL || start == line || !isalnum((unsigned char)start[-1])) {
        start = memmem(line, (size_t)(error - line), "CUDA error: ", strlen("CUDA error: "));
    }
    return start != NULL ? cudalog_start_of_dotted_name(line, start) : error;
}

static bool is_set_apart(const char *line, const char *start) {
    return is_introduced(line, start) ||
           (cudalog_leads_to_report(line, start) &&
            (start == line || !isalnum((unsigned char)start[-1])) &&
            !ends_in_any(line, start, ANY_OF("== ", "!= ", ".", "::", "_", "/", "errors: ")));
}

/* Words that only CUDA has need no more than to stand alone. */
static bool tells_of_failure(const char *line, const char *start,
                             const cudalog_error_place *error) {
    const bool of_failure = has_any(
        line, start, ANY_OF("rror", "RROR", "ail", "AIL", "ssert", "atal", "xception", "arning"));
    if (error->is_common) {
        return of_failure &&
               has_any(line, start, ANY_OF("CUDA", "cuda", "Cuda", "GPUassert", ".cu:"));
    }
    return of_failure || is_introduced(line, start) ||
           (error->is_name ? *error->end == ':'
                           : ends_in_any(line, start, ANY_OF(": ", "(")) || *error->end == '\0');
}

bool cudalog_reports_error(const char *line, const cudalog_error_place *error) {
    const char *start = error->start;
    line = cudalog_after_names(line, start);
    start -= start != line && strchr("'\"", start[-1]) != NULL && *error->end == start[-1];
    const char *const report = start_of_report(line, start);
    const size_t lead = ends_in_any(line, start, ANY_OF("CUDA ")) ? strlen("CUDA ") : 0;
    return is_set_apart(line, start - lead) && (report == start || is_set_apart(line, report)) &&
           tells_of_failure(line, start, error) && !is_code_or_advice(line, start) &&
           !is_in_quotes(line, start) && strstr(line, "PASSED") == NULL &&
           !has_any(line, start, ANY_OF("Returning ", " failed with CUDA_ERROR_")) &&
           is_followed_well(line, error);
}

bool cudalog_names_exception(const char *line, const char *end) {
    return has_any(line, end, ANY_OF("Error: ", "Exception: ", "Error): ", "OutOfResources: "));
}

/* glog begins with "W1225 ". */
bool cudalog_is_marked_mild(const char *line, const char *end) {
    line = cudalog_after_names(line, end);
    for (const char *at = line; at + strlen("W1225") < end; at++) {
        if ((*at == 'W' || *at == 'I') && (at == line || at[-1] == '[' || at[-1] == ' ') &&
            (strspn(at + 1, "0123456789") == 4 || cudalog_starts_with(at + 1, " external/") ||
             cudalog_starts_with(at + 1, " tensorflow/"))) {
            return true;
        }
    }
    return !cudalog_names_exception(line, end) &&
           has_any(line, end, ANY_OF("Warning", "WARNING", "warning"));
}
