/* The image that a program gave the driver to load. The call gives no size, so the image must. */
#ifndef CUDALOG_INJECT_IMAGE_H
#define CUDALOG_INJECT_IMAGE_H

#include <stddef.h>

enum {
    CUDALOG_LARGEST_IMAGE_MB = 256
};

typedef struct cudalog_image {
    char *bytes; /* to free */
    size_t size;
    const char *ending; /* for a file of it: ".ptx", ".cubin" or ".fatbin" */
} cudalog_image;

/* Copies it. It failed to load, so it may be damaged: one that claims to go on past the end of its
 * memory is cut there. Returns 0 or an errno, which is EFBIG for one that is too large. */
int cudalog_image_copy(const void *start, cudalog_image *out);

#endif
