/* An nvcuda.dll for Wine, which passes the log's calls on to NVIDIA's real Linux driver. winegcc
 * builds it, with forwarder.spec. */
#include <dlfcn.h>
#include <stdlib.h>
#include <windows.h>

#define REAL(type, name) ((type)dlsym(dlopen("libcuda.so.1", RTLD_NOW), name))

typedef void(WINAPI *windows_callback)(void *data, int level, char *message, size_t length);
typedef void (*linux_callback)(void *data, int level, char *message, size_t length);

typedef struct {
    windows_callback function;
    void *data;
} listener;

static void pass_back(void *context, int level, char *message, size_t length) {
    const listener *const own = context;
    own->function(own->data, level, message, length);
}

int WINAPI register_callback(windows_callback function, void *data, void **handle) {
    listener *const own = malloc(sizeof *own);
    *own = (listener){function, data};
    return REAL(int (*)(linux_callback, void *, void **), "cuLogsRegisterCallback")(pass_back, own,
                                                                                    handle);
}

int WINAPI unregister_callback(void *handle) {
    return REAL(int (*)(void *), "cuLogsUnregisterCallback")(handle);
}

int WINAPI current(unsigned *iterator, unsigned flags) {
    return REAL(int (*)(unsigned *, unsigned), "cuLogsCurrent")(iterator, flags);
}

int WINAPI dump(unsigned *iterator, char *text, size_t *size, unsigned flags) {
    return REAL(int (*)(unsigned *, char *, size_t *, unsigned),
                "cuLogsDumpToMemory")(iterator, text, size, flags);
}

int WINAPI version(int *out) {
    return REAL(int (*)(int *), "cuDriverGetVersion")(out);
}

/* Tests provoke a warning with this variable. */
int WINAPI init(unsigned flags) {
    char value[64];
    if (GetEnvironmentVariableA("CUDA_MODULE_LOADING", value, sizeof value) != 0) {
        setenv("CUDA_MODULE_LOADING", value, 1);
    }
    return REAL(int (*)(unsigned), "cuInit")(flags);
}
