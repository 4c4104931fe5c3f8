/* The names and words that CUDA has for its errors, as programs print them. */
#ifndef CUDALOG_FACTS_RUNTIME_ERRORS_H
#define CUDALOG_FACTS_RUNTIME_ERRORS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct cudalog_runtime_error {
    int32_t code;
    bool is_common; /* much else has these words too */
    const char *name;
    const char *words; /* as cudaGetErrorString has them */
} cudalog_runtime_error;

/* It matches the words of any, and of two that begin alike the longer. */
const char *cudalog_pattern_of_runtime_words(void);

/* With the driver's name, where it has one. What is unknown is "". */
cudalog_runtime_error cudalog_runtime_error_of(int32_t code);

/* By its words, or by the runtime's or the driver's name. An unknown one has code 0. */
cudalog_runtime_error cudalog_runtime_error_called(const char *text);

#endif
