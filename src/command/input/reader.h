/* Finds the records in a file, among whatever else its lines hold. */
#ifndef CUDALOG_INPUT_READER_H
#define CUDALOG_INPUT_READER_H

#include "command/facts/facts.h"
#include "command/input/printed.h"

#include <zlib.h>

/* Appends the file's facts, and adds to their `lines`. `name` stands for a process that the file
 * does not name. Returns NULL, or why it stopped before the end. */
const char *cudalog_read_log(cudalog_facts *facts, gzFile input, const char *name);

/* Reads only what a job printed by itself, of which `handle` is told. The job has failed. */
void cudalog_read_failed_output(gzFile input, cudalog_printed_handler *handle, void *context);

#endif
