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
    CONTEXT = 0x100,
    STREAMS = 256,
    FIRST_CREATED = 64, /* below it: the legacy stream, and each thread's own */
    ILLEGAL_ADDRESS = 700
};

/* A stream that has met work which does not finish is `halted`, and runs nothing more. */
static struct stream {
    bool in_use;
    bool non_blocking;
    bool halted;
    bool capturing;
    size_t nodes;
} streams[STREAMS];
static _Atomic bool event_is_late;
static _Atomic bool will_fault;
static _Atomic bool has_faulted;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void (*standin_callback)(int domain, uint32_t id, const void *data);
int standin_write_result;
void (*standin_inside_launch)(void);

static int logged(const char *function, int result) {
    char line[100];
    if (result != 0) {
        (void)snprintf(line, sizeof line, "Returning %d (%s) from %s", result,
                       result == ILLEGAL_ADDRESS ? "CUDA_ERROR_ILLEGAL_ADDRESS"
                       : result == 2             ? "CUDA_ERROR_OUT_OF_MEMORY"
                                                 : "CUDA_ERROR_INVALID_VALUE",
                       function);
        standin_log(0, line, strlen(line));
    }
    return result;
}

static int refusal(void) {
    if (has_faulted) {
        standin_log(0, STICKY, strlen(STICKY));
    }
    return has_faulted ? ILLEGAL_ADDRESS : 0;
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
    cudalog_cupti_call call = {0, function, words, &result, kernel, CONTEXT, 1, &kept};
    if (standin_callback != NULL) {
        standin_callback(CUDALOG_CUPTI_DRIVER_DOMAIN, id, &call);
    }
    result = refusal();
    result = result != 0 ? result : body(words);
    call.site = CUDALOG_CUPTI_EXIT;
    if (standin_callback != NULL) {
        standin_callback(CUDALOG_CUPTI_DRIVER_DOMAIN, id, &call);
    }
    return logged(function, result);
}

static struct stream *stream_of(uint64_t handle) {
    static _Atomic size_t threads;
    static _Thread_local size_t own;
    if (handle == CUDALOG_CU_STREAM_PER_THREAD && own == 0) {
        own = 2 + threads++;
    }
    return &streams[handle == CUDALOG_CU_STREAM_PER_THREAD ? own : handle == 0 ? 1 : handle];
}

/* Whether work that is given to the stream now will run. */
static bool take_turn(uint64_t handle, bool halts) {
    pthread_mutex_lock(&lock);
    struct stream *const stream = stream_of(handle);
    for (size_t i = 1; i < STREAMS && !stream->non_blocking && !stream->capturing; i++) {
        stream->halted |=
            streams[i].halted && !streams[i].non_blocking && (i == 1 || stream == &streams[1]);
    }
    const bool runs = !stream->halted && !stream->capturing;
    stream->halted |= runs && halts;
    stream->nodes += stream->capturing;
    pthread_mutex_unlock(&lock);
    return runs;
}

static int queue(const char *work, uint64_t stream) {
    const bool faults = strncmp(work, "fault", strlen("fault")) == 0;
    if (take_turn(stream, faults || strncmp(work, "stuck", strlen("stuck")) == 0) && faults) {
        will_fault = true;
        has_faulted = getenv("CUDA_LAUNCH_BLOCKING") != NULL;
    }
    if (standin_inside_launch != NULL) {
        void (*const inside)(void) = standin_inside_launch;
        standin_inside_launch = NULL;
        inside();
    }
    return has_faulted ? ILLEGAL_ADDRESS : 0;
}

static int launch(const uint64_t *words) {
    return queue(text_at(words[0]), words[5]);
}

int cuLaunchKernel(const char *kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                   uint64_t stream) {
    const cudalog_launch_shape shape = {
        {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared, stream};
    uint64_t words[6] = {WORD(kernel)};
    memcpy(words + 1, &shape, sizeof shape);
    return standin_call(307, __func__, words, launch);
}

static int launch_per_thread(const uint64_t *words) {
    return queue(text_at(words[0]), words[5] != 0 ? words[5] : CUDALOG_CU_STREAM_PER_THREAD);
}

int cuLaunchKernel_ptsz(const char *kernel, uint64_t stream) {
    const uint64_t ones = 1ULL << 32 | 1;
    return standin_call(442, __func__, WORDS(WORD(kernel), ones, ones, ones, 0, stream),
                        launch_per_thread);
}

static int launch_by_config(const uint64_t *words) {
    const cudalog_launch_shape *const config = (const void *)text_at(words[0]);
    return config != NULL ? queue(text_at(words[1]), config->stream) : 1;
}

int cuLaunchKernelEx(const cudalog_launch_shape *config, const char *kernel) {
    return standin_call(652, __func__, WORDS(WORD(config), WORD(kernel)), launch_by_config);
}

static int launch_briefly(const uint64_t *words) {
    return queue(text_at(words[0]), words[1]);
}

int cuLaunch(const char *kernel) {
    return standin_call(115, __func__, WORDS(WORD(kernel), 0), launch_briefly);
}

int cuGraphLaunch(const char *kernel, uint64_t stream) {
    return standin_call(514, __func__, WORDS(WORD(kernel), stream), launch_briefly);
}

static int copy(const uint64_t *words) {
    return words[1] == 0 || standin_is_allocated(words[1])
               ? queue(words[2] == STANDIN_FAULTY_BYTES ? "fault" : "", words[3])
               : 1;
}

int cuMemcpyAsync(uint64_t to, uint64_t from, size_t bytes, uint64_t stream) {
    return standin_call(306, __func__, WORDS(to, from, bytes, stream), copy);
}

/* A handle is used again at once, whatever its last stream still had to do. */
int cuStreamCreate(uint64_t *stream, unsigned flags) {
    for (*stream = FIRST_CREATED; streams[*stream].in_use;) {
        ++*stream;
    }
    streams[*stream] = (struct stream){.in_use = true, .non_blocking = flags != 0};
    return 0;
}

static int destroy_stream(const uint64_t *words) {
    streams[words[0]].in_use = false;
    return 0;
}

int cuStreamDestroy_v2(uint64_t stream) {
    return standin_call(326, __func__, WORDS(stream), destroy_stream);
}

int cuEventRecord(uint64_t event, uint64_t stream) {
    (void)event;
    event_is_late = !take_turn(stream, false);
    return 0;
}

static int await_event(const uint64_t *words) {
    take_turn(words[0], event_is_late);
    return 0;
}

int cuStreamWaitEvent(uint64_t stream, uint64_t event) {
    return standin_call(295, __func__, WORDS(stream, event), await_event);
}

int cuStreamBeginCapture_v2(uint64_t stream) {
    stream_of(stream)->capturing = true;
    return 0;
}

int cuStreamEndCapture(uint64_t stream, size_t *nodes) {
    stream_of(stream)->capturing = false;
    *nodes = stream_of(stream)->nodes;
    return 0;
}

int cuCtxSynchronize(void) {
    has_faulted = will_fault;
    return logged(__func__, refusal());
}

/* As the real driver does, it spins, and blocks for a moment about once a second. */
int cuStreamSynchronize(uint64_t stream) {
    for (time_t second = time(NULL); !take_turn(stream, false); sched_yield()) {
        if (time(NULL) != second) {
            second = time(NULL);
            nanosleep(&(const struct timespec){.tv_nsec = 1000}, NULL);
        }
    }
    return 0;
}

int cuCtxDestroy_v2(void) {
    if (standin_callback != NULL) {
        standin_callback(CUDALOG_CUPTI_RESOURCE_DOMAIN, CUDALOG_CUPTI_CONTEXT_ENDS, WORDS(CONTEXT));
    }
    memset(streams, 0, sizeof streams);
    standin_free_all();
    return 0;
}

int cuStreamIsCapturing(uint64_t stream, int *status) {
    *status = stream_of(stream)->capturing;
    return logged(__func__, refusal());
}

int cuStreamGetCtx(uint64_t stream, uint64_t *context) {
    (void)stream;
    *context = CONTEXT;
    return 0;
}

int cuStreamGetFlags(uint64_t stream, unsigned *flags) {
    *flags = stream_of(stream)->non_blocking;
    return 0;
}

/* ILLEGAL_ADDRESS stands for a fault that comes just then. */
int cuStreamWriteValue32_v2(uint64_t stream, uint64_t address, uint32_t value, unsigned flags) {
    (void)flags;
    if (standin_write_result == 0 && take_turn(stream, false)) {
        __atomic_store_n((uint32_t *)(void *)text_at(address), value, __ATOMIC_RELEASE);
    }
    return logged(__func__, standin_write_result);
}
