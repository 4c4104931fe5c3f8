/* Reads NCCL's answer to "verbose status". */
#ifndef CUDALOG_LIVE_NCCL_STATUS_H
#define CUDALOG_LIVE_NCCL_STATUS_H

#include "command/facts/inspection.h"

/* One for each way in which a communicator's ranks differ. If a whole answer tells of none, there
 * is one that says so; likewise if it tells of a communicator that cannot be. The text may be
 * anything. */
cudalog_collectives cudalog_read_nccl_status(const char *text);

#endif
