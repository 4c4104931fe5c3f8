/* What the fuzz targets share. Each checks properties, and not only that nothing crashes. */
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include "command/common/pool.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition)                                                       \
    do {                                                                         \
        if (!(condition)) {                                                      \
            printf("%s:%d: %s does not hold\n", __FILE__, __LINE__, #condition); \
            (void)fflush(stdout);                                                \
            abort();                                                             \
        }                                                                        \
    } while (0)

/* No C0 or C1 control code, apart from `allowed`. */
static inline void require_no_controls(const char *text, size_t length, char allowed) {
    const unsigned char *const bytes = (const unsigned char *)text;
    for (size_t i = 0; i < length; i++) {
        REQUIRE((bytes[i] >= 0x20 && bytes[i] != 0x7f) || (allowed != 0 && text[i] == allowed));
        REQUIRE(bytes[i] != 0xc2 || (i + 1 < length && bytes[i + 1] >= 0xa0));
    }
}

/* Frees all that the last input left in it. */
static inline void use_fresh_pool(void) {
    static cudalog_pool pool;
    cudalog_pool_free(&pool);
    (void)cudalog_use_pool(&pool);
}

#endif
