/* A hash table that owns its items. An item begins with its key, which is compared byte by byte: so
 * a key must have no padding, and one map holds one type of item. Items never move. */
#ifndef CUDALOG_COMMON_MAP_H
#define CUDALOG_COMMON_MAP_H

#include "command/common/pool.h"

/* All zero is empty. */
typedef struct cudalog_map {
    struct cudalog_map_item **slots;
    size_t capacity; /* a power of two */
    size_t count;
    cudalog_pool pool; /* of the items */
} cudalog_map;

/* All that it holds, for callers that keep a budget. */
static inline size_t cudalog_bytes_of_map(const cudalog_map *map) {
    return map->pool.bytes + map->capacity * sizeof(void *);
}

void *cudalog_map_find(const cudalog_map *map, const void *key, size_t key_size);

/* Finds the item, or adds one of `size` bytes: the key, and then zeros. Never NULL. */
void *cudalog_map_get(cudalog_map *map, const void *key, size_t key_size, size_t size);

/* For a map whose keys are texts: the `size` bytes that go with this one, which start as zeros. */
void *cudalog_map_at(cudalog_map *map, const char *text, size_t size);

/* A lasting copy, with a NUL after it. Equal bytes share one, so pointers can be compared. One map
 * can hold such copies of any types. */
const void *cudalog_map_bytes(cudalog_map *map, const void *bytes, size_t size);

/* The same for the first `most` bytes of a string. */
const char *cudalog_map_string(cudalog_map *map, const char *text, size_t most);

/* Zeros that have no key, and are freed with the map. */
void *cudalog_map_allocate(cudalog_map *map, size_t size);

/* All `count` items, in no order. The caller frees the array. */
void **cudalog_map_list(const cudalog_map *map);

void cudalog_map_free(cudalog_map *map);

#endif
