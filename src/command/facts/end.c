#include "command/facts/end.h"

#include <sys/wait.h>

cudalog_end cudalog_end_from_wait_status(int wait_status) {
    return WIFSIGNALED(wait_status)
               ? (cudalog_end){.signal = (uint8_t)WTERMSIG(wait_status)}
               : (cudalog_end){.status = (uint8_t)WEXITSTATUS(wait_status), .exited = true};
}

bool cudalog_was_stopped(cudalog_end end) {
    return end.signal == SIGINT || end.signal == SIGTERM || end.signal == SIGHUP ||
           end.signal == SIGPIPE ||
           (end.signal != SIGABRT && end.signal != SIGSEGV && end.reason != CUDALOG_REASON_NONE &&
            end.reason != CUDALOG_REASON_HOST_MEMORY);
}
