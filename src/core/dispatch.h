/* The trampoline and its gate: from a driver line to a message, and to incidents. */
#ifndef CUDALOG_CORE_DISPATCH_H
#define CUDALOG_CORE_DISPATCH_H

#include "core/thread.h"
#include "os/clock.h"

extern cudalog_rules cudalog_active_rules; /* guarded by the dispatch lock */

void cudalog_trampoline(cudalog_severity severity, int32_t level, const char *text, size_t length);

bool cudalog_gate_is_open(void);

/* Lets no new line in. It takes no lock, so one may still be on its way: flush to be sure. */
void cudalog_gate_close(void);

/* Opens the closed gate with these rules from the environment. Needs the control lock. */
cudalog_status cudalog_gate_open(const cudalog_rule_set *rules, cudalog_deadline deadline);

/* Emits unfinished lines, then flushes every route and waits for it. Needs the control lock. */
cudalog_status cudalog_dispatch_flush(cudalog_whose whose, cudalog_deadline deadline);

/* The last sequence number from before the gate opened. */
uint64_t cudalog_gate_opened_after(void);

void cudalog_dispatch_after_fork(void);

#endif
