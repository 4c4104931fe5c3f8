/* Explanations and checks within this copy. Another copy can ask for them too: see peers.h. */
#ifndef CUDALOG_CORE_EXPLAIN_H
#define CUDALOG_CORE_EXPLAIN_H

#include "library/base/buffer.h"

/* CUDALOG_ANY_RESULT asks for the latest failure. */
size_t cudalog_explain_here(int result, char *buffer, size_t size);
void cudalog_explain_clear_here(void);

/* Tells the sinks of a failed check, unless its call has. `caller` is the return address in the
 * checking function. Returns whether an output has the failure, and if not, writes it as a line. */
bool cudalog_explain_check(const char *site, int result, const void *caller, char *line,
                           size_t size);

/* The line for a failed check of which only the result is known. */
void cudalog_put_bare_check(cudalog_buffer *out, const char *site, int result);

#endif
