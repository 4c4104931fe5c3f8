/* The rule on ranks that gave up on a collective, and on those that they were waiting for. */
#ifndef CUDALOG_FINDINGS_TIME_OUTS_H
#define CUDALOG_FINDINGS_TIME_OUTS_H

#include "command/findings/rule.h"

/* `waiting` */
cudalog_finding_rule cudalog_find_time_outs;

#endif
