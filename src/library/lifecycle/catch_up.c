#include "library/core/dispatch.h"
#include "library/core/state.h"
#include "library/lifecycle/control.h"
#include "library/os/driver.h"
#include "library/os/process.h"
#include "library/record/status.h"
#include "library/sources/backlog.h"

#include <stdlib.h>

typedef struct {
    cudalog_backlog backlog;
    /* A thread's is at the index of its first line. */
    cudalog_pending pending[CUDALOG_BACKLOG_LINES];
} workspace;

static void deliver_line(workspace *space, size_t index) {
    const struct cudalog_backlog_line *const line = &space->backlog.lines[index];
    size_t first_of_thread = 0;
    while (space->backlog.lines[first_of_thread].thread != line->thread) {
        first_of_thread++;
    }
    char text[CUDALOG_LINE_SIZE];
    cudalog_copy_string(text, sizeof text, line->text);
    cudalog_record message = cudalog_blank_record(CUDALOG_KIND_MESSAGE);
    message.severity = line->severity;
    /* As CUlogLevel numbers them. */
    message.driver_level = line->severity == CUDALOG_SEVERITY_WARNING;
    message.pid = cudalog_pid();
    message.tid = line->thread == cudalog_thread_in_drivers_log() ? cudalog_tid() : 0;
    message.text = text;
    message.length = strlen(text);
    message.time_ns = line->time_ns;
    cudalog_dispatch_earlier(&message, &space->pending[first_of_thread]);
}

static void deliver(workspace *space) {
    /* With neither, the driver may not have answered. */
    if (space->backlog.lost + space->backlog.count != 0) {
        cudalog_backlog_forget();
    }
    if (space->backlog.lost != 0) {
        char text[CUDALOG_DROPPED_NOTICE_SIZE];
        const cudalog_record notice = cudalog_dropped_notice(
            text, space->backlog.lost, "the driver's own buffer had rolled over");
        cudalog_routes_offer(&cudalog_dispatch.routes, &notice);
    }
    for (size_t i = 0; i < space->backlog.count; i++) {
        deliver_line(space, i);
    }
    for (size_t i = 0; i < space->backlog.count; i++) {
        cudalog_dispatch_earlier_end(&space->pending[i]);
    }
}

static cudalog_status catch_up(cudalog_deadline deadline) {
    if (cudalog_is_wrong(!cudalog_controlled.registered && cudalog_controlled.acquires == 0,
                         "cudalog_catch_up needs a register or an acquire first.")) {
        return CUDALOG_ERR_BAD_ARGUMENT;
    }
    /* A thread that is stuck in a sink may hold the driver's lock, which has no deadline. */
    if (!cudalog_dispatch_lock_until(deadline)) {
        return CUDALOG_ERR_TIMEOUT;
    }
    cudalog_dispatch_unlock();
    workspace *const space = calloc(1, sizeof *space);
    if (space == NULL) {
        return CUDALOG_ERR_NO_MEMORY;
    }
    cudalog_backlog_read(&space->backlog);
    const bool locked = cudalog_dispatch_lock_until(deadline);
    if (locked) {
        deliver(space);
        cudalog_dispatch_unlock();
    }
    free(space);
    return locked ? CUDALOG_OK : CUDALOG_ERR_TIMEOUT;
}

cudalog_status cudalog_catch_up(void) {
    return cudalog_with_control(catch_up);
}
