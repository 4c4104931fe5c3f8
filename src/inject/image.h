/* The image that a program gave the driver to load, and the folder of --modules that keeps it. A
 * file there is named HOST-PID-HASH, after its process and its content. */
#ifndef CUDALOG_INJECT_IMAGE_H
#define CUDALOG_INJECT_IMAGE_H

#include <limits.h>
#include <stddef.h>
#include <stdint.h>

enum {
    CUDALOG_MOST_STORED_FILES = 1000
};

typedef struct cudalog_image {
    char *bytes; /* to free */
    size_t size;
    const char *ending; /* for a file of it: ".ptx", ".cubin" or ".fatbin" */
} cudalog_image;

/* Copies it. The call gives no size, so the image must. It failed to load, so it may be damaged:
 * one that claims to go on past the end of its memory is cut there. Returns 0 or an errno, which is
 * EFBIG for one that is too large. */
int cudalog_image_copy(const void *start, cudalog_image *out);

uint64_t cudalog_image_hash(const cudalog_image *image);

/* Saves the image, and `log` beside it, and gives the image's path. An image that another process
 * has saved becomes a second name of that file. Returns 0 or an errno, which is ERANGE if the
 * folder has reached its bound. */
int cudalog_store_module(const char *folder, const cudalog_image *image, const char *log,
                         char path[PATH_MAX]);

#endif
