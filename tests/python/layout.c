/* Built against one Python's headers. Prints its row, and fails unless the table has it. */
#define Py_BUILD_CORE
#include <Python.h>
#include <frameobject.h>
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe.h>
#elif PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#endif

#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>

#include "library/os/linux/python_layouts.h"

#include <stdbool.h>
#include <stddef.h>

#define CHECK(fact) _Static_assert(fact, #fact)
#define SIZE_OF(type, field) sizeof(((type *)NULL)->field)

static const cudalog_python_layout REAL = {
    .version = "3." Py_STRINGIFY(PY_MINOR_VERSION) ".",
    .minor = PY_MINOR_VERSION,
#if PY_MINOR_VERSION <= 10
    .thread_frame = offsetof(PyThreadState, frame),
    .cframe_frame = -1,
    .frame_caller = offsetof(PyFrameObject, f_back),
    .frame_code = offsetof(PyFrameObject, f_code),
    .frame_position = offsetof(PyFrameObject, f_lasti),
    .index_unit = PY_MINOR_VERSION == 9 ? 1 : sizeof(_Py_CODEUNIT),
#else
#if PY_MINOR_VERSION <= 12
    .thread_frame = offsetof(PyThreadState, cframe),
    .cframe_frame = offsetof(_PyCFrame, current_frame),
    .frame_code = offsetof(_PyInterpreterFrame, f_code),
    .frame_position = offsetof(_PyInterpreterFrame, prev_instr),
#else
    .thread_frame = offsetof(PyThreadState, current_frame),
    .cframe_frame = -1,
    .frame_code = offsetof(_PyInterpreterFrame, f_executable),
    .frame_position = offsetof(_PyInterpreterFrame, instr_ptr),
#endif
    .frame_caller = offsetof(_PyInterpreterFrame, previous),
    .frame_owner = offsetof(_PyInterpreterFrame, owner),
    .code_first_traceable = offsetof(PyCodeObject, _co_firsttraceable),
    .code_instructions = offsetof(PyCodeObject, co_code_adaptive),
#endif
    .code_file = offsetof(PyCodeObject, co_filename),
    .code_name = offsetof(PyCodeObject, co_name),
    .ascii_characters = sizeof(PyASCIIObject),
    .other_characters = sizeof(PyCompactUnicodeObject),
#if PY_MINOR_VERSION >= 13
    .runtime_interpreter = offsetof(_PyRuntimeState, debug_offsets.runtime_state.interpreters_head),
    .interpreter_next = offsetof(_PyRuntimeState, debug_offsets.interpreter_state.next),
    .interpreter_thread = offsetof(_PyRuntimeState, debug_offsets.interpreter_state.threads_head),
#else
    .runtime_interpreter = offsetof(_PyRuntimeState, interpreters.head),
    .interpreter_next = offsetof(PyInterpreterState, next),
#if PY_MINOR_VERSION >= 11
    .interpreter_thread = offsetof(PyInterpreterState, threads.head),
#else
    .interpreter_thread = offsetof(PyInterpreterState, tstate_head),
#endif
#endif
    .thread_handle = offsetof(PyThreadState, thread_id),
    .code_first_line = offsetof(PyCodeObject, co_firstlineno),
#if PY_MINOR_VERSION >= 10
    .code_lines = offsetof(PyCodeObject, co_linetable),
#else
    .code_lines = offsetof(PyCodeObject, co_lnotab),
#endif
};

CHECK(offsetof(PyObject, ob_type) == CUDALOG_PYTHON_OBJECT_TYPE);
CHECK(offsetof(PyVarObject, ob_size) == CUDALOG_PYTHON_BYTES_SIZE);
CHECK(offsetof(PyBytesObject, ob_sval) == CUDALOG_PYTHON_BYTES_DATA);
CHECK(offsetof(PyThreadState, interp) == CUDALOG_PYTHON_THREAD_INTERPRETER);
CHECK(offsetof(PyThreadState, prev) == CUDALOG_PYTHON_PREVIOUS_THREAD);
CHECK(offsetof(PyThreadState, next) == CUDALOG_PYTHON_NEXT_THREAD);
CHECK(offsetof(PyASCIIObject, length) == offsetof(cudalog_python_string, length));
CHECK(offsetof(PyUnicodeObject, data) == sizeof(PyCompactUnicodeObject));
#if PY_MINOR_VERSION <= 10
CHECK(SIZE_OF(PyFrameObject, f_lasti) == sizeof(int32_t));
#else
CHECK(sizeof(_Py_CODEUNIT) == sizeof(uint16_t));
CHECK(SIZE_OF(_PyInterpreterFrame, owner) == sizeof(uint8_t));
CHECK(SIZE_OF(PyCodeObject, _co_firsttraceable) == sizeof(int32_t));
CHECK((int)FRAME_OWNED_BY_GENERATOR == CUDALOG_PYTHON_OWNER_GENERATOR);
CHECK((int)FRAME_OWNED_BY_FRAME_OBJECT + 1 == CUDALOG_PYTHON_OWNER_INTERNAL);
#endif
#if PY_MINOR_VERSION >= 14
CHECK((Py_TAG_BITS & ~CUDALOG_PYTHON_REFERENCE_TAGS) == 0);
#endif

/* Bit fields have no offsetof, so each is set by Python's name and read by ours. */
static bool string_flags_match(void) {
    const union {
        PyASCIIObject theirs;
        cudalog_python_string ours;
    } kind = {.theirs.state.kind = 7}, compact = {.theirs.state.compact = 1},
      ascii = {.theirs.state.ascii = 1};
    return kind.ours.character_size == 7 && compact.ours.compact == 1 && ascii.ours.ascii == 1;
}

int main(void) {
    const uint8_t *const bytes = (const void *)&REAL;
    printf("    {\"%s\"", REAL.version);
    for (size_t i = sizeof REAL.version; i < sizeof REAL; i++) {
        printf(", %d",
               i == offsetof(cudalog_python_layout, cframe_frame) ? REAL.cframe_frame : bytes[i]);
    }
    puts("},");
    for (size_t i = 0; i < sizeof CUDALOG_PYTHON_LAYOUTS / sizeof REAL; i++) {
        if (memcmp(&CUDALOG_PYTHON_LAYOUTS[i], &REAL, sizeof REAL) == 0) {
            return string_flags_match() ? 0 : 1;
        }
    }
    return 1;
}
