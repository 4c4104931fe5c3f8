/* What NVIDIA's libraries print by themselves into a job's output. */
#ifndef CUDALOG_REPORT_INPUT_LIBRARY_LINE_H
#define CUDALOG_REPORT_INPUT_LIBRARY_LINE_H

#include "report/input/entry.h"

/* If it reads an incident, it changes the line, and the entry points into it. */
bool cudalog_read_library_line(char *line, cudalog_entry *out);

#endif
