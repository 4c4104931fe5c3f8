#include "command/common/map.h"
#include "command/live/looks.h"

#include <string.h>
#include <unistd.h>

enum {
    DEEPEST = 4096
};

/* The first bytes of a frame, with every field that a layout names. */
typedef struct {
    _Alignas(uint64_t) char bytes[UINT8_MAX + 1];
} frame_copy;

typedef struct {
    uint64_t address;
    cudalog_raw_frame raw;
} frame;

typedef struct {
    size_t depth;
    frame frames[DEEPEST];
} chain;

static uint64_t word_in(const frame_copy *object, size_t offset) {
    uint64_t word;
    memcpy(&word, object->bytes + offset, sizeof word);
    return word;
}

/* An object may end with its mapping, so it need not fill the copy. */
static bool copy_object(const cudalog_remote_python *python, uint64_t address, frame_copy *out) {
    *out = (frame_copy){{0}};
    return pread(python->space->memory, out->bytes, sizeof out->bytes, (off_t)address) > 0;
}

/* A chain that does not come to its end is left empty. */
static void read_chain(const cudalog_remote_python *python, uint64_t thread_state, chain *out) {
    const cudalog_python_layout *const layout = python->memory.layout;
    uint64_t address = cudalog_follow(python->space, thread_state, layout->thread_frame);
    if (layout->cframe_frame >= 0) {
        address = cudalog_follow(python->space, address, (uint64_t)layout->cframe_frame);
    }
    frame_copy object;
    for (out->depth = 0;
         address != 0 && out->depth < DEEPEST && copy_object(python, address, &object);
         address = word_in(&object, layout->frame_caller)) {
        out->frames[out->depth++] =
            (frame){address, cudalog_raw_frame_from(layout, word_in(&object, layout->frame_code),
                                                    word_in(&object, layout->frame_position),
                                                    (uint8_t)object.bytes[layout->frame_owner])};
    }
    out->depth = address == 0 || out->depth == DEEPEST ? out->depth : 0;
}

/* How many outer frames both have. Only the innermost of those may have moved on. */
static size_t count_shared(const chain *one, const chain *other) {
    size_t count = 0;
    for (bool still = true; still && count < one->depth && count < other->depth; count++) {
        const frame *const ones = &one->frames[one->depth - 1 - count];
        const frame *const others = &other->frames[other->depth - 1 - count];
        if (ones->address != others->address || ones->raw.code != others->raw.code) {
            break;
        }
        still = ones->raw.byte_offset == others->raw.byte_offset;
    }
    return count;
}

static const char *keep_name(const char *text, size_t length) {
    static cudalog_map names;
    return cudalog_map_string(&names, text, length);
}

size_t cudalog_read_remote_frames(const cudalog_remote_python *python, uint64_t thread_state,
                                  cudalog_python_frame out[CUDALOG_MAX_PYTHON_FRAMES]) {
    static chain first;
    static chain second;
    read_chain(python, thread_state, &first);
    read_chain(python, thread_state, &second);
    size_t depth = 0;
    for (size_t i = second.depth - count_shared(&first, &second);
         i < second.depth && depth < CUDALOG_MAX_PYTHON_FRAMES; i++) {
        depth += cudalog_name_copied_frame(&python->memory, &second.frames[i].raw, keep_name,
                                           &out[depth]);
    }
    return depth;
}

enum {
    MOST_STEPS = 1 << 14, /* a list that is being changed may be read as a circle */
    RELEASE_CANDIDATE = 0xC,
/* Where glibc keeps a thread's id, from its pthread_t. Python has no such id before 3.11, and in
 * some later versions still has the parent's after a fork. */
#ifdef __x86_64__
    HANDLE_TO_TID = 0x2D0
#else
    HANDLE_TO_TID = 0xD0
#endif
};

/* 0 for one whose layout may differ from its version's. Before 3.11 no variable has the version,
 * so a function that was new in it tells. */
static int minor_version_of(const cudalog_space *space, Dwfl_Module *module) {
    for (size_t i = 0; i < CUDALOG_COUNT_OF(CUDALOG_OTHER_BUILDS_EXPORTS); i++) {
        if (cudalog_export_of(module, CUDALOG_OTHER_BUILDS_EXPORTS[i]) != 0) {
            return 0;
        }
    }
    const uint64_t variable = cudalog_export_of(module, "Py_Version");
    if (variable == 0) {
        return cudalog_export_of(module, "Py_NewRef") != 0       ? 10
               : cudalog_export_of(module, "PyCMethod_New") != 0 ? 9
                                                                 : 0;
    }
    const uint64_t version = cudalog_follow(space, variable, 0);
    const bool is_released = version >> 24 == 3 && (version >> 4 & 0xF) >= RELEASE_CANDIDATE;
    return is_released ? (int)(version >> 16 & 0xFF) : 0;
}

/* A program that is linked with libpython may have its own copy, which is the one in use. */
static uint64_t variable_of(const cudalog_space *space, Dwfl_Module *module, const char *name) {
    const uint64_t copy = cudalog_export_of(space->program, name);
    return copy != 0 ? copy : cudalog_export_of(module, name);
}

static bool peek(const void *space, uint64_t address, void *copy, size_t size) {
    return cudalog_peek(space, address, copy, size);
}

cudalog_remote_python cudalog_find_remote_python(const cudalog_space *space) {
    cudalog_remote_python python = {.space = space};
    for (size_t i = 0; i < space->modules.count && python.memory.layout == NULL; i++) {
        Dwfl_Module *const module = space->modules.items[i];
        if ((module != space->program &&
             !cudalog_is_python_module(cudalog_name_of_module(module))) ||
            cudalog_export_of(module, CUDALOG_CPYTHON_EXPORT) == 0) {
            continue;
        }
        python.is_there = true;
        python.runtime = variable_of(space, module, "_PyRuntime");
        python.memory =
            (cudalog_python_memory){.copy = peek,
                                    .context = space,
                                    .code_type = variable_of(space, module, "PyCode_Type"),
                                    .string_type = variable_of(space, module, "PyUnicode_Type"),
                                    .bytes_type = variable_of(space, module, "PyBytes_Type")};
        const int minor = minor_version_of(space, module);
        for (size_t row = 0; row < CUDALOG_COUNT_OF(CUDALOG_PYTHON_LAYOUTS); row++) {
            if (CUDALOG_PYTHON_LAYOUTS[row].minor == minor) {
                python.memory.layout = &CUDALOG_PYTHON_LAYOUTS[row];
            }
        }
    }
    return python;
}

static uint64_t follow_link(const cudalog_remote_python *python, uint64_t object, uint8_t in_row) {
    return cudalog_follow(python->space, object,
                          python->memory.layout->minor >= CUDALOG_PYTHON_FIRST_TO_TELL_OFFSETS
                              ? cudalog_follow(python->space, python->runtime, in_row)
                              : in_row);
}

cudalog_python_threads cudalog_list_python_threads(const cudalog_remote_python *python) {
    const cudalog_space *const space = python->space;
    const cudalog_python_layout *const layout = python->memory.layout;
    cudalog_python_threads list = {0};
    size_t steps = 0;
    uint64_t interpreter =
        layout != NULL ? follow_link(python, python->runtime, layout->runtime_interpreter) : 0;
    for (; interpreter != 0 && ++steps < MOST_STEPS;
         interpreter = follow_link(python, interpreter, layout->interpreter_next)) {
        for (uint64_t state = follow_link(python, interpreter, layout->interpreter_thread);
             cudalog_follow(space, state, CUDALOG_PYTHON_THREAD_INTERPRETER) == interpreter &&
             ++steps < MOST_STEPS;
             state = cudalog_follow(space, state, CUDALOG_PYTHON_NEXT_THREAD)) {
            const uint64_t handle = cudalog_follow(space, state, layout->thread_handle);
            *CUDALOG_PUSH(list) =
                (cudalog_python_thread){(pid_t)cudalog_follow(space, handle, HANDLE_TO_TID), state};
        }
    }
    return list;
}
