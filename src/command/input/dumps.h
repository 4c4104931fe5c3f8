/* The faults of a GPU core dump to facts, whether the dump was read itself or a log tells of it. */
#ifndef CUDALOG_INPUT_DUMPS_H
#define CUDALOG_INPUT_DUMPS_H

#include "command/facts/facts.h"

/* `logged_ns` is the time of that line, or 0 for the dump itself. One that is given both ways, or
 * in two copies of a log, counts once. */
void cudalog_append_dump(cudalog_facts *facts, const cudalog_dump *dump, uint64_t logged_ns);

#endif
