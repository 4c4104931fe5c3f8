/* Keeps PyTorch's live tensors in the history. The driver sees only the blocks that they share. */
#ifndef CUDALOG_INJECT_PATCH_TENSORS_H
#define CUDALOG_INJECT_PATCH_TENSORS_H

#include <stdint.h>

/* `change` is the tensor's bytes, or minus those as it is freed. The totals are the device's. */
void cudalog_note_tensor(uint64_t address, int64_t change, uint64_t allocated, uint64_t reserved,
                         int device);

#endif
