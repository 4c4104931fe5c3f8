/* Finds an instruction's frame rules through its module's index, the .eh_frame_hdr section. */
#ifndef CUDALOG_OS_LINUX_FRAME_INDEX_H
#define CUDALOG_OS_LINUX_FRAME_INDEX_H

#include "library/os/linux/frame_rules.h"

#include <stddef.h>

/* `index` may be NULL. Any thread may call this, with any lock held. */
bool cudalog_find_frame_rules(const void *index, uintptr_t address, cudalog_frame_rules *out);

/* Gives the start of the function that holds `code`, and that of the next: the last ends just past
 * `code`. All are offsets from the index, which has `size` bytes and may hold anything. */
bool cudalog_find_function(const void *index, size_t size, int64_t code, int64_t bounds[2]);

#endif
