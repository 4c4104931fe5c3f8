/* What lay at a bad address, of a kernel's or of host code. */
#include "command/findings/rules.h"

cudalog_told_allocation *cudalog_tell_allocation(const cudalog_near_allocation *seen,
                                                 cudalog_sites *sites) {
    cudalog_told_allocation *const allocation = CUDALOG_NEW(cudalog_told_allocation);
    allocation->bytes = seen->bytes;
    allocation->bytes_past = seen->bytes_past;
    for (cudalog_step_kind was = CUDALOG_STEP_ALLOCATED; was <= CUDALOG_STEP_DESTROYED; was++) {
        if (seen->steps[was - 1] != NULL) {
            *CUDALOG_ADD(cudalog_step, allocation->pointer) =
                (cudalog_step){was, cudalog_describe_stacks(sites, *seen->steps[was - 1])};
        }
    }
    if (sites != NULL && seen->steps[0] != NULL) {
        allocation->allocator = cudalog_framework_of(
            cudalog_keep_site(cudalog_sites_store(sites), *seen->steps[0], NULL, true));
    }
    return allocation;
}

/* Memory that was released gets no hint, since its address may have had other uses since. */
const cudalog_crash *cudalog_find_crash(const cudalog_process *process, cudalog_sites *sites) {
    const cudalog_fact *const fact = cudalog_last_observation(process, CUDALOG_OF_CRASH);
    if (fact == NULL) {
        return NULL;
    }
    const cudalog_seen_crash *const seen = fact->observation->crash;
    cudalog_crash *const crash = CUDALOG_NEW(cudalog_crash);
    crash->where = cudalog_describe_stacks(sites, seen->caller);
    crash->address = seen->address;
    crash->has_address = seen->has_address;
    crash->null = seen->has_address && seen->address < CUDALOG_NEAR_NULL;
    if (seen->allocation != NULL) {
        crash->allocation = cudalog_tell_allocation(seen->allocation, sites);
        if (crash->allocation->pointer.count == 1) {
            crash->hint = "That is GPU memory, which host code cannot touch. Copy it with "
                          "cudaMemcpy, or do this work in a kernel.";
        }
    }
    return crash;
}
