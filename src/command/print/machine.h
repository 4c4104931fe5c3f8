#ifndef CUDALOG_PRINT_MACHINE_H
#define CUDALOG_PRINT_MACHINE_H

#include "command/findings/result.h"

void cudalog_print_checkup(FILE *stream, const cudalog_checkup *checkup,
                           const cudalog_style *style);

#endif
