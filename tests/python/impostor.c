/* Exports what Python does: impostor VERSION. A thread fails a driver call, and its state cannot be
 * read, as when Python has just ended. The exit status is 3 if that state was asked for. */
#include "calls.h"

#include <pthread.h>
#include <sys/mman.h>

const char *Py_GetVersion(void);
int Py_IsFinalizing(void);
void *PyGILState_GetThisThreadState(void);

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
int _PyEval_EvalFrameDefault, PyCode_Addr2Line; /* never called */

static const char *version = "";
static int status;

const char *Py_GetVersion(void) {
    return version;
}

int Py_IsFinalizing(void) {
    return 0;
}

void *PyGILState_GetThisThreadState(void) {
    status = 3;
    return mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void *fail(void *unused) {
    fail_call();
    return unused;
}

int main(int argc, char **argv) {
    pthread_t thread;
    version = argv[argc - 1];
    return pthread_create(&thread, NULL, fail, NULL) != 0 || pthread_join(thread, NULL) != 0
               ? 1
               : status;
}
