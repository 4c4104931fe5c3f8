#ifndef CUDALOG_DUMP_IMAGES_H
#define CUDALOG_DUMP_IMAGES_H

#include "command/dump/file.h"
#include "command/frames/inlining.h"

/* The code that was loaded on one device of a dump. Each module's image is an ELF file: a cubin. */

typedef struct cudalog_images cudalog_images;

/* What is at an address. It lasts until the images are freed. */
typedef struct cudalog_code_at {
    const char *function; /* mangled; "" if no image covers the address */
    uint64_t start;       /* of the function */
    const char *kernel;   /* the function, or the kernel that it is part of; "" if neither */
    uint64_t instruction; /* the first half of the one at the address; 0 if it is not known */
    struct cudalog_cubin *image;
} cudalog_code_at;

cudalog_images *cudalog_list_images(cudalog_dump_file *file, const cudalog_section *devices,
                                    size_t device);
void cudalog_images_free(cudalog_images *images);

cudalog_code_at cudalog_find_code(cudalog_images *images, uint64_t address);

/* For an address that an image covers, whose function calls[0] holds. Adds its file and line, and
 * puts the calls that were inlined there before it. Returns how many calls that makes. */
size_t cudalog_find_lines_of_code(cudalog_images *images, const cudalog_code_at *code,
                                  uint64_t address, cudalog_call calls[CUDALOG_MOST_INLINED]);

#endif
