/* Notes in the history where host code crashed. The process then dies as it would have. */
#ifndef CUDALOG_INJECT_CRASHES_H
#define CUDALOG_INJECT_CRASHES_H

/* Catches SIGSEGV and SIGBUS, each only if the program has left it alone so far. */
void cudalog_catch_crashes(void);

#endif
