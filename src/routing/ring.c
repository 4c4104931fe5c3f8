#include "routing/ring.h"

#include "core/call_site.h"
#include "incident/assembler.h"
#include "incident/line.h"

#include <stdlib.h>

enum {
    CELL_SIZE = 512,
    MOST_BYTES_PREPARED = 32 << 20
};

struct cudalog_cell {
    cudalog_record record; /* its pointers lead into `data`, or into the spare's */
    char data[CELL_SIZE - sizeof(cudalog_record)];
};

_Static_assert(sizeof(((cudalog_record_copy *)NULL)->data) >=
                   CUDALOG_MAX_FRAMES * sizeof(cudalog_frame) + CUDALOG_SENTENCE_SIZE +
                       CUDALOG_CAUSE_SIZE + 2 * (size_t)CUDALOG_NAME_SIZE +
                       CUDALOG_MAX_SCOPE_LENGTH + 1,
               "a copy holds the largest record");

/* Moves one string of a record into `out`. */
static inline void pack_string(cudalog_buffer *out, const char **text) {
    if (**text == '\0') {
        *text = "";
    } else if (cudalog_buffer_fits(out)) {
        const char *const source = *text;
        *text = out->data + out->length;
        cudalog_put_bytes(out, source, strlen(source) + 1);
    }
}

/* Returns whether it fitted. Hints and module names are static, so they are not copied. */
static bool pack(cudalog_record *copy, char *data, size_t size, const cudalog_record *record) {
    const size_t frames_size = record->call_site_depth * sizeof(cudalog_frame);
    if (frames_size + record->length + 1 >= size) {
        return false;
    }
    *copy = *record;
    if (frames_size != 0) {
        copy->call_site = memcpy(data, record->call_site, frames_size);
    }
    copy->text = memcpy(data + frames_size, record->text, record->length + 1);
    cudalog_buffer out = {data, size, frames_size + record->length + 1};
    pack_string(&out, &copy->scope);
    pack_string(&out, &copy->code_name);
    pack_string(&out, &copy->api);
    pack_string(&out, &copy->cause);
    return cudalog_buffer_fits(&out);
}

void cudalog_record_copy_from(cudalog_record_copy *copy, const cudalog_record *record) {
    pack(&copy->record, copy->data, sizeof copy->data, record);
}

cudalog_status cudalog_ring_create(cudalog_ring *ring, uint32_t length) {
    const size_t size = (size_t)length * sizeof *ring->cells;
    *ring = (cudalog_ring){malloc(size), malloc((size_t)length * sizeof *ring->spares), length};
    if (ring->cells == NULL || ring->spares == NULL) {
        cudalog_ring_destroy(ring);
        return CUDALOG_ERR_NO_MEMORY;
    }
    /* Take the page faults now, and not under the driver's lock. */
    for (size_t i = 0; i < length && i < MOST_BYTES_PREPARED / CELL_SIZE; i++) {
        ring->cells[i].record.size = sizeof(cudalog_record);
    }
    return CUDALOG_OK;
}

void cudalog_ring_destroy(cudalog_ring *ring) {
    free(ring->cells);
    free(ring->spares);
    *ring = (cudalog_ring){0};
}

void cudalog_ring_put(cudalog_ring *ring, uint64_t number, const cudalog_record *record) {
    const size_t index = number % ring->length;
    struct cudalog_cell *const cell = &ring->cells[index];
    /* The next cell is cold, or on another core, and the driver gives it time to arrive. */
    const char *const next = (const char *)(index + 1 < ring->length ? cell + 1 : ring->cells);
    for (size_t line = 0; line < CELL_SIZE / 2; line += 64) {
        __builtin_prefetch(next + line, 1);
    }
    if (!pack(&cell->record, cell->data, sizeof cell->data, record)) {
        cudalog_record_copy *const spare = &ring->spares[index];
        pack(&cell->record, spare->data, sizeof spare->data, record);
    }
}

const cudalog_record *cudalog_ring_get(const cudalog_ring *ring, uint64_t number) {
    return &ring->cells[number % ring->length].record;
}
