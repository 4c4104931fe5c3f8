#include "command/common/map.h"

#include "command/common/terminal.h"
#include "library/base/hash.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_CAPACITY = 64
};

typedef struct cudalog_map_item {
    uint32_t hash;
    uint32_t key_size;
    uint64_t contents[];
} item;

void *cudalog_map_allocate(cudalog_map *map, size_t size) {
    cudalog_pool *const before = cudalog_use_pool(&map->pool);
    void *const zeros = cudalog_allocate(size);
    cudalog_use_pool(before);
    return zeros;
}

/* The slot that holds the key, or else the empty one where it belongs. */
static item **slot_of(const cudalog_map *map, uint32_t hash, const void *key, size_t key_size) {
    for (size_t index = hash;; index++) {
        item **const slot = &map->slots[index & (map->capacity - 1)];
        if (*slot == NULL || ((*slot)->hash == hash && (*slot)->key_size == key_size &&
                              memcmp((*slot)->contents, key, key_size) == 0)) {
            return slot;
        }
    }
}

static void grow(cudalog_map *map) {
    item **const old = map->slots;
    const size_t old_capacity = map->capacity;
    map->capacity = old_capacity != 0 ? 2 * old_capacity : FIRST_CAPACITY;
    map->slots = cudalog_must(calloc(map->capacity, sizeof(item *)));

    for (size_t i = 0; i < old_capacity; i++) {
        if (old[i] != NULL) {
            *slot_of(map, old[i]->hash, old[i]->contents, old[i]->key_size) = old[i];
        }
    }
    free(old);
}

static uint32_t hash_of(const void *key, size_t key_size) {
    return (uint32_t)cudalog_hash_bytes(0, key, key_size);
}

void *cudalog_map_find(const cudalog_map *map, const void *key, size_t key_size) {
    item *const found =
        map->count != 0 ? *slot_of(map, hash_of(key, key_size), key, key_size) : NULL;
    return found != NULL ? found->contents : NULL;
}

void *cudalog_map_get(cudalog_map *map, const void *key, size_t key_size, size_t size) {
    if (map->count >= map->capacity / 4 * 3) {
        grow(map);
    }
    const uint32_t hash = hash_of(key, key_size);
    item **const slot = slot_of(map, hash, key, key_size);
    if (*slot == NULL) {
        item *const added = cudalog_map_allocate(map, sizeof *added + size);
        added->hash = hash;
        added->key_size = (uint32_t)key_size;
        memcpy(added->contents, key, key_size);
        *slot = added;
        map->count++;
    }
    return (*slot)->contents;
}

void *cudalog_map_at(cudalog_map *map, const char *text, size_t size) {
    const size_t length = strlen(text);
    const size_t room = length + -length % sizeof(uint64_t);
    return (char *)cudalog_map_get(map, text, length, room + size) + room;
}

const void *cudalog_map_bytes(cudalog_map *map, const void *bytes, size_t size) {
    return cudalog_map_get(map, bytes, size, size + 1);
}

const char *cudalog_map_string(cudalog_map *map, const char *text, size_t most) {
    return cudalog_map_bytes(map, text, strnlen(text, most));
}

void **cudalog_map_list(const cudalog_map *map) {
    void **const list = cudalog_must(calloc(map->count + 1, sizeof *list));
    for (size_t i = 0, listed = 0; i < map->capacity; i++) {
        if (map->slots[i] != NULL) {
            list[listed++] = map->slots[i]->contents;
        }
    }
    return list;
}

void cudalog_map_free(cudalog_map *map) {
    cudalog_pool_free(&map->pool);
    free(map->slots);
    *map = (cudalog_map){0};
}
