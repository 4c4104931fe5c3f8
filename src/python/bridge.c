#include "python/bridge.h"

#include "library/base/escape.h"
#include "library/core/call_site.h"
#include "library/core/state.h"
#include "library/lifecycle/injection.h"
#include "library/lifecycle/tracking.h"
#include "library/os/thread.h"
#include "library/record/sentence.h"
#include "library/routing/inside.h"
#include "library/sources/driver.h"
#include "python/mailbox.h"

#include <signal.h>
#include <stdatomic.h>

static _Atomic uint32_t wanted_kinds;
static CUDALOG_THREAD_LOCAL bool catching_up;

static int write_record(void *state, const cudalog_record *record) {
    (void)state;
    if (record->kind != CUDALOG_KIND_NOTICE && (record->kind & wanted_kinds) == 0) {
        return 0;
    }
    cudalog_record placed = *record;
    if (record->kind == CUDALOG_KIND_MESSAGE && !catching_up) {
        /* A log record has its Python line, whatever the view. */
        cudalog_call_site_capture(&placed, cudalog_driver_address());
    }
    cudalog_mailbox_put(&placed, record->tid == cudalog_tid());
    return 0;
}

cudalog_status cudalog_bridge_listen(uint32_t kinds) {
    static const cudalog_sink_vtable VTABLE = {.size = sizeof VTABLE, .write = write_record};
    static const cudalog_route ROUTE = {.size = sizeof ROUTE,
                                        .kinds = CUDALOG_KIND_MESSAGE | CUDALOG_KIND_INCIDENT,
                                        .call_sites = true};
    static cudalog_sink *sink; /* once added it stays, and costs nothing with no hold */
    cudalog_status status = CUDALOG_OK;
    if (sink == NULL && (status = cudalog_sink_create(&VTABLE, NULL, &sink)) == CUDALOG_OK &&
        (status = cudalog_add_sink(sink, &ROUTE)) != CUDALOG_OK) {
        cudalog_sink_destroy(sink);
        sink = NULL;
    }
    wanted_kinds = kinds;
    return status;
}

bool cudalog_bridge_set_delivering(bool delivering) {
    const bool before = cudalog_is_inside_sink();
    cudalog_set_inside_sink(delivering);
    return before;
}

bool cudalog_bridge_is_watched(void) {
    return cudalog_start_injected_copy();
}

void cudalog_bridge_take_explanation(char *buffer, size_t size) {
    cudalog_explain_last(buffer, size);
    cudalog_explain_clear(); /* or the next call would tell of an earlier failure */
}

void cudalog_bridge_describe_fault(char *buffer, size_t size) {
    cudalog_buffer out = cudalog_buffer_over(buffer, size);
    if (!cudalog_is_inside_sink() && cudalog_dispatch_lock()) {
        if (cudalog_dispatch.assembler.roots.slots[0].sequence != 0) {
            cudalog_put_text(&out, cudalog_dispatch.root_notes[0].sentence);
            cudalog_put_hint(&out, cudalog_dispatch.root_notes[0].hint);
        }
        cudalog_dispatch_unlock();
    }
    cudalog_buffer_end(&out);
}

cudalog_status cudalog_bridge_register(void) {
    return cudalog_register();
}

cudalog_status cudalog_bridge_unregister(void) {
    return cudalog_unregister();
}

/* Python's acquires are the program's own, as in explained(), so CUDALOG_TRACK counts for them. */
cudalog_status cudalog_bridge_acquire(void) {
    const cudalog_status status = cudalog_acquire();
    if (status == CUDALOG_OK) {
        cudalog_track_if_asked();
    }
    return status;
}

cudalog_status cudalog_bridge_release(void) {
    return cudalog_release();
}

cudalog_status cudalog_bridge_track(void) {
    return cudalog_track();
}

cudalog_status cudalog_bridge_flush(void) {
    return cudalog_flush();
}

cudalog_status cudalog_bridge_catch_up(void) {
    catching_up = true;
    const cudalog_status status = cudalog_catch_up();
    catching_up = false;
    return status;
}

cudalog_status cudalog_bridge_scope_push(const char *label) {
    return cudalog_scope_push(label);
}

cudalog_status cudalog_bridge_scope_pop(void) {
    return cudalog_scope_pop();
}

const char *cudalog_bridge_status_string(cudalog_status status) {
    return cudalog_status_string(status);
}

void cudalog_handlers_replace(void *set_handler, int number, const void *expected, void *wanted) {
    struct sigaction kept;
    sigaction(number, NULL, &kept);
    void *const found = PyObject_CallFunction(set_handler, "iO", number, wanted);
    if (found == expected) {
        sigaction(number, &kept, NULL);
    } else if (found != NULL) { /* the program has chosen another meanwhile */
        Py_DecRef(PyObject_CallFunction(set_handler, "iO", number, found));
    }
    Py_DecRef(found);
}
