/* What is read of a running job: NCCL's answer, and Python's line tables. */
#include "fuzz.h"

#include "command/live/nccl_status.h"
#include "library/os/python_lines.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    for (int minor = 9; minor <= 11; minor++) {
        const cudalog_line_table table = {minor, size % 2 != 0 ? INT32_MAX : 1, data, size};
        REQUIRE(cudalog_python_line_at(&table, (int32_t)size) >= 0);
        REQUIRE(cudalog_python_line_at(&table, INT32_MAX) >= 0);
    }

    char *const text = strndup((const char *)data, size);
    json_t *const differences = cudalog_read_nccl_status(text);
    for (size_t i = 0; i < json_array_size(differences); i++) {
        const json_t *const parts = json_object_get(json_array_get(differences, i), "parts");
        REQUIRE(json_array_size(parts) <= 4);
    }
    json_decref(differences);
    free(text);
    return 0;
}
