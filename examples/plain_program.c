/* A program that knows nothing of cudalog, for `cudalog run` to explain. */
#include "provoke.h"

#include <dlfcn.h>
#include <stdio.h>

/* As every CUDA program does first. With no GPU, it fails too. */
static void start_cuda(void) {
    void *const driver = dlopen("libcuda.so.1", RTLD_NOW);
    void *const init = driver != NULL ? dlsym(driver, "cuInit") : NULL;
    if (init != NULL) {
        (__extension__(int (*)(unsigned)) init)(0);
    }
}

int main(void) {
    start_cuda();
    printf("CUDA error %d\n", provoke_cuda_error());
    return 0;
}
