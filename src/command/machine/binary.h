/* What a program or a library needs, as its file says. None of its code is run. */
#ifndef CUDALOG_MACHINE_BINARY_H
#define CUDALOG_MACHINE_BINARY_H

#include "command/facts/survey.h"

#include <gelf.h>

/* For the caller to elf_end. It keeps no descriptor. NULL, which libelf takes for a file with
 * nothing in it, unless the path is that of a regular file. */
Elf *cudalog_open_elf(const char *path);

/* The first, and the section that has its strings. NULL if there is none. */
Elf_Data *cudalog_section_of_type(Elf *elf, uint32_t type, size_t *strings);

/* The number, such as "2.28.9", that stands between those words among its constants; or "". */
const char *cudalog_find_release(Elf *elf, const char *before, const char *after);

typedef struct cudalog_linkage {
    const char *path;
    uint16_t machine;     /* ELF's number for its processor */
    cudalog_texts needed; /* the libraries that the loader must find for it */
    const char *rpath;    /* these two say where to look, or are NULL */
    const char *runpath;
    cudalog_gpu_code *gpu_code; /* NULL if it has none, or is NVIDIA's own */
} cudalog_linkage;

/* In the pool, or NULL if the file is neither. */
const cudalog_linkage *cudalog_read_binary(const char *path);

/* Which GPUs a .nv_fatbin section with those bytes has code for; NULL for none. */
cudalog_gpu_code *cudalog_describe_fatbins(const unsigned char *bytes, size_t size);

#endif
