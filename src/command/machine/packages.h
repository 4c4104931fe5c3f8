/* A job that cannot load one of NVIDIA's libraries fails with no word from the driver. This looks
 * for the cause in its program, and in the Python packages that go with that. */
#ifndef CUDALOG_MACHINE_PACKAGES_H
#define CUDALOG_MACHINE_PACKAGES_H

#include "command/facts/survey.h"

/* The path of the program that the command line runs, in the pool; or NULL. It looks past env, and
 * takes over the search paths that this sets. */
const char *cudalog_find_program(char *const *words);

/* The needs whose library lacks a symbol, and is of no family that the job had `loaded`. */
cudalog_needs cudalog_find_unmet_needs(char *const *words, cudalog_texts loaded);

#endif
