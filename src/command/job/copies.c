#include "command/job/steps.h"

static bool say_the_same(const cudalog_fact *best, const cudalog_fact *fact) {
    switch (fact->kind) {
    case CUDALOG_FACT_START:
        return best->start == fact->start;
    case CUDALOG_FACT_END:
        return best->exit_status == fact->exit_status;
    case CUDALOG_FACT_NOTICE:
        return best->count == fact->count && best->other_causes == fact->other_causes &&
               best->failure == fact->failure;
    case CUDALOG_FACT_OBSERVATION:
        return best->observation == fact->observation;
    case CUDALOG_FACT_MESSAGE:
        return best->message == fact->message || fact->unended;
    default: /* JSON and text spell some bytes differently, so between them the number decides */
        return best->held_back == fact->held_back &&
               (best->failure->key.words == fact->failure->key.words || best->form != fact->form ||
                fact->unended);
    }
}

static bool is_copy(const cudalog_fact *best, const cudalog_fact *fact) {
    if (best->owner != fact->owner || best->kind != fact->kind ||
        cudalog_microsecond(best) != cudalog_microsecond(fact) ||
        (fact->kind == CUDALOG_FACT_MESSAGE && best->tid != fact->tid) ||
        !cudalog_attempts_agree(best->attempt, fact->attempt)) {
        return false;
    }
    if (cudalog_view_of(best) != cudalog_view_of(fact)) { /* their numbers cannot be compared */
        return cudalog_is_logged(fact->form);
    }
    return best->sequence == fact->sequence &&
           (best->time_ns == fact->time_ns || cudalog_view_of(fact) == CUDALOG_FORM_JSON) &&
           say_the_same(best, fact);
}

/* Keeps what only the copy knows. */
static void learn_from(cudalog_fact *best, const cudalog_fact *copy) {
    best->copied = true;
    best->attempt = cudalog_fuller_attempt(best->attempt, copy->attempt);
    best->backdated |= copy->backdated && copy->form == best->form;
    best->stretches |= copy->stretches;
    if (best->kind == CUDALOG_FACT_FAILURE && cudalog_view_of(copy) == cudalog_view_of(best)) {
        const bool has_site = best->failure->key.site != NULL;
        best->siteless |= copy->siteless || !has_site || copy->failure->key.site == NULL;
        best->failure =
            !has_site && copy->failure->key.site != NULL ? copy->failure : best->failure;
    }
}

cudalog_span cudalog_drop_copies(cudalog_span span) {
    size_t kept = 0;
    for (size_t i = 0; i < span.count; i++) {
        if (kept != 0 && is_copy(&span.facts[kept - 1], &span.facts[i])) {
            learn_from(&span.facts[kept - 1], &span.facts[i]);
        } else {
            span.facts[kept++] = span.facts[i];
        }
    }
    return (cudalog_span){span.facts, kept};
}
