/* Living in someone else's process: load, fork, exit and unload. */
#ifndef CUDALOG_LIFECYCLE_FORK_AND_EXIT_H
#define CUDALOG_LIFECYCLE_FORK_AND_EXIT_H

/* Idempotent. Our constructor calls it, but another module's constructor may call us first. */
void cudalog_host_start(void);

/* Stops dlclose from unmapping the module that holds cudalog. Enters the loader. */
void cudalog_host_pin(void);

/* Makes exit flush before it runs the handlers and static destructors that exist by now. Needs the
 * control lock. */
void cudalog_host_watch_exit(void);

#endif
