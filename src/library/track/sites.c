#include "library/track/sites.h"

#include "library/base/hash.h"
#include "library/os/linux/python_interpreter.h"
#include "library/os/linux/readable.h"
#include "library/os/pages.h"
#include "library/os/python_stack.h"
#include "library/os/unwind.h"
#include "library/sources/driver.h"
#include "library/track/shortcuts.h"
#include "library/track/store.h"

enum {
    MOST_CALLS = 160,   /* as far as a capture looks */
    FARTHEST = 1 << 20, /* words from one end of a stack to the other */
    NATIVE_PLACES = 4096,
    NATIVE_WAYS = 16
};

/* A native stack is the same again if it is as deep, and each return address is where it was. The
 * first one fixes the size of the frame above it, and so the place of the next. */
typedef struct {
    uint32_t frame;        /* in the history */
    cudalog_python python; /* the interpreter that runs it; without a layout if there is none */
    bool ends_well;        /* else its last words may lie past the stack, in memory that can go */
    size_t count;
    struct {
        uint32_t distance; /* in words, above the frame of cudalog_site_into */
        uint32_t address;  /* its low half */
    } calls[MOST_CALLS];
} native_stack;

static const cudalog_capturer *capturer;

static struct {
    uint64_t native_keys[NATIVE_PLACES]; /* these two are guarded by the tracking lock */
    native_stack native_stacks[NATIVE_PLACES];
    cudalog_shortcuts python_frames;
} * caches;

/* Guarded by the dispatch lock. */
static struct {
    const uintptr_t *base;
    bool recognisable;
    native_stack stack;
    cudalog_place places[MOST_CALLS];
} walk;

bool cudalog_sites_map(void) {
    static cudalog_pages pages;
    return (caches = cudalog_pages_of(&pages, sizeof *caches)) != NULL;
}

void cudalog_sites_capture_with(const cudalog_capturer *chosen) {
    capturer = chosen;
}

__attribute__((no_sanitize_address)) static uint32_t word_at(const uintptr_t *base,
                                                             uint32_t distance) {
    return (uint32_t)base[distance];
}

static bool is_here(const native_stack *known, const uintptr_t *base) {
    uintptr_t proven = (uintptr_t)base;
    for (size_t i = 0; i < known->count; i++) {
        const uint32_t distance = known->calls[i].distance;
        if (!(known->ends_well || cudalog_prove_readable((uintptr_t)(base + distance), &proven)) ||
            word_at(base, distance) != known->calls[i].address) {
            return false;
        }
    }
    return true;
}

static const native_stack *find_native(uint64_t key, const uintptr_t *base) {
    for (size_t way = 0; way < NATIVE_WAYS; way++) {
        const size_t at = (key + way) % NATIVE_PLACES;
        if (caches->native_keys[at] == key && is_here(&caches->native_stacks[at], base)) {
            return &caches->native_stacks[at];
        }
    }
    return NULL;
}

/* A free place among the key's ways, or else each of them in turn. */
static native_stack *claim(uint64_t key) {
    static size_t turn;
    size_t way = 0;
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the caches are mapped before any launch
    while (way < NATIVE_WAYS && caches->native_keys[(key + way) % NATIVE_PLACES] != 0) {
        way++;
    }
    const size_t at = (key + (way < NATIVE_WAYS ? way : turn++ % NATIVE_WAYS)) % NATIVE_PLACES;
    caches->native_keys[at] = key;
    return &caches->native_stacks[at];
}

static bool add_call(void *context, cudalog_place call) {
    (void)context;
    native_stack *const stack = &walk.stack;
    const uintptr_t distance = (call.return_slot - (uintptr_t)walk.base) / sizeof *walk.base;
    if (distance > FARTHEST) {
        walk.recognisable = stack->count == 0; /* our own frames, or else another stack's */
        return walk.recognisable;
    }
    walk.places[stack->count] = call;
    stack->calls[stack->count].distance = (uint32_t)distance;
    stack->calls[stack->count].address = word_at(walk.base, (uint32_t)distance);
    return ++stack->count < MOST_CALLS;
}

/* From the interpreter outwards, Python's frames say more, and are fewer to compare. */
static void end_at_interpreter(cudalog_record *stacks) {
    size_t at = 0;
    while (at < stacks->call_site_depth &&
           !cudalog_is_python_module(stacks->call_site[at].module)) {
        at++;
    }
    for (size_t i = 0; at < stacks->call_site_depth && i < walk.stack.count; i++) {
        if (walk.places[i].address - walk.places[i].bias == stacks->call_site[at].offset) {
            stacks->call_site_depth = at + 1;
            walk.stack.count = i + 1;
            walk.stack.ends_well = true;
        }
    }
}

static cudalog_track_site learn(const void *address, uint64_t key, const uintptr_t *base,
                                bool launches) {
    if (!capturer->lock()) {
        return (cudalog_track_site){0};
    }
    walk.base = base;
    walk.recognisable = true;
    walk.stack.count = 0;
    walk.stack.ends_well = cudalog_unwind(add_call, NULL);
    const cudalog_python *const python = cudalog_python_find(walk.places, walk.stack.count);
    walk.stack.python = python != NULL ? *python : (cudalog_python){0};

    /* The frames of a thread that waits for this one can come and go. */
    const uint64_t python_key = cudalog_python_fingerprint(&walk.stack.python, launches);
    cudalog_record stacks;
    capturer->capture(&stacks, address != NULL ? address : cudalog_driver_address());
    const bool steady = python_key == cudalog_python_fingerprint(&walk.stack.python, launches);
    if (stacks.python_depth != 0) {
        end_at_interpreter(&stacks);
    }

    cudalog_store_lock();
    const cudalog_track_site site = cudalog_store_site(&stacks);
    walk.stack.frame = site.native;
    if (walk.recognisable && find_native(key, base) == NULL) {
        *claim(key) = walk.stack; // NOLINT(clang-analyzer-core.NullDereference)
    }
    if (steady && python_key != 0 &&
        cudalog_shortcut_find(caches->python_frames, python_key) == 0) {
        cudalog_shortcut_add(caches->python_frames, python_key, site.python);
    }
    cudalog_store_unlock();
    capturer->unlock();
    return site;
}

__attribute__((noinline)) cudalog_track_site cudalog_site_into(const void *address, uint64_t call,
                                                               bool launches) {
    const uintptr_t *const base = __builtin_frame_address(0);
    const uint64_t key = cudalog_hash_word(cudalog_hash_word(0, call), (uintptr_t)base) | 1;
    cudalog_store_lock();
    const native_stack *const known = find_native(key, base);
    cudalog_track_site site = {.native = known != NULL ? known->frame : 0};
    const cudalog_python python = known != NULL ? known->python : (cudalog_python){0};
    cudalog_store_unlock();

    const uint64_t python_key = cudalog_python_fingerprint(&python, launches);
    site.python = python_key != 0 ? cudalog_shortcut_find(caches->python_frames, python_key) : 0;
    if (known == NULL || (python_key != 0 && site.python == 0)) {
        site = learn(address, key, base, launches);
        __asm__ volatile(""); /* no tail call, which would give up the frame that `base` names */
    }
    return site;
}
