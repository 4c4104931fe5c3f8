#include "library/lifecycle/copies.h"

#include "library/core/check.h"
#include "library/core/dispatch.h"
#include "library/core/explain.h"
#include "library/core/gate.h"
#include "library/core/scope.h"
#include "library/lifecycle/injection.h"
#include "library/os/host.h"
#include "library/os/notes.h"
#include "library/routing/inside.h"

const cudalog_copy cudalog_this_copy = {cudalog_gate_is_open,       cudalog_explain_here,
                                        cudalog_explain_clear_here, cudalog_scope_push_here,
                                        cudalog_scope_pop_here,     cudalog_check_push,
                                        cudalog_check_pop,          cudalog_explain_check};

static int32_t loading_process;

void cudalog_copy_publish(bool is_there) {
    cudalog_own_word = is_there ? &cudalog_this_copy : NULL;
}

__attribute__((constructor(101))) static void note_loading_process(void) {
    loading_process = cudalog_ask_for_pid();
}

static bool is_listening_copy(const void *copy, const char *module) {
    (void)module;
    return ((const cudalog_copy *)copy)->is_listening();
}

static bool is_injected_copy(const void *copy, const char *module) {
    (void)copy;
    return cudalog_is_injection_path(module);
}

void cudalog_meet_injected_copy(void) {
    cudalog_add_peer(cudalog_find_word(is_injected_copy));
}

/* A forked child may find the loader's lock held for good. */
const cudalog_copy *cudalog_listening_copy(void) {
    if (cudalog_gate_is_open()) {
        return &cudalog_this_copy;
    }
    for (size_t i = 0; i < cudalog_peer_count; i++) {
        const cudalog_copy *const peer = cudalog_peer(i);
        if (peer != NULL && peer->is_listening()) {
            return peer;
        }
    }
    if (cudalog_is_inside_sink() || cudalog_ask_for_pid() != loading_process) {
        return NULL;
    }
    const int cancel_state = cudalog_hold_cancel();
    cudalog_shared_word *const word = cudalog_find_word(is_listening_copy);
    cudalog_restore_cancel(cancel_state);
    cudalog_add_peer(word);
    return word != NULL ? *word : NULL;
}

/* Lines that were emitted are this copy's, whoever listens to the driver. */
static size_t explain_anywhere(int result, char *buffer, size_t size) {
    const size_t length = cudalog_explain_here(result, buffer, size);
    const cudalog_copy *const copy = length == 0 && result != 0 ? cudalog_listening_copy() : NULL;
    return copy != NULL && copy != &cudalog_this_copy ? copy->explain(result, buffer, size)
                                                      : length;
}

size_t cudalog_explain(int result, char *buffer, size_t size) {
    return explain_anywhere(result != CUDALOG_ANY_RESULT ? result : 0, buffer, size);
}

size_t cudalog_explain_last(char *buffer, size_t size) {
    return explain_anywhere(CUDALOG_ANY_RESULT, buffer, size);
}

void cudalog_explain_clear(void) {
    cudalog_explain_clear_here();
    const cudalog_copy *const copy = cudalog_listening_copy();
    if (copy != NULL && copy != &cudalog_this_copy) {
        copy->explain_clear();
    }
}
