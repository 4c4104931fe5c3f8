/* The ELF notes of loaded modules. On Windows there are none. */
#ifndef CUDALOG_OS_NOTES_H
#define CUDALOG_OS_NOTES_H

#include "library/os/loader.h"
#include "library/os/system.h"

#include <stdatomic.h>
#include <stddef.h>

/* NULL if it has none. Safe in the driver's callback, for a module on this thread's stack. */
const uint8_t *cudalog_build_id_of(cudalog_place place, size_t *size);

/* A program exports nothing, and a static copy of cudalog hides its names. So the copies in one
 * process find each other by a note, which leads to one word of each: NULL until its copy sets it.
 */
typedef _Atomic(const void *) cudalog_shared_word;

extern CUDALOG_HIDDEN cudalog_shared_word cudalog_own_word;

/* Both enter the loader, and leave this copy out. */

/* Visits those of the program and of the libraries that it names itself, which are never unloaded.
 */
void cudalog_visit_lasting_words(void (*visit)(cudalog_shared_word *word));

/* The first whose value is set and `wanted`, or NULL. Its module is never unloaded afterwards. */
cudalog_shared_word *cudalog_find_word(bool (*wanted)(const void *value, const char *module));

#endif
