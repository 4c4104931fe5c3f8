#include "report/table.h"

#include "base/hash.h"
#include "report/terminal.h"

#include <search.h>
#include <stdlib.h>

enum {
    BUDGET = 24 << 20,
    BYTES_PER_ITEM = 56 /* its key, its tree node and malloc's share */
};

typedef struct {
    uint64_t key;
    uint64_t value[];
} item;

static int compare(const void *one, const void *other) {
    const uint64_t left = *(const uint64_t *)one;
    const uint64_t right = *(const uint64_t *)other;
    return (left > right) - (left < right);
}

void *cudalog_table_find(cudalog_table *table, uint64_t key) {
    item *const *const node = tfind(&key, &table->tree, compare);
    return node != NULL ? (*node)->value : NULL;
}

void *cudalog_table_get(cudalog_table *table, uint64_t key, size_t size) {
    void *const found = cudalog_table_find(table, key);
    if (found != NULL || table->bytes + size > BUDGET) {
        return found;
    }
    item *const added = cudalog_must(calloc(1, sizeof *added + size));
    added->key = key;
    cudalog_must(tsearch(added, &table->tree, compare));
    table->bytes += size + BYTES_PER_ITEM;
    return added->value;
}

uint64_t cudalog_hash_string(uint64_t hash, const char *text) {
    return cudalog_hash_bytes(hash, text, strlen(text));
}

const char *cudalog_table_string(cudalog_table *table, const char *text, size_t most) {
    const size_t length = strnlen(text, most);
    char *const copy =
        cudalog_table_get(table, cudalog_hash_bytes(CUDALOG_KEY_STRING, text, length), length + 1);
    return copy != NULL ? memcpy(copy, text, length) : "";
}

void cudalog_table_free(cudalog_table *table) {
    tdestroy(table->tree, free);
    *table = (cudalog_table){0};
}
