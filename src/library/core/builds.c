#include "library/core/builds.h"

#include "library/base/buffer.h"
#include "library/core/names.h"
#include "library/os/notes.h"
#include "library/os/pages.h"

enum {
    MOST_BUILDS = 1024,
    LONGEST_ID = 64
};

typedef struct {
    cudalog_build builds[MOST_BUILDS];
    /* A plugin may be rebuilt, and loaded where it was. An id in its first page is read again. */
    struct seen_module {
        uintptr_t bias;
        const void *id;
        uint64_t first_bytes;
    } seen[MOST_BUILDS];
} build_table;

static cudalog_pages pages;
static size_t build_count;

static bool is_known_build(const build_table *table, const char *path, uintptr_t bias) {
    for (size_t i = build_count; i-- > 0;) {
        if (table->builds[i].module == path) {
            const struct seen_module *const seen = &table->seen[i];
            return seen->bias == bias &&
                   (seen->id == NULL ||
                    memcmp(seen->id, &seen->first_bytes, sizeof seen->first_bytes) == 0);
        }
    }
    return false;
}

void cudalog_note_build(const char *path, cudalog_place place) {
    build_table *const table = cudalog_pages_of(&pages, sizeof *table);
    if (table == NULL || place.name == NULL || build_count == MOST_BUILDS ||
        is_known_build(table, path, place.bias)) {
        return;
    }
    size_t size = 0;
    const uint8_t *const id = cudalog_build_id_of(place, &size);
    char digits[2 * LONGEST_ID + 1];
    cudalog_buffer out = cudalog_buffer_over(digits, sizeof digits);
    cudalog_put_hex_bytes(&out, id, size);
    const char *const kept = cudalog_keep_name(digits, cudalog_buffer_end(&out));
    struct seen_module seen = {.bias = place.bias};
    if (size >= sizeof seen.first_bytes &&
        (uintptr_t)id + size - place.bias <= CUDALOG_SMALLEST_PAGE) {
        seen.id = id;
        memcpy(&seen.first_bytes, id, sizeof seen.first_bytes);
    }
    table->builds[build_count] = (cudalog_build){path, kept[0] != '?' ? kept : ""};
    table->seen[build_count++] = seen;
}

void cudalog_add_builds(cudalog_record *incident) {
    const build_table *const table = pages;
    incident->builds = table != NULL ? table->builds : NULL;
    incident->build_count = table != NULL && build_count < MOST_BUILDS ? build_count : 0;
}
