/* A container that restarts has the same host, pid and rank again. So one writer's facts can be
 * those of several processes in turn: its *lives*. */
#include "command/job/settle.h"

#include "command/common/array.h"
#include "command/facts/budget.h"
#include "command/job/steps.h"

#include <string.h>

/* Exit handlers can still log after the end line. */
#define LONGEST_EXIT (60 * CUDALOG_SECOND)

/* Each is NULL until it is seen. */
typedef struct {
    const cudalog_fact *start;
    const cudalog_fact *end;
    const cudalog_fact *first_numbered;
    const cudalog_fact *last_numbered;
} life_so_far;

/* A JSON log has a start line for each life, so there a step back is only a clock that was set,
 * unless the very number comes again. */
static bool numbers_start_over(const life_so_far *so_far, const cudalog_fact *fact) {
    const cudalog_fact *const last = so_far->last_numbered;
    if (last == NULL || !cudalog_is_numbered(fact) || fact->sequence > last->sequence ||
        cudalog_microsecond(fact) == cudalog_microsecond(last)) {
        return false;
    }
    return so_far->start == NULL || !cudalog_is_json(fact->form) ||
           fact->sequence == last->sequence || fact->sequence == so_far->first_numbered->sequence;
}

static bool opens_another(const life_so_far *so_far, const cudalog_fact *fact) {
    if (fact->kind == CUDALOG_FACT_START) {
        return so_far->start == NULL || so_far->start->time_ns != fact->time_ns;
    }
    return numbers_start_over(so_far, fact) ||
           (so_far->end != NULL && (fact->kind == CUDALOG_FACT_END ||
                                    fact->time_ns > so_far->end->time_ns + LONGEST_EXIT));
}

static void note(life_so_far *so_far, const cudalog_fact *fact) {
    so_far->start = fact->kind == CUDALOG_FACT_START ? fact : so_far->start;
    so_far->end = fact->kind == CUDALOG_FACT_END ? fact : so_far->end;
    if (cudalog_is_numbered(fact)) {
        so_far->first_numbered = so_far->first_numbered != NULL ? so_far->first_numbered : fact;
        so_far->last_numbered = fact;
    }
}

/* Takes some of one writer's facts, sorted by time and with no copies or messages among them.
 * Returns those of the first life, which are at least one. A backdated fact stands in its file
 * after one with a later time. It belongs to the life of the facts that follow it. */
static cudalog_span first_life(cudalog_span span) {
    life_so_far so_far = {0};
    const cudalog_attempt_name *attempt = NULL;
    size_t sure = 0; /* up to the last fact that is not backdated */
    for (size_t i = 0; i < span.count && cudalog_is_logged(span.facts->form); i++) {
        const cudalog_fact *const fact = &span.facts[i];
        if (!cudalog_attempts_agree(attempt, fact->attempt)) {
            return (cudalog_span){span.facts, fact->backdated || sure == 0 ? i : sure};
        }
        if (!fact->backdated && sure != 0 && opens_another(&so_far, fact)) {
            return (cudalog_span){span.facts, sure};
        }
        attempt = cudalog_fuller_attempt(attempt, fact->attempt);
        if (!fact->backdated) {
            note(&so_far, fact);
            sure = i + 1;
        }
    }
    return span;
}

typedef struct {
    cudalog_facts *facts;
    cudalog_map *waiting; /* for messages that lack their result line, unless all is read */
    bool counts_notices;  /* after which later copies may count twice */
    bool merges;
    cudalog_likeness likeness;
    size_t count; /* of the facts that are settled, at the start of the list */
} settling;

static void keep(settling *self, cudalog_span span) {
    memmove(self->facts->list + self->count, span.facts, span.count * sizeof *span.facts);
    self->count += span.count;
}

static cudalog_span merge_life(const settling *self, cudalog_span life) {
    typedef struct {
        struct group_key {
            const cudalog_failure *failure;
            uint64_t manner;
        } key;
        bool has_first;
        cudalog_fact *rest;
    } group;
    cudalog_failures *const failures = &self->facts->failures;
    cudalog_map groups = {0};
    size_t kept = 0;
    for (size_t i = 0; i < life.count; i++) {
        const cudalog_fact fact = life.facts[i];
        life.facts[kept++] = fact;
        if (fact.kind != CUDALOG_FACT_FAILURE) {
            continue;
        }
        const struct group_key key = {cudalog_blur(failures, fact.failure, self->likeness),
                                      (uint64_t)fact.form << 16 | (uint64_t)fact.role << 8 |
                                          fact.held_back};
        group *const alike = cudalog_map_get(&groups, &key, sizeof key, sizeof *alike);
        if (alike->rest != NULL) {
            failures->blurred |= fact.failure != alike->rest->failure;
            alike->rest->failure =
                fact.failure == alike->rest->failure ? fact.failure : key.failure;
            alike->rest->count += fact.count;
            self->facts->not_compared++;
            kept--;
        } else if (alike->has_first) {
            alike->rest = &life.facts[kept - 1];
        }
        alike->has_first = true;
    }
    cudalog_map_free(&groups);
    return (cudalog_span){life.facts, kept};
}

/* The span's messages, which come last. */
static cudalog_span messages_in(cudalog_span span) {
    size_t others = span.count;
    while (others != 0 && span.facts[others - 1].kind == CUDALOG_FACT_MESSAGE) {
        others--;
    }
    return cudalog_after(span, others);
}

static void settle_writer(settling *self, cudalog_span span) {
    span = cudalog_drop_copies(span);
    const cudalog_span messages = messages_in(span);
    if (messages.count != 0) {
        span.count -= messages.count;
        span.count += cudalog_assemble_messages(self->facts, messages, self->waiting).count;
        cudalog_sort_by_time(span);
        span = cudalog_drop_copies(span);
    }
    const cudalog_span waiting = messages_in(span);
    cudalog_span rest = {span.facts, span.count - waiting.count};
    while (self->counts_notices && rest.count != 0) {
        cudalog_span life = first_life(rest);
        rest = cudalog_after(rest, life.count);
        life = cudalog_count_notices(self->facts, life);
        life = self->merges ? merge_life(self, life) : life;
        life.facts->opens_life = !self->merges;
        keep(self, life);
    }
    keep(self, rest);
    keep(self, waiting);
}

static void settle(settling self) {
    cudalog_facts *const facts = self.facts;
    cudalog_span rest = {facts->list, facts->count};
    cudalog_sort_by_time(rest);
    while (rest.count != 0) {
        const cudalog_span span = cudalog_first_owners(rest);
        rest = cudalog_after(rest, span.count);
        settle_writer(&self, span);
    }
    facts->count = self.count;
    facts->list = cudalog_shrink(facts->list, facts->count, sizeof *facts->list);
    cudalog_map_free(&facts->messages);
    if (self.waiting != NULL) {
        facts->messages = *self.waiting;
    }
}

void cudalog_settle(cudalog_facts *facts) {
    settle((settling){.facts = facts, .counts_notices = true});
}

void cudalog_merge_alike(cudalog_facts *facts, cudalog_likeness likeness) {
    settle((settling){.facts = facts,
                      .waiting = &(cudalog_map){0},
                      .counts_notices = true,
                      .merges = true,
                      .likeness = likeness});
}

/* Whether so many eighths of the room are free. */
static bool has_room(const cudalog_facts *facts, size_t eighths) {
    return cudalog_bytes_of_facts(facts) < CUDALOG_ROOM_FOR_FACTS / 8 * (8 - eighths);
}

void cudalog_make_room(cudalog_facts *facts) {
    settle((settling){.facts = facts, .waiting = &(cudalog_map){0}});
    for (cudalog_likeness likeness = CUDALOG_SAME_SITE;
         likeness <= CUDALOG_SAME_IF_FATAL && !has_room(facts, 2); likeness++) {
        cudalog_merge_alike(facts, likeness);
    }
    if (!has_room(facts, 1)) { /* there would soon be no time for anything but making room */
        facts->make_room = NULL;
    }
}

void cudalog_thin_out(cudalog_facts *facts) {
    const cudalog_span all = {facts->list, facts->count};
    cudalog_sort_by_time(all);
    facts->count = cudalog_drop_copies(all).count;
    if (facts->count > all.count / 4 * 3) {
        facts->thin_out = NULL;
    }
}
