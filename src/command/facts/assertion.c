#include "command/facts/assertion.h"

#include "command/common/pattern.h"

#include <string.h>

/* A prefix can end in ":12: " too, so the name before that must be a file's. On Windows there is no
 * function. Each (*COMMIT) forbids a second try further on, which keeps the time linear. */
#define ASSERTION                                                                    \
    "(?s)(?<![^ :])(?<file>[^ :./<]*+[./<][^ :]*+):(?<line>\\d{1,9})(?=: )(*COMMIT)" \
    "(?:: (?<function>.*?))??: block: \\[(*COMMIT).*?\\] Assertion `"                \
    "(?<condition>.*(?=`)|.*)"

const char *cudalog_find_assertion(const char *text) {
    cudalog_match found;
    return cudalog_search(ASSERTION, text, &found) ? found.start : NULL;
}

bool cudalog_same_assertion(const char *one, const char *other) {
    return strncmp(one, other, strcspn(one, " ") + 1) == 0;
}

/* By the condition. The first row that matches counts. */
static const struct {
    const char *pattern;
    const char *kernels; /* of PyTorch's that have no other assert, or NULL */
    const char *meaning;
    const char *remedy;
} MEANINGS[] = {
    {"^\\w+ >= 0 && \\w+ < n_classes", "nll_loss", "A label is out of range for the loss.",
     "Check that each label is at least 0 and below the number of classes, or is the loss's "
     "ignore_index."},
    {"^\\(?input_val >= ", NULL, "An input of binary_cross_entropy is NaN, or outside 0 to 1.",
     "If it comes from a sigmoid, the model has made a NaN. If it is a logit, use "
     "binary_cross_entropy_with_logits."},
    {"^\\(?target_val >= ", NULL, "A target of binary_cross_entropy is NaN, or outside 0 to 1.",
     "Check the targets. A mask of 0 and 255 must be divided by 255."},
    {"probability tensor contains|invalid multinomial distribution", NULL,
     "The probabilities to sample from have a NaN, an infinity or a negative number, or are all 0.",
     "Check the logits for an overflow, as in float16, and the temperature for 0."},
    {"^srcIndex < srcSelectDimSize|(?<!scatter )gather kernel index out of bounds",
     "indexSelect|vectorized_gather_kernel",
     "An index is outside the table that it looks up, as when a token id or a position is past an "
     "embedding's rows.",
     "Check that each index is at least 0 and below the table's size. After adding tokens, resize "
     "the embedding."},
    {"index out of bounds|^dstIndex < dst",
     "index_elementwise_kernel|_scatter_gather_elementwise_kernel",
     "An index is outside the tensor that it indexes.",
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
    cudalog_match found;
    if (!cudalog_search(ASSERTION, text, &found)) {
        return NULL;
    }
    cudalog_assertion *const assertion = CUDALOG_NEW(cudalog_assertion);
    assertion->file = cudalog_group(&found, "file");
    assertion->line = cudalog_group_number(&found, "line");
    assertion->function = cudalog_group(&found, "function");
    assertion->condition = cudalog_group(&found, "condition");
    explain(assertion);
    return assertion;
}

const cudalog_assertion *cudalog_assertion_of_kernel(const char *symbol) {
    for (size_t i = 0; i < CUDALOG_COUNT_OF(MEANINGS); i++) {
        if (MEANINGS[i].kernels != NULL && cudalog_has("^_ZN2at6native", symbol) &&
            cudalog_has(MEANINGS[i].kernels, symbol)) {
            cudalog_assertion *const assertion = CUDALOG_NEW(cudalog_assertion);
            assertion->meaning = MEANINGS[i].meaning;
            assertion->remedy = MEANINGS[i].remedy;
            return assertion;
        }
    }
    return NULL;
}

/* The asserts of PyTorch's indexing lie in lambdas, and each file launches those through one
 * kernel. */
const char *cudalog_asserting_function(const cudalog_assertion *assertion) {
    if (strcmp(assertion->function, "operator()") != 0) {
        return assertion->function;
    }
    return cudalog_has("/ATen/native/cuda/IndexKernel\\.cu$", assertion->file)
               ? "index_elementwise_kernel"
           : cudalog_has("/ATen/native/cuda/ScatterGatherKernel\\.cu$", assertion->file)
               ? "_scatter_gather_elementwise_kernel"
               : assertion->function;
}
