#include "command/facts/assertion.h"

#include "command/common/pattern.h"
#include "library/base/scan.h"

#include <limits.h>
#include <string.h>

#define BLOCK ": block: ["
#define CONDITION "] Assertion `"

typedef struct {
    const char *file;
    const char *file_end;
    int32_t line;
    const char *function;
    const char *function_end;
    const char *condition;
} parts;

/* A prefix can end in ":12: " too, so the name before that must be a file's. On Windows there is no
 * function. */
static bool take_apart(const char *text, parts *out) {
    out->function_end = strstr(text, BLOCK);
    out->condition = out->function_end != NULL ? strstr(out->function_end, CONDITION) : NULL;
    out->file = text;
    bool is_file = false;
    for (const char *at = text; out->condition != NULL && at < out->function_end; at++) {
        out->function = at + 1;
        if (*at == ':' && is_file && cudalog_scan_int32(&out->function, &out->line) &&
            (out->function == out->function_end || cudalog_scan_literal(&out->function, ": "))) {
            out->file_end = at;
            return true;
        }
        const bool ends_word = *at == ' ' || *at == ':';
        is_file = !ends_word && (is_file || strchr("./<", *at) != NULL);
        out->file = ends_word ? at + 1 : out->file;
    }
    return false;
}

const char *cudalog_find_assertion(const char *text) {
    parts found;
    return take_apart(text, &found) ? found.file : NULL;
}

bool cudalog_same_assertion(const char *one, const char *other) {
    return strncmp(one, other, strcspn(one, " ") + 1) == 0;
}

static const char *part(const char *start, const char *end) {
    return cudalog_sprint("%.*s", (int)(end - start), start);
}

/* By the condition. The first row that matches counts. */
static const struct {
    const char *pattern;
    const char *meaning;
    const char *remedy;
} MEANINGS[] = {
    {"^\\w+ >= 0 && \\w+ < n_classes", "A label is out of range for the loss.",
     "Check that each label is at least 0 and below the number of classes, or is the loss's "
     "ignore_index."},
    {"^\\(?input_val >= ", "An input of binary_cross_entropy is NaN, or outside 0 to 1.",
     "If it comes from a sigmoid, the model has made a NaN. If it is a logit, use "
     "binary_cross_entropy_with_logits."},
    {"^\\(?target_val >= ", "A target of binary_cross_entropy is NaN, or outside 0 to 1.",
     "Check the targets. A mask of 0 and 255 must be divided by 255."},
    {"probability tensor contains|invalid multinomial distribution",
     "The probabilities to sample from have a NaN, an infinity or a negative number, or are all 0.",
     "Check the logits for an overflow, as in float16, and the temperature for 0."},
    {"^srcIndex < srcSelectDimSize|gather kernel index out of bounds",
     "An index is outside the table that it looks up, as when a token id or a position is past an "
     "embedding's rows.",
     "Check that each index is at least 0 and below the table's size. After adding tokens, resize "
     "the embedding."},
    {"index out of bounds|^dstIndex < dst", "An index is outside the tensor that it indexes.",
     "Compare the least and the greatest index with the size of that dimension."},
};

/* torch.compile writes its kernels into a folder of its own. */
static void explain(cudalog_assertion *assertion) {
    if (!cudalog_has("[/\\\\](?:ATen|THC\\w*|torchinductor\\w*)[/\\\\]", assertion->file)) {
        return;
    }
    for (size_t i = 0; assertion->meaning[0] == '\0' && i < CUDALOG_COUNT_OF(MEANINGS); i++) {
        if (cudalog_has(MEANINGS[i].pattern, assertion->condition)) {
            assertion->meaning = MEANINGS[i].meaning;
            assertion->remedy = MEANINGS[i].remedy;
        }
    }
}

const cudalog_assertion *cudalog_describe_assertion(const char *text) {
    parts found;
    if (!take_apart(text, &found)) {
        return NULL;
    }
    const char *const condition = found.condition + strlen(CONDITION);
    const char *const end = strrchr(condition, '`');
    cudalog_assertion *const assertion = CUDALOG_NEW(cudalog_assertion);
    assertion->file = part(found.file, found.file_end);
    assertion->line = found.line;
    assertion->function = part(found.function, found.function_end);
    assertion->condition = part(condition, end != NULL ? end : strchr(condition, '\0'));
    explain(assertion);
    return assertion;
}
