/* What Windows lacks, or where we do not know enough of it: forks, cancellation, Python's frames,
 * symbols, build ids, and the insides of NVIDIA's driver. Each answer is the one that claims
 * nothing. */
#include "library/os/driver.h"
#include "library/os/notes.h"
#include "library/os/python_stack.h"
#include "library/os/symbols.h"
#include "library/os/thread.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

// NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter)
// clang-format off
void cudalog_call_after_fork(void (*function)(void)) {}
void cudalog_tid_after_fork(void) {}
void cudalog_log_lock_prepare(const void *in_driver) {}
void cudalog_log_lock_free(int32_t tid) {}
void cudalog_disarm_callback(void *handle, const void *callback) {}

int cudalog_hold_cancel(void) { return 0; }
void cudalog_restore_cancel(int state) {}
void cudalog_leave_to_exit(cudalog_thread_handle own) {}

/* Its notice of a thread's end also comes when a fiber is deleted. */
bool cudalog_watch_thread_ends(void (*on_end)(void *value)) { return false; }
void cudalog_set_value_for_end(void *value) {}
void cudalog_stop_watching_thread_ends(void) {}

bool cudalog_is_python_module(const char *path) { return false; }
void cudalog_python_prepare(void) {}
size_t cudalog_python_stack(const cudalog_place *callers, size_t caller_count,
                            cudalog_python_frame *frames, size_t most, cudalog_python_keep keep) {
    return 0;
}

void cudalog_name_function(cudalog_frame frame, char *name, size_t size) { name[0] = '\0'; }
const uint8_t *cudalog_build_id_of(cudalog_place place, size_t *size) { return NULL; }

cudalog_shared_word cudalog_own_word;
void cudalog_visit_lasting_words(void (*visit)(cudalog_shared_word *word)) {}
cudalog_shared_word *cudalog_find_word(bool (*wanted)(const void *value, const char *module)) {
    return NULL;
}
// clang-format on
// NOLINTEND(misc-unused-parameters,readability-non-const-parameter)
