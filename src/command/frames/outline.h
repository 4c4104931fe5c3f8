/* What the stack of a live thread shows by the names of its files alone, with no binary opened. */
#ifndef CUDALOG_FRAMES_OUTLINE_H
#define CUDALOG_FRAMES_OUTLINE_H

#include <cudalog/cudalog.h>

#include <stdbool.h>

typedef struct cudalog_outline {
    size_t in_system;   /* how many of the innermost native frames are libc's or the driver's */
    bool in_driver;     /* some of those are the driver's, */
    bool called_driver; /* and not because the driver started the thread */
    bool in_collective; /* it has called NCCL or MPI, and is no thread of theirs */
    bool has_python;
    bool has_own_python;
    bool has_own_native; /* in a binary that no package or system folder holds */
    /* Equal for two stacks of one process that stand at one place in the user's code. Python's
     * frames decide, if there are any. 0 if no frame tells. */
    uint64_t place;
} cudalog_outline;

/* Equal names must share one copy for `place` to count. The innermost frame of a thread that is
 * running is no part of its place. */
cudalog_outline cudalog_outline_of(cudalog_caller stacks, bool is_running);

#endif
