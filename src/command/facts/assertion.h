/* The line that a GPU's thread prints when it fails an assert:
 *
 *     FILE:LINE: FUNCTION: block: [0,0,0], thread: [2,0,0] Assertion `CONDITION` failed. */
#ifndef CUDALOG_FACTS_ASSERTION_H
#define CUDALOG_FACTS_ASSERTION_H

#include "command/common/fields.h"

/* Where it begins in the text, or NULL. */
const char *cudalog_find_assertion(const char *text);

/* Whether two, from where they begin, are of one line of source. */
bool cudalog_same_assertion(const char *one, const char *other);

typedef struct cudalog_assertion {
    const char *file;
    int32_t line;
    const char *function;
    const char *condition;
    const char *meaning; /* these two are for the common ones of PyTorch */
    const char *remedy;
} cudalog_assertion;
CUDALOG_SHAPE(cudalog_assertion, FIELD(file), FIELD(line), FIELD(function), FIELD(condition),
              FIELD(meaning), FIELD(remedy));

/* In the pool, or NULL if the text has none. */
const cudalog_assertion *cudalog_describe_assertion(const char *text);

/* A core dump takes the place of the message. This gives what the kernel alone tells, or NULL. */
const cudalog_assertion *cudalog_assertion_of_kernel(const char *symbol);

/* The function to look for among the kernels that were running. */
const char *cudalog_asserting_function(const cudalog_assertion *assertion);

#endif
