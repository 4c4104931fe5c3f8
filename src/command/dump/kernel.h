/* One fault, in the words and fields that a result has for it. */
#ifndef CUDALOG_DUMP_KERNEL_H
#define CUDALOG_DUMP_KERNEL_H

#include "command/dump/faults.h"
#include "command/dump/images.h"
#include "command/facts/dump.h"

/* What the faults of one device share. */
typedef struct cudalog_dump_device {
    cudalog_dump_file *file;
    const cudalog_device_row *row;
    cudalog_dump_table grids;
    cudalog_images *images;
} cudalog_dump_device;

cudalog_dumped_fault *cudalog_describe_fault(const cudalog_dump_device *device,
                                             const cudalog_fault *fault);

#endif
