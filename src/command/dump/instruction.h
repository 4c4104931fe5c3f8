/* NVIDIA does not document its instructions. These are their bits, as nvdisasm shows them. */
#ifndef CUDALOG_DUMP_INSTRUCTION_H
#define CUDALOG_DUMP_INSTRUCTION_H

#include "command/dump/parts.h"

#include <string.h>

typedef struct {
    uint64_t low, high;
} instruction;

/* A field is its first bit and its length. These two are the same from sm_70 to sm_120. */
#define OPERATION 0, 9
#define BASE 24, 8 /* the register that an address is taken from */

static inline uint32_t bits(instruction code, unsigned first, unsigned count) {
    return (uint32_t)((first < 64 ? code.low : code.high) >> first % 64) & ((1U << count) - 1);
}

/* Counted from the address on. All zero if it is not known. */
static inline instruction instruction_at(const cudalog_code_at *code, size_t index) {
    instruction found = {0};
    if (index < code->size / sizeof found) {
        memcpy(&found, code->bytes + index * sizeof found, sizeof found);
    }
    return found;
}

#endif
