#include "library/record/record.h"

#include "library/base/buffer.h"
#include "library/os/clock.h"
#include "library/os/process.h"
#include "library/os/thread.h"

const cudalog_record cudalog_blank = {.size = sizeof cudalog_blank,
                                      .text = "",
                                      .scope = "",
                                      .code_name = "",
                                      .api = "",
                                      .cause = "",
                                      .hint = "",
                                      .file = "",
                                      .expression = ""};

cudalog_record cudalog_notice(const char *text, size_t length, uint64_t count) {
    cudalog_record notice = cudalog_blank_record(CUDALOG_KIND_NOTICE);
    notice.severity = CUDALOG_SEVERITY_WARNING;
    notice.pid = cudalog_pid();
    notice.tid = cudalog_tid();
    notice.time_ns = cudalog_clock(CUDALOG_WALL_CLOCK);
    notice.text = text;
    notice.length = length;
    notice.count = count;
    return notice;
}

cudalog_record cudalog_dropped_notice(char text[CUDALOG_DROPPED_NOTICE_SIZE], uint64_t count,
                                      const char *reason) {
    cudalog_buffer out = cudalog_buffer_over(text, CUDALOG_DROPPED_NOTICE_SIZE);
    cudalog_put(&out, "dropped ");
    cudalog_put_unsigned(&out, count);
    cudalog_put(&out, count == 1 ? " record because " : " records because ");
    cudalog_put(&out, reason);
    return cudalog_notice(text, cudalog_buffer_end(&out), count);
}

const char *cudalog_kind_name(cudalog_kind kind) {
    return kind == CUDALOG_KIND_INCIDENT ? "incident"
           : kind == CUDALOG_KIND_NOTICE ? "notice"
                                         : "message";
}

const char *cudalog_severity_name(cudalog_severity severity) {
    return severity >= CUDALOG_SEVERITY_ERROR ? "error" : "warning";
}

const char *cudalog_role_name(cudalog_role role) {
    return role == CUDALOG_ROLE_ROUTINE     ? "routine"
           : role == CUDALOG_ROLE_FOLLOW_ON ? "follow-on"
                                            : "primary";
}

const char *cudalog_blame_name(cudalog_blame blame) {
    static const char *const NAMES[] = {"", "program", "setup", "hardware"};
    return (uint32_t)blame <= CUDALOG_BLAME_HARDWARE ? NAMES[blame] : "";
}

const char cudalog_circumstance_names[CUDALOG_CIRCUMSTANCES][12] = {"launched_it", "dumps_on",
                                                                    "gpus_hidden"};

const cudalog_source_names cudalog_sources[CUDALOG_SOURCES] = {
    {CUDALOG_SOURCE_DRIVER, "driver", "CUDA Driver"},
    {CUDALOG_SOURCE_CUBLAS, "cublas", "cuBLAS"},
    {CUDALOG_SOURCE_CUDNN, "cudnn", "cuDNN"},
    {CUDALOG_SOURCE_NCCL, "nccl", "NCCL"},
};

const cudalog_source_names *cudalog_names_of_source(cudalog_source source) {
    for (size_t i = 0; i < CUDALOG_SOURCES; i++) {
        if (cudalog_sources[i].source == source) {
            return &cudalog_sources[i];
        }
    }
    return &cudalog_sources[0];
}
