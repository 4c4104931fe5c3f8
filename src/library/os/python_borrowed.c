#include "library/os/python_borrowed.h"

#include "library/os/process.h"
#include "library/os/python_lines.h"
#include "library/os/python_offsets.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>

/* Guarded by the dispatch lock. Only what is used takes memory. */
static union {
    cudalog_python_string string;
    uint8_t bytes[1 << 20];
} copy;

static size_t at_most(uint64_t size, size_t limit) {
    return size < limit ? (size_t)size : limit;
}

const char *cudalog_copy_borrowed_string(const cudalog_python_layout *layout, const char *field) {
    const char *object;
    if (!cudalog_python_copy(field, (void *)&object, sizeof object) ||
        !cudalog_python_copy(object, &copy, sizeof copy.string) || !copy.string.compact) {
        return NULL;
    }
    const size_t start = copy.string.ascii ? layout->ascii_characters : layout->other_characters;
    const size_t size =
        at_most((uint64_t)copy.string.length, PATH_MAX) * copy.string.character_size;
    return cudalog_python_copy(object + start, copy.bytes + start, size) ? (const char *)&copy
                                                                         : NULL;
}

bool cudalog_borrowed_frame_has_begun(const cudalog_python_layout *layout,
                                      const cudalog_raw_frame *frame) {
    const cudalog_raw_frame copied = {(const char *)&copy, frame->byte_offset, frame->owner};
    return cudalog_python_copy(frame->code, &copy,
                               layout->code_first_traceable + sizeof(int32_t)) &&
           cudalog_python_frame_has_begun(layout, &copied);
}

int32_t cudalog_borrowed_line(const cudalog_python_layout *layout, const cudalog_raw_frame *frame) {
    const long minor = strtol(layout->version + strlen("3."), NULL, 10);
    const cudalog_python_offsets *const offsets =
        &CUDALOG_PYTHON_OFFSETS[minor - CUDALOG_PYTHON_OFFSETS[0].minor];
    cudalog_line_table table = {.minor = offsets->minor, .bytes = copy.bytes};
    const char *object;
    if (!cudalog_python_copy(frame->code + offsets->code_first_line, &table.first_line,
                             sizeof table.first_line) ||
        !cudalog_python_copy(frame->code + offsets->code_lines, (void *)&object, sizeof object) ||
        !cudalog_python_copy(object + CUDALOG_PYTHON_BYTES_SIZE, &table.size, sizeof table.size)) {
        return 0;
    }
    table.size = at_most(table.size, sizeof copy);
    return cudalog_python_copy(object + CUDALOG_PYTHON_BYTES_DATA, &copy, table.size)
               ? cudalog_python_line_at(&table, frame->byte_offset)
               : 0;
}

bool cudalog_copy_borrowed_codes(const cudalog_raw_frame *frames, size_t count, size_t start,
                                 size_t size, void *copies) {
    const struct iovec ours = {copies, count * size};
    struct iovec theirs[CUDALOG_CODES_AT_ONCE] = {0};
    for (size_t i = 0; i < count; i++) {
        theirs[i] = (struct iovec){(void *)(frames[i].code + start), size};
    }
    return process_vm_readv(cudalog_pid(), &ours, 1, theirs, count, 0) == (ssize_t)ours.iov_len;
}
