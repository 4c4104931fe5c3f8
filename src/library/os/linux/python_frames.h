/* The frames of this thread's Python stack as the interpreter holds them, with no names yet. */
#ifndef CUDALOG_OS_LINUX_PYTHON_FRAMES_H
#define CUDALOG_OS_LINUX_PYTHON_FRAMES_H

#include "library/os/linux/python_interpreter.h"

/* Where a thread of PyTorch's waits, under backward() and grad(), and for which threads. */
#define CUDALOG_BACKWARD_FUNCTION "_engine_run_backward"
#define CUDALOG_BACKWARD_THREAD "pt_autograd_"

enum {
    CUDALOG_MAX_RAW_FRAMES = 136, /* a few more than a record holds, for those not shown */
    CUDALOG_COPIED_PAGE_SIZE = 4096
};

typedef struct cudalog_raw_frame {
    const char *code; /* the code object, which may be read directly unless it is borrowed */
    int32_t byte_offset;
    uint8_t owner;
} cudalog_raw_frame;

/* From those three fields of the interpreter's frame. Where a layout has an `index_unit`, only the
 * low half of `position` counts, and there is no owner. */
static inline cudalog_raw_frame cudalog_raw_frame_from(const cudalog_python_layout *layout,
                                                       uintptr_t code, uintptr_t position,
                                                       uint8_t owner) {
    code &= ~(uintptr_t)CUDALOG_PYTHON_REFERENCE_TAGS;
    const bool is_index = layout->index_unit != 0;
    const uintptr_t offset =
        is_index ? position * layout->index_unit : position - code - layout->code_instructions;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return (cudalog_raw_frame){(const char *)code, (int32_t)offset, is_index ? 0 : owner};
}

/* The frames from `own_depth` on are borrowed from a thread that waits for a backward pass. If the
 * pass fails, that thread runs on and may free their code, so only the kernel may read it. */
typedef struct cudalog_raw_stack {
    size_t depth;
    size_t own_depth;
    cudalog_raw_frame frames[CUDALOG_MAX_RAW_FRAMES]; /* innermost first */
    const char *thread; /* these two are thread states: this thread's, */
    const char *lender; /* and the one whose frames are borrowed, or NULL */
    _Alignas(void *) char page[CUDALOG_COPIED_PAGE_SIZE]; /* room to work in */
} cudalog_raw_stack;

/* Copies memory that may have gone, through the kernel. */
bool cudalog_python_copy(const char *address, void *copy, size_t size);

/* As in Python's own tracebacks, a frame that is still being set up is not shown. */
static inline bool cudalog_python_frame_has_begun(const cudalog_python_layout *layout,
                                                  const cudalog_raw_frame *raw) {
    const int32_t *const first = (const void *)(raw->code + layout->code_first_traceable);
    return layout->index_unit != 0 || raw->owner == CUDALOG_PYTHON_OWNER_GENERATOR ||
           raw->byte_offset >= (int64_t)*first * (int64_t)sizeof(uint16_t);
}

/* How a thread other than the main one reads its own. */
typedef enum cudalog_reading {
    CUDALOG_READ_ONCE,
    CUDALOG_READ_OFTEN,   /* which is quicker, and takes 12 KB more of its stack */
    CUDALOG_READ_DIRECTLY /* only if Python cannot end meanwhile */
} cudalog_reading;

/* On PyTorch's backward thread, the frames go on with those of the thread that waits for it, if
 * just one does. Takes no lock, allocates nothing, and stays out of the loader. */
void cudalog_python_read_frames(const cudalog_python *python, cudalog_reading how,
                                cudalog_raw_stack *stack);

/* Only this thread's. */
void cudalog_python_read_own_frames(const cudalog_python *python, cudalog_reading how,
                                    cudalog_raw_stack *stack);

/* Whether this is one of PyTorch's backward threads, which are named before they do anything. */
bool cudalog_is_backward_thread(void);

#endif
