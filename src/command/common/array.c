#include "command/common/array.h"

#include "command/common/terminal.h"

#include <stdlib.h>

/* An array always has room up to the next power of two, so it need not remember its capacity. */
void *cudalog_grow(void *items, size_t count, size_t size) {
    const bool full = (count & (count - 1)) == 0;
    return full ? cudalog_must(reallocarray(items, count != 0 ? 2 * count : 1, size)) : items;
}

void *cudalog_shrink(void *items, size_t count, size_t size) {
    size_t room = 1;
    while (room < count) {
        room *= 2;
    }
    /* Cutting it first frees the pages that were used past the count. */
    items = cudalog_must(reallocarray(items, count + 1, size));
    return cudalog_must(reallocarray(items, room, size));
}

void cudalog_sort(void *items, size_t count, size_t size,
                  int (*compare)(const void *one, const void *other)) {
    for (size_t i = 1; i < count; i++) {
        if (compare((char *)items + (i - 1) * size, (char *)items + i * size) > 0) {
            qsort(items, count, size, compare);
            return;
        }
    }
}

size_t cudalog_count_leading(size_t count, bool (*leads)(const void *context, size_t index),
                             const void *context) {
    size_t low = 0;
    for (size_t high = count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (leads(context, middle)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}
