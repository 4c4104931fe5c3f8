#ifndef CUDALOG_JOB_ORDER_H
#define CUDALOG_JOB_ORDER_H

#include "command/facts/fact.h"

/* The two orders in which job/ looks at facts. Neither depends on the order of reading. */

/* Some facts that stand together in the list. */
typedef struct cudalog_span {
    cudalog_fact *facts;
    size_t count;
} cudalog_span;

/* By owner and time, with copies side by side and the best of them first. An owner's messages come
 * last, thread by thread. */
void cudalog_sort_by_time(cudalog_span span);

/* By owner, and then as its process numbered them. What is not from our own logs comes last. */
void cudalog_sort_by_sequence(cudalog_span span);

/* The facts at the start of the span that have one owner. */
cudalog_span cudalog_first_owners(cudalog_span span);

static inline cudalog_span cudalog_after(cudalog_span span, size_t count) {
    return (cudalog_span){span.facts + count, span.count - count};
}

/* Text has six decimals and JSON nine, so times are compared in microseconds. */
static inline uint64_t cudalog_microsecond(const cudalog_fact *fact) {
    return fact->time_ns / 1000;
}

/* JSON and text are two spellings of the same records. Any other form has records of its own. */
static inline cudalog_form cudalog_view_of(const cudalog_fact *fact) {
    return fact->form == CUDALOG_FORM_TEXT ? CUDALOG_FORM_JSON : (cudalog_form)fact->form;
}

/* Whether it is a failure that has its own sequence number. */
static inline bool cudalog_is_numbered(const cudalog_fact *fact) {
    return fact->kind == CUDALOG_FACT_FAILURE && fact->form <= CUDALOG_FORM_JSON_MESSAGES &&
           fact->sequence != 0 && !fact->held_back;
}

/* NULL agrees with any. So does a job of "", since 1.0.0's text names none. */
bool cudalog_attempts_agree(const cudalog_attempt_name *one, const cudalog_attempt_name *other);

/* Of two that agree, the one that says more. */
const cudalog_attempt_name *cudalog_fuller_attempt(const cudalog_attempt_name *one,
                                                   const cudalog_attempt_name *other);

int cudalog_compare_attempts(const cudalog_attempt_name *one, const cudalog_attempt_name *other);

#endif
