/* What CUDALOG_CHECK calls. The incident of a failing call reaches the sinks before that call
 * returns, so every copy that may hear it learns the site first. */
#include "library/core/check.h"
#include "library/core/explain.h"
#include "library/incident/codes.h"
#include "library/lifecycle/copies.h"
#include "library/lifecycle/emit.h"
#include "library/lifecycle/settings.h"
#include "library/routing/inside.h"
#include "library/sinks/stderr.h"

#define OPENING "cudalog: "

void cudalog_check_begin(const char *site) {
    cudalog_check_push(site);
    for (size_t i = 0; i < cudalog_peer_count; i++) {
        const cudalog_copy *const peer = cudalog_peer(i);
        if (peer != NULL) {
            peer->check_push(site);
        }
    }
}

void cudalog_check_leave(const char *site) {
    cudalog_check_pop(site);
    for (size_t i = 0; i < cudalog_peer_count; i++) {
        const cudalog_copy *const peer = cudalog_peer(i);
        if (peer != NULL) {
            peer->check_pop(site);
        }
    }
}

/* Returns whether an output has it. If not, `line` says it, or is empty. */
static bool tell_sinks(const char *site, int result, const void *caller, char *line, size_t size) {
    const cudalog_copy *first = cudalog_listening_copy();
    if (first == NULL && cudalog_admit_own_lines() == CUDALOG_OK) {
        first = &cudalog_this_copy;
    }
    bool has_output = first != NULL && first->explain_check(site, result, caller, line, size);
    for (size_t i = 0; i < cudalog_peer_count; i++) {
        const cudalog_copy *const peer = cudalog_peer(i);
        if (peer != NULL && peer != first && peer->is_listening()) {
            has_output |= peer->explain_check(site, result, caller, NULL, 0);
        }
    }
    return has_output;
}

__attribute__((noinline)) static void tell_of_check(const char *site, int result,
                                                    const void *caller) {
    const cudalog_errors_before errors = cudalog_save_errors();
    char line[CUDALOG_SENTENCE_SIZE + 1024] = OPENING;
    cudalog_buffer text =
        cudalog_buffer_over(line + strlen(OPENING), sizeof line - sizeof OPENING CUDALOG_LINE_END);
    if ((cudalog_is_inside_sink() || !tell_sinks(site, result, caller, text.data, text.size)) &&
        cudalog_settings_read_choice("CUDALOG_STDERR") != CUDALOG_OFF) {
        if (text.data[0] == '\0') {
            cudalog_put_bare_check(&text, site, result);
            cudalog_buffer_end(&text);
        }
        const size_t length = strlen(line);
        memcpy(line + length, CUDALOG_LINE_END, sizeof CUDALOG_LINE_END);
        const int cancel_state = cudalog_hold_cancel();
        cudalog_stderr_write(line, length + strlen(CUDALOG_LINE_END));
        cudalog_restore_cancel(cancel_state);
    }
    cudalog_restore_errors(errors);
}

int cudalog_check_end(const char *site, int result) {
    if (result != 0 && result != CUDALOG_CUDA_ERROR_NOT_READY) {
        tell_of_check(site, result, __builtin_return_address(0));
    }
    cudalog_check_leave(NULL);
    return result;
}
