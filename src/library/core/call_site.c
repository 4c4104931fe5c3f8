#include "library/core/call_site.h"

#include "library/base/glob.h"
#include "library/base/hash.h"
#include "library/base/path.h"
#include "library/base/scan.h"
#include "library/core/builds.h"
#include "library/core/names.h"
#include "library/os/driver.h"
#include "library/os/python_stack.h"
#include "library/os/symbols.h"
#include "library/os/thread.h"
#include "library/os/unwind.h"
#include "library/record/kernel_name.h"

enum {
    MOST_UNWOUND = 160,
    LONGEST_PYTHON_RUN = 20,
    MOST_MODULES_CACHED = 256,
    SYMBOL_SIZE = 1024
};

/* A module that the loader knows by no absolute path. */
typedef struct {
    uintptr_t bias;
    const char *loader_name;
    const char *path;
} mapped_module;

/* All guarded by the dispatch lock. */
static struct {
    cudalog_place places[MOST_UNWOUND];
    cudalog_frame unwound[MOST_UNWOUND];
    uintptr_t addresses[MOST_UNWOUND]; /* of those */
    cudalog_python_frame python_frames[CUDALOG_MAX_PYTHON_FRAMES];
    mapped_module modules[MOST_MODULES_CACHED];
    char path[CUDALOG_PATH_SIZE];
} scratch;

void cudalog_call_sites_prepare(void) {
    cudalog_prepare_locating();
    cudalog_python_prepare();
}

/* The program has no name in the loader, and a relative one is from a working directory that may
 * have changed since. On Windows no name is a path. The kernel knows each file, but is slow to ask.
 */
static const char *path_of(cudalog_place place) {
    const char *const name =
        place.name != NULL ? cudalog_keep_name(place.name, CUDALOG_PATH_SIZE) : "?";
    if (name[0] == '/' || place.name == NULL) {
        return name;
    }
    mapped_module *const known =
        &scratch.modules[(place.bias >> 12) * 2654435761U / 65536 % MOST_MODULES_CACHED];
    if (known->loader_name != name || known->bias != place.bias) {
        cudalog_buffer out = cudalog_buffer_over(scratch.path, sizeof scratch.path);
        const int cancel_state = cudalog_hold_cancel();
        const bool found = cudalog_put_mapped_path(&out, place.address);
        cudalog_restore_cancel(cancel_state);
        if (!found) {
            return "?";
        }
        *known = (mapped_module){place.bias, name,
                                 cudalog_keep_name(out.data, cudalog_buffer_end(&out))};
    }
    return known->path;
}

typedef struct {
    const char *source;   /* the loader's name of its module */
    uintptr_t first_call; /* where the frames begin instead, or 0 */
    bool past_own_frames; /* told by the source's, since we may be part of the program */
    size_t count;         /* in scratch.places */
    size_t depth;         /* in scratch.unwound */
    const char *name;     /* of the last frame's module, as is `path` */
    const char *path;
    size_t python_run; /* how many frames in a row the interpreter has had */
    size_t python_depth;
} capture;

static size_t read_python_stack(const capture *stack) {
    return cudalog_python_stack(scratch.places, stack->count, scratch.python_frames,
                                CUDALOG_MAX_PYTHON_FRAMES, cudalog_keep_name);
}

/* Keeps every frame past the source's, with each run of the interpreter's folded into one.
 * Before 3.11 each Python call adds several, which cost more to unwind than the Python frames do to
 * read. */
static bool add_frame(void *context, cudalog_place call) {
    capture *const stack = context;
    scratch.places[stack->count++] = call;
    const bool same_module = call.name == stack->name;
    const bool is_source =
        stack->first_call == 0 &&
        (call.name == stack->source || (!same_module && cudalog_belongs_to_driver(call.name)));
    stack->past_own_frames =
        stack->past_own_frames || is_source || call.address == stack->first_call;
    if (stack->past_own_frames && !is_source) {
        stack->name = call.name;
        if (!same_module) {
            stack->path = path_of(call);
            cudalog_note_build(stack->path, call);
        }
        stack->python_run =
            (same_module ? stack->python_run != 0 : cudalog_is_python_module(stack->path))
                ? stack->python_run + 1
                : 0;
        if (stack->python_run <= 1) {
            scratch.addresses[stack->depth] = call.address;
            scratch.unwound[stack->depth++] =
                (cudalog_frame){stack->path, call.address - call.bias};
        } else if (stack->python_run == LONGEST_PYTHON_RUN) {
            stack->python_depth = read_python_stack(stack);
        }
    }
    return stack->count < MOST_UNWOUND && stack->python_depth == 0;
}

static bool is_library(const char *module) {
    return strstr(module, ".so") != NULL || strstr(module, ".dll") != NULL;
}

/* Frameworks make stacks so deep that the caller would fall off the end. So a stack that does not
 * fit loses frames from the middle of its longest run within one shared library, one at a time.
 * PyTorch's loses inner ones, since the outer ones name the operator of a backward pass. */
size_t cudalog_shorten_stack(cudalog_frame *frames, size_t depth) {
    enum {
        SHORTEST_RUN = 3
    };
    while (depth > CUDALOG_MAX_FRAMES) {
        size_t longest = SHORTEST_RUN;
        size_t longest_end = 0;
        for (size_t start = 0, end = 0; start < depth; start = end) {
            while (end < depth && frames[end].module == frames[start].module) {
                end++;
            }
            if (end - start > longest && is_library(frames[start].module)) {
                longest = end - start;
                longest_end = end;
            }
        }
        if (longest_end == 0) {
            return CUDALOG_MAX_FRAMES;
        }
        const bool is_torch = strstr(frames[longest_end - 1].module, "libtorch_cpu") != NULL;
        const size_t lost = is_torch ? longest_end - longest + 1 : longest_end - 2;
        depth--;
        memmove(frames + lost, frames + lost + 1, (depth - lost) * sizeof *frames);
    }
    return depth;
}

/* Of a frame, with regard to NVIDIA's code. */
typedef enum {
    OUTSIDE,
    INSIDE,
    ENTRY /* by its name an API function, but the program may name its own so too */
} whereabouts;

/* The runtime starts inside pthread_once, and cudalog stands in front of some calls. */
static const char LIBRARY_PREFIXES[][12] = {
    "libcuda.",   "libcudart",   "libcublas",   "libcudnn",    "libnccl",    "libcufft",
    "libcurand",  "libcusolver", "libcusparse", "libcutensor", "libcufile",  "libcupti",
    "libnvidia-", "libnvrtc",    "libnvJit",    "libnvinfer",  "libnvshmem", "libnvjpeg",
    "libnvcuvid", "libnpp",      "libcudalog",  "libc.so",     "libc-2.",    "libpthread",
    "nvcuda",     "cudart64_",   "cublas64_",   "cublasLt64_", "cudnn64_",   "cufft64_",
    "curand64_",  "cusolver64_", "cusparse64_", "cudalog.dll"};

/* nvcc links the runtime into the program itself, and adds a stub for each kernel. */
static const char LINKED_IN[][24] = {"libcu*_static_*", "__cuda*", "_ZL??__cuda*",
                                     "*__device_stub_*", "_Z*cuda*E9cudaError*"};
static const char ENTRY_PREFIXES[][8] = {"cuda", "cublas", "cudnn", "nccl"};

static whereabouts judge_function(const char *name) {
    for (size_t i = 0; i < CUDALOG_COUNT_OF(LINKED_IN); i++) {
        if (cudalog_glob(LINKED_IN[i], name, strlen(name))) {
            return INSIDE;
        }
    }
    for (size_t i = 0; i < CUDALOG_COUNT_OF(ENTRY_PREFIXES); i++) {
        const char *rest = name;
        if (cudalog_scan_literal(&rest, ENTRY_PREFIXES[i]) && *rest >= 'A' && *rest <= 'Z') {
            return ENTRY;
        }
    }
    return OUTSIDE;
}

/* Without optimisation, nvcc's host function with the kernel's name has a frame between the stub's
 * and the launch. For a template it calls the stub through one more. */
static bool is_host_side_of_kernel(const char *name, cudalog_frame callee) {
    char stub[SYMBOL_SIZE];
    cudalog_name_function(callee, stub, sizeof stub);
    return cudalog_is_stub_of(stub, name) || strstr(stub, "__wrapper" CUDALOG_STUB_MARK) != NULL;
}

static whereabouts judge_frame(cudalog_frame frame, const cudalog_frame *callee) {
    for (size_t i = 0; i < CUDALOG_COUNT_OF(LIBRARY_PREFIXES); i++) {
        if (cudalog_starts_with(cudalog_file_part(frame.module), LIBRARY_PREFIXES[i])) {
            return INSIDE;
        }
    }
    char name[SYMBOL_SIZE];
    cudalog_name_function(frame, name, sizeof name);
    return callee != NULL && callee->module == frame.module && is_host_side_of_kernel(name, *callee)
               ? INSIDE
               : judge_function(name);
}

static whereabouts whereabouts_of(cudalog_frame frame, const cudalog_frame *callee) {
    static struct judged_frame {
        uint64_t hash;
        whereabouts verdict;
    } judged[128];
    const uint64_t hash =
        cudalog_hash_word(cudalog_hash_word(0, (uintptr_t)frame.module), frame.offset);
    struct judged_frame *const known = &judged[hash % CUDALOG_COUNT_OF(judged)];
    if (known->hash != hash) {
        *known = (struct judged_frame){hash, judge_frame(frame, callee)};
    }
    return known->verdict;
}

/* The index of the first frame outside NVIDIA's code, or `depth`. */
static size_t find_caller(const cudalog_frame *frames, size_t depth) {
    bool is_past_entry = false;
    for (size_t i = 0; i < depth; i++) {
        const whereabouts verdict = whereabouts_of(frames[i], i != 0 ? &frames[i - 1] : NULL);
        /* An entry that is linked in has called the runtime's inner functions, or the driver. */
        const bool is_entry = verdict == ENTRY && !is_past_entry &&
                              (i == 0 || frames[i - 1].module == frames[i].module);
        if (verdict != INSIDE && !is_entry) {
            return i;
        }
        is_past_entry = is_past_entry || is_entry;
    }
    return depth;
}

void cudalog_call_site_from(cudalog_record *incident, cudalog_stack_start start, bool with_caller) {
    capture stack = {.source = start.source != NULL ? cudalog_locate(start.source).name : NULL,
                     .first_call = start.caller != NULL ? (uintptr_t)start.caller - 1 : 0,
                     .path = "?"};
    cudalog_unwind(add_frame, &stack);
    const size_t index = with_caller ? find_caller(scratch.unwound, stack.depth) : stack.depth;
    const cudalog_frame caller = index < stack.depth ? scratch.unwound[index] : (cudalog_frame){0};
    const size_t depth = cudalog_shorten_stack(scratch.unwound, stack.depth);
    incident->call_site = scratch.unwound;
    incident->call_site_depth = depth;
    incident->caller_address = index < stack.depth ? scratch.addresses[index] : 0;
    size_t at = index < stack.depth ? 0 : depth;
    while (at < depth && (scratch.unwound[at].module != caller.module ||
                          scratch.unwound[at].offset != caller.offset)) {
        at++;
    }
    incident->caller_index = at;
    cudalog_add_builds(incident);
    incident->python_frames = scratch.python_frames;
    incident->python_depth =
        stack.python_depth != 0 ? stack.python_depth : read_python_stack(&stack);
}

void cudalog_call_site_capture(cudalog_record *incident, const void *source_address) {
    cudalog_call_site_from(incident, (cudalog_stack_start){.source = source_address}, false);
}
