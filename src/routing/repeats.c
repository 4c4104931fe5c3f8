#include "routing/repeats.h"

#include "base/hash.h"
#include "os/clock.h"
#include "record/format.h"
#include "routing/sink.h"

#include <stdlib.h>

enum {
    TRACKED = 64,
    DEFAULT_INTERVAL_MS = 10000,
    EXCERPT_SIZE = 200
};

typedef struct {
    uint64_t key;
    uint64_t last_use; /* 0: unused */
    uint64_t interval_end;
    uint32_t passed;   /* in this interval */
    uint64_t sequence; /* of the last that passed */
    uint64_t held;     /* and not yet told */
} entry;

struct cudalog_repeats {
    uint32_t limit;
    uint64_t interval;
    cudalog_deliver deliver;
    cudalog_sink *sink;
    uint64_t uses;
    bool any_held;
    entry entries[TRACKED];
    char excerpts[TRACKED][EXCERPT_SIZE];
};

cudalog_repeats *cudalog_repeats_create(const cudalog_route *route, cudalog_deliver deliver,
                                        cudalog_sink *sink) {
    cudalog_repeats *const repeats = malloc(sizeof *repeats);
    if (repeats != NULL) {
        const uint32_t interval_ms = route->repeat_interval_ms;
        repeats->limit = route->repeat_limit;
        repeats->interval = (interval_ms != 0 ? interval_ms : DEFAULT_INTERVAL_MS) * CUDALOG_MS;
        repeats->deliver = deliver;
        repeats->sink = sink;
        cudalog_repeats_forget(repeats);
    }
    return repeats;
}

void cudalog_repeats_forget(cudalog_repeats *repeats) {
    memset(repeats->entries, 0, sizeof repeats->entries);
    repeats->uses = 0;
    repeats->any_held = false;
}

/* Thread and scope are left out: the same failure at every step, on every thread, is a repeat. */
static uint64_t key_of(const cudalog_record *record) {
    uint64_t key = cudalog_hash_word(record->kind, record->severity);
    key = cudalog_hash_word(cudalog_hash_word(key, record->role), record->root);
    for (size_t i = 0; i < record->call_site_depth; i++) {
        key = cudalog_hash_word(key, record->call_site[i].offset);
    }
    return cudalog_hash_bytes(key, record->text, record->length);
}

void cudalog_repeats_tell(cudalog_repeats *repeats) {
    for (size_t i = 0; repeats->any_held && i < TRACKED; i++) {
        entry *const repeated = &repeats->entries[i];
        if (repeated->held == 0) {
            continue;
        }
        char text[EXCERPT_SIZE + 80];
        cudalog_buffer out = cudalog_buffer_over(text, sizeof text);
        cudalog_put(&out, CUDALOG_NOTICE_HELD);
        cudalog_put_unsigned(&out, repeated->held);
        cudalog_put(&out, CUDALOG_NOTICE_REPEATS);
        cudalog_put_unsigned(&out, repeated->sequence);
        cudalog_put(&out, ": ");
        cudalog_put(&out, repeats->excerpts[i]);
        const cudalog_record notice =
            cudalog_notice(text, cudalog_buffer_end(&out), repeated->held);
        repeated->held = 0;
        repeats->deliver(repeats->sink, &notice);
    }
    repeats->any_held = false;
}

bool cudalog_repeats_admit(cudalog_repeats *repeats, const cudalog_record *record) {
    const uint64_t key = key_of(record);
    const uint64_t now = cudalog_clock(CLOCK_MONOTONIC_COARSE);
    entry *found = repeats->entries; /* the record's own entry, or else the least recently used */
    for (entry *other = found; other < repeats->entries + TRACKED && found->key != key; other++) {
        if (other->key == key || other->last_use < found->last_use) {
            found = other;
        }
    }
    found->last_use = ++repeats->uses;
    const bool current = found->key == key && now < found->interval_end;
    if (current && found->passed == repeats->limit) {
        if (found->held++ == 0) {
            cudalog_copy_string(repeats->excerpts[found - repeats->entries], EXCERPT_SIZE,
                                record->text);
        }
        repeats->any_held = true;
        return false;
    }
    cudalog_repeats_tell(repeats);
    if (!current) {
        found->key = key;
        found->interval_end = now + repeats->interval;
        found->passed = 0;
    }
    found->passed++;
    found->sequence = record->sequence;
    return true;
}
