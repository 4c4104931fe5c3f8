#ifndef CUDALOG_FINDINGS_MACHINE_CHECKUP_H
#define CUDALOG_FINDINGS_MACHINE_CHECKUP_H

#include "command/findings/result.h"

/* Leaves its `cudalog` blank. */
cudalog_checkup *cudalog_judge_checkup(const cudalog_survey *survey);

/* For a need whose library lacks a symbol. */
const char *cudalog_word_lack(const cudalog_need *need);

/* Whether it does, and no better copy is likely to be loaded first. */
bool cudalog_is_sure_lack(const cudalog_need *need);

#endif
