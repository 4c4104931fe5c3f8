/* The way into the library that `cudalog run` loads into a program. */
#ifndef CUDALOG_INJECT_INJECT_H
#define CUDALOG_INJECT_INJECT_H

/* The driver calls this inside the first cuInit, and a linked copy of cudalog calls it earlier. To
 * the latter it returns whether the process is watched. */
int InitializeInjection(void);

#endif
