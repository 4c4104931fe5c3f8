/* A *pool* holds structs, texts and lists, and is freed as a whole. All of these functions take
 * from the pool that is in use. At first that is one which lasts as long as the process. */
#ifndef CUDALOG_COMMON_POOL_H
#define CUDALOG_COMMON_POOL_H

#include <obstack.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/* All zero is empty. */
typedef struct cudalog_pool {
    struct obstack blocks;
    size_t bytes;
} cudalog_pool;

/* Returns the one that was in use before. */
cudalog_pool *cudalog_use_pool(cudalog_pool *pool);

void cudalog_pool_free(cudalog_pool *pool);

/* Zeros. */
void *cudalog_allocate(size_t size);

const char *cudalog_keep(const char *text);
const char *cudalog_keep_part(const char *start, const char *end);

__attribute__((format(printf, 1, 2))) const char *cudalog_sprint(const char *format, ...);

/* All zero is empty. `items` is NULL until it is opened, or gets one. */
#define CUDALOG_LIST_OF(type)    \
    struct {                     \
        __typeof__(type) *items; \
        size_t count;            \
    }

typedef CUDALOG_LIST_OF(const char *) cudalog_texts;
typedef CUDALOG_LIST_OF(int64_t) cudalog_numbers;

/* Returns the items, with room for one more than `count`. */
void *cudalog_lengthen(void *items, size_t count, size_t size);

#define CUDALOG_OPEN(list) \
    ((list).items = (list).items != NULL ? (list).items : cudalog_allocate(0))

/* The place of a new last item, as in: *CUDALOG_PUSH(names) = name. */
#define CUDALOG_PUSH(list)                                                                \
    ((list).items =                                                                       \
         cudalog_lengthen((list).items, (list).count, sizeof(__typeof__(*(list).items))), \
     &(list).items[(list).count++])

/* NULL for an empty list of pointers. */
#define CUDALOG_FIRST(list) ((list).count != 0 ? (list).items[0] : NULL)

/* Declares `item`. The list must not grow meanwhile. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define CUDALOG_EACH(item, list)                                          \
    for (__typeof__(*(list).items) item, *at_##item = (list).items;       \
         at_##item != NULL && at_##item != (list).items + (list).count && \
         ((item) = *at_##item, true);                                     \
         at_##item++)
// NOLINTEND(bugprone-macro-parentheses)

/* Adds the text, unless it is NULL or the list has it. */
void cudalog_add_once(cudalog_texts *list, const char *text);

/* The first `most`, with `between` between them. */
const char *cudalog_join(cudalog_texts list, size_t most, const char *between);

#endif
