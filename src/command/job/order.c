#include "command/job/order.h"

#include "command/common/array.h"
#include "command/common/terminal.h"

#include <stdlib.h>
#include <string.h>

typedef int fact_order(const cudalog_fact *one, const cudalog_fact *other);

/* Logs are long runs that are in order already, which qsort does not profit from: with it, sorting
 * takes nearly half of a report's time. */
/* NOLINTNEXTLINE(misc-no-recursion): each call halves the count */
static void merge_sort(cudalog_fact *facts, size_t count, fact_order *order, cudalog_fact *spare) {
    if (count < 2) {
        return;
    }
    const cudalog_fact *const end = facts + count;
    cudalog_fact *right = facts + count / 2;
    merge_sort(facts, count / 2, order, spare);
    merge_sort(right, count - count / 2, order, spare);
    if (order(right - 1, right) <= 0) {
        return;
    }
    cudalog_fact *out = facts;
    while (order(out, right) <= 0) {
        out++;
    }
    const cudalog_fact *const left_end = spare + (right - out);
    memcpy(spare, out, (size_t)(right - out) * sizeof *out);
    for (const cudalog_fact *left = spare; left != left_end;) {
        *out++ = right != end && order(left, right) > 0 ? *right++ : *left++;
    }
}

/* It takes memory for up to half as many facts again. */
static void sort_facts(cudalog_fact *facts, size_t count, fact_order *order) {
    cudalog_fact *const spare = cudalog_must(reallocarray(NULL, count / 2 + 1, sizeof *spare));
    merge_sort(facts, count, order, spare);
    free(spare);
}

bool cudalog_attempts_agree(const cudalog_attempt_name *one, const cudalog_attempt_name *other) {
    return one == NULL || other == NULL ||
           (one->number == other->number && one->requeue == other->requeue &&
            (one->job == other->job || one->job[0] == '\0' || other->job[0] == '\0'));
}

const cudalog_attempt_name *cudalog_fuller_attempt(const cudalog_attempt_name *one,
                                                   const cudalog_attempt_name *other) {
    return one == NULL || (other != NULL && one->job[0] == '\0') ? other : one;
}

int cudalog_compare_attempts(const cudalog_attempt_name *one, const cudalog_attempt_name *other) {
    if (one == other || one == NULL || other == NULL) {
        return CUDALOG_ORDER(one != NULL, other != NULL);
    }
    CUDALOG_DECIDE_BY(one->job != other->job ? strverscmp(one->job, other->job) : 0);
    CUDALOG_DECIDE_BY(one->launch != other->launch ? strverscmp(cudalog_or_empty(one->launch),
                                                                cudalog_or_empty(other->launch))
                                                   : 0);
    CUDALOG_DECIDE(one->requeue, other->requeue);
    return CUDALOG_ORDER(one->number, other->number);
}

static uint32_t depth_of(const cudalog_failure *failure) {
    const cudalog_site *const site = failure->key.site;
    return site != NULL ? site->depth + site->python_depth : 0;
}

/* For facts of one kind and moment. */
static int compare_contents(const cudalog_fact *one, const cudalog_fact *other) {
    CUDALOG_DECIDE_BY(cudalog_compare_attempts(one->attempt, other->attempt));
    CUDALOG_DECIDE(one->form, other->form);
    CUDALOG_DECIDE(one->unended, other->unended);
    CUDALOG_DECIDE(one->held_back, other->held_back);
    if (one->kind == CUDALOG_FACT_FAILURE && one->failure != other->failure) {
        CUDALOG_DECIDE_BY(strcmp(one->failure->key.words, other->failure->key.words));
        CUDALOG_DECIDE(depth_of(other->failure), depth_of(one->failure));
    } else if (one->kind == CUDALOG_FACT_MESSAGE && one->message != other->message) {
        CUDALOG_DECIDE_BY(strcmp(one->message->text, other->message->text));
    } else if (one->kind == CUDALOG_FACT_END) {
        CUDALOG_DECIDE(one->exit_status, other->exit_status);
    } else if (one->kind == CUDALOG_FACT_OBSERVATION) {
        CUDALOG_DECIDE(one->time_ns, other->time_ns);
        CUDALOG_DECIDE(one->observation->of, other->observation->of);
        CUDALOG_DECIDE_BY(strcmp(one->observation->spelling, other->observation->spelling));
    }
    CUDALOG_DECIDE(one->other_causes, other->other_causes);
    return CUDALOG_ORDER(one->count, other->count);
}

static int by_time(const cudalog_fact *one, const cudalog_fact *other) {
    const bool is_message = one->kind == CUDALOG_FACT_MESSAGE;
    CUDALOG_DECIDE(one->owner, other->owner);
    CUDALOG_DECIDE(is_message, other->kind == CUDALOG_FACT_MESSAGE);
    if (is_message) {
        CUDALOG_DECIDE(one->tid, other->tid);
    }
    if (cudalog_is_logged(one->form)) { /* the others' times are rough: their files' order holds */
        CUDALOG_DECIDE(cudalog_microsecond(one), cudalog_microsecond(other));
    }
    CUDALOG_DECIDE(one->kind, other->kind);
    CUDALOG_DECIDE(cudalog_view_of(one), cudalog_view_of(other));
    CUDALOG_DECIDE(one->sequence, other->sequence);
    if (one->form == CUDALOG_FORM_TEXT_MESSAGES) {
        CUDALOG_DECIDE(one->time_ns, other->time_ns);
    }
    return compare_contents(one, other);
}

static int by_sequence(const cudalog_fact *one, const cudalog_fact *other) {
    CUDALOG_DECIDE(one->owner, other->owner);
    if (!cudalog_is_logged(one->form) || !cudalog_is_logged(other->form)) {
        CUDALOG_DECIDE(one->form, other->form);
    }
    CUDALOG_DECIDE(one->sequence, other->sequence);
    CUDALOG_DECIDE(one->time_ns, other->time_ns);
    /* So that a notice can be put just before the record that it names. */
    CUDALOG_DECIDE(other->kind == CUDALOG_FACT_NOTICE, one->kind == CUDALOG_FACT_NOTICE);
    CUDALOG_DECIDE(one->kind, other->kind);
    if (one->kind == CUDALOG_FACT_NOTICE) {
        CUDALOG_DECIDE(one->count, other->count);
        CUDALOG_DECIDE(one->until_ns, other->until_ns);
    }
    return compare_contents(one, other);
}

void cudalog_sort_by_time(cudalog_span span) {
    sort_facts(span.facts, span.count, by_time);
}

void cudalog_sort_by_sequence(cudalog_span span) {
    sort_facts(span.facts, span.count, by_sequence);
}

cudalog_span cudalog_first_owners(cudalog_span span) {
    size_t count = 0;
    while (count < span.count && span.facts[count].owner == span.facts->owner) {
        count++;
    }
    return (cudalog_span){span.facts, count};
}
