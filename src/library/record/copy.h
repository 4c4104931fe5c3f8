/* Copies of a record that outlast the call which received it. */
#ifndef CUDALOG_RECORD_COPY_H
#define CUDALOG_RECORD_COPY_H

#include "library/record/tracked.h"

/* Room for a copy of any record, with all that it points to. */
typedef struct cudalog_record_copy {
    cudalog_record record;
    char data[sizeof(cudalog_tracked_room) + CUDALOG_MAX_FRAMES * sizeof(cudalog_frame) +
              CUDALOG_MAX_PYTHON_FRAMES * sizeof(cudalog_python_frame) + CUDALOG_SENTENCE_SIZE +
              CUDALOG_CAUSE_SIZE + 2 * (size_t)(CUDALOG_NAME_SIZE + CUDALOG_CHECK_PART_SIZE) +
              CUDALOG_MAX_SCOPE_LENGTH + 8];
} cudalog_record_copy;

/* Copies the record to `copy`, and what it points to into `data`, which is aligned for pointers.
 * Returns whether it fitted. Hints, names, callers and arguments last for ever, and are not copied.
 */
bool cudalog_record_pack(cudalog_record *copy, char *data, size_t size,
                         const cudalog_record *record);

static inline void cudalog_record_copy_from(cudalog_record_copy *copy,
                                            const cudalog_record *record) {
    cudalog_record_pack(&copy->record, copy->data, sizeof copy->data, record);
}

#endif
