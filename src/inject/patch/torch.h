/* Hears of each tensor that PyTorch's allocator makes or frees on a GPU. */
#ifndef CUDALOG_INJECT_PATCH_TORCH_H
#define CUDALOG_INJECT_PATCH_TORCH_H

#define CUDALOG_TORCH_PREFIX "libc10_cuda"

/* Does nothing for a version that it does not know. Closes the handle. */
void cudalog_torch_hook(void *library);

#endif
