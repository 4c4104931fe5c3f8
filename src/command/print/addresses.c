#include "command/common/terminal.h"
#include "command/common/text.h"
#include "command/print/parts.h"

#include <stdio.h>

static const char *word_place(const cudalog_told_allocation *allocation) {
    if (allocation->bytes_before >= 0) {
        return cudalog_sprint("%s before the start of",
                              cudalog_name_bytes(allocation->bytes_before));
    }
    const int64_t past = allocation->bytes_past;
    return past < 0 ? "inside"
                    : cudalog_sprint("%s past the end of",
                                     past == 0 ? "just" : cudalog_name_bytes(past));
}

const char *cudalog_word_allocation(const cudalog_told_allocation *allocation) {
    return cudalog_sprint("%s%s%s", allocation->tensor ? "a tensor" : "an allocation",
                          allocation->bytes != 0 ? " of " : "",
                          allocation->bytes != 0 ? cudalog_name_bytes((int64_t)allocation->bytes)
                                                 : "");
}

void cudalog_print_steps(FILE *stream, const cudalog_told_allocation *allocation,
                         const char *indent, const cudalog_style *style) {
    static const char *const STEPS[] = {"made", "and freed", "and destroyed with its context"};
    CUDALOG_EACH(step, allocation->pointer) {
        if (step->was == CUDALOG_STEP_ALLOCATED && allocation->allocator[0] != '\0') {
            CUDALOG_PRINT("%s   which %s shares out among its tensors, and reserved", indent,
                          allocation->allocator);
        } else {
            CUDALOG_PRINT("%s   %s", indent, STEPS[step->was - 1]);
        }
        cudalog_print_caller(stream, &step->where, "", 0, style);
    }
}

void cudalog_print_allocation(FILE *stream, const cudalog_told_allocation *allocation,
                              bool is_first, const cudalog_style *style) {
    CUDALOG_PRINT("   That is %s%s %s%s,\n", is_first ? "" : "also ", word_place(allocation),
                  allocation->argument != 0
                      ? cudalog_sprint("argument %u's memory, ", allocation->argument)
                      : "",
                  cudalog_word_allocation(allocation));
    cudalog_print_steps(stream, allocation, CUDALOG_INDENT, style);
}

void cudalog_print_access(FILE *stream, const cudalog_cause *cause, const cudalog_style *style) {
    const cudalog_access *const access = cause->kernel->access;
    const cudalog_told_address *const address = cause->address;
    if (access == NULL) {
        return;
    }
    cudalog_print_count(stream,
                        access->kind == CUDALOG_ACCESS_WRITE ? "   It wrote " : "   It read ",
                        access->bytes, "byte", "bytes");
    if (address != NULL) {
        CUDALOG_PRINT(" at 0x%lx%s", address->value,
                      address->null ? ": a null pointer, or an offset from one" : "");
    }
    if (address != NULL && address->multiple_of != 0 && !address->null) {
        CUDALOG_PRINT(", which is a multiple of only %lu", address->multiple_of);
    }
    CUDALOG_PRINT(".\n");
    for (size_t i = 0; address != NULL && i < address->allocations.count; i++) {
        cudalog_print_allocation(stream, address->allocations.items[i], i == 0, style);
    }
}

void cudalog_print_crash(FILE *stream, const cudalog_crash *crash, const cudalog_style *style) {
    CUDALOG_PRINT("   Its host code crashed on %s\n",
                  !crash->has_address ? "an address that Linux did not tell"
                  : crash->null       ? "a null pointer"
                                      : cudalog_sprint("the address 0x%lx", crash->address));
    cudalog_print_site(stream, &crash->where, "   at ", style);
    if (crash->allocation != NULL) {
        cudalog_print_allocation(stream, crash->allocation, true, style);
    }
    if (crash->hint[0] != '\0') {
        cudalog_print_wrapped(stream, "   Hint: ", crash->hint, style);
    }
}
