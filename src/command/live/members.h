/* Sorts inspected processes into members, their helpers and the rest (facts/inspection.h), and the
 * members into jobs: those with the same job, launch and attempt. */
#ifndef CUDALOG_LIVE_MEMBERS_H
#define CUDALOG_LIVE_MEMBERS_H

#include "command/live/selection.h"

/* Sets `member` and `is_aside`, and completes each member's launch. It drops the jobs in which no
 * process was chosen for its own sake. */
void cudalog_find_members(const cudalog_selection *selection);

/* Of two members. */
bool cudalog_in_one_job(const cudalog_inspected *one, const cudalog_inspected *other);

bool cudalog_is_first_of_job(const cudalog_selection *selection, const cudalog_inspected *process);

#endif
