#include "library/routing/repeats.h"

#include "library/base/hash.h"
#include "library/base/scan.h"
#include "library/os/clock.h"
#include "library/os/process.h"
#include "library/record/json.h"
#include "library/record/text.h"

#include <stdlib.h>

/* Records are counted in two kinds of group. Repeats are the same in everything but thread, scope
 * and root: the same failure at every step, on every thread, is a repeat. A family shares only its
 * API, code and role, and counts what a spent budget holds back for the first time. */
enum {
    REPEAT_PLACES = 1024,
    PLACES_TRIED = 8,
    /* With the default budget, a line and a notice for each stay under 1,000 lines an interval. */
    MOST_FAMILIES = 340,
    DEFAULT_INTERVAL_MS = 10000,
    EXCERPT_SIZE = 200
};

typedef struct group {
    uint64_t key;
    uint64_t interval_end;
    uint64_t passed;   /* in this interval */
    uint64_t sequence; /* of the last that passed; 0: the place is unused */
    uint64_t held;     /* in all */
    uint64_t untold;
    struct group *next_untold;
    cudalog_kind kind; /* of the last that passed */
    bool is_family;
    char excerpt[EXCERPT_SIZE];
} group;

struct cudalog_repeats {
    uint32_t limit;
    uint64_t interval;
    cudalog_budget budget;
    cudalog_deliver deliver;
    cudalog_sink *sink;
    bool inherited; /* what follows is a parent's, to be cleared before use */

    struct {
        uint64_t interval_end; /* of the budget */
        uint64_t lines;
        uint64_t bytes;
        group *first_untold;
        group *last_untold;
        size_t family_count;
        group strays; /* those for which there is no family left */
        group families[MOST_FAMILIES];
        group places[REPEAT_PLACES];
    } seen;
};

cudalog_repeats *cudalog_repeats_create(const cudalog_route *route, cudalog_budget budget,
                                        cudalog_deliver deliver, cudalog_sink *sink) {
    cudalog_repeats *const repeats = calloc(1, sizeof *repeats);
    if (repeats != NULL) {
        const uint32_t interval_ms = route->repeat_interval_ms;
        repeats->limit = route->repeat_limit;
        repeats->interval = (interval_ms != 0 ? interval_ms : DEFAULT_INTERVAL_MS) * CUDALOG_MS;
        repeats->budget = budget;
        repeats->deliver = deliver;
        repeats->sink = sink;
    }
    return repeats;
}

/* Most children only exec, and should not pay for clearing the tables. */
void cudalog_repeats_after_fork(cudalog_repeats *repeats) {
    repeats->inherited = true;
    repeats->seen.first_untold = NULL;
}

static void charge(cudalog_repeats *repeats, const cudalog_record *record) {
    repeats->seen.lines++;
    if (repeats->budget.bytes != 0) {
        cudalog_buffer counted = cudalog_buffer_over(NULL, 0);
        cudalog_put_json_record(&counted, record, cudalog_origin_now());
        repeats->seen.bytes += counted.length;
    }
}

static bool is_spent(const cudalog_repeats *repeats) {
    return (repeats->budget.lines != 0 && repeats->seen.lines >= repeats->budget.lines) ||
           repeats->seen.bytes > repeats->budget.bytes;
}

static bool is_at_limit(const cudalog_repeats *repeats, const group *own) {
    return own->passed >= repeats->limit && repeats->seen.bytes >= repeats->budget.bytes / 4;
}

static void tell_of(cudalog_repeats *repeats, const group *told) {
    char text[EXCERPT_SIZE + 80];
    cudalog_buffer out = cudalog_buffer_over(text, sizeof text);
    cudalog_put(&out, CUDALOG_NOTICE_HELD);
    cudalog_put_unsigned(&out, told->untold);
    if (told == &repeats->seen.strays) {
        cudalog_put(&out, " records: there are too many kinds to list");
    } else {
        cudalog_put(&out, told->is_family ? CUDALOG_NOTICE_ALIKE : CUDALOG_NOTICE_REPEATS);
        cudalog_put_unsigned(&out, told->sequence);
        cudalog_put(&out, ": ");
        cudalog_put(&out, told->excerpt);
    }
    cudalog_record notice = cudalog_notice(text, cudalog_buffer_end(&out), told->untold);
    notice.like = told->sequence;
    notice.like_kind = told->kind;
    notice.other_causes = told->is_family;
    charge(repeats, &notice);
    repeats->deliver(repeats->sink, &notice);
}

/* Tells of one group, or of all for NULL. */
static void tell(cudalog_repeats *repeats, const group *wanted) {
    repeats->seen.last_untold = NULL;
    for (group **link = &repeats->seen.first_untold, *each; (each = *link) != NULL;) {
        if (wanted == NULL || each == wanted) {
            *link = each->next_untold;
            tell_of(repeats, each);
            each->untold = 0;
        } else {
            link = &each->next_untold;
            repeats->seen.last_untold = each;
        }
    }
}

void cudalog_repeats_tell(cudalog_repeats *repeats) {
    tell(repeats, NULL);
}

/* Returns false. */
static bool hold_back(cudalog_repeats *repeats, group *own) {
    if (own->untold++ == 0) {
        own->next_untold = NULL;
        *(repeats->seen.first_untold != NULL ? &repeats->seen.last_untold->next_untold
                                             : &repeats->seen.first_untold) = own;
        repeats->seen.last_untold = own;
    }
    /* Once the budget is spent, a notice is written only when the count reaches 1, 16, 256 and so
     * on. */
    const uint64_t held = ++own->held;
    if (repeats->budget.tell_early && (held & (held - 1)) == 0 &&
        (!is_spent(repeats) || __builtin_ctzll(held) % 4 == 0)) {
        tell(repeats, own);
    }
    return false;
}

static uint64_t hash_kind(const cudalog_record *record) {
    const uint64_t key =
        cudalog_hash_word(cudalog_hash_word(record->kind, record->severity), record->role);
    return cudalog_hash_word(cudalog_hash_word(key, record->source), (uint64_t)record->code);
}

/* The names in frames are kept once each, so their addresses tell them apart. */
static uint64_t hash_whole(const cudalog_record *record) {
    uint64_t key = hash_kind(record);
    for (size_t i = 0; i < record->call_site_depth; i++) {
        const cudalog_frame *const frame = &record->call_site[i];
        key = cudalog_hash_word(cudalog_hash_word(key, (uintptr_t)frame->module), frame->offset);
    }
    for (size_t i = 0; i < record->python_depth; i++) {
        const cudalog_python_frame *const frame = &record->python_frames[i];
        key = cudalog_hash_word(cudalog_hash_word(key, (uintptr_t)frame->file),
                                (uint64_t)frame->line);
    }
    return cudalog_hash_bytes(key, record->text, record->length);
}

static bool is_group_of(const group *candidate, uint64_t key, const cudalog_record *record) {
    return candidate->sequence != 0 && candidate->key == key &&
           cudalog_starts_with(record->text, candidate->excerpt);
}

/* How much would be lost with this group. A flood weighs most, and so keeps its place. */
static uint64_t weight_of(const group *candidate, uint64_t now) {
    return now < candidate->interval_end ? candidate->passed + candidate->held : 0;
}

/* The record's own group, or else the place that it may take. */
static group *find_repeats(cudalog_repeats *repeats, uint64_t key, const cudalog_record *record,
                           uint64_t now) {
    group *lightest = NULL;
    for (size_t i = 0; i < PLACES_TRIED; i++) {
        group *const candidate = &repeats->seen.places[(key + i) % REPEAT_PLACES];
        if (is_group_of(candidate, key, record)) {
            return candidate;
        }
        if (lightest == NULL || weight_of(candidate, now) < weight_of(lightest, now)) {
            lightest = candidate;
        }
    }
    return lightest;
}

/* A new family has no sequence yet. A message names an API only if it is a result line. */
static group *find_family(cudalog_repeats *repeats, const cudalog_record *record) {
    const char *const api =
        record->kind == CUDALOG_KIND_MESSAGE && cudalog_starts_with(record->text, "Returning ")
            ? record->text
            : record->api;
    const uint64_t key = cudalog_hash_bytes(hash_kind(record), api, strlen(api));
    group *family = repeats->seen.families;
    for (; family < repeats->seen.families + repeats->seen.family_count; family++) {
        if (family->key == key) {
            return family;
        }
    }
    if (repeats->seen.family_count == MOST_FAMILIES ||
        repeats->seen.bytes > 2 * (uint64_t)repeats->budget.bytes) {
        return &repeats->seen.strays;
    }
    repeats->seen.family_count++;
    *family = (group){.key = key, .is_family = true};
    return family;
}

static void note_passing(group *own, const cudalog_record *record) {
    own->passed++;
    own->sequence = record->sequence;
    own->kind = record->kind;
    cudalog_copy_string(own->excerpt, sizeof own->excerpt, record->text);
}

static void begin_interval_if_due(cudalog_repeats *repeats, uint64_t now) {
    if (repeats->inherited) {
        memset(&repeats->seen, 0, sizeof repeats->seen);
        repeats->inherited = false;
    }
    if (repeats->budget.lines != 0 && now >= repeats->seen.interval_end) {
        tell(repeats, NULL);
        repeats->seen.interval_end = now + repeats->interval;
        repeats->seen.lines = 0;
        repeats->seen.family_count = 0;
    }
}

bool cudalog_repeats_admit(cudalog_repeats *repeats, const cudalog_record *record) {
    const uint64_t now = cudalog_clock(CUDALOG_COARSE_CLOCK);
    begin_interval_if_due(repeats, now);
    const uint64_t key = hash_whole(record);
    group *const own = find_repeats(repeats, key, record, now);
    const bool known = is_group_of(own, key, record);
    const bool current = known && now < own->interval_end;
    if ((current && is_at_limit(repeats, own)) || (known && is_spent(repeats))) {
        return hold_back(repeats, own);
    }
    const bool has_budget = repeats->budget.lines != 0 || repeats->budget.bytes != 0;
    group *const family = has_budget ? find_family(repeats, record) : NULL;
    if (!is_spent(repeats)) {
        tell(repeats, NULL);
        if (!current) {
            *own = (group){.key = key, .interval_end = now + repeats->interval};
        }
        note_passing(own, record);
    } else if (family == NULL || family == &repeats->seen.strays || family->sequence != 0) {
        return hold_back(repeats, family != NULL ? family : &repeats->seen.strays);
    }
    if (family != NULL) {
        note_passing(family, record);
    }
    charge(repeats, record);
    return true;
}
