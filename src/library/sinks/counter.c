#include "library/sinks/counter.h"

#include "library/base/sized.h"
#include "library/os/process.h"
#include "library/os/system.h"
#include "library/record/status.h"
#include "library/routing/sink.h"

#include <stdlib.h>

typedef struct cudalog_counted_call counted_call;

static uint64_t take(_Atomic uint64_t *count, bool reset) {
    return reset ? atomic_exchange(count, 0) : *count;
}

static cudalog_counts take_all(cudalog_counter *counter, bool reset) {
    for (size_t i = 0; reset && i < counter->call_count; i++) {
        counter->calls[i].count = 0;
    }
    for (size_t i = 0; i < CUDALOG_BLAMES; i++) {
        take(&counter->by_blame[i], reset);
    }
    take(&counter->last_primary_error_ns, reset);
    take(&counter->last_hardware_error_ns, reset);
    return (cudalog_counts){.warnings = take(&counter->warnings, reset),
                            .errors = take(&counter->errors, reset),
                            .primary = take(&counter->by_role[0], reset),
                            .routine = take(&counter->by_role[1], reset),
                            .follow_on = take(&counter->by_role[2], reset)};
}

static counted_call *add_call(cudalog_counter *counter, int32_t code, cudalog_role role,
                              const char *api) {
    counted_call *const call = &counter->calls[counter->call_count];
    call->code = code;
    call->role = role;
    cudalog_copy_string(call->api, sizeof call->api, api);
    counter->call_count++;
    return call;
}

static counted_call *call_for(cudalog_counter *counter, const cudalog_record *incident) {
    const size_t count = counter->call_count;
    for (counted_call *call = counter->calls + CUDALOG_ROLES; call < counter->calls + count;
         call++) {
        if (call->code == incident->code && call->role == incident->role &&
            strcmp(call->api, incident->api) == 0) {
            return call;
        }
    }
    return count < CUDALOG_COUNT_OF(counter->calls)
               ? add_call(counter, incident->code, incident->role, incident->api)
               : &counter->calls[incident->role - CUDALOG_ROLE_PRIMARY];
}

static void count_primary_error(cudalog_counter *counter, const cudalog_record *incident) {
    atomic_store_explicit(&counter->last_primary_error_ns, incident->time_ns, memory_order_relaxed);
    counter->by_blame[incident->blame]++;
    if (incident->blame == CUDALOG_BLAME_HARDWARE) {
        counter->last_hardware_code = incident->code;
        counter->last_hardware_error_ns = incident->time_ns;
    }
}

static int write_record(void *state, const cudalog_record *record) {
    cudalog_counter *const counter = state;
    if (counter->file.pattern != NULL && counter->pid != record->pid) {
        counter->pid = record->pid; /* a forked child's file must not repeat its parent's counts */
        take_all(counter, true);
    }
    const bool error = record->severity >= CUDALOG_SEVERITY_ERROR;
    if (record->kind == CUDALOG_KIND_MESSAGE) {
        ++*(error ? &counter->errors : &counter->warnings);
    } else if (record->kind == CUDALOG_KIND_INCIDENT) {
        if (error && record->role == CUDALOG_ROLE_PRIMARY) {
            count_primary_error(counter, record);
        }
        call_for(counter, record)->count++;
        counter->by_role[record->role - CUDALOG_ROLE_PRIMARY]++;
    }
    return 0;
}

static void destroy(void *state) {
    cudalog_counter *const counter = state;
    const cudalog_errors_before errors = cudalog_save_errors();
    free(counter->file.pattern);
    free(counter);
    cudalog_restore_errors(errors);
}

static const cudalog_route DEFAULT_ROUTE = {.size = sizeof DEFAULT_ROUTE,
                                            .kinds = CUDALOG_KIND_MESSAGE | CUDALOG_KIND_INCIDENT |
                                                     CUDALOG_KIND_NOTICE,
                                            .include_routine = true,
                                            .passive = true};

const cudalog_sink_vtable cudalog_counter_vtable = {sizeof cudalog_counter_vtable, write_record,
                                                    NULL, destroy, &DEFAULT_ROUTE};

cudalog_counter *cudalog_counter_new(void) {
    cudalog_counter *const counter = calloc(1, sizeof *counter);
    if (counter != NULL) {
        counter->pid = cudalog_pid();
        add_call(counter, -1, CUDALOG_ROLE_PRIMARY, "other");
        add_call(counter, -1, CUDALOG_ROLE_ROUTINE, "other");
        add_call(counter, -1, CUDALOG_ROLE_FOLLOW_ON, "other");
    }
    return counter;
}

cudalog_counter *cudalog_counter_of(const cudalog_sink *sink) {
    return cudalog_sink_state(sink, &cudalog_counter_vtable);
}

cudalog_status cudalog_counter_sink_create(cudalog_sink **out) {
    if (!cudalog_builtin_begin(out)) {
        return CUDALOG_ERR_BAD_ARGUMENT;
    }
    cudalog_counter *const counter = cudalog_counter_new();
    return counter != NULL
               ? cudalog_builtin_create(&cudalog_counter_vtable, counter, CUDALOG_IN_MEMORY, out)
               : CUDALOG_ERR_NO_MEMORY;
}

static cudalog_status hand_over(const cudalog_sink *sink, bool reset, cudalog_counts *out) {
    cudalog_counter *const counter = cudalog_counter_of(sink);
    if (counter == NULL || cudalog_is_wrong(!cudalog_sized_writable(out),
                                            "The counts are NULL, or their size is not set.")) {
        return CUDALOG_ERR_BAD_ARGUMENT;
    }
    const cudalog_counts counts = take_all(counter, reset);
    cudalog_sized_write(out, &counts, sizeof counts);
    return CUDALOG_OK;
}

cudalog_status cudalog_counter_read(cudalog_sink *sink, cudalog_counts *out) {
    return hand_over(sink, false, out);
}

cudalog_status cudalog_counter_reset(cudalog_sink *sink, cudalog_counts *out) {
    cudalog_counts unwanted = {.size = sizeof unwanted};
    return hand_over(sink, true, out != NULL ? out : &unwanted);
}

cudalog_status cudalog_counter_visit(cudalog_sink *sink,
                                     int (*visit)(void *context, const cudalog_call_count *count),
                                     void *context) {
    const cudalog_counter *const counter = cudalog_counter_of(sink);
    if (counter == NULL || cudalog_is_wrong(visit == NULL, "The function to visit with is NULL.")) {
        return CUDALOG_ERR_BAD_ARGUMENT;
    }
    for (size_t i = 0; i < counter->call_count; i++) {
        const counted_call *const call = &counter->calls[i];
        const cudalog_call_count count = {sizeof count, call->code, call->role, call->api,
                                          call->count};
        if (count.count != 0 && visit(context, &count) != 0) {
            break;
        }
    }
    return CUDALOG_OK;
}
