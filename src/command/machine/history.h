/* The history of a tracked process, as the command reads it. */
#ifndef CUDALOG_MACHINE_HISTORY_H
#define CUDALOG_MACHINE_HISTORY_H

#include "command/facts/addresses.h"
#include "command/facts/dump.h"
#include "library/track/history.h"

/* Each returns NULL if it cannot. A second mapping lasts when the first is let go. */
const cudalog_track_history *cudalog_map_history(int fd);
const cudalog_track_history *cudalog_map_history_again(const cudalog_track_history *history);

/* Does nothing for NULL. */
void cudalog_unmap_history(const cudalog_track_history *history);

/* What the rest give is in the pool, and points into the history, which must be readable. */

cudalog_caller cudalog_stacks_at(const cudalog_track_history *history, cudalog_track_site site);

/* What had not finished, or else the last launch. */
cudalog_seen_work cudalog_describe_work(const cudalog_track_history *history);

/* The launches that may be a core dump's kernel. */
cudalog_seen_work cudalog_describe_launches_of(const cudalog_track_history *history,
                                               const cudalog_kernel *kernel);

/* Those that were running, if any is of the function in which an assert failed. Otherwise none,
 * since an assert may lie in what a kernel calls. */
cudalog_seen_work cudalog_describe_asserting(const cudalog_track_history *history,
                                             const char *function);

/* NULL unless just one of the suspects is left, once those that share a page with live memory are
 * cleared. `access` may be NULL. */
const cudalog_seen_address *cudalog_pick_address(const cudalog_track_history *history,
                                                 const cudalog_access *access);

/* The crash that it has noted. */
cudalog_seen_crash cudalog_describe_crash(const cudalog_track_history *history);

/* Adds to an Xid what lay at its address, of which the kernel's log gives only the 4 KiB page.
 * `history` may be NULL. */
void cudalog_describe_address(uint64_t page, const char *maps, const cudalog_track_history *history,
                              cudalog_heard_xid *xid);

#endif
