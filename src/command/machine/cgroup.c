#include "command/common/text.h"
#include "command/machine/surveying.h"
#include "library/base/scan.h"

#include <stdlib.h>
#include <string.h>

/* "0::PATH" in version 2, and "N:memory:PATH" in version 1. A container may have only its own
 * cgroup, mounted at the root; one with no memory controller is counted in its parent. */
void cudalog_each_memory_cgroup(pid_t pid,
                                bool (*visit)(const char *folder, bool is_version_1, void *context),
                                void *context) {
    char *const text = cudalog_read_text("/proc/%d/cgroup", pid);
    bool done = false;
    for (char *rest = text; rest != NULL && !done;) {
        char *const line = strsep(&rest, "\n");
        const bool is_version_1 = strstr(line, ":memory:") != NULL;
        char *const group =
            is_version_1 || cudalog_starts_with(line, "0::") ? strchr(line, '/') : NULL;
        for (char *end = group != NULL ? strchr(group, '\0') : NULL; end != NULL && !done;
             end = strrchr(group, '/')) {
            *end = '\0';
            char *const folder =
                cudalog_text_of("/sys/fs/cgroup%s%s", is_version_1 ? "/memory" : "", group);
            done = visit(folder, is_version_1, context);
            free(folder);
        }
    }
    free(text);
}

/* -1 if there is none, as for a limit of "max". */
static int64_t number_in(const char *folder, const char *file, const char *label) {
    char *const text = cudalog_read_text("%s/%s", folder, file);
    const char *at = cudalog_text_after(text, label);
    uint64_t number = 0;
    const bool found =
        at != NULL && cudalog_scan_number(&at, &number) && number <= INT64_MAX / 1024;
    free(text);
    return found ? (int64_t)number : -1;
}

static bool keep_tightest(const char *folder, bool is_version_1, void *context) {
    cudalog_host_memory *const memory = context;
    const int64_t limit =
        number_in(folder, is_version_1 ? "memory.limit_in_bytes" : "memory.max", "");
    const int64_t used =
        number_in(folder, is_version_1 ? "memory.usage_in_bytes" : "memory.current", "");
    if (limit >= 0 && used >= 0 &&
        (memory->limit_bytes < 0 || limit - used < memory->limit_bytes - memory->used_bytes)) {
        memory->limit_bytes = limit;
        memory->used_bytes = used;
    }
    return false;
}

const cudalog_host_memory *cudalog_describe_host_memory(pid_t pid) {
    cudalog_host_memory *const memory = CUDALOG_NEW(cudalog_host_memory);
    memory->total_bytes = number_in("/proc", "meminfo", "MemTotal:") * 1024;
    memory->free_bytes = number_in("/proc", "meminfo", "MemAvailable:") * 1024;
    cudalog_each_memory_cgroup(pid, keep_tightest, memory);
    return memory;
}
