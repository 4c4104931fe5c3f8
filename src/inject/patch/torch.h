/* Keeps PyTorch's live tensors in the history. The driver sees only the blocks that they share. */
#ifndef CUDALOG_INJECT_PATCH_TORCH_H
#define CUDALOG_INJECT_PATCH_TORCH_H

#define CUDALOG_TORCH_PREFIX "libc10_cuda"

/* Does nothing for a version that it does not know. Closes the handle. */
void cudalog_torch_hook(void *library);

#endif
