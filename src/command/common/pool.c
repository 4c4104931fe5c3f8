#include "command/common/pool.h"

#include "command/common/terminal.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum {
    BLOCK_BYTES = 16 << 10,
    FEWEST_ITEMS = 4
};

static cudalog_pool lasting;
static cudalog_pool *in_use = &lasting;

cudalog_pool *cudalog_use_pool(cudalog_pool *pool) {
    cudalog_pool *const before = in_use;
    in_use = pool;
    return before;
}

void cudalog_pool_free(cudalog_pool *pool) {
    if (pool->blocks.chunk != NULL) {
        obstack_free(&pool->blocks, NULL);
    }
    *pool = (cudalog_pool){.bytes = 0};
}

static void *take_block(long size) {
    return cudalog_must(malloc((size_t)size));
}

/* glibc's macro aligns an address by adding it to a null pointer. */
__attribute__((no_sanitize("undefined"))) void *cudalog_allocate(size_t size) {
    struct obstack *const blocks = &in_use->blocks;
    if (blocks->chunk == NULL) {
        obstack_specify_allocation(blocks, BLOCK_BYTES, sizeof(uint64_t), take_block, free);
    }
    in_use->bytes += size + -size % sizeof(uint64_t);
    return memset(cudalog_must(obstack_alloc(blocks, (int)size)), 0, size);
}

const char *cudalog_keep_part(const char *start, const char *end) {
    const size_t length = (size_t)(end - start);
    return length != 0 ? memcpy(cudalog_allocate(length + 1), start, length) : "";
}

const char *cudalog_keep(const char *text) {
    return cudalog_keep_part(text, strchr(text, '\0'));
}

const char *cudalog_sprint(const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    const char *const kept = cudalog_keep(cudalog_must(length >= 0 ? text : NULL));
    free(text);
    return kept;
}

/* A list has room up to the next power of two, so it need not remember its capacity. */
void *cudalog_lengthen(void *items, size_t count, size_t size) {
    if (items == NULL || count == 0) {
        return cudalog_allocate(FEWEST_ITEMS * size);
    }
    const bool is_full = count >= FEWEST_ITEMS && (count & (count - 1)) == 0;
    return is_full ? memcpy(cudalog_allocate(2 * count * size), items, count * size) : items;
}

void cudalog_add_once(cudalog_texts *list, const char *text) {
    if (text == NULL) {
        return;
    }
    CUDALOG_EACH(known, *list) {
        if (strcmp(known, text) == 0) {
            return;
        }
    }
    *CUDALOG_PUSH(*list) = cudalog_keep(text);
}

const char *cudalog_join(cudalog_texts list, size_t most, const char *between) {
    const size_t count = list.count < most ? list.count : most;
    size_t size = 1;
    for (size_t i = 0; i < count; i++) {
        size += strlen(between) + strlen(list.items[i]);
    }
    char *const text = cudalog_allocate(size);
    char *end = text;
    for (size_t i = 0; i < count; i++) {
        end = stpcpy(stpcpy(end, i != 0 ? between : ""), list.items[i]);
    }
    return text;
}
