/* What the system tells of this process and its machine. process.h keeps the answers. */
#ifndef CUDALOG_OS_HOST_H
#define CUDALOG_OS_HOST_H

#include "library/base/buffer.h"

int32_t cudalog_ask_for_pid(void);

/* Each is 0 if it is not known. */
int32_t cudalog_ask_for_parent(void);
int32_t cudalog_parent_of(int32_t pid);
uint64_t cudalog_pid_namespace(void);

/* Each writes nothing if it is not known. */
void cudalog_put_host_name(cudalog_buffer *out);
void cudalog_put_program_name(cudalog_buffer *out);

/* Whether no process has a thread with this id. */
bool cudalog_is_unused_tid(int32_t tid);

/* The system's words for one of its error codes. */
void cudalog_put_error(cudalog_buffer *out, int error);

/* Zeroed memory that costs nothing until it is touched, or NULL. */
void *cudalog_map_zeros(size_t size);
void cudalog_unmap_zeros(void *memory, size_t size);

/* Comes before the next two, with no lock held: it may enter the loader. */
void cudalog_prepare_for_exit(void);

/* Has it run at exit, ahead of the program's handlers and static destructors that exist by now. */
bool cudalog_call_at_exit(void (*function)(void));

/* The same, with the exit status, if CUDALOG_TELLS_EXIT_STATUS. It cannot be taken back. */
bool cudalog_call_with_exit_status(void (*function)(int status, void *unused));

#endif
