#include "core/dispatch.h"

#include "os/lock.h"
#include "os/process.h"
#include "routing/routes.h"
#include "routing/stats.h"

#include <errno.h>

static void on_incident(void *context, const cudalog_emitted *emitted);

static atomic_bool gate_open;
static _Atomic uint64_t opened_after;

/* All guarded by the dispatch lock. */
cudalog_rules cudalog_active_rules;
static cudalog_assembler assembler = {.rules = &cudalog_active_rules, .emit = on_incident};
static cudalog_root_note root_notes[CUDALOG_MAX_ROOTS];

static void on_incident(void *context, const cudalog_emitted *emitted) {
    (void)context;
    const cudalog_record *const incident = emitted->incident;
    cudalog_root_note *const root =
        emitted->root_slot != CUDALOG_NO_ROOT ? &root_notes[emitted->root_slot] : NULL;
    if (root != NULL && incident->role == CUDALOG_ROLE_PRIMARY) {
        root->hint = incident->hint;
        root->tid = incident->tid;
        cudalog_copy_string(root->sentence, sizeof root->sentence, incident->text);
    }
    if (!emitted->late && cudalog_self.slot != NULL) {
        cudalog_history_add(&cudalog_self.slot->history, incident, root);
    }
    cudalog_routes_offer(incident, !emitted->late);
}

static cudalog_thread *own_slot(void) {
    if (cudalog_self.slot == NULL) {
        cudalog_thread_claim();
    }
    if (cudalog_threads_crowded()) {
        cudalog_threads_finish(&assembler, CUDALOG_OF_ENDED_THREADS);
        return cudalog_self.slot != NULL ? cudalog_self.slot : cudalog_thread_claim();
    }
    return cudalog_self.slot;
}

static void dispatch(cudalog_severity severity, int32_t level, const char *text, size_t length) {
    char copy[CUDALOG_LINE_SIZE];
    cudalog_thread *const thread = own_slot();
    cudalog_buffer out = cudalog_buffer_over(copy, sizeof copy);
    cudalog_put_bytes(&out, text, length);

    cudalog_record message = cudalog_blank_record(CUDALOG_KIND_MESSAGE);
    message.severity = severity;
    message.driver_level = level;
    message.pid = cudalog_pid();
    message.tid = cudalog_tid();
    message.text = copy;
    message.length = cudalog_buffer_end(&out);
    message.sequence = ++assembler.sequence;
    message.time_ns = cudalog_clock(CLOCK_REALTIME);
    if (thread != NULL && cudalog_self.scope_length != 0) {
        thread->scope[cudalog_self.scope_length] = '\0';
        message.scope = thread->scope;
    }

    cudalog_count(&cudalog_lines_dispatched);
    cudalog_routes_offer(&message, false);
    cudalog_assemble(&assembler, thread != NULL ? &thread->pending : NULL, &message);
    if (thread != NULL) {
        atomic_store_explicit(&thread->unfinished, thread->pending.lines != 0,
                              memory_order_release);
    }
}

/* Runs on the failing thread, under the driver's lock. Nothing that it calls may be a cancellation
 * point, except a sink, around which cudalog_sink_write holds cancellation off. */
void cudalog_trampoline(cudalog_severity severity, int32_t level, const char *text, size_t length) {
    if (!gate_open) {
        return;
    }
    if (cudalog_self.in_sink) { /* a CUDA call that fails in a sink re-enters the callback */
        cudalog_lines_dropped++;
        return;
    }
    const int saved_errno = errno; /* the driver does not restore it */
    cudalog_self.in_sink = true;
    /* The time limit ends the deadlock with a flushing sink that breaks the rules and calls CUDA.
     */
    if (cudalog_try_lock(&cudalog_dispatch_lock) ||
        cudalog_lock_until(&cudalog_dispatch_lock, cudalog_deadline_in(CUDALOG_TIME_LIMIT))) {
        if (gate_open) {
            dispatch(severity, level, text, length);
        }
        cudalog_unlock(&cudalog_dispatch_lock);
    } else {
        cudalog_lines_dropped++;
    }
    cudalog_self.in_sink = false;
    errno = saved_errno;
}

bool cudalog_gate_is_open(void) {
    return gate_open;
}

void cudalog_gate_close(void) {
    gate_open = false;
}

cudalog_status cudalog_gate_open(const cudalog_rule_set *rules, cudalog_deadline deadline) {
    if (!cudalog_lock_until(&cudalog_dispatch_lock, deadline)) {
        return CUDALOG_ERR_TIMEOUT;
    }
    cudalog_rule_set_copy(&cudalog_active_rules.environment, rules);
    /* What happened while it was closed is unknown, so nothing from before is relied on. */
    assembler.roots = (cudalog_roots){0};
    opened_after = assembler.sequence;
    gate_open = true;
    cudalog_unlock(&cudalog_dispatch_lock);
    return CUDALOG_OK;
}

uint64_t cudalog_gate_opened_after(void) {
    return opened_after;
}

cudalog_status cudalog_dispatch_flush(cudalog_whose whose, cudalog_deadline deadline) {
    if (!cudalog_lock_until(&cudalog_dispatch_lock, deadline)) {
        return CUDALOG_ERR_TIMEOUT;
    }
    cudalog_self.in_sink = true;
    cudalog_threads_finish(&assembler, whose);
    cudalog_routes_begin_flush();
    cudalog_self.in_sink = false;
    cudalog_unlock(&cudalog_dispatch_lock);
    return cudalog_routes_await_flush(deadline) ? CUDALOG_OK : CUDALOG_ERR_TIMEOUT;
}

void cudalog_dispatch_after_fork(void) {
    assembler.roots = (cudalog_roots){0};
    assembler.sequence = 0;
    opened_after = 0;
}
