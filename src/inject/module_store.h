/* The folder of --modules. A file is named HOST-PID-HASH, after its process and its content. */
#ifndef CUDALOG_INJECT_MODULE_STORE_H
#define CUDALOG_INJECT_MODULE_STORE_H

#include "inject/image.h"

#include <limits.h>
#include <stdint.h>

/* The folder takes no image that would bring it past either. */
enum {
    CUDALOG_MOST_STORED_FILES = 1000,
    CUDALOG_MOST_STORED_MB = 1024
};

uint64_t cudalog_image_hash(const cudalog_image *image);

/* Saves the image, and `log` beside it, and gives the image's path. An image that another process
 * has saved becomes a second name of that file. Returns 0 or an errno, which is ERANGE if the
 * folder has reached its bound. */
int cudalog_store_module(const char *folder, const cudalog_image *image, const char *log,
                         char path[PATH_MAX]);

#endif
