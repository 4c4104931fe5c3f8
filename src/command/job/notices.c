#include "command/facts/budget.h"
#include "command/job/steps.h"

/* What "held back N failures like" leaves of them. */
#define NOT_LOGGED "(other causes, held back before they were logged)"

/* Logs with the same limit write their notices one after the other, within this time. */
#define TWINS_APART CUDALOG_SECOND

enum {
    MOST_TWINS = 8
};

/* A *claim* is a notice's count, while records that it may have counted can still follow. */
typedef struct claim {
    uint64_t *count;
    uint64_t until_ns;
    uint32_t stretches;
    struct claim *older;
} claim;

/* The claims on failures that are alike. */
typedef struct {
    struct claims_key {
        const void *detail; /* the site or the API, as the likeness asks */
        uint32_t number;    /* the wording or the code */
        uint16_t likeness;
        uint16_t is_routine;
    } key;
    claim *newest;
} claims;

static struct claims_key key_of(const cudalog_fact *fact, cudalog_likeness likeness) {
    const cudalog_failure *const failure = fact->failure;
    struct claims_key key = {NULL, fact->wording, (uint16_t)likeness,
                             fact->role == CUDALOG_ROLE_ROUTINE};
    if (likeness == CUDALOG_SAME_CALL) {
        key.detail = failure->sample.api;
        key.number = (uint32_t)failure->sample.code;
    } else if (likeness == CUDALOG_SAME_SITE) {
        key.detail = failure->key.site;
    }
    return key;
}

/* When a record passes the repeat limit, the pending notices are written just before it. Their time
 * is later than the record's, but their counts do not include it. */
static bool covers(const claim *open, const cudalog_fact *fact) {
    return fact->time_ns <= open->until_ns &&
           !(fact->backdated && (fact->stretches & open->stretches) != 0);
}

/* Takes `count` failures like this one off the claims that cover them. */
static void take_off(const cudalog_map *open, const cudalog_fact *fact, cudalog_likeness closest,
                     uint64_t count) {
    for (cudalog_likeness likeness = closest; open->count != 0 && likeness <= CUDALOG_SAME_CALL;
         likeness++) {
        const struct claims_key key = key_of(fact, likeness);
        claims *const alike = cudalog_map_find(open, &key, sizeof key);
        while (alike != NULL && alike->newest != NULL && count != 0) {
            const claim *const newest = alike->newest;
            const uint64_t covered = covers(newest, fact) ? *newest->count : 0;
            const uint64_t taken = covered < count ? covered : count;
            *newest->count -= taken;
            count -= taken;
            alike->newest = covered == taken ? newest->older : alike->newest;
        }
    }
}

/* The latest failures of one call. */
typedef struct {
    struct call_key {
        const char *api;
        int64_t code;
    } key;
    const cudalog_fact *latest;
    const cudalog_fact *in_stretch[CUDALOG_STRETCH_BITS];
} failed_call;

/* A notice that names only a call goes with the latest such failure, in its own log if it can. */
static void place_by_call(cudalog_map *calls, cudalog_fact *fact) {
    const struct call_key key = {fact->failure->sample.api, fact->failure->sample.code};
    failed_call *const call = cudalog_map_get(calls, &key, sizeof key, sizeof *call);
    const cudalog_fact *own = NULL;
    for (uint32_t left = fact->stretches; left != 0; left &= left - 1) {
        const cudalog_fact **const latest = &call->in_stretch[__builtin_ctz(left)];
        if (fact->kind != CUDALOG_FACT_NOTICE) {
            *latest = fact;
        } else if (*latest != NULL && (own == NULL || *latest > own)) {
            own = *latest;
        }
    }
    const cudalog_fact *const named = own != NULL ? own : call->latest;
    if (fact->kind != CUDALOG_FACT_NOTICE) {
        call->latest = fact;
    } else if (named != NULL) {
        fact->sequence = named->sequence;
        fact->time_ns = named->time_ns;
    }
}

/* Puts each notice just before the record that it names. Text has no numbers for messages, so their
 * failures take the number of the record before them. */
static void place_by_sequence(cudalog_span life, bool names_calls) {
    cudalog_map calls = {0};
    uint64_t sequence = 0;
    for (cudalog_fact *fact = life.facts; fact != life.facts + life.count; fact++) {
        sequence = cudalog_is_numbered(fact) ? fact->sequence : sequence;
        if (fact->kind == CUDALOG_FACT_NOTICE) {
            fact->time_ns = 0;
            fact->wording = (uint32_t)sequence; /* for is_twin */
        } else if (fact->kind != CUDALOG_FACT_FAILURE) {
            continue;
        } else if (fact->form == CUDALOG_FORM_TEXT_MESSAGES) {
            fact->sequence = sequence;
        }
        if (names_calls && fact->failure != NULL &&
            cudalog_bytes_of_map(&calls) < CUDALOG_ROOM_FOR_NOTICES) {
            place_by_call(&calls, fact);
        }
    }
    cudalog_map_free(&calls);
    cudalog_sort_by_sequence(life);
}

static bool names(const cudalog_fact *notice, const cudalog_fact *record) {
    return record->kind == CUDALOG_FACT_FAILURE && notice->sequence == record->sequence &&
           (notice->time_ns != 0 ? notice->time_ns == record->time_ns
                                 : cudalog_is_numbered(record));
}

/* Whether another log wrote the same notice just before, with no record between the two. */
static bool is_twin(const cudalog_fact *notice, const cudalog_fact *first) {
    for (const cudalog_fact *other = notice; other != first && notice - other < MOST_TWINS;) {
        other--;
        if (other->count == notice->count && other->wording == notice->wording &&
            other->other_causes == notice->other_causes &&
            notice->until_ns - other->until_ns < TWINS_APART &&
            ((other->stretches & notice->stretches) == 0 || other->form != notice->form)) {
            return true;
        }
    }
    return false;
}

/* What the notices of one record add up to: its repeats, or the failures of its call. */
typedef struct {
    uint64_t count;
    uint64_t until_ns;
    uint32_t stretches;
    cudalog_likeness likeness;
} sum;

static sum add_up(cudalog_span notices, const cudalog_fact *record, bool other_causes) {
    sum total = {.likeness = record->siteless ? CUDALOG_SAME_WORDS : CUDALOG_SAME_SITE};
    for (const cudalog_fact *each = notices.facts; each != notices.facts + notices.count; each++) {
        if (each->other_causes == other_causes && !is_twin(each, notices.facts)) {
            total.count += each->count;
            total.stretches |= each->stretches;
            total.until_ns = each->until_ns > total.until_ns ? each->until_ns : total.until_ns;
        }
        /* A result line is held back whatever its cause was. */
        if (other_causes || each->form >= CUDALOG_FORM_JSON_MESSAGES) {
            total.likeness = CUDALOG_SAME_CALL;
        }
    }
    return total;
}

static void open_claim(cudalog_facts *facts, cudalog_map *open, cudalog_fact *held, sum total) {
    if (cudalog_bytes_of_map(open) > CUDALOG_ROOM_FOR_NOTICES) {
        facts->not_compared += held->count;
        return;
    }
    const struct claims_key key = key_of(held, total.likeness);
    claims *const alike = cudalog_map_get(open, &key, sizeof key, sizeof *alike);
    claim *const added = cudalog_map_allocate(open, sizeof *added);
    *added = (claim){&held->count, total.until_ns, total.stretches, alike->newest};
    alike->newest = added;
}

/* Writes the record at `out`, and then a failure for what its notices count. Returns the end. */
static cudalog_fact *put_with_held(cudalog_facts *facts, cudalog_map *open, cudalog_fact record,
                                   cudalog_span notices, cudalog_fact *out) {
    const sum sums[] = {add_up(notices, &record, false), add_up(notices, &record, true)};
    const bool one_log = !record.copied && facts->writers[record.owner]->stretches == 1;
    for (size_t i = 0; i < 2; i++) {
        take_off(open, &record, sums[i].likeness, sums[i].count);
    }
    *out++ = record;
    for (size_t i = 0; i < 2; i++) {
        if (sums[i].count == 0) {
            continue;
        }
        cudalog_fact *const held = out++;
        *held = record;
        held->count = sums[i].count;
        held->held_back = true;
        if (!one_log) {
            open_claim(facts, open, held, sums[i]);
        }
        if (i != 0 && record.role == CUDALOG_ROLE_PRIMARY) {
            cudalog_record others = record.failure->sample;
            others.cause = NOT_LOGGED;
            others.role = CUDALOG_ROLE_PRIMARY;
            held->failure = cudalog_keep_failure(&facts->failures, &others, &held->wording);
        }
    }
    return out;
}

cudalog_span cudalog_count_notices(cudalog_facts *facts, cudalog_span life) {
    cudalog_fact *const end = life.facts + life.count;
    bool has_notices = false;
    bool names_calls = false;
    for (const cudalog_fact *fact = life.facts; fact != end; fact++) {
        has_notices |= fact->kind == CUDALOG_FACT_NOTICE;
        names_calls |= fact->kind == CUDALOG_FACT_NOTICE && fact->failure != NULL;
    }
    place_by_sequence(life, names_calls);
    if (!has_notices) {
        return life;
    }
    cudalog_map open = {0};
    cudalog_fact *out = life.facts;
    for (cudalog_fact *fact = life.facts; fact != end; fact++) {
        cudalog_span notices = {fact, 0};
        while (fact != end - 1 && fact->kind == CUDALOG_FACT_NOTICE) {
            fact++;
        }
        for (; notices.facts != fact && !names(notices.facts, fact); notices.facts++) {
            *out++ = *notices.facts;
        }
        notices.count = (size_t)(fact - notices.facts);
        if (fact->kind == CUDALOG_FACT_FAILURE) {
            take_off(&open, fact, CUDALOG_SAME_SITE, fact->count);
        }
        if (notices.count != 0) {
            out = put_with_held(facts, &open, *fact, notices, out);
        } else {
            *out++ = *fact;
        }
    }
    cudalog_map_free(&open);

    life.count = 0;
    for (cudalog_fact *fact = life.facts; fact != out; fact++) {
        fact->time_ns = fact->kind == CUDALOG_FACT_NOTICE ? fact->until_ns : fact->time_ns;
        life.facts[life.count] = *fact;
        life.count += fact->count != 0;
    }
    return life;
}
