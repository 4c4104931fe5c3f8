/* Lines that the program itself puts through, which need no driver and no hold. */
#include "library/lifecycle/emit.h"

#include "library/core/dispatch.h"
#include "library/core/gate.h"
#include "library/lifecycle/control.h"
#include "library/lifecycle/exit.h"
#include "library/lifecycle/settings.h"
#include "library/os/process.h"
#include "library/record/status.h"
#include "library/routing/inside.h"

cudalog_status cudalog_ready_gate(cudalog_deadline deadline) {
    static cudalog_rule_set rules; /* too large for a small stack */
    cudalog_settings_read_rules(&rules);
    cudalog_flush_at_exit();
    return cudalog_dispatch_begin(&rules, deadline);
}

static cudalog_status set_gate_ajar(cudalog_deadline deadline) {
    if (cudalog_gate_is_live()) { /* another thread was first */
        return CUDALOG_OK;
    }
    cudalog_origin_refresh();
    const cudalog_status status = cudalog_ready_gate(deadline);
    cudalog_gate_set_ajar(status == CUDALOG_OK);
    return status;
}

cudalog_status cudalog_admit_own_lines(void) {
    if (cudalog_is_inside_sink()) {
        return CUDALOG_ERR_IN_SINK;
    }
    return cudalog_gate_is_live() ? CUDALOG_OK : cudalog_with_control(set_gate_ajar);
}

cudalog_status cudalog_emit(cudalog_severity severity, const char *text) {
    if (cudalog_is_wrong(text == NULL, "The text is NULL.") ||
        cudalog_is_wrong(severity != CUDALOG_SEVERITY_WARNING && severity != CUDALOG_SEVERITY_ERROR,
                         "The severity is neither a warning nor an error.")) {
        return CUDALOG_ERR_BAD_ARGUMENT;
    }
    const cudalog_status status = cudalog_admit_own_lines();
    const cudalog_source_line line = {.severity = severity,
                                      .level = severity == CUDALOG_SEVERITY_WARNING,
                                      .text = text,
                                      .length = strlen(text)};
    return status == CUDALOG_OK ? cudalog_dispatch_own_line(&line, __builtin_return_address(0))
                                : status;
}
