#include "inject/dumps.h"

#include "inject/answers.h"
#include "inject/dump_glob.h"
#include "inject/protocol.h"
#include "library/base/path.h"
#include "library/os/process.h"

#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#define DEFAULT_PATTERN "core_%t_%h_%p.nvcudmp"

static void tell_dump_place(void) {
    /* A fork may come from a small stack, and leaves only one thread to use these. */
    static char directory[PATH_MAX];
    static char pattern[PATH_MAX];
    static char glob[PATH_MAX];
    const char *const chosen = secure_getenv(CUDALOG_DUMP_FILE);
    cudalog_buffer out = cudalog_buffer_over(pattern, sizeof pattern);
    cudalog_put_joined_path(&out, getcwd(directory, sizeof directory) != NULL ? directory : "/",
                            chosen != NULL && chosen[0] != '\0' ? chosen : DEFAULT_PATTERN);
    cudalog_buffer_end(&out);
    out = cudalog_buffer_over(glob, sizeof glob);
    cudalog_put_dump_glob(&out, pattern, cudalog_origin_now()->host, getpid());
    cudalog_buffer_end(&out);
    cudalog_leave_note(CUDALOG_NOTE_DUMP, glob);
}

void cudalog_tell_dump_places(void) {
    tell_dump_place();
    pthread_atfork(NULL, NULL, tell_dump_place);
}

/* CUPTI that starts before CUDA turns dumps off. If it starts later, as torch.profiler's does even
 * for the CPU alone, it leaves them half on until cuptiFinalize: a device assert then hangs the
 * call that waits for it, and an illegal address is never reported. */
void cudalog_warn_of_profiler(void) {
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&warned)) {
        return;
    }
    char text[400];
    (void)snprintf(text, sizeof text,
                   "A profiler started in process %d while GPU core dumps were on. A kernel fault "
                   "after that writes no dump, and may hang the process or go unnoticed. Do not "
                   "profile, as with torch.profiler, in a run that looks for kernel faults.",
                   getpid());
    cudalog_say_live(text);
    cudalog_leave_note(CUDALOG_NOTE_PROFILER, text);
}
