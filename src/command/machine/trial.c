#include "command/common/text.h"
#include "command/facts/xid_kinds.h"
#include "command/machine/kernel_log.h"
#include "command/machine/search.h"
#include "command/machine/surveying.h"
#include "library/lifecycle/injection.h"
#include "library/sources/driver.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* These two are an errand's. */
static void *driver;
static cudalog_survey *part;

static void *announce(const char *api) {
    void *const function = dlsym(driver, api);
    if (function != NULL) {
        part->api = api;
        cudalog_tell(part);
    }
    return function;
}

static bool tell_result(int32_t code) {
    part->code = code;
    part->has_code = true;
    cudalog_tell(part);
    return code == 0;
}

/* Whether the driver has that function, and it succeeds. */
#define CALL(api, parameters, ...)         \
    ((function = announce(api)) != NULL && \
     tell_result((__extension__(int32_t(*) parameters) function)(__VA_ARGS__)))

/* Nothing is to hear of a trial: neither a run around us, nor the user's own log. */
static bool load_driver(void) {
    unsetenv(CUDALOG_INJECTION_VARIABLE);
    unsetenv("CUDA_LOG_FILE");
    driver = dlopen(CUDALOG_DRIVER_NAME, RTLD_NOW);
    return driver != NULL;
}

static bool note_if_stub(const char *path, void *unused) {
    (void)unused;
    char real[PATH_MAX];
    const bool exists = realpath(path, real) != NULL;
    part->unversioned_stub = exists && cudalog_is_stub_path(real) ? cudalog_keep(real) : "";
    return exists;
}

static void tell_of_process(void) {
    cudalog_circumstances circumstances;
    cudalog_note_circumstances(&circumstances);
    cudalog_describe_circumstances(&circumstances, part);
    cudalog_tell(part);
}

static void tell_of_driver(void) {
    part->driver_error = load_driver() ? "" : cudalog_keep(dlerror());
    char *const maps = cudalog_read_text("/proc/self/maps");
    cudalog_list_libraries(maps, &part->libraries);
    part->libcuda_release = cudalog_find_libcuda_release(maps);
    free(maps);
    /* Some programs load the driver by this name, which is the stub's too. */
    cudalog_search_like_loader(&(const cudalog_needer){&(const cudalog_linkage){.path = ""}, NULL},
                               "libcuda.so", false, note_if_stub, NULL);
    int32_t (*get_version)(uint32_t *);
    *(void **)&get_version = driver != NULL ? dlsym(driver, "cuDriverGetVersion") : NULL;
    if (get_version == NULL || get_version(&part->cuda_version) != 0) {
        part->cuda_version = 0;
    }
    cudalog_tell(part);
}

/* Calls cuInit, which takes no GPU memory. */
static void try_cuda(const void *unused) {
    (void)unused;
    void *function;
    int32_t count = 0;
    part = CUDALOG_NEW(cudalog_survey);
    tell_of_process(); /* in case the trial dies */
    tell_of_driver();
    if (driver != NULL && CALL("cuInit", (uint32_t), 0) &&
        CALL("cuDeviceGetCount", (int32_t *), &count)) {
        part->device_count = count;
    }
    part->finished = true;
    tell_of_process(); /* again, since cuInit makes the device files that it can */
}

static void find_identity(int32_t device) {
    void *function;
    uint8_t bytes[16];
    char name[128] = "";
    if (CALL("cuDeviceGetUuid_v2", (uint8_t *, int32_t), bytes, device)) {
        for (size_t i = 0; i < sizeof bytes; i++) {
            part->uuid = cudalog_sprint(i >= 4 && i <= 10 && i % 2 == 0 ? "%s-%02x" : "%s%02x",
                                        part->uuid, bytes[i]);
        }
    }
    if (CALL("cuDeviceGetName", (char *, int32_t, int32_t), name, sizeof name - 1, device)) {
        part->name = cudalog_keep(name);
    }
}

/* Makes a context on the device whose int32_t number that is, and takes a little memory. */
static void try_device(const void *number) {
    void *function;
    int32_t device = 0;
    void *context = NULL;
    uint64_t memory = 0;
    part = CUDALOG_NEW(cudalog_survey);
    if (load_driver() && CALL("cuInit", (uint32_t), 0) &&
        CALL("cuDeviceGet", (int32_t *, int32_t), &device, *(const int32_t *)number)) {
        find_identity(device);
        (void)(CALL("cuDevicePrimaryCtxRetain", (void **, int32_t), &context, device) &&
               CALL("cuCtxSetCurrent", (void *), context) &&
               CALL("cuMemAlloc_v2", (uint64_t *, size_t), &memory, 1 << 20));
    }
    part->finished = true;
    cudalog_tell(part);
}

/* In seconds. With no persistence daemon, each GPU takes a second or two to wake up. */
enum {
    QUICK_LIMIT = 5,
    THOROUGH_LIMIT = 20,
    LIMIT_FOR_FILES = 600, /* a large folder, on a slow shared disk */
    MOST_OLD_XIDS = 4
};

static void collect_trial(cudalog_errand *errand, cudalog_deadline deadline, uint64_t limit,
                          cudalog_survey *trial) {
    cudalog_collect_answers(errand, deadline, CUDALOG_AS(cudalog_survey, trial));
    trial->seconds_waited = errand->fd >= 0 ? limit : 0;
    cudalog_end_errand(errand);
}

/* All at once, and each in a process of its own, so that one sick GPU hides no other. */
static void try_devices(cudalog_survey *survey) {
    cudalog_errand errands[CUDALOG_MOST_GPUS];
    int32_t count = 0;
    for (; count < survey->device_count && count < CUDALOG_MOST_GPUS; count++) {
        errands[count] = cudalog_start_errand(try_device, &count);
    }
    const cudalog_deadline deadline = cudalog_deadline_in(THOROUGH_LIMIT * CUDALOG_SECOND);
    for (int32_t i = 0; i < count; i++) {
        collect_trial(&errands[i], deadline, THOROUGH_LIMIT,
                      CUDALOG_ADD(cudalog_survey, survey->trials));
    }
}

/* The latest few that were no program's fault. */
static void read_old_xids(cudalog_survey *survey) {
    static cudalog_kernel_log log;
    const uint64_t now_ns = cudalog_clock(CUDALOG_STEADY_CLOCK);
    cudalog_open_kernel_log(&log, false);
    for (cudalog_logged_xid logged; cudalog_next_logged_xid(&log, &logged);) {
        const cudalog_xid_kind kind = cudalog_kind_of_xid(&logged.xid);
        if (kind.blame == CUDALOG_BLAME_HARDWARE || kind.remedy >= CUDALOG_REMEDY_RESET) {
            if (survey->old_xids.count == MOST_OLD_XIDS) {
                memmove(survey->old_xids.items, survey->old_xids.items + 1,
                        --survey->old_xids.count * sizeof(void *));
            }
            cudalog_heard_xid *const old = CUDALOG_ADD(cudalog_heard_xid, survey->old_xids);
            old->line = cudalog_keep(logged.line);
            old->seconds_ago = now_ns > logged.since_boot_ns
                                   ? (int64_t)((now_ns - logged.since_boot_ns) / CUDALOG_SECOND)
                                   : 0;
        }
    }
    cudalog_close_kernel_log(&log);
}

cudalog_survey *cudalog_examine_machine(char *const *files, bool thorough) {
    cudalog_survey *const survey = CUDALOG_NEW(cudalog_survey);
    const uint64_t limit = thorough ? THOROUGH_LIMIT : QUICK_LIMIT;
    const cudalog_deadline deadline = cudalog_deadline_in(limit * CUDALOG_SECOND);
    cudalog_errand trial = cudalog_start_errand(try_cuda, NULL);
    cudalog_errand machine = cudalog_start_errand(
        cudalog_survey_machine, &(const cudalog_survey_order){.with_fabric = true});
    collect_trial(&trial, deadline, limit, survey);
    cudalog_collect_answers(&machine, deadline, CUDALOG_AS(cudalog_survey, survey));
    survey->timed_out = machine.fd >= 0;
    cudalog_end_errand(&machine);
    if (thorough) {
        try_devices(survey);
        read_old_xids(survey);
    }
    if (files[0] != NULL) {
        survey->has_files = true;
        cudalog_run_errand(cudalog_survey_needs, files,
                           (thorough ? LIMIT_FOR_FILES : limit) * CUDALOG_SECOND,
                           CUDALOG_AS(cudalog_survey, survey));
    }
    return survey;
}
