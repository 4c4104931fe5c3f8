#include "command/common/terminal.h"
#include "command/common/text.h"
#include "command/print/parts.h"

#include <stdio.h>
#include <string.h>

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
                         const cudalog_style *style) {
    static const char *const STEPS[] = {", made", ", and freed",
                                        ", and destroyed with its context"};
    CUDALOG_EACH(step, allocation->pointer) {
        if (step->was == CUDALOG_STEP_ALLOCATED && allocation->allocator[0] != '\0') {
            CUDALOG_PRINT(", which %s reserved", allocation->allocator);
        } else {
            CUDALOG_PRINT("%s", STEPS[step->was - 1]);
        }
        cudalog_print_mention(stream, &step->where, style);
    }
    CUDALOG_PRINT("\n");
}

void cudalog_print_near(FILE *stream, cudalog_told_allocations near, const cudalog_style *style) {
    for (size_t i = 0; i < near.count; i++) {
        const cudalog_told_allocation *const allocation = near.items[i];
        CUDALOG_PRINT("   That is %s%s %s%s", i == 0 ? "" : "also ", word_place(allocation),
                      allocation->argument != 0
                          ? cudalog_sprint("argument %u's memory, ", allocation->argument)
                          : "",
                      cudalog_word_allocation(allocation));
        cudalog_print_steps(stream, allocation, style);
    }
}

static const char *word_access(const cudalog_access *access) {
    return access->kind == CUDALOG_ACCESS_WRITE ? "wrote" : "read";
}

cudalog_told_allocations cudalog_near_fault(const cudalog_cause *cause) {
    return cause->address != NULL ? cause->address->allocations
           : cause->xid != NULL   ? cause->xid->allocations
                                  : (cudalog_told_allocations){0};
}

const char *cudalog_word_overrun(const cudalog_cause *cause) {
    const cudalog_told_allocations all = cudalog_near_fault(cause);
    const cudalog_told_allocation *const near = CUDALOG_FIRST(all);
    const cudalog_told_launch *const kernel = cudalog_guilty_kernel(&cause->suspects);
    if (all.count != 1 || near->argument == 0 || kernel == NULL || kernel->kernel[0] == '\0' ||
        (cause->address != NULL && cause->address->multiple_of != 0) ||
        (near->bytes_before < 0 && near->bytes_past < 0)) {
        return NULL;
    }
    const char *const access = cause->address != NULL ? word_access(cause->kernel->access)
                               : strcmp(cause->xid->said.access, "read") == 0 ? "read"
                                                                              : "wrote";
    /* An Xid has only the page. */
    const bool is_close = cause->address == NULL && near->bytes_before == CUDALOG_GPU_PAGE;
    return cudalog_sprint("Kernel %s %s %s its argument %u", kernel->kernel, access,
                          is_close ? "just before the start of" : word_place(near), near->argument);
}

void cudalog_print_access(FILE *stream, const cudalog_cause *cause, const cudalog_style *style) {
    const cudalog_access *const access = cause->kernel->access;
    const cudalog_told_address *const address = cause->address;
    if (access == NULL) {
        return;
    }
    if (style->brevity >= CUDALOG_NO_ASIDES && address != NULL &&
        cudalog_word_overrun(cause) != NULL) {
        cudalog_print_near(stream, address->allocations, style);
        return;
    }
    cudalog_print_count(stream, cudalog_sprint("   It %s ", word_access(access)), access->bytes,
                        "byte", "bytes");
    if (address != NULL) {
        CUDALOG_PRINT(" at 0x%lx%s", address->value,
                      address->null ? ": a null pointer, or an offset from one" : "");
    }
    if (address != NULL && address->multiple_of != 0 && !address->null) {
        CUDALOG_PRINT(", which is a multiple of only %lu", address->multiple_of);
    }
    CUDALOG_PRINT(".\n");
    if (address != NULL) {
        cudalog_print_near(stream, address->allocations, style);
    }
}

void cudalog_print_crash(FILE *stream, const cudalog_crash *crash, const char *lead,
                         const cudalog_going *ending, const cudalog_style *style) {
    cudalog_print_headline(
        stream, lead,
        cudalog_sprint("Host code crashed on %s",
                       !crash->has_address ? "an address that Linux did not tell"
                       : crash->null       ? "a null pointer"
                                           : cudalog_sprint("the address 0x%lx", crash->address)),
        ending, style);
    cudalog_style brief = *style;
    brief.brevity = crash->allocation != NULL ? CUDALOG_ONE_CALLER : CUDALOG_WHOLE;
    cudalog_print_site(stream, &crash->where, "   at ", &brief);
    if (crash->allocation != NULL) {
        CUDALOG_PRINT("   That is %s %s", word_place(crash->allocation),
                      cudalog_word_allocation(crash->allocation));
        cudalog_print_steps(stream, crash->allocation, style);
    }
    if (crash->hint[0] != '\0') {
        cudalog_print_wrapped(stream, CUDALOG_INDENT, crash->hint, style);
    }
}
