/* The rule for copies: an event counts once, for the fact that tells of it best. A fact is a copy
 * as far as a better one may be of the same process, has the same failure, and has the same time as
 * nearly as the two can tell. How nearly that is gives the three steps:
 *
 *   copies.c          a record has an exact time, so its copies stand beside it;
 *   notices.c         a notice has a stretch of time, and counts only what no record in it shows;
 *   printed_copies.c  a printed line has a rough time or none, and at best a rank. */
#ifndef CUDALOG_JOB_COPIES_H
#define CUDALOG_JOB_COPIES_H

#include "command/job/order.h"

/* Takes sorted facts, and returns those that are left at the start of the span. */
cudalog_span cudalog_drop_copies(cudalog_span span);

#endif
