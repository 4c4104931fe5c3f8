#include "command/facts/budget.h"
#include "command/input/parts.h"
#include "command/input/runtime_errors.h"
#include "library/incident/codes.h"

#include <string.h>

/* The first that reads a line has it. A mark has seven bytes or more. Last, the line is searched
 * for CUDA's own names and words. */
static const struct {
    const char *mark;
    cudalog_form_reader *read;
    int32_t value;
} FORMS[] = {
    /* Python, and IPython */
    {"Traceback (most recent call last)", cudalog_read_traceback_heading, 0},
    {"\", line ", cudalog_read_frame, 0},
    {"Cell In[", cudalog_read_notebook_frame, 0},
    {"The above exception was the direct cause", cudalog_read_chaining, 0},
    {"During handling of the above exception", cudalog_read_chaining, 0},
    /* PyTorch */
    {"CUDA out of memory. Tried to allocate ", cudalog_read_out_of_memory, 0},
    {"Allocation on device", cudalog_read_frameworks_error, CUDALOG_CUDA_ERROR_OUT_OF_MEMORY},
    {"No CUDA GPUs are available", cudalog_read_frameworks_error, CUDALOG_CUDA_ERROR_NO_DEVICE},
    {"Found no NVIDIA driver on your system", cudalog_read_frameworks_error,
     CUDALOG_cudaErrorInsufficientDriver},
    {"The NVIDIA driver on your system is too old", cudalog_read_frameworks_error,
     CUDALOG_cudaErrorInsufficientDriver},
    {"Cannot re-initialize CUDA in forked subprocess", cudalog_read_frameworks_error,
     CUDALOG_CUDA_ERROR_NOT_INITIALIZED},
    {"CUBLAS_STATUS_", cudalog_read_librarys_error, CUDALOG_SOURCE_CUBLAS},
    {"CUDNN_STATUS_", cudalog_read_librarys_error, CUDALOG_SOURCE_CUDNN},
    {"NCCL error in: ", cudalog_read_librarys_error, CUDALOG_SOURCE_NCCL},
    {"Watchdog caught collective operation timeout: WorkNCCL(", cudalog_read_time_out, 0},
    {"ast enqueued ", cudalog_read_progress, 0},
    /* CuPy, JAX, Numba and Triton */
    {"Out of memory allocating ", cudalog_read_out_of_memory, 0},
    {"RESOURCE_EXHAUSTED: Out of memory while trying to allocate ", cudalog_read_out_of_memory, 0},
    {"RESOURCE_EXHAUSTED: Failed to allocate request for ", cudalog_read_out_of_memory, 0},
    {"Call to cu", cudalog_read_failed_call, 0},
    {"out of resource: ", cudalog_read_frameworks_error, 0},
    /* The GPU, and its kernel driver */
    {"] Assertion `", cudalog_read_assert, 0},
    {"NVRM: Xid (", cudalog_read_xid, 0},
    {"SXid (PCI:", cudalog_read_xid, 0},
    {"NVRM: GPU ", cudalog_read_xid, 0},
    {"NVRM: fallen off the bus", cudalog_read_xid, 0},
    /* torchrun's summary */
    {"Failures:", cudalog_read_summary_heading, false},
    {"Root Cause (first observed failure):", cudalog_read_summary_heading, true},
    {"time      : ", cudalog_read_summary_time, 0},
    {"rank      : ", cudalog_read_summary_rank, 0},
    {"exitcode  : ", cudalog_read_summary_exit, 0},
    /* Slurm */
    {" oom_kill event", cudalog_read_slurms, CUDALOG_REASON_HOST_MEMORY},
    {" oom-kill event", cudalog_read_slurms, CUDALOG_REASON_HOST_MEMORY},
    {": Out Of Memory", cudalog_read_slurms, CUDALOG_REASON_HOST_MEMORY},
    {"Exceeded job memory limit", cudalog_read_slurms, CUDALOG_REASON_HOST_MEMORY},
    {"DUE TO TIME LIMIT", cudalog_read_slurms, CUDALOG_REASON_TIME_LIMIT},
    {"DUE TO PREEMPTION", cudalog_read_slurms, CUDALOG_REASON_PREEMPTED},
    {"DUE TO NODE FAILURE", cudalog_read_slurms, CUDALOG_REASON_NODE_FAILURE},
    {"CANCELLED AT ", cudalog_read_slurms, CUDALOG_REASON_CANCELLED},
};

/* So that a traceback which ends in something else is not taken for a later error's. */
static const char *const EXCEPTIONS[] = {"Error: ", "Exception: "};

static bool has_form(cudalog_match *match, const char *mark, cudalog_form_reader *read) {
    match->mark = strstr(match->line, mark);
    match->rest = match->mark != NULL ? match->mark + strlen(mark) : NULL;
    return match->mark != NULL && read(match);
}

static uint64_t bits[CUDALOG_COUNT_OF(FORMS)];

static void read_forms(cudalog_match *match) {
    for (size_t i = 0; i < CUDALOG_COUNT_OF(FORMS); i++) {
        match->value = FORMS[i].value;
        if ((match->phrases & bits[i]) != 0 && has_form(match, FORMS[i].mark, FORMS[i].read)) {
            return;
        }
    }
    bool read = cudalog_read_cudas_error(match);
    for (size_t i = 0; !read && i < CUDALOG_COUNT_OF(EXCEPTIONS); i++) {
        read = has_form(match, EXCEPTIONS[i], cudalog_read_other_exception);
    }
}

void cudalog_read_printed_line(cudalog_printed_lines *lines, const char *line, size_t number) {
    static cudalog_word_filter filter;
    if (filter.count == 0) {
        cudalog_add_error_phrases(&filter);
        for (size_t i = 0; i < CUDALOG_COUNT_OF(FORMS); i++) {
            bits[i] = cudalog_add_phrase(&filter, FORMS[i].mark);
        }
        for (size_t i = 0; i < CUDALOG_COUNT_OF(EXCEPTIONS); i++) {
            cudalog_add_phrase(&filter, EXCEPTIONS[i]);
        }
    }
    const uint64_t phrases = cudalog_phrases_in(&filter, line);
    if (phrases == 0) {
        return;
    }
    read_forms(
        &(cudalog_match){.lines = lines, .line = line, .number = number, .phrases = phrases});
    if (cudalog_bytes_of_map(&lines->speakers) + cudalog_bytes_of_map(&lines->texts) >
        CUDALOG_ROOM_FOR_PRINTED) {
        cudalog_printed_lines_finish(lines);
    }
}

void cudalog_printed_lines_finish(cudalog_printed_lines *lines) {
    cudalog_tell_unclaimed_assert(lines);
    lines->assertion.text = NULL;
    cudalog_map_free(&lines->speakers);
    cudalog_map_free(&lines->texts);
}
