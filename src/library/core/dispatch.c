#include "library/core/dispatch.h"

#include "library/core/amend.h"
#include "library/core/call_site.h"
#include "library/core/check.h"
#include "library/core/gate.h"
#include "library/core/state.h"
#include "library/os/process.h"
#include "library/routing/inside.h"
#include "library/sources/driver.h"

/* What the assembler's callback needs to know about the call that it runs in. */
typedef struct {
    cudalog_stack_start start; /* all NULL: the stack is not that of the failing call */
    int explained_result;      /* what this thread's left-over lines explain, or 0 */
} occasion;

static bool is_in_call(const occasion *now) {
    return now->start.source != NULL || now->start.caller != NULL;
}

static void remember(const cudalog_emitted *emitted, const occasion *now) {
    cudalog_record incident;
    const cudalog_record *remembered = emitted->incident;
    if (now->explained_result != 0) {
        incident = *remembered;
        incident.code = now->explained_result;
        remembered = &incident;
    }
    /* A follow-on with no note of its root is a check's, and repeats what is remembered. */
    if (cudalog_self.slot != NULL && remembered->tid == cudalog_tid() &&
        (remembered->role != CUDALOG_ROLE_FOLLOW_ON || emitted->root != NULL)) {
        cudalog_history_add(&cudalog_self.slot->history, remembered, emitted->root);
    }
}

static void on_incident(void *context, const cudalog_emitted *emitted) {
    const occasion *const now = context;
    cudalog_record *const incident = emitted->incident;
    /* Lines that were left over come from a call that has returned. They explain no later one. */
    if (!emitted->late || (now != NULL && now->explained_result != 0)) {
        remember(emitted, now);
    }
    const cudalog_routes *const routes = &cudalog_dispatch.routes;
    if (emitted->late || !is_in_call(now)) {
        cudalog_routes_offer(routes, incident);
        return;
    }
    const cudalog_site_wish wish = cudalog_routes_want_call_site(routes, incident);
    if (wish != CUDALOG_NO_SITE) {
        cudalog_call_site_from(incident, now->start, wish == CUDALOG_FRAMES_AND_CALLER);
    }
    cudalog_routes_offer(routes, incident);
    if (incident->line != 0) {
        cudalog_checking.has_output |= cudalog_routes_have_output_for(routes, incident);
    }
    if (routes->has_queue && incident->severity >= CUDALOG_SEVERITY_ERROR &&
        (incident->role == CUDALOG_ROLE_PRIMARY || incident->line != 0)) {
        cudalog_routes_hand_over(routes, incident);
    }
}

static void on_primary(void *context, cudalog_record *incident) {
    if (is_in_call(context) && incident->source == CUDALOG_SOURCE_DRIVER) {
        cudalog_amend(incident);
    }
}

/* A call that succeeds may probe on its way, so only the check's end can tell what a probe means.
 */
static void on_role(void *context, cudalog_record *incident, cudalog_buffer *sentence) {
    cudalog_check_state *const check = &cudalog_checking;
    if (check->site == NULL || !is_in_call(context)) {
        return;
    }
    if (incident->role == CUDALOG_ROLE_ROUTINE) {
        check->heard_probe = true;
    } else if (incident->severity >= CUDALOG_SEVERITY_ERROR) {
        cudalog_check_stamp(check->site, incident, sentence);
        check->stamped = true;
        check->told_result = 0;
    }
}

static void tell_of_lost_lines(void) {
    const uint64_t untold = cudalog_dispatch.lines_lost - cudalog_dispatch.lines_lost_told;
    if (untold != 0) {
        char text[CUDALOG_DROPPED_NOTICE_SIZE];
        const cudalog_record notice =
            cudalog_dropped_notice(text, untold, "too many threads are alive");
        cudalog_dispatch.lines_lost_told += untold;
        cudalog_routes_offer(&cudalog_dispatch.routes, &notice);
    }
}

/* With nowhere to keep a cause, a probe would fall apart into errors. So no incident is made. */
static void lose_line(void) {
    const uint64_t lost = ++cudalog_dispatch.lines_lost;
    cudalog_count_unrouted();
    if ((lost & (lost - 1)) == 0) { /* the first, second, fourth, eighth and so on */
        tell_of_lost_lines();
    }
}

static inline cudalog_thread *own_slot(void) {
    if (cudalog_threads_crowded()) {
        cudalog_threads_finish(&cudalog_dispatch.assembler, CUDALOG_OF_ENDED_THREADS);
    }
    return cudalog_self.slot != NULL ? cudalog_self.slot : cudalog_thread_claim();
}

static void offer_message(cudalog_record *message) {
    cudalog_assembler_number(&cudalog_dispatch.assembler, message);
    cudalog_routes_offer(&cudalog_dispatch.routes, message);
}

static inline void assemble(cudalog_pending *pending, cudalog_record *message,
                            const cudalog_line_facts *facts, occasion now) {
    cudalog_dispatch.assembler.context = &now;
    cudalog_assemble(&cudalog_dispatch.assembler, pending, message, facts);
    cudalog_dispatch.assembler.context = NULL;
}

static inline void add_who_and_when(cudalog_record *record) {
    record->pid = cudalog_pid();
    record->tid = cudalog_tid();
    record->time_ns = cudalog_clock(CUDALOG_WALL_CLOCK);
    record->scope = cudalog_self.scope_length != 0 ? cudalog_self.slot->scope : "";
}

static void dispatch(const cudalog_source_line *line, const void *caller) {
    char text[CUDALOG_LINE_SIZE];
    cudalog_thread *const thread = own_slot();
    cudalog_buffer out = cudalog_buffer_over(text, sizeof text);
    cudalog_put_bytes(&out, line->text, line->length);
    cudalog_count_received();

    cudalog_record message = cudalog_blank;
    message.kind = CUDALOG_KIND_MESSAGE;
    message.source = line->source;
    message.severity = line->severity;
    message.driver_level = line->level;
    message.text = text;
    message.length = cudalog_buffer_end(&out);
    add_who_and_when(&message);
    const cudalog_line_facts facts = {message.time_ns - cudalog_time_in_sinks(),
                                      caller == NULL ? cudalog_runtime_is_logging : NULL, line->api,
                                      line->status};
    offer_message(&message);
    if (thread == NULL) {
        lose_line();
        return;
    }
    assemble(&thread->pending, &message, &facts, (occasion){.start = {line->address, caller}});
    /* Pairs with the loads of threads that look for unfinished lines without the lock. */
    atomic_store_explicit(&thread->unfinished, thread->pending.lines != 0, memory_order_release);
}

/* Runs on the failing thread, and for the driver under its lock. Nothing that it calls may be a
 * cancellation point, unless it holds cancellation off, as the calls into sinks do. */
void cudalog_trampoline(const cudalog_source_line *line) {
    const cudalog_tracker *const tracker = cudalog_chosen_tracker;
    if (!cudalog_gate_is_open() || (tracker != NULL && tracker->is_in_own_call())) {
        return;
    }
    const cudalog_errors_before errors = cudalog_save_errors(); /* the driver does not restore it */
    /* A CUDA call that fails in a sink re-enters the callback. */
    if (cudalog_is_inside_sink() || !cudalog_dispatch_lock()) {
        cudalog_count_unheard();
    } else {
        if (cudalog_gate_is_open()) {
            if (!cudalog_process_uses_cuda()) {
                cudalog_process_note_cuda();
                cudalog_routes_begin_flush(&cudalog_dispatch.routes, CUDALOG_TELLS_OF_PROCESS);
            }
            dispatch(line, NULL);
        }
        cudalog_dispatch_unlock();
    }
    cudalog_restore_errors(errors);
}

cudalog_status cudalog_dispatch_own_line(const cudalog_source_line *line, const void *caller) {
    if (!cudalog_dispatch_lock()) {
        return CUDALOG_ERR_TIMEOUT;
    }
    if (cudalog_gate_is_live()) {
        dispatch(line, caller);
    }
    cudalog_dispatch_unlock();
    return CUDALOG_OK;
}

void cudalog_dispatch_result(const cudalog_record *failure, const void *caller) {
    if (cudalog_is_inside_sink() || !cudalog_dispatch_lock()) {
        return;
    }
    cudalog_thread *const thread = cudalog_gate_is_live() ? own_slot() : NULL;
    if (thread != NULL) {
        cudalog_record incident = *failure;
        incident.severity = CUDALOG_SEVERITY_ERROR;
        add_who_and_when(&incident);
        cudalog_dispatch.assembler.context = &(occasion){.start.caller = caller};
        cudalog_assemble_result(&cudalog_dispatch.assembler, &thread->pending, &incident,
                                incident.time_ns - cudalog_time_in_sinks());
        cudalog_dispatch.assembler.context = NULL;
        thread->unfinished = false;
    }
    cudalog_dispatch_unlock();
}

void cudalog_dispatch_earlier(cudalog_record *message, cudalog_pending *pending) {
    cudalog_count_received();
    own_slot();
    offer_message(message);
    assemble(pending, message, &(const cudalog_line_facts){.clock_ns = message->time_ns},
             (occasion){0});
}

static void finish(cudalog_pending *pending, int explained_result) {
    cudalog_dispatch.assembler.context = &(occasion){.explained_result = explained_result};
    cudalog_assemble_rest(&cudalog_dispatch.assembler, pending);
    cudalog_dispatch.assembler.context = NULL;
}

void cudalog_dispatch_earlier_end(cudalog_pending *pending) {
    finish(pending, CUDALOG_ANY_RESULT);
}

void cudalog_dispatch_finish_own(int result) {
    cudalog_thread *const thread = cudalog_self.slot;
    if (!thread->unfinished || cudalog_is_inside_sink() || !cudalog_dispatch_lock()) {
        return;
    }
    if (cudalog_gate_is_live()) {
        const uint64_t now = cudalog_clock(CUDALOG_WALL_CLOCK) - cudalog_time_in_sinks();
        finish(&thread->pending, now <= thread->pending.expiry ? result : 0);
        thread->unfinished = false;
    }
    cudalog_dispatch_unlock();
}

cudalog_status cudalog_dispatch_begin(const cudalog_rule_set *rules, cudalog_deadline deadline) {
    if (!cudalog_dispatch_lock_until(deadline)) {
        return CUDALOG_ERR_TIMEOUT;
    }
    cudalog_assembler *const assembler = &cudalog_dispatch.assembler;
    cudalog_rule_set_copy(&cudalog_dispatch.rules.environment, rules);
    /* What happened while the gate was closed is unknown, so nothing from before is relied on. */
    *assembler = (cudalog_assembler){.rules = &cudalog_dispatch.rules,
                                     .emit = on_incident,
                                     .amend = on_primary,
                                     .stamp = on_role,
                                     .sequence = assembler->sequence,
                                     .roots.notes = cudalog_dispatch.root_notes};
    cudalog_gate_open(assembler->sequence);
    cudalog_dispatch_unlock();
    return CUDALOG_OK;
}

cudalog_status cudalog_dispatch_flush(cudalog_whose whose, cudalog_deadline deadline) {
    if (!cudalog_dispatch_lock_until(deadline)) {
        return CUDALOG_ERR_TIMEOUT;
    }
    cudalog_threads_finish(&cudalog_dispatch.assembler, whose);
    tell_of_lost_lines();
    cudalog_routes_begin_flush(&cudalog_dispatch.routes, 0);
    cudalog_dispatch_unlock();
    return cudalog_routes_await_flush(&cudalog_dispatch.routes, deadline) ? CUDALOG_OK
                                                                          : CUDALOG_ERR_TIMEOUT;
}

void cudalog_dispatch_after_fork(void) {
    cudalog_lock_after_fork(&cudalog_dispatch.lock);
    cudalog_assembler_restart(&cudalog_dispatch.assembler);
    cudalog_dispatch.assembler.context = NULL;
    cudalog_dispatch.lines_lost = cudalog_dispatch.lines_lost_told = 0;
    cudalog_gate_after_fork();
    cudalog_routes_after_fork(&cudalog_dispatch.routes);
}
