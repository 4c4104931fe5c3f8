#include "gpu.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define WORD(pointer) ((uint64_t)(uintptr_t)(pointer))
#define WORDS(...) ((const uint64_t[]){__VA_ARGS__})
#define STICKY "Sticky error detected"

enum {
    STREAMS = 4096,
    FIRST_CREATED = 64 /* below it: the legacy stream, and each thread's own */
};

/* Each thing that is queued takes the GPU's next turn. A stream runs nothing from its `stuck` or
 * its `faulty` turn on, which are 0 while it has none. */
static struct stream {
    uint64_t handle; /* 0 once it is destroyed */
    bool non_blocking;
    standin_graph *capturing; /* or NULL */
    uint64_t stuck;
    uint64_t faulty;
} streams[STREAMS];
static size_t stream_count = FIRST_CREATED;
static size_t by_handle[STREAMS];
static uint64_t turns;
static _Atomic bool will_fault;
static int retains = 1;
static uint64_t context_id = 1;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

_Atomic bool standin_has_faulted;
int standin_fault_code = STANDIN_ILLEGAL_ADDRESS;
void (*standin_callback)(int domain, uint32_t id, const void *data);
void (*standin_inside_launch)(void);

int standin_logged(const char *function, int result) {
    char line[100];
    if (result != 0) {
        (void)snprintf(line, sizeof line, "Returning %d (%s) from %s", result,
                       result == STANDIN_ILLEGAL_ADDRESS ? "CUDA_ERROR_ILLEGAL_ADDRESS"
                       : result == STANDIN_ASSERT        ? "CUDA_ERROR_ASSERT"
                       : result == 2                     ? "CUDA_ERROR_OUT_OF_MEMORY"
                                                         : "CUDA_ERROR_INVALID_VALUE",
                       function);
        standin_log(0, line, strlen(line));
    }
    return result;
}

int standin_refusal(void) {
    if (standin_has_faulted) {
        standin_log(0, STICKY, strlen(STICKY));
    }
    return standin_has_faulted ? standin_fault_code : 0;
}

static const char *text_at(uint64_t word) {
    return (const char *)(uintptr_t)word; // NOLINT(performance-no-int-to-ptr)
}

int standin_call(uint32_t id, const char *function, const uint64_t *words,
                 int (*body)(const uint64_t *words)) {
    int result = 0;
    uint64_t kept = 0;
    const bool launches = strncmp(function, "cuLaunchKernel", strlen("cuLaunchKernel")) == 0;
    const char *const kernel = launches ? text_at(words[strstr(function, "Ex") != NULL]) : NULL;
    cudalog_cupti_call call = {0, function, words, &result, kernel, STANDIN_CONTEXT, 1, &kept};
    if (standin_callback != NULL) {
        standin_callback(CUDALOG_CUPTI_DRIVER_DOMAIN, id, &call);
    }
    result = strstr(function, "Ctx") == NULL ? standin_refusal() : 0;
    result = result != 0 ? result : body(words);
    call.site = CUDALOG_CUPTI_EXIT;
    if (standin_callback != NULL) {
        standin_callback(CUDALOG_CUPTI_DRIVER_DOMAIN, id, &call);
    }
    return standin_logged(function, result);
}

static struct stream *stream_of(uint64_t handle) {
    static _Atomic size_t threads;
    static _Thread_local size_t own;
    if (handle == CUDALOG_CU_STREAM_PER_THREAD && own == 0) {
        own = 2 + threads++;
    }
    return &streams[handle == CUDALOG_CU_STREAM_PER_THREAD ? own
                    : handle <= CUDALOG_CU_STREAM_LEGACY   ? 1
                                                           : by_handle[handle]];
}

static void halt(uint64_t *from_turn) {
    if (*from_turn == 0) {
        *from_turn = turns;
    }
}

/* Needs the lock. */
static void follow(struct stream *stream, const struct stream *other, uint64_t up_to) {
    if (other->stuck != 0 && other->stuck <= up_to) {
        halt(&stream->stuck);
    }
    if (other->faulty != 0 && other->faulty <= up_to) {
        halt(&stream->faulty);
    }
}

/* Needs the lock. */
static struct stream *take_turn(uint64_t handle) {
    struct stream *const stream = stream_of(handle);
    turns++;
    if (stream->capturing != NULL) {
        stream->capturing->turns++;
    }
    for (size_t i = 1; i < stream_count && !stream->non_blocking && !stream->capturing; i++) {
        if (!streams[i].non_blocking && (i == 1 || stream == &streams[1])) {
            follow(stream, &streams[i], turns);
        }
    }
    return stream;
}

standin_place standin_place_now(uint64_t stream) {
    pthread_mutex_lock(&lock);
    const size_t index = (size_t)(take_turn(stream) - streams);
    const standin_place place = {index, turns};
    pthread_mutex_unlock(&lock);
    return place;
}

bool standin_has_passed(standin_place place) {
    pthread_mutex_lock(&lock);
    const struct stream *const stream = &streams[place.stream];
    const bool has_passed = (stream->stuck == 0 || stream->stuck > place.turn) &&
                            (stream->faulty == 0 || stream->faulty > place.turn);
    pthread_mutex_unlock(&lock);
    return has_passed;
}

void standin_unstick(void) {
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < stream_count; i++) {
        streams[i].stuck = 0;
    }
    pthread_mutex_unlock(&lock);
}

void standin_launch_unseen(const char *kernel, uint64_t handle) {
    pthread_mutex_lock(&lock);
    struct stream *const stream = take_turn(handle);
    if (!stream->capturing && strncmp(kernel, "stuck", strlen("stuck")) == 0) {
        halt(&stream->stuck);
    } else if (!stream->capturing && strstr(kernel, "fault") == kernel + (kernel[0] == 'K')) {
        halt(&stream->faulty);
        will_fault = true;
    }
    pthread_mutex_unlock(&lock);
}

static int wait_for_fault(void) {
    if (will_fault && !standin_has_faulted) {
        standin_await_polls();
        standin_has_faulted = true;
    }
    return standin_has_faulted ? standin_fault_code : 0;
}

static int queue(const char *work, uint64_t stream) {
    standin_launch_unseen(work, stream);
    if (standin_inside_launch != NULL) {
        void (*const inside)(void) = standin_inside_launch;
        standin_inside_launch = NULL;
        inside();
    }
    return will_fault && getenv("CUDA_LAUNCH_BLOCKING") != NULL ? wait_for_fault() : 0;
}

static int launch(const uint64_t *words) {
    cudalog_launch_config shape;
    memcpy(&shape, words + 1, sizeof shape);
    standin_graph *const graph = standin_captured_by(words[5]);
    if (graph != NULL) {
        cudalog_kernel_call kernel = {0};
        memcpy(&kernel, words, offsetof(cudalog_kernel_call, arguments));
        kernel.arguments = (const void *)text_at(words[6]);
        standin_add_node(graph, &kernel);
    }
    return shape.grid_dim[0] == 0 || shape.block_dim[0] * shape.block_dim[1] > 1024
               ? 1
               : queue(text_at(words[0]), words[5]);
}

static int launch_as(uint32_t id, const char *function, const char *kernel,
                     cudalog_launch_config shape, const void *arguments, const void *extra) {
    uint64_t words[8] = {WORD(kernel), [6] = WORD(arguments), WORD(extra)};
    memcpy(words + 1, &shape, sizeof shape);
    return standin_call(id, function, words, launch);
}

int cuLaunchKernel(const char *kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                   uint64_t stream, const void *const *arguments, const void *const *extra) {
    return launch_as(307, __func__, kernel,
                     (cudalog_launch_config){
                         {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared, stream},
                     (const void *)arguments, (const void *)extra);
}

int cuLaunchKernel_ptsz(const char *kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                        uint64_t stream, const void *const *arguments, const void *const *extra) {
    stream = stream != 0 ? stream : CUDALOG_CU_STREAM_PER_THREAD;
    return launch_as(442, __func__, kernel,
                     (cudalog_launch_config){
                         {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared, stream},
                     (const void *)arguments, (const void *)extra);
}

static int launch_by_config(const uint64_t *words) {
    const cudalog_launch_config *const config = (const void *)text_at(words[0]);
    return config != NULL ? queue(text_at(words[1]), config->stream) : 1;
}

int cuLaunchKernelEx(const cudalog_launch_config *config, const char *kernel,
                     const void *const *arguments, const void *const *extra) {
    return standin_call(652, __func__,
                        WORDS(WORD(config), WORD(kernel), WORD(arguments), WORD(extra)),
                        launch_by_config);
}

static int launch_briefly(const uint64_t *words) {
    return queue(text_at(words[0]), words[1]);
}

int cuLaunch(const char *kernel) {
    return standin_call(115, __func__, WORDS(WORD(kernel), 0), launch_briefly);
}

int cuGraphLaunch(const char *instance, uint64_t stream) {
    return standin_call(514, __func__, WORDS(WORD(instance), stream), launch_briefly);
}

static int copy(const uint64_t *words) {
    return words[1] == 0 || standin_is_allocated(words[1])
               ? queue(words[2] == STANDIN_FAULTY_BYTES ? "fault" : "", words[3])
               : 1;
}

int cuMemcpyAsync(uint64_t to, uint64_t from, size_t bytes, uint64_t stream) {
    return standin_call(306, __func__, WORDS(to, from, bytes, stream), copy);
}

int cuMemcpy(uint64_t to, uint64_t from, size_t bytes) {
    return standin_call(305, __func__, WORDS(to, from, bytes, 0), copy);
}

static int write_value(const uint64_t *words) {
    return queue(words[1] == 0 ? "fault" : "", words[0]);
}

int cuStreamWriteValue32_v2(uint64_t stream, uint64_t address) {
    return standin_call(663, __func__, WORDS(stream, address), write_value);
}

/* A handle is used again at once, whatever its last stream still had to do. */
int cuStreamCreate(uint64_t *stream, unsigned flags) {
    pthread_mutex_lock(&lock);
    for (*stream = FIRST_CREATED; streams[by_handle[*stream]].handle != 0;) {
        ++*stream;
    }
    by_handle[*stream] = stream_count;
    streams[stream_count++] = (struct stream){.handle = *stream, .non_blocking = flags != 0};
    pthread_mutex_unlock(&lock);
    return 0;
}

int cuStreamDestroy_v2(uint64_t stream) {
    stream_of(stream)->handle = 0;
    return 0;
}

static int await_event(const uint64_t *words) {
    const standin_place place = standin_place_of_event(words[1]);
    pthread_mutex_lock(&lock);
    follow(take_turn(words[0]), &streams[place.stream], place.turn);
    pthread_mutex_unlock(&lock);
    return 0;
}

int cuStreamWaitEvent(uint64_t stream, uint64_t event) {
    return standin_call(295, __func__, WORDS(stream, event), await_event);
}

int cuStreamBeginCapture_v2(uint64_t stream) {
    stream_of(stream)->capturing = standin_new_graph();
    return 0;
}

standin_graph *standin_captured_by(uint64_t stream) {
    pthread_mutex_lock(&lock);
    standin_graph *const graph = stream_of(stream)->capturing;
    pthread_mutex_unlock(&lock);
    return graph;
}

int cuStreamEndCapture(uint64_t stream, standin_graph **graph) {
    *graph = stream_of(stream)->capturing;
    stream_of(stream)->capturing = NULL;
    return 0;
}

static int synchronize(const uint64_t *words) {
    (void)words;
    wait_for_fault();
    return standin_refusal();
}

int cuCtxSynchronize(void) {
    return standin_call(17, __func__, NULL, synchronize);
}

/* As the real driver does, it spins, and blocks for a moment about once a second. It keeps to its
 * own code nearly all the time, since a sanitizer's interceptors would count as the program's. */
int cuStreamSynchronize(uint64_t stream) {
    const standin_place end = standin_place_now(stream);
    for (time_t second = time(NULL); !standin_has_passed(end); sched_yield()) {
        for (volatile int turn = 0; turn < 1000000; turn++) {
        }
        if (time(NULL) != second) {
            second = time(NULL);
            nanosleep(&(const struct timespec){.tv_nsec = 1000}, NULL);
        }
    }
    return 0;
}

static int end_context(const uint64_t *words) {
    (void)words;
    standin_destroy_events();
    pthread_mutex_lock(&lock);
    memset(streams, 0, sizeof streams);
    context_id++;
    will_fault = standin_has_faulted = false;
    pthread_mutex_unlock(&lock);
    standin_free_all();
    return 0;
}

int cuCtxDestroy_v2(uint64_t context) {
    return standin_call(322, __func__, WORDS(context), end_context);
}

uint64_t standin_retain(void) {
    retains++;
    return STANDIN_CONTEXT;
}

static int release_primary(const uint64_t *words) {
    return --retains == 0 ? end_context(words) : 0;
}

int cuDevicePrimaryCtxRelease_v2(int device) {
    return standin_call(544, __func__, WORDS((uint64_t)device), release_primary);
}

int cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *is_active) {
    (void)device;
    *flags = 0;
    *is_active = retains != 0;
    return 0;
}

int cuCtxGetId(uint64_t context, uint64_t *id) {
    (void)context;
    *id = context_id;
    return 0;
}

int cuStreamIsCapturing(uint64_t stream, int *status) {
    *status = stream_of(stream)->capturing != NULL;
    return standin_logged(__func__, standin_refusal());
}

int cuStreamGetFlags(uint64_t stream, unsigned *flags) {
    *flags = stream_of(stream)->non_blocking;
    return 0;
}

int cuStreamGetId(uint64_t stream, uint64_t *id) {
    *id = (uint64_t)(stream_of(stream) - streams);
    return 0;
}
