/* The faults of a GPU core dump to facts, whether the dump was read itself or a log tells of it. */
#ifndef CUDALOG_INPUT_DUMPS_H
#define CUDALOG_INPUT_DUMPS_H

#include "command/facts/facts.h"

void cudalog_append_dump(cudalog_facts *facts, const cudalog_dump *dump);

#endif
