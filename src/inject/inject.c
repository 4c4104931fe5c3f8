/* libcudalog-inject.so: a copy of cudalog that starts itself in an unchanged program. */
#include "inject/answers.h"
#include "inject/calls.h"
#include "inject/dumps.h"
#include "inject/front/loader.h"
#include "inject/libraries.h"
#include "inject/modules.h"
#include "inject/news.h"
#include "inject/patch/loads.h"
#include "inject/protocol.h"
#include "inject/tracking.h"
#include "library/lifecycle/settings.h"
#include "library/os/linux/exports.h"
#include "library/os/process.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>

/* The driver calls this inside the first cuInit, and a linked copy of cudalog calls it earlier. To
 * the latter it returns whether the process is watched. */
int InitializeInjection(void);

/* The front calls this where the driver has injected a profiler in our place. */
void cudalog_join(void) __asm__(CUDALOG_JOIN_SYMBOL);

/* Each library's start-up code calls this, as inject/patch/loads.h explains. */
void cudalog_before_constructors(void) __asm__(CUDALOG_LOAD_HOOK);

static int trap_once(void *state, const cudalog_record *record) {
    static bool trapped;
    (void)state;
    if (record->role == CUDALOG_ROLE_PRIMARY && record->source == CUDALOG_SOURCE_DRIVER &&
        !trapped) {
        trapped = true;
        return raise(SIGTRAP);
    }
    return 0;
}

static void break_at_first_error(void) {
    static const cudalog_route ROUTE = {.size = sizeof ROUTE,
                                        .min_severity = CUDALOG_SEVERITY_ERROR,
                                        .kinds = CUDALOG_KIND_INCIDENT,
                                        .passive = true};
    cudalog_add_own_sink(trap_once, &ROUTE);
}

static atomic_bool started;

static void start(bool before_constructors) {
    if (atomic_exchange(&started, true)) {
        return;
    }
    const int saved_errno = errno;
    if (cudalog_injection_is_preloaded()) {
        cudalog_process_note_preloaded();
    }
    /* The acquire comes first, so that only a process that is really watched says so. */
    if (cudalog_acquire() == CUDALOG_OK) {
        cudalog_answers_start();
        cudalog_register_injected();
        cudalog_send_news(&(cudalog_news){.topic = cudalog_process_uses_cuda()
                                                       ? CUDALOG_NEWS_CUDA_STARTS
                                                       : CUDALOG_NEWS_PRELOADED},
                          -1);
        cudalog_tell_of_failures();
        if (cudalog_settings_read_choice(CUDALOG_BREAK_VARIABLE) == CUDALOG_ON) {
            break_at_first_error(); /* last, so that the outputs have the record by then */
        }
        if (cudalog_dumps_are_on()) {
            cudalog_tell_dump_places();
        }
        cudalog_hook_libraries(before_constructors);
        if (cudalog_injection_is_preloaded() && !before_constructors) {
            cudalog_catch_up(); /* a constructor may have failed a call already */
        }
        if (cudalog_injection_is_preloaded()) {
            cudalog_modules_start();
            cudalog_injected_tracking_start();
        }
    }
    errno = saved_errno;
}

/* Under LD_PRELOAD nobody calls InitializeInjection. */
__attribute__((constructor)) static void construct(void) {
    start(false);
}

static bool is_driver(cudalog_place module) {
    return cudalog_find_export(module, "cuInit") != 0;
}

/* A preloaded library's constructor runs after those of all the program's libraries, which may use
 * CUDA. So we start earlier, when the first library is about to run its constructors. That may not
 * be this library, nor the driver, which cannot be used yet. */
__attribute__((visibility("default"))) void cudalog_before_constructors(void) {
    const void *const caller = __builtin_return_address(0);
    if (!started && cudalog_injection_is_preloaded()) {
        const cudalog_place module = cudalog_locate(caller);
        if (module.name != cudalog_locate(&started).name && !is_driver(module)) {
            start(true);
        }
    }
    cudalog_follow_constructors(caller);
}

static void when_cuda_starts(void) {
    const int saved_errno = errno;
    if (!cudalog_process_uses_cuda()) {
        cudalog_process_note_cuda();
        cudalog_flush();
    }
    /* Again, since this may be a fork of the process that told of its start. */
    cudalog_send_news(&(cudalog_news){.topic = CUDALOG_NEWS_CUDA_STARTS}, -1);
    cudalog_modules_start();
    cudalog_injected_tracking_start();
    errno = saved_errno;
}

__attribute__((visibility("default"))) int InitializeInjection(void) {
    start(false);
    if (!cudalog_is_registered()) {
        return 0;
    }
    /* The caller is a linked copy of cudalog, or a driver, perhaps not the one that we hear. */
    if (!is_driver(cudalog_locate(__builtin_return_address(0)))) {
        return 1;
    }
    cudalog_calls_note_cuda();
    when_cuda_starts();
    /* To the driver, any answer but 0 means that a tool is in use, and it turns core dumps off. */
    return !cudalog_dumps_are_on();
}

__attribute__((visibility("default"))) void cudalog_join(void) {
    start(false);
    if (cudalog_is_registered()) {
        cudalog_catch_up();
        when_cuda_starts();
    }
}
