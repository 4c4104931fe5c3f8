#include "command/common/terminal.h"
#include "command/common/text.h"
#include "command/print/parts.h"

#include <stdio.h>

/* The line that reserved a framework's block says nothing of what is in it now. */
static const char *word_target(const cudalog_told_argument *argument) {
    const cudalog_told_allocation *const allocation = argument->allocation;
    if (allocation->allocator[0] != '\0') {
        return cudalog_sprint("%s in %s's memory", argument->value, allocation->allocator);
    }
    const cudalog_users_line *const made = allocation->pointer.items[0]->where.place;
    return cudalog_sprint(
        "%s%s%s%s%s%s", argument->offset != 0 ? cudalog_name_bytes((int64_t)argument->offset) : "",
        argument->offset != 0 ? " into " : "", allocation->tensor ? "a tensor of " : "",
        cudalog_name_bytes((int64_t)allocation->bytes), made != NULL ? " made at " : "",
        made != NULL ? cudalog_word_place(&made->call, false) : "");
}

static const char *word_argument(const cudalog_told_argument *argument) {
    return cudalog_was_released(argument->allocation) ? "freed memory"
           : argument->allocation != NULL             ? word_target(argument)
           : argument->host                           ? "host memory"
           : argument->null                           ? "null"
           : argument->value[0] != '\0'               ? argument->value
                                                      : "{...}";
}

void cudalog_print_arguments(FILE *stream, const cudalog_told_launch *launch, const char *indent,
                             uint32_t told_apart, const cudalog_style *style) {
    cudalog_texts words = {0};
    bool tells = false;
    CUDALOG_EACH(argument, launch->arguments) {
        *CUDALOG_PUSH(words) = word_argument(argument);
        tells |= argument->value[0] != '\0' && !cudalog_was_released(argument->allocation);
    }
    const bool has_room =
        style->brevity <
        (told_apart != 0 || launch->given_freed_memory ? CUDALOG_NO_ASIDES : CUDALOG_BAREST);
    if (tells && has_room && launch->arguments.items[words.count - 1]->position == words.count) {
        cudalog_print_wrapped(stream, cudalog_sprint("%sgiven ", indent),
                              cudalog_sprint("(%s)", cudalog_join(words, SIZE_MAX, ", ")), style);
    }
    CUDALOG_EACH(argument, launch->arguments) {
        if (cudalog_was_released(argument->allocation) && argument->position != told_apart) {
            CUDALOG_PRINT("%sargument %u points into %s that had gone", indent, argument->position,
                          cudalog_word_allocation(argument->allocation));
            cudalog_print_steps(stream, argument->allocation, style);
        }
    }
}
