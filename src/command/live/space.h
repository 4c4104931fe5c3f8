/* The address space of another process: its memory, and the binaries that are loaded there. Reading
 * either may block, so this is for an errand. */
#ifndef CUDALOG_LIVE_SPACE_H
#define CUDALOG_LIVE_SPACE_H

#include "command/common/pool.h"

#include <elfutils/libdwfl.h>
#include <stdbool.h>
#include <stdint.h>
#include <unistd.h>

typedef struct cudalog_space {
    pid_t pid;
    int memory; /* its /proc/PID/mem */
    char *maps;
    Dwfl *session;
    CUDALOG_LIST_OF(Dwfl_Module *) modules;
    Dwfl_Module *program; /* or NULL */
} cudalog_space;

/* It takes from the pool, which must last as long. */
void cudalog_open_space(cudalog_space *space, pid_t pid, int memory);
void cudalog_close_space(cudalog_space *space);

static inline bool cudalog_peek(const cudalog_space *space, uint64_t address, void *copy,
                                size_t size) {
    return pread(space->memory, copy, size, (off_t)address) == (ssize_t)size;
}

/* The pointer in a field of an object. 0 if it cannot be read, or if the object is 0. */
uint64_t cudalog_follow(const cudalog_space *space, uint64_t object, uint64_t offset);

/* NULL if it is in none, as code is that was compiled while it ran. */
Dwfl_Module *cudalog_module_at_address(const cudalog_space *space, uint64_t address);

/* The address of a symbol that the module exports, or 0. The module may be NULL. */
uint64_t cudalog_export_of(Dwfl_Module *module, const char *name);

/* Its name in a call site, with one copy for each module. If the file at its path here is not the
 * one that was loaded, this names no file, so that no wrong line is looked up. */
const char *cudalog_name_of_module(Dwfl_Module *module);

#endif
