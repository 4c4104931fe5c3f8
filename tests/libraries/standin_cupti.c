/* A stand-in libcupti, since the real one refuses to subscribe without a GPU. */
#include "module_calls.h"

#include <stdbool.h>
#include <stddef.h>

enum {
    DRIVER_API_DOMAIN = 1,
    API_EXIT = 1,
    IDS = 1024
};

typedef struct {
    int site;
    const char *function;
    const void *arguments;
    const int *result;
} call_data;

typedef void (*callback)(void *data, int domain, unsigned id, const call_data *call);

int cuptiSubscribe(void **handle, callback function, void *data);
int cuptiEnableCallback(unsigned enable, void *handle, int domain, unsigned id);

static callback subscriber;
static bool enabled[IDS];

static void after_load(unsigned id, const char *function, const void *image, int result) {
    const void *const arguments[] = {NULL, image};
    if (enabled[id]) {
        subscriber(NULL, DRIVER_API_DOMAIN, id,
                   &(const call_data){API_EXIT, function, arguments, &result});
    }
}

int cuptiSubscribe(void **handle, callback function, void *data) {
    (void)handle, (void)data;
    subscriber = function;
    standin_after_load = after_load;
    return 0;
}

int cuptiEnableCallback(unsigned enable, void *handle, int domain, unsigned id) {
    (void)handle;
    enabled[id] = enable != 0 && domain == DRIVER_API_DOMAIN;
    return 0;
}
