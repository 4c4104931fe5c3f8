/* What a kernel was given, and which of that a bad address lies next to. */
#include "command/common/pattern.h"
#include "command/findings/rules.h"

#include <string.h>

static double as_real(uint64_t bits, bool is_float) {
    float single;
    double whole;
    memcpy(&single, &(uint32_t){(uint32_t)bits}, sizeof single);
    memcpy(&whole, &bits, sizeof whole);
    return is_float ? single : whole;
}

/* Any other type is a struct or an enum, and its bytes may be padding. */
static const char *word_number(uint64_t value, const char *type) {
    cudalog_match found;
    if (strcmp(type, "float") == 0 || strcmp(type, "double") == 0) {
        return cudalog_sprint("%g", as_real(value, type[0] == 'f'));
    }
    if (strcmp(type, "bool") == 0) {
        return value != 0 ? "true" : "false";
    }
    if (!cudalog_search(
            "^(?:(?<unsigned>unsigned )|signed )?(?<base>char|short|int|long(?: long)?)$", type,
            &found)) {
        return "";
    }
    const char base = *cudalog_group_start(&found, "base");
    const unsigned unused = base == 'c' ? 56 : base == 's' ? 48 : base == 'i' ? 32 : 0;
    return cudalog_group_start(&found, "unsigned") != NULL
               ? cudalog_sprint("%lu", value << unused >> unused)
               : cudalog_sprint("%ld", (int64_t)(value << unused) >> unused);
}

static const char *word_value(const cudalog_clue *clue, const cudalog_told_argument *argument) {
    if (argument->is_pointer) {
        return cudalog_sprint("0x%lx", clue->count);
    }
    if (clue->argument.size == 0 || argument->type[0] != '\0') {
        return clue->argument.size != 0 ? word_number(clue->count, argument->type) : "";
    }
    char text[32];
    cudalog_buffer out = cudalog_buffer_over(text, sizeof text);
    cudalog_put_argument(&out, clue->count, clue->argument.size);
    cudalog_buffer_end(&out);
    return cudalog_keep(text);
}

static const cudalog_told_allocation *describe_target(const cudalog_clue *clue,
                                                      cudalog_sites *sites) {
    cudalog_told_allocation *const allocation = CUDALOG_NEW(cudalog_told_allocation);
    allocation->bytes = clue->bytes;
    allocation->tensor = clue->argument.points_into == CUDALOG_INTO_TENSOR;
    allocation->allocator = allocation->tensor ? "" : cudalog_framework_of(clue->site);
    *CUDALOG_ADD(cudalog_step, allocation->pointer) =
        (cudalog_step){CUDALOG_STEP_ALLOCATED, cudalog_describe_site(sites, clue->site)};
    if (clue->argument.released != CUDALOG_NOT_RELEASED) {
        *CUDALOG_ADD(cudalog_step, allocation->pointer) = (cudalog_step){
            clue->argument.released == CUDALOG_RELEASED_BY_FREE ? CUDALOG_STEP_FREED
                                                                : CUDALOG_STEP_DESTROYED,
            cudalog_describe_site(sites, clue->argument.released_at)};
    }
    return allocation;
}

void cudalog_add_argument(const cudalog_clue *clue, cudalog_texts types, cudalog_sites *sites,
                          cudalog_told_launch *launch) {
    cudalog_told_argument *const argument = CUDALOG_ADD(cudalog_told_argument, launch->arguments);
    const cudalog_target_kind target = clue->argument.points_into;
    argument->position = clue->argument.position;
    if (argument->position - 1 < types.count) {
        argument->type = types.items[argument->position - 1];
    }
    const bool has_pointers_type =
        cudalog_has("\\*(?: (?:const|restrict|volatile))*$", argument->type);
    argument->host =
        target == CUDALOG_INTO_HOST && (has_pointers_type || argument->type[0] == '\0');
    if (target == CUDALOG_INTO_ALLOCATION || target == CUDALOG_INTO_TENSOR) {
        argument->allocation = describe_target(clue, sites);
        argument->offset = clue->argument.offset;
        argument->address = clue->bytes != 0 ? clue->count - argument->offset : 0;
        launch->given_freed_memory |= cudalog_was_released(argument->allocation);
    }
    argument->is_pointer = has_pointers_type || argument->host || argument->allocation != NULL;
    argument->null = has_pointers_type && clue->count == 0 && clue->argument.size != 0;
    argument->value = word_value(clue, argument);
}

/* How far the range lies outside it: 0 if it is inside, and UINT64_MAX if that is too far to tell
 * anything. */
static uint64_t distance_to(const cudalog_told_argument *argument, uint64_t start, uint64_t size) {
    const uint64_t bytes = argument->allocation != NULL ? argument->allocation->bytes : 0;
    const uint64_t end = argument->address + bytes;
    const uint64_t distance = start >= end                        ? start - end + 1
                              : start + size <= argument->address ? argument->address - start
                                                                  : 0;
    return bytes != 0 && distance <= (bytes > CUDALOG_GPU_BLOCK ? bytes : CUDALOG_GPU_BLOCK)
               ? distance
               : UINT64_MAX;
}

void cudalog_prefer_arguments(const cudalog_suspects *suspects, uint64_t start, uint64_t size,
                              cudalog_told_allocations *near) {
    const cudalog_told_launch *const kernel = cudalog_guilty_kernel(suspects);
    const cudalog_told_argument *nearest[3] = {NULL}; /* around it, below it and above it */
    for (size_t i = 0; kernel != NULL && i < kernel->arguments.count; i++) {
        const cudalog_told_argument *const one = kernel->arguments.items[i];
        const uint64_t distance = distance_to(one, start, size);
        const size_t side = distance == 0 ? 0 : one->address < start ? 1 : 2;
        if (distance <
            (nearest[side] != NULL ? distance_to(nearest[side], start, size) : UINT64_MAX)) {
            nearest[side] = one;
        }
    }
    cudalog_told_allocations found = {0};
    for (size_t side = 0; side < CUDALOG_COUNT_OF(nearest); side++) {
        const cudalog_told_argument *const one = nearest[side];
        if (one != NULL && (side == 0 || nearest[0] == NULL)) {
            cudalog_told_allocation *const told = CUDALOG_ADD(cudalog_told_allocation, found);
            const int64_t distance = (int64_t)distance_to(one, start, size);
            *told = *one->allocation;
            told->argument = one->position;
            told->bytes_past = side == 1 ? distance - 1 : CUDALOG_UNKNOWN;
            told->bytes_before = side == 2 ? distance : CUDALOG_UNKNOWN;
        }
    }
    /* Other memory that the address is in says as much, as when it was freed. */
    const cudalog_told_allocation *const first = CUDALOG_FIRST(*near);
    if (found.count != 0 && nearest[0] == NULL && first != NULL && first->bytes_past < 0 &&
        first->bytes_before < 0) {
        *CUDALOG_PUSH(found) = near->items[0];
    }
    *near = found.count != 0 ? found : *near;
}
