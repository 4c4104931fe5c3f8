#include "core/call_site.h"

#include "base/scan.h"
#include "core/names.h"
#include "os/loader.h"
#include "os/proc.h"
#include "os/python_stack.h"
#include "os/thread.h"
#include "sources/driver.h"

#include <limits.h>

enum {
    MOST_UNWOUND = 160,
    MOST_MODULES_CACHED = 256
};

/* A module that the loader knows by no absolute path. */
typedef struct {
    uintptr_t bias;
    const char *loader_name;
    const char *path;
} mapped_module;

/* All guarded by the dispatch lock. */
static struct {
    void *addresses[MOST_UNWOUND];
    cudalog_place places[MOST_UNWOUND]; /* of those addresses */
    cudalog_frame unwound[MOST_UNWOUND];
    cudalog_python_frame python_frames[CUDALOG_MAX_PYTHON_FRAMES];
    mapped_module modules[MOST_MODULES_CACHED];
    char path[PATH_MAX];
} scratch;

void cudalog_call_sites_prepare(void) {
    cudalog_unwind_prepare();
    cudalog_python_prepare();
}

/* Fills scratch.places, and returns how many there are. */
static int unwind(int most) {
    const int count = cudalog_unwind(scratch.addresses, most);
    for (int i = 0; i < count; i++) {
        /* One byte before a return address is inside the call, and so on the call's line. */
        scratch.places[i] = cudalog_locate((const char *)scratch.addresses[i] - 1);
    }
    return count;
}

/* Our own frames are told by coming before the source's, since we may be part of the program. */
static int skip_to(const char *module, int index, int count) {
    while (index < count && scratch.places[index].name != module) {
        index++;
    }
    return index;
}

/* The runtime enters the driver's log directly: one frame of libcuda lies under the callback. For
 * a line of the driver's own there are three or more. */
bool cudalog_runtime_is_logging(void) {
    enum {
        ENOUGH = 24
    };
    const int count = unwind(ENOUGH);
    const char *const driver = cudalog_locate(cudalog_driver_address()).name;
    const int first = skip_to(driver, 0, count);
    return first + 1 < count && scratch.places[first + 1].name != driver;
}

/* The program has no name in the loader, and a relative one is from a working directory that may
 * have changed since. The kernel knows both files, but is slow to ask. */
static const char *path_of(cudalog_place place) {
    const char *const name = place.name != NULL ? cudalog_keep_name(place.name, PATH_MAX) : "?";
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

static bool is_python(const char *path) {
    return cudalog_starts_with(basename(path), "python") ||
           cudalog_starts_with(basename(path), "libpython");
}

/* Gives every frame past the source's, with each run of the interpreter's folded into one. */
static size_t frames_past(const void *source_address, int count) {
    const char *const source = cudalog_locate(source_address).name;
    const char *name = NULL;
    const char *path = "?";
    bool in_python = false;
    size_t depth = 0;
    for (int i = skip_to(source, 0, count); i < count; i++) {
        const cudalog_place place = scratch.places[i];
        const bool was_in_python = in_python;
        if (place.name == source) {
            continue;
        }
        if (place.name != name) {
            name = place.name;
            path = path_of(place);
            in_python = is_python(path);
        }
        if (!(in_python && was_in_python)) {
            scratch.unwound[depth++] = (cudalog_frame){path, place.address - place.bias};
        }
    }
    return depth;
}

/* Frameworks make stacks so deep that the caller would fall off the end. So a stack that does not
 * fit loses frames from the middle of its longest run within one shared library, one at a time. */
static size_t shorten(cudalog_frame *frames, size_t depth) {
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
            if (end - start > longest && strstr(frames[start].module, ".so") != NULL) {
                longest = end - start;
                longest_end = end;
            }
        }
        if (longest_end == 0) {
            return CUDALOG_MAX_FRAMES;
        }
        depth--;
        memmove(frames + longest_end - 2, frames + longest_end - 1,
                (depth + 2 - longest_end) * sizeof *frames);
    }
    return depth;
}

void cudalog_call_site_capture(cudalog_record *incident, const void *source_address) {
    const int count = unwind(MOST_UNWOUND);
    incident->call_site = scratch.unwound;
    incident->call_site_depth = shorten(scratch.unwound, frames_past(source_address, count));
    incident->python_frames = scratch.python_frames;
    incident->python_depth =
        cudalog_python_stack(scratch.places, (size_t)count, scratch.python_frames,
                             CUDALOG_MAX_PYTHON_FRAMES, cudalog_keep_name);
}
