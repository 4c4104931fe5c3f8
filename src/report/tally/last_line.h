#ifndef CUDALOG_REPORT_TALLY_LAST_LINE_H
#define CUDALOG_REPORT_TALLY_LAST_LINE_H

#include "report/tally/model.h"

/* For a last line with no line ending, which may be whole or not. */
bool cudalog_looks_cut_short(const cudalog_tally *tally, const cudalog_entry *entry);

#endif
