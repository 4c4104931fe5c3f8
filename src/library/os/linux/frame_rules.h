/* Reads how to get from a function's stack frame to its caller's. Compilers leave that in each
 * module's .eh_frame section, in DWARF's call frame format, for C++ exceptions and debuggers. */
#ifndef CUDALOG_OS_LINUX_FRAME_RULES_H
#define CUDALOG_OS_LINUX_FRAME_RULES_H

#include <stdbool.h>
#include <stdint.h>

typedef enum cudalog_rule_base {
    CUDALOG_BASE_UNKNOWN, /* the value is lost, or the rule is one that compilers do not write */
    CUDALOG_BASE_STACK_POINTER,
    CUDALOG_BASE_FRAME_POINTER,
    CUDALOG_BASE_CALLERS_STACK_POINTER, /* DWARF's "canonical frame address" */
    CUDALOG_BASES
} cudalog_rule_base;

/* A value is base + offset, or if `stored`, is in memory at that address. */
typedef struct cudalog_value_rule {
    int32_t offset;
    uint8_t base; /* a cudalog_rule_base */
    bool stored;
} cudalog_value_rule;

/* The three values that it takes to go on in the caller. */
typedef struct cudalog_frame_rules {
    cudalog_value_rule stack_pointer;
    cudalog_value_rule frame_pointer;
    cudalog_value_rule return_address;
    bool after_signal; /* the "caller" made no call, but was interrupted */
} cudalog_frame_rules;

/* Reads the rules that hold `distance` bytes into a function, from its entry: DWARF's "FDE". */
bool cudalog_read_frame_rules(const uint8_t *entry, int64_t distance, cudalog_frame_rules *out);

#endif
