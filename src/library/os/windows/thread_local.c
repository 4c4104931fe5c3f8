/* GCC emulates thread-local variables on Windows, on the heap. It aborts when that is full, and
 * frees them before the destructors of DLLs, which may still fail a call. So we place them in
 * Windows's own storage, which lasts as long as the thread. They all start as zeros. */
#include "library/os/windows/win32.h"

enum {
    MOST_VARIABLES = 8,
    MOST_WORDS = 16
};

/* The C runtime's start-up code defines them, and the loader fills them in. */
extern ULONG _tls_index;                    // NOLINT
extern const IMAGE_TLS_DIRECTORY _tls_used; // NOLINT

__attribute__((section(".tls$"))) static uint64_t places[MOST_VARIABLES][MOST_WORDS];

/* GCC's description of a variable begins with its size. */
void *cudalog_thread_local(void *variable) {
    static _Atomic(void *) owners[MOST_VARIABLES];
    for (size_t i = 0; i < MOST_VARIABLES && *(const size_t *)variable <= sizeof *places; i++) {
        void *owner = owners[i];
        if ((owner == NULL && atomic_compare_exchange_strong(&owners[i], &owner, variable)) ||
            owner == variable) {
            char *const *blocks; /* the thread's storage for each module */
            __asm__("movq %%gs:0x58, %0" : "=r"(blocks));
            return blocks[_tls_index] + ((uintptr_t)places[i] - _tls_used.StartAddressOfRawData);
        }
    }
    __builtin_trap(); /* in the first test of a build with too many, or too large a one */
}
