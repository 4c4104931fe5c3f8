/* What lay at a bad address, of a kernel's or of host code. */
#include "command/findings/rules.h"

#include <string.h>

cudalog_told_allocation *cudalog_tell_allocation(const cudalog_near_allocation *seen,
                                                 cudalog_sites *sites) {
    cudalog_told_allocation *const allocation = CUDALOG_NEW(cudalog_told_allocation);
    allocation->bytes = seen->bytes;
    allocation->bytes_past = seen->bytes_past;
    allocation->bytes_before = seen->bytes_before;
    allocation->tensor = seen->tensor;
    for (cudalog_step_kind was = CUDALOG_STEP_ALLOCATED; was <= CUDALOG_STEP_DESTROYED; was++) {
        if (seen->steps[was - 1] != NULL) {
            *CUDALOG_ADD(cudalog_step, allocation->pointer) =
                (cudalog_step){was, cudalog_describe_stacks(sites, *seen->steps[was - 1])};
        }
    }
    if (sites != NULL && seen->steps[0] != NULL && !seen->tensor) {
        allocation->allocator = cudalog_framework_of(
            cudalog_keep_site(cudalog_sites_store(sites), *seen->steps[0], NULL, true));
    }
    return allocation;
}

/* The process's observation is of the first fault in its dump, which may be another. */
static const cudalog_seen_address *find_picked(const cudalog_process *process,
                                               const cudalog_access *access) {
    const cudalog_fact *const fact = cudalog_last_observation(process, CUDALOG_OF_ADDRESS);
    CUDALOG_EACH(suspect, access->suspects) {
        if (fact != NULL && suspect->address == fact->observation->address->address) {
            return fact->observation->address;
        }
    }
    return NULL;
}

static const cudalog_told_address *find_address(const cudalog_process *process,
                                                const cudalog_cause *cause, cudalog_sites *sites) {
    const cudalog_access *const access = cause->kernel->access;
    const cudalog_seen_address *const picked = find_picked(process, access);
    if (picked == NULL && access->suspects.count != 1) {
        return NULL;
    }
    cudalog_told_address *const address = CUDALOG_NEW(cudalog_told_address);
    address->value = picked != NULL ? picked->address : access->suspects.items[0]->address;
    address->null = address->value < CUDALOG_NEAR_NULL;
    const uint64_t lowest_bit = address->value & -address->value;
    address->multiple_of = lowest_bit < access->bytes ? lowest_bit : 0;
    for (size_t i = 0; picked != NULL && i < picked->allocations.count; i++) {
        *CUDALOG_PUSH(address->allocations) =
            cudalog_tell_allocation(picked->allocations.items[i], sites);
    }
    cudalog_prefer_arguments(&cause->suspects, address->value, 1, &address->allocations);
    return address;
}

void cudalog_add_address(const cudalog_process *process, cudalog_sites *sites,
                         cudalog_cause *cause) {
    if (cause->xid != NULL && cause->xid->has_address && cause->xid->host_mapping[0] == '\0') {
        cudalog_told_xid *const xid = CUDALOG_NEW(cudalog_told_xid);
        *xid = *cause->xid;
        cudalog_prefer_arguments(&cause->suspects, xid->said.address, CUDALOG_GPU_PAGE,
                                 &xid->allocations);
        cause->xid = xid;
    }
    if (cause->kernel == NULL) {
        return;
    }
    cause->address = cause->kernel->access != NULL ? find_address(process, cause, sites) : NULL;
    if (cause->address == NULL && strcmp(cause->kernel->fault, "illegal address") == 0 &&
        (cause->xid == NULL || !cause->xid->has_address)) {
        cause->hint = cudalog_sprint(
            "%s The dump does not show the address; compute-sanitizer does.", cause->hint);
    }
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
        if (!cudalog_was_released(crash->allocation)) {
            crash->hint = "That is GPU memory, which host code cannot touch. Copy it with "
                          "cudaMemcpy, or do this work in a kernel.";
        }
    }
    return crash;
}
