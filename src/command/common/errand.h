/* An *errand* is work that may block or crash, such as a call into NVIDIA's libraries on a sick
 * machine. So a child does it, and answers as it goes: each time with a part of one struct. */
#ifndef CUDALOG_COMMON_ERRAND_H
#define CUDALOG_COMMON_ERRAND_H

#include "command/common/fields.h"
#include "library/os/clock.h"

#include <sys/types.h>

typedef struct cudalog_errand {
    pid_t pid;
    int fd; /* readable when there is an answer; -1 once the errand is over */
} cudalog_errand;

/* The child has none of our standard streams, so one that cannot be killed holds up no pipe. If it
 * cannot be started, it is over at once, and errno says why. */
cudalog_errand cudalog_start_errand(void (*work)(const void *context), const void *context);

/* For the child. The part is blank again afterwards. */
void cudalog_answer(cudalog_shape_of *shape, void *part);

/* For the child: waits until the parent calls cudalog_let_errand_go_on. */
void cudalog_await_parent(void);
void cudalog_let_errand_go_on(const cudalog_errand *errand);

/* Lays the next answer over the struct, as cudalog_read_fields does. False if none comes in time.
 */
bool cudalog_take_answer(cudalog_errand *errand, cudalog_deadline deadline, cudalog_shape_of *shape,
                         void *whole);

/* The same for each answer until then. */
void cudalog_collect_answers(cudalog_errand *errand, cudalog_deadline deadline,
                             cudalog_shape_of *shape, void *whole);

/* Kills it, if it is not over, and does not wait. */
void cudalog_end_errand(cudalog_errand *errand);

/* Starts it, collects its answers and ends it. Returns false if the time ran out. */
bool cudalog_run_errand(void (*work)(const void *context), const void *context, uint64_t limit_ns,
                        cudalog_shape_of *shape, void *whole);

#endif
