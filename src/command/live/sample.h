/* A *sample* is a thread's registers and a copy of the top of its stack. Under Yama only an
 * ancestor may take one in the ways that are here, so the command does it itself, on behalf of its
 * errands.
 *
 * This is the only code that stops another process's thread, and only `inspect --intrusive` asks
 * for that. No care makes it safe: a call that the thread has just entered may return short. And
 * while a main thread is traced, Linux wakes some other thread for each signal that the process
 * ignores, whose call then fails or returns short. */
#ifndef CUDALOG_LIVE_SAMPLE_H
#define CUDALOG_LIVE_SAMPLE_H

#include "command/live/registers.h"

#include <stddef.h>

/* What /proc/PID/task/TID/syscall says of a thread that is not running. */
typedef struct cudalog_system_call {
    int64_t number; /* -1 if it is blocked outside any call */
    uint64_t arguments[6];
    uint64_t stack_pointer;
    uint64_t instruction;
} cudalog_system_call;

/* Whether the call goes on as if nothing had happened when its thread is stopped and let go. Many
 * do not: epoll_wait, sigtimedwait and a recv with a time-out fail, and a write returns short. */
bool cudalog_survives_a_stop(pid_t tid, const cudalog_system_call *call);

/* The same on every processor, and for all the variants of a call: "poll" for ppoll and select too.
 * One that only passes time is "nanosleep". "" if the call is not known. */
const char *cudalog_name_system_call(pid_t pid, pid_t tid, const cudalog_system_call *call);

/* The descriptor that the call waits on, or -1. */
int cudalog_descriptor_in(const cudalog_system_call *call);

/* A blocked thread need not be stopped, but Linux then tells only two of its registers. */
typedef enum cudalog_stopping {
    CUDALOG_DO_NOT_STOP,
    CUDALOG_STOP_IF_RUNNING,
    CUDALOG_STOP_IF_BLOCKED /* in a call that survives it */
} cudalog_stopping;

enum {
    CUDALOG_SAMPLED_STACK_BYTES = 1 << 16
};

typedef struct cudalog_sample {
    pid_t tid; /* the caller sets these two */
    cudalog_stopping stopping;

    pid_t tracer;       /* our thread that takes it */
    bool blocked;       /* then `call` is set, and so are the stack pointer and the instruction */
    bool has_registers; /* all of them */
    bool stopped;       /* to get those */
    cudalog_system_call call;
    cudalog_registers registers;
    size_t stack_size; /* from the stack pointer on */
    unsigned char stack[CUDALOG_SAMPLED_STACK_BYTES];
} cudalog_sample;

/* Returns within a second. After false the process has not let its memory be read, and the sample
 * may yet be written to: do not free it. */
bool cudalog_take_sample(cudalog_sample *sample);

#endif
