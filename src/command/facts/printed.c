#include "command/facts/printed.h"

#include "command/common/pattern.h"

#include <string.h>

bool cudalog_tells_of_lost_peer(const char *words) {
    return cudalog_has("(?:closed|reset) by (?:remote )?peer|remote process exited|ncclRemoteError|"
                       "DistNetworkError: (?:[Ff]ailed to recv|Broken pipe)|"
                       "NCCL communicator was aborted",
                       words);
}

#define SIZE "(?<number>\\d[\\d,]{0,24}(?:\\.\\d{1,9})?) ?(?:(?<unit>[KMGTPE])iB|bytes|B\\b)"

#define MOST_BYTES (INT64_MAX / 8) /* so that a few can be added */

static int64_t read_size(const char *pattern, const char *words) {
    static const char UNITS[] = "KMGTPE";
    cudalog_match found;
    if (!cudalog_search(pattern, words, &found)) {
        return CUDALOG_UNKNOWN;
    }
    char digits[40] = "";
    for (const char *at = cudalog_group(&found, "number"); *at != '\0'; at++) {
        strncat(digits, at, *at == ',' ? 0 : 1);
    }
    const char *const unit = cudalog_group_start(&found, "unit");
    const ptrdiff_t power = unit != NULL ? strchr(UNITS, *unit) - UNITS + 1 : 0;
    const double bytes = strtod(digits, NULL) * (double)(UINT64_C(1) << 10 * power);
    return bytes < (double)MOST_BYTES ? (int64_t)bytes : MOST_BYTES;
}

/* Before 2.1, PyTorch had other words, and gave all that it had reserved. */
cudalog_memory_figures cudalog_read_memory_figures(const char *words) {
    cudalog_memory_figures figures = {
        read_size("allocat(?:e|ing) (?:request for |more than )?" SIZE, words),
        read_size("(?|total capaci?ty of " SIZE "|; " SIZE " total capacity)", words),
        read_size("(?:of which|;) " SIZE " (?:is )?free", words),
        read_size(" " SIZE " (?:is allocated by PyTorch|already allocated)", words),
        read_size(" " SIZE " is reserved by PyTorch but unallocated", words),
        read_size("this process has " SIZE " memory in use", words)};
    const int64_t reserved = read_size(" " SIZE " reserved in total by PyTorch", words);
    if (figures.in_use != CUDALOG_UNKNOWN && reserved >= figures.in_use) {
        figures.cached = reserved - figures.in_use;
    }
    return figures;
}

#define PROGRAM CUDALOG_BLAME_PROGRAM
#define SETUP CUDALOG_BLAME_SETUP
#define NOBODY CUDALOG_BLAME_UNKNOWN

/* For errors that the library has no hint for. The first row that matches counts. */
static const struct {
    const char *pattern;
    cudalog_blame blame;
    const char *hint;
} ADVICE[] = {
    {"message truncated", PROGRAM,
     "The ranks gave one collective different sizes, or have different NCCL settings. Pad the "
     "tensors to one size, or exchange their sizes first."},
    {CUDALOG_SANITIZERS_FAULT "|: Race reported", PROGRAM,
     "compute-sanitizer found this. Mend its first report first, since the others often follow "
     "from it."},
    {"out of resource: ", PROGRAM,
     "The kernel asks for more than this GPU has. Lower its block sizes or its num_stages."},
    {"libcu\\w+\\.so|libnv\\w+\\.so|libnccl\\.so|VERSION_MISMATCH|LOADING_FAILED|"
     "version (?:incompat|mismatch)",
     SETUP,
     "One of NVIDIA's libraries is missing, or does not belong with the others. Run cudalog doctor "
     "on the job's environment, and check LD_LIBRARY_PATH."},
    {"not compiled with CUDA", SETUP, "This build is for the CPU alone. Install one for CUDA."},
    {"_ALLOC(?:ATION)?_FAILED|_INSUFFICIENT_RESOURCES|_OUT_OF_MEMORY", NOBODY,
     "The library could not get memory of its own, which lies outside a framework's allocator. "
     "Leave some GPU memory free, and check with nvidia-smi what holds it."},
    {"_NOT_INITIALIZED|_SETUP_FAILED", NOBODY,
     "The library could not start. Most often the GPU's memory is full, or an earlier kernel "
     "faulted. Otherwise run cudalog doctor on the job's environment."},
    {"_ARCH_MISMATCH", SETUP, "This version of the library has no code for this GPU."},
    {"_NOT_SUPPORTED", NOBODY,
     "The library has no way to do this with these types, sizes or strides on this GPU. Try "
     "contiguous tensors, another type or a smaller batch."},
    {"CUSOLVER_STATUS_(?:INTERNAL_ERROR|EXECUTION_FAILED|INVALID_VALUE)", NOBODY,
     "Check the input for NaN and infinity, and try a smaller batch."},
    {"_INVALID_(?:VALUE|SIZE|PLAN|TYPE)|_BAD_PARAM", PROGRAM,
     "The library refused an argument. Check the sizes, types and devices of what this line "
     "passes, and that none is empty."},
    {"_EXECUTION_FAILED|_EXEC_FAILED|_INTERNAL_ERROR|_MAPPING_ERROR", NOBODY,
     "A library often fails so after a kernel's fault, or when memory is short. Look for an "
     "earlier CUDA error, which cudalog run shows."},
    {"NVRTC_ERROR|NVJITLINK_ERROR", NOBODY,
     "A kernel did not compile at run time. The compiler's own message has the line."},
    {"NCCL_DEBUG=|NCCL (?:error|failure)|nccl\\w+Error", NOBODY,
     "Rerun with NCCL_DEBUG=INFO, and read NCCL's first warning on any rank."},
};

void cudalog_advise_on_words(const char *words, cudalog_record *error) {
    for (size_t i = 0; error->hint[0] == '\0' && i < CUDALOG_COUNT_OF(ADVICE); i++) {
        if (cudalog_has(ADVICE[i].pattern, words)) {
            error->blame = ADVICE[i].blame;
            error->hint = ADVICE[i].hint;
        }
    }
}
