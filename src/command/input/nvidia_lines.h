#ifndef CUDALOG_INPUT_NVIDIA_LINES_H
#define CUDALOG_INPUT_NVIDIA_LINES_H

#include "command/input/entry.h"

/* The driver's lines, where a mark shows them: in its own log, or from a debugger.
 *
 * CUDA_LOG_FILE gets "[06:02:04.214][139799515092800][CUDA][E] text": a local time with no date, no
 * process, and a thread that is not the kernel's id. The driver expands no %p in the path, and says
 * nothing when the path is bad or the disk is full.
 *
 * NVIDIA's libraries too print lines by themselves into a job's output. */

/* If it reads an incident, it changes the line, and the entry points into it. */
bool cudalog_read_library_line(char *line, cudalog_entry *out);

/* NULL if the text has none. */
char *cudalog_find_driver_mark(char *text);

/* If it reads a message, it changes the line, and the entry points into it. `latest_ns` belongs to
 * the file, and starts as 0: the days that pass in it are counted there. */
bool cudalog_read_driver_line(char *line, char *mark, uint64_t *latest_ns, cudalog_entry *out);

/* If the text begins with "Returning N (NAME) from API", ends it there. */
bool cudalog_trim_result_line(char *text);

#endif
