/* Remembers a place in the history by a hash. Each entry is one word, so it needs no lock. */
#ifndef CUDALOG_TRACK_SHORTCUTS_H
#define CUDALOG_TRACK_SHORTCUTS_H

#include "library/track/history.h"

#include <stdatomic.h>
#include <stddef.h>

enum {
    CUDALOG_SHORTCUT_SETS = 1 << 12,
    CUDALOG_SHORTCUT_WAYS = 4,
    CUDALOG_SHORTCUT_LIMIT = CUDALOG_TRACK_NAME_BYTES /* a value takes the key's bits below this */
};

typedef _Atomic uint64_t cudalog_shortcuts[CUDALOG_SHORTCUT_SETS][CUDALOG_SHORTCUT_WAYS];

/* 0 if it has none. */
static inline uint32_t cudalog_shortcut_find(cudalog_shortcuts table, uint64_t key) {
    for (size_t way = 0; way < CUDALOG_SHORTCUT_WAYS; way++) {
        const uint64_t entry = table[key / 2 % CUDALOG_SHORTCUT_SETS][way];
        if ((entry ^ key) < CUDALOG_SHORTCUT_LIMIT) {
            return entry % CUDALOG_SHORTCUT_LIMIT;
        }
    }
    return 0;
}

/* The oldest entry of its set makes room. */
static inline void cudalog_shortcut_add(cudalog_shortcuts table, uint64_t key, uint32_t value) {
    uint64_t entry = key - key % CUDALOG_SHORTCUT_LIMIT + value;
    for (size_t way = 0; way < CUDALOG_SHORTCUT_WAYS && value != 0; way++) {
        entry = atomic_exchange(&table[key / 2 % CUDALOG_SHORTCUT_SETS][way], entry);
    }
}

#endif
