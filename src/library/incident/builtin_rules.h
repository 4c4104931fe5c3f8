/* The failures that healthy programs are known to provoke and handle. */
#ifndef CUDALOG_INCIDENT_BUILTIN_RULES_H
#define CUDALOG_INCIDENT_BUILTIN_RULES_H

#include <cudalog/cudalog.h>

bool cudalog_matches_builtin_rule(const cudalog_record *incident);

#endif
