/* What is read of a running job: NCCL's answer, and Python's code objects and line tables. */
#include "fuzz.h"

#include "command/live/nccl_status.h"
#include "library/base/buffer.h"
#include "library/os/linux/python_copies.h"
#include "library/os/linux/python_lines.h"

#include <limits.h>

typedef struct {
    const uint8_t *data;
    size_t size;
} input;

/* The input repeats all over the memory, so that any pointer and any size can be followed. */
static bool copy_input(const void *context, uint64_t address, void *copy, size_t size) {
    const input *const memory = context;
    for (size_t done = 0, part; done < size && memory->size != 0; done += part) {
        const size_t at = (address + done) % memory->size;
        part = size - done < memory->size - at ? size - done : memory->size - at;
        memcpy((char *)copy + done, memory->data + at, part);
    }
    return memory->size != 0;
}

static const char *keep_name(const char *text, size_t length) {
    static char name[PATH_MAX];
    REQUIRE(length <= sizeof name);
    return memcpy(name, text, length);
}

static void name_frames(const input *bytes) {
    for (size_t i = 0; i < CUDALOG_COUNT_OF(CUDALOG_PYTHON_LAYOUTS); i++) {
        const cudalog_python_memory memory = {
            .layout = &CUDALOG_PYTHON_LAYOUTS[i], .copy = copy_input, .context = bytes};
        const cudalog_raw_frame raw = {.byte_offset = (int32_t)bytes->size};
        cudalog_python_frame frame;
        REQUIRE(!cudalog_name_copied_frame(&memory, &raw, keep_name, &frame) || frame.line >= 0);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    name_frames(&(const input){data, size});
    for (int minor = 9; minor <= 11; minor++) {
        const cudalog_line_table table = {minor, size % 2 != 0 ? INT32_MAX : 1, data, size};
        REQUIRE(cudalog_python_line_at(&table, (int32_t)size) >= 0);
        REQUIRE(cudalog_python_line_at(&table, INT32_MAX) >= 0);
    }

    char *const text = strndup((const char *)data, size);
    use_fresh_pool();
    const cudalog_collectives differences = cudalog_read_nccl_status(text);
    CUDALOG_EACH(difference, differences) {
        REQUIRE(difference->parts.count <= 4);
    }
    free(text);
    return 0;
}
