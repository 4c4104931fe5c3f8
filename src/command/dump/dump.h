/* From a GPU core dump to the faults that it shows, in the pool. file.c finds the dump's tables,
 * and parts.h describes the other steps. */
#ifndef CUDALOG_DUMP_DUMP_H
#define CUDALOG_DUMP_DUMP_H

#include "command/facts/dump.h"

#include <zlib.h>

/* Whether the file is for cudalog_read_dump, which can also say what any other ELF file is. */
bool cudalog_looks_like_dump(gzFile input);

/* `fd` is a regular file, and stays open. */
cudalog_dump *cudalog_describe_dump(int fd, const char *path);

/* The same in a process of its own, since a damaged dump can crash that. */
cudalog_dump *cudalog_describe_dump_safely(int fd, const char *path);

/* The same for one that may be packed or piped. `input` reads from `fd`, and is at its start. */
cudalog_dump *cudalog_read_dump(gzFile input, int fd, const char *path);

#endif
