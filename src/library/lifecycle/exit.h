/* What happens when the host's process exits, or our module is unloaded. */
#ifndef CUDALOG_LIFECYCLE_EXIT_H
#define CUDALOG_LIFECYCLE_EXIT_H

/* Makes exit flush before it runs the handlers and static destructors that exist by now. Needs the
 * control lock. */
void cudalog_flush_at_exit(void);

/* Makes JSON files close with the exit status. Needs the control lock, and a pinned module. */
void cudalog_tell_status_at_exit(void);

/* Comes before a hook or a route. A plugin with a static copy of cudalog can be unloaded, and that
 * copy then takes back all that would run its code, or be left behind. The shared library stays
 * loaded instead, for whoever else uses it. Enters the loader. */
void cudalog_expect_unloading(void);

#endif
