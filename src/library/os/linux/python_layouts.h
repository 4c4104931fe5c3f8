/* Where each version of CPython keeps what a stack walk needs, in 64-bit release builds with the
 * interpreter lock. tests/python/layout.c checks each row against that version's own headers, and
 * prints the row for a new one. */
#ifndef CUDALOG_OS_LINUX_PYTHON_LAYOUTS_H
#define CUDALOG_OS_LINUX_PYTHON_LAYOUTS_H

#include <stdint.h>

/* Offsets are in bytes. Frames were heap objects until 3.10, and are plain structs since 3.11. */
typedef struct cudalog_python_layout {
    char version[6]; /* how Py_GetVersion begins */
    uint8_t minor;

    /* From 3.13 these three may move in any release, and _PyRuntime has their values. The row then
     * says where. */
    uint8_t runtime_interpreter;
    uint8_t interpreter_next;
    uint8_t interpreter_thread;

    uint8_t thread_handle; /* its pthread_t */
    uint8_t thread_frame;  /* the innermost frame, or the _PyCFrame that has it */
    int8_t cframe_frame;   /* -1 where there is no _PyCFrame between them */

    uint8_t frame_caller;
    uint8_t frame_code;
    uint8_t frame_position; /* a heap frame's index of its instruction, or else a pointer to it */
    uint8_t index_unit;     /* the bytes that such an index counts; 0 for plain structs */
    uint8_t frame_owner;

    uint8_t code_file;
    uint8_t code_name;
    uint8_t code_first_line;
    uint8_t code_lines;
    uint8_t code_first_traceable; /* the index of the instruction that ends a frame's set-up */
    uint8_t code_instructions;

    uint8_t ascii_characters;
    uint8_t other_characters;
} cudalog_python_layout;

static const cudalog_python_layout CUDALOG_PYTHON_LAYOUTS[] = {
    {"3.9.", 9, 32, 0, 8, 176, 24, -1, 24, 32, 104, 1, 0, 104, 112, 40, 120, 0, 0, 48, 72},
    {"3.10.", 10, 32, 0, 8, 176, 24, -1, 24, 32, 96, 2, 0, 104, 112, 40, 120, 0, 0, 48, 72},
    {"3.11.", 11, 40, 0, 16, 152, 56, 8, 48, 32, 56, 0, 69, 112, 120, 72, 136, 168, 184, 48, 72},
    {"3.12.", 12, 40, 0, 72, 136, 56, 0, 8, 0, 56, 0, 70, 112, 120, 68, 136, 176, 192, 40, 56},
    {"3.13.", 13, 40, 64, 72, 152, 72, -1, 8, 0, 56, 0, 70, 112, 120, 68, 136, 184, 200, 40, 56},
    {"3.14.", 14, 40, 64, 72, 152, 72, -1, 8, 0, 56, 0, 74, 112, 120, 68, 136, 192, 208, 40, 56},
    {"3.15.", 15, 40, 64, 72, 176, 72, -1, 8, 0, 56, 0, 74, 112, 120, 68, 136, 192, 208, 40, 56},
};

/* Other builds lay their objects out differently, and each is told by a function that it exports:
 * the free-threaded one, the debug one, and the one that traces references. */
#define CUDALOG_CPYTHON_EXPORT "_PyEval_EvalFrameDefault"
static const char CUDALOG_OTHER_BUILDS_EXPORTS[][26] = {"_Py_DecRefShared", "_Py_NegativeRefcount",
                                                        "PyModule_Create2TraceRefs"};

/* The same in every version. */
enum {
    CUDALOG_PYTHON_FIRST_TO_TELL_OFFSETS = 13,
    CUDALOG_PYTHON_OBJECT_TYPE = 8,
    CUDALOG_PYTHON_BYTES_SIZE = 16,
    CUDALOG_PYTHON_BYTES_DATA = 32,
    CUDALOG_PYTHON_PREVIOUS_THREAD = 0, /* offsets in a thread's state */
    CUDALOG_PYTHON_NEXT_THREAD = 8,
    CUDALOG_PYTHON_THREAD_INTERPRETER = 16,
    CUDALOG_PYTHON_OWNER_GENERATOR = 1,
    CUDALOG_PYTHON_OWNER_INTERNAL = 3, /* from here on: a marker, with no code of the program's */
    CUDALOG_PYTHON_REFERENCE_TAGS = 3  /* since 3.14, a frame's pointer to its code has flags */
};

/* How every string begins. */
typedef struct cudalog_python_string {
    void *object_head[2];
    int64_t length;
    int64_t hash;
    unsigned interned : 2;
    unsigned character_size : 3;
    unsigned compact : 1; /* the characters follow; otherwise a pointer to them does */
    unsigned ascii : 1;
} cudalog_python_string;

#endif
