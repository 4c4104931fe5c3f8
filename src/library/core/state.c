#include "library/core/state.h"

#include "library/routing/inside.h"

cudalog_dispatch_state cudalog_dispatch;

static bool enter(bool locked) {
    if (locked) {
        cudalog_set_inside_sink(true);
    }
    return locked;
}

bool cudalog_dispatch_lock_until(cudalog_deadline deadline) {
    return enter(cudalog_lock_until(&cudalog_dispatch.lock, deadline));
}

bool cudalog_dispatch_lock(void) {
    return enter(cudalog_try_lock(&cudalog_dispatch.lock)) ||
           cudalog_dispatch_lock_until(cudalog_deadline_in(CUDALOG_TIME_LIMIT));
}

void cudalog_dispatch_unlock(void) {
    cudalog_unlock(&cudalog_dispatch.lock);
    cudalog_set_inside_sink(false);
}
