/* All that a summary keeps, found by 64-bit keys, within one memory budget. */
#ifndef CUDALOG_REPORT_TABLE_H
#define CUDALOG_REPORT_TABLE_H

#include <stddef.h>
#include <stdint.h>

/* All zero is empty. */
typedef struct cudalog_table {
    void *tree;
    size_t bytes;
} cudalog_table;

/* Keys of different types are kept apart by starting their hash from these. */
enum {
    CUDALOG_KEY_STRING = 1,
    CUDALOG_KEY_PROCESS,
    CUDALOG_KEY_PLACE,
    CUDALOG_KEY_STREAM,
    CUDALOG_KEY_CAUSE,
    CUDALOG_KEY_TALLY,
    CUDALOG_KEY_SITE,
    CUDALOG_KEY_MODULE
};

void *cudalog_table_find(cudalog_table *table, uint64_t key);

/* Finds the item, or adds one of zeros. NULL if the budget is spent. */
void *cudalog_table_get(cudalog_table *table, uint64_t key, size_t size);

/* A lasting copy of the first `most` bytes; "" if the budget is spent. Equal strings share one. */
const char *cudalog_table_string(cudalog_table *table, const char *text, size_t most);

uint64_t cudalog_hash_string(uint64_t hash, const char *text);

void cudalog_table_free(cudalog_table *table);

#endif
