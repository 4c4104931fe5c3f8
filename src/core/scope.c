#include "core/thread.h"
#include "lifecycle/fork_and_exit.h"

/* A push that stores nothing still counts, so that its pop does not take an outer label. */
static cudalog_status push_nothing(cudalog_status status) {
    if (cudalog_self.unstored_scopes < UINT16_MAX) {
        cudalog_self.unstored_scopes++;
    }
    return status;
}

static inline cudalog_status push(cudalog_thread *thread, const char *label) {
    const size_t depth = cudalog_self.scope_depth;
    size_t end = cudalog_self.scope_length;
    if (depth == CUDALOG_MAX_SCOPE_DEPTH || end >= CUDALOG_MAX_SCOPE_LENGTH - 1) {
        return push_nothing(CUDALOG_ERR_LIMIT);
    }
    cudalog_self.scope_depth = (uint8_t)(depth + 1);
    thread->scope_starts[depth] = (uint8_t)end;
    if (end != 0) {
        thread->scope[end++] = '/';
    }
    /* Labels are short: copying in steps, with room to overshoot, beats strlen and memcpy. */
    for (; end <= CUDALOG_MAX_SCOPE_LENGTH;
         end += CUDALOG_SCOPE_STEP, label += CUDALOG_SCOPE_STEP) {
#pragma GCC unroll 8
        for (size_t i = 0; i < CUDALOG_SCOPE_STEP; i++) {
            const char byte = label[i];
            if (byte == '\0' && end + i <= CUDALOG_MAX_SCOPE_LENGTH) {
                cudalog_self.scope_length = (uint8_t)(end + i);
                return CUDALOG_OK;
            }
            if (byte == '\0') {
                break;
            }
            thread->scope[end + i] = byte;
        }
    }
    cudalog_self.scope_length = CUDALOG_MAX_SCOPE_LENGTH;
    return CUDALOG_ERR_LIMIT;
}

__attribute__((noinline)) static cudalog_status push_with_care(const char *label) {
    if (cudalog_self.in_sink) {
        return CUDALOG_ERR_IN_SINK; /* the record being written points at the labels */
    }
    if (label == NULL) {
        return push_nothing(CUDALOG_ERR_BAD_ARGUMENT);
    }
    cudalog_host_start();
    if (cudalog_self.unstored_scopes != 0 || cudalog_thread_claim() == NULL) {
        return push_nothing(CUDALOG_ERR_LIMIT);
    }
    return push(cudalog_self.slot, label);
}

cudalog_status cudalog_scope_push(const char *label) {
    if (cudalog_self.slot == NULL || cudalog_self.in_sink || cudalog_self.unstored_scopes != 0 ||
        label == NULL) {
        return push_with_care(label);
    }
    return push(cudalog_self.slot, label);
}

cudalog_status cudalog_scope_pop(void) {
    if (cudalog_self.in_sink) {
        return CUDALOG_ERR_IN_SINK;
    }
    if (cudalog_self.unstored_scopes != 0) {
        cudalog_self.unstored_scopes--;
        return CUDALOG_OK;
    }
    if (cudalog_self.scope_depth == 0) {
        return CUDALOG_ERR_BAD_ARGUMENT;
    }
    cudalog_self.scope_length = cudalog_self.slot->scope_starts[--cudalog_self.scope_depth];
    return CUDALOG_OK;
}
