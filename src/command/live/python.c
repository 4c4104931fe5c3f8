#include "command/live/python.h"

#include "command/common/array.h"
#include "library/base/buffer.h"
#include "library/os/python_interpreter.h"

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
    for (size_t i = 0; i < space->module_count && python.memory.layout == NULL; i++) {
        Dwfl_Module *const module = space->modules[i];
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

cudalog_python_thread *cudalog_list_python_threads(const cudalog_remote_python *python,
                                                   size_t *count) {
    const cudalog_space *const space = python->space;
    const cudalog_python_layout *const layout = python->memory.layout;
    cudalog_python_thread *list = NULL;
    size_t steps = 0;
    *count = 0;
    uint64_t interpreter =
        layout != NULL ? follow_link(python, python->runtime, layout->runtime_interpreter) : 0;
    for (; interpreter != 0 && ++steps < MOST_STEPS;
         interpreter = follow_link(python, interpreter, layout->interpreter_next)) {
        for (uint64_t state = follow_link(python, interpreter, layout->interpreter_thread);
             cudalog_follow(space, state, CUDALOG_PYTHON_THREAD_INTERPRETER) == interpreter &&
             ++steps < MOST_STEPS;
             state = cudalog_follow(space, state, CUDALOG_PYTHON_NEXT_THREAD)) {
            const uint64_t handle = cudalog_follow(space, state, layout->thread_handle);
            *CUDALOG_APPEND(list, *count) =
                (cudalog_python_thread){(pid_t)cudalog_follow(space, handle, HANDLE_TO_TID), state};
        }
    }
    return list;
}
