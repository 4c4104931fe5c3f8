#include "command/input/prefix.h"

#include "command/common/pattern.h"
#include "library/base/scan.h"

#include <ctype.h>
#include <string.h>

enum {
    LONGEST_PREFIX = 400,
    MOST_PARTS = 16
};

#define NUMBER "\\d{1,9}"
#define CLOCK "\\d\\d:\\d\\d:\\d\\d(?:[.,:]\\d+)?(?:Z| ?[+-]\\d\\d:?\\d\\d| UTC)?"
#define STAMP "(?:(?:\\d{4}[-/])?\\d\\d[-/]\\d\\d(?:[-/]\\d{4})?[T _-])?" CLOCK
#define LEVEL "(?<level>(?i:fatal|critical|error|warning|warn|info|debug|notice))"
#define SOURCE_LINE "[\\w./+-]++:\\d++"

/* These come first, if at all: grep's "job.out:" and "12:", kubectl's "[pod/train-0/main] ", and
 * docker compose's "worker-1  | ". A message begins with "main.cu:42: " or "name: ". */
#define NAMES                                                                       \
    "^(?:(?![\\d./T-]+:)(?<file>[^ :[(\"./]*+[./][^ :[(\"]*+)"                      \
    "(?<!\\.c|\\.cc|\\.cpp|\\.cu|\\.cuh|\\.h|\\.hpp|\\.py):(?! (?! *\\d+: )|:|$))?" \
    "(?:\\d+:(?! (?! *\\d+: )|\\d\\d:\\d\\d|$))?"                                   \
    "(?|\\[(?<container>pod/[^] ]+)\\] ?|(?<container>[^ :-]++-[^ :]*\\d) +\\| ?)?"

/* Any number of these follow, in any order. */
#define PART                                                                                     \
    "^(?: *(?<task>" NUMBER "):(?: |$)"         /* srun */                                       \
    "|\\[default(?<local_rank>" NUMBER ")\\]:?" /* torchrun */                                   \
    "|(?|\\[rank(?<rank>" NUMBER ")\\]:? ?"     /* PyTorch */                                    \
    "|(?:\\[[^]]*\\])??\\[(?:[^]]*,)?(?<rank>" NUMBER                                            \
    ")\\](?:\\[[^]]*\\])?<std\\w+>: ?" /* Open MPI */                                            \
    "|amrex::\\w+::(?<rank>" NUMBER ")::)"                                                       \
    "|\\[(?<mpich>" NUMBER ")\\] "                                                               \
    "|\\((?<worker>(?:[^()]* )?pid=\\d+[^()]*)\\) ?"                             /* Ray, vLLM */ \
    "|\\[?(?|(?<level>[IWEF])\\d{3,8} " CLOCK " +(?:\\d+ )?" SOURCE_LINE "\\] ?" /* glog */      \
    "|(?<level>[IWEF]) " SOURCE_LINE "\\] ?"                                                     \
    "|" LEVEL "(?: *\\] ?|:[\\w.]*:| +[-|] | +(?=\\[|" STAMP "))"                                \
    "|(?<level>INFO|DEBUG|WARNING):? )"                                                          \
    "|\\[" STAMP "\\] \\[\\d+\\] (?=\\[[A-Z]+\\] )" /* gunicorn, whose number is a pid */        \
    "|\\[?" STAMP "(?:\\]|:| [-|]| std(?:out|err) [FP])? ?"                                      \
    "|\\[ *\\d+\\.\\d+\\] "                        /* dmesg */                                   \
    "|[A-Z][a-z]{2} +\\d+ " CLOCK " \\S+ [^ :]+: " /* syslog */                                  \
    "|\\[?" SOURCE_LINE "(?::\\w+)?\\] ?"                                                        \
    "|[^|]{0,100}+(?<=\\d%)\\|[^|]*+\\| *\\S+ \\[[^]]*\\]" /* a progress bar */                  \
    "| *={9}(?: |$)"                                       /* compute-sanitizer */               \
    "|> )"

/* What names a process still does so after words that we do not know. */
#define LATE_NAME                                  \
    "^.(?:[^[(rs]++|(?!rror|ssert)[[(rs]){0,200}?" \
    "(?=\\[(?:rank|default)\\d+\\]:|\\(\\S* ?pid=\\d+\\) )"

static void set_label(cudalog_speaker *out, const char *text) {
    const size_t length = strlen(text);
    const size_t kept = length < CUDALOG_LABEL_SIZE ? length : CUDALOG_LABEL_SIZE - 1;
    memset(out->label, 0, sizeof out->label);
    memcpy(out->label, text + length - kept, kept); /* a path's end tells the most */
}

static cudalog_level level_of(char initial) {
    return strchr("FC", toupper(initial)) != NULL ? CUDALOG_LEVEL_FATAL
           : toupper(initial) == 'E'              ? CUDALOG_LEVEL_ERROR
                                                  : CUDALOG_LEVEL_MILD;
}

/* Returns whether the part surely names a process. torchrun's number is the rank on its node, and
 * PyTorch's own comes after it. */
static bool take_part(const cudalog_match *part, cudalog_prefix *out) {
    cudalog_speaker *const speaker = &out->speaker;
    const bool has_rank = speaker->rank != CUDALOG_UNKNOWN;
    const char *level;
    if ((level = cudalog_group_start(part, "level")) != NULL) {
        out->level = level_of(*level);
    } else if (cudalog_group_start(part, "rank") != NULL) {
        speaker->rank = cudalog_group_number(part, "rank");
        speaker->local_rank = CUDALOG_UNKNOWN;
        return true;
    } else if (cudalog_group_start(part, "local_rank") != NULL) {
        speaker->local_rank = cudalog_group_number(part, "local_rank");
        return true;
    } else if (cudalog_group_start(part, "worker") != NULL) {
        set_label(speaker, cudalog_group(part, "worker"));
        return true;
    } else if (!has_rank && cudalog_group_start(part, "mpich") != NULL) {
        speaker->rank = cudalog_group_number(part, "mpich");
        return true;
    } else if (!has_rank && cudalog_group_start(part, "task") != NULL) {
        speaker->rank = cudalog_group_number(part, "task");
        speaker->is_weak = true;
    }
    return false;
}

cudalog_prefix cudalog_read_prefix(const char *line, const char *end) {
    cudalog_prefix out = {.speaker = {.rank = CUDALOG_UNKNOWN, .local_rank = CUDALOG_UNKNOWN}};
    cudalog_speaker *const speaker = &out.speaker;
    const char *const most = line + strnlen(line, LONGEST_PREFIX);
    end = end != NULL ? end : most;
    cudalog_match part = {.end = line};
    bool is_sure = false;
    if (cudalog_search_within(NAMES, line, (size_t)(most - line), &part) && part.end != line) {
        is_sure = cudalog_group_start(&part, "container") != NULL;
        set_label(speaker, cudalog_group(&part, is_sure ? "container" : "file"));
        speaker->is_weak = speaker->label[0] != '\0';
    }
    out.body = part.end;
    for (int i = 0; i < MOST_PARTS && out.body < end; i++, out.body = part.end) {
        const size_t length = (size_t)(most - out.body);
        if (cudalog_search_within(PART, out.body, length, &part)) {
            is_sure |= take_part(&part, &out);
        } else if (speaker->rank != CUDALOG_UNKNOWN || strpbrk(out.body, "[=") == NULL ||
                   !cudalog_search_within(LATE_NAME, out.body, length, &part)) {
            break;
        }
    }
    if (speaker->rank != CUDALOG_UNKNOWN && speaker->local_rank != CUDALOG_UNKNOWN) {
        /* Such a launcher's rank is that of a node, which runs its own torchrun. */
        set_label(speaker, cudalog_sprint("%s%stask %d", speaker->label,
                                          speaker->label[0] != '\0' ? ", " : "", speaker->rank));
        speaker->rank = CUDALOG_UNKNOWN;
    }
    speaker->is_weak = speaker->is_weak && !is_sure;
    return out;
}

const char *cudalog_after_margin(const char *body, const char *margin) {
    const char *at = body;
    while (*margin != '\0' &&
           (*at == *margin || (cudalog_is_digit(*at) && cudalog_is_digit(*margin)))) {
        const bool number = cudalog_is_digit(*at);
        at += number ? strspn(at, "0123456789") : 1;
        margin += number ? strspn(margin, "0123456789") : 1;
    }
    while (at != body && isalnum((unsigned char)at[-1]) && isalnum((unsigned char)at[0])) {
        at--;
    }
    return at;
}

bool cudalog_read_sruns_label(const char *line, int32_t *out) {
    const char *at = line + strspn(line, " ");
    return cudalog_scan_int32(&at, out) && cudalog_starts_with(at, ": ");
}

/* Advice may follow the first note. With a quotation mark, the note is inside a string of JSON. */
uint64_t cudalog_cut_note_of_repeats(char *line) {
    char *const note = strstr(line, " [repeated ");
    cudalog_match found;
    if (note == NULL ||
        !cudalog_search("^ .repeated (?<count>[1-9]\\d{0,8})x across cluster\\][^\"]*+$", note,
                        &found)) {
        return 1;
    }
    *note = '\0';
    return (uint64_t)cudalog_group_number(&found, "count");
}
