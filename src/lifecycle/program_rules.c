/* The public calls that change the program's routine rules. */
#include "base/sized.h"
#include "core/dispatch.h"
#include "lifecycle/control.h"
#include "os/lock.h"

static cudalog_status lock_rules(cudalog_control *control) {
    const cudalog_status status = cudalog_control_enter(control);
    if (status == CUDALOG_OK && !cudalog_lock_until(&cudalog_dispatch_lock, control->deadline)) {
        return cudalog_control_leave(control, CUDALOG_ERR_TIMEOUT);
    }
    return status;
}

static cudalog_status unlock_rules(const cudalog_control *control, cudalog_status status) {
    cudalog_unlock(&cudalog_dispatch_lock);
    return cudalog_control_leave(control, status);
}

cudalog_status cudalog_routine_add(const cudalog_rule *rule) {
    cudalog_rule ours;
    if (!cudalog_sized_read_pointers(&ours, sizeof ours, rule)) {
        return CUDALOG_ERR_BAD_ARGUMENT;
    }
    cudalog_control control;
    const cudalog_status status = lock_rules(&control);
    if (status != CUDALOG_OK) {
        return status;
    }
    return unlock_rules(&control, cudalog_rule_set_add(&cudalog_active_rules.program, &ours));
}

cudalog_status cudalog_routine_clear(void) {
    cudalog_control control;
    const cudalog_status status = lock_rules(&control);
    if (status != CUDALOG_OK) {
        return status;
    }
    cudalog_active_rules.program.count = 0;
    return unlock_rules(&control, CUDALOG_OK);
}

cudalog_status cudalog_routine_use_builtin(bool enabled) {
    cudalog_control control;
    const cudalog_status status = lock_rules(&control);
    if (status != CUDALOG_OK) {
        return status;
    }
    cudalog_active_rules.program.builtin_off = !enabled;
    return unlock_rules(&control, CUDALOG_OK);
}
