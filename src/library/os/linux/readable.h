#ifndef CUDALOG_OS_LINUX_READABLE_H
#define CUDALOG_OS_LINUX_READABLE_H

#include "library/os/pages.h"

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Whether the eight bytes at that address can be read just now. Keeps errno. Linux reads the new
 * signal mask before it finds that the request makes no sense. */
static inline bool cudalog_is_readable(uintptr_t address) {
    const int saved_errno = errno;
    const bool readable = address >= CUDALOG_SMALLEST_PAGE &&
                          syscall(SYS_rt_sigprocmask, -1, address, NULL, sizeof(uint64_t)) != 0 &&
                          errno != EFAULT;
    errno = saved_errno;
    return readable;
}

/* The same for an aligned word, with no system call if it shares a page with *proven: an address
 * that is known to be readable, and which this then moves. */
static inline bool cudalog_prove_readable(uintptr_t address, uintptr_t *proven) {
    if ((address ^ *proven) >= CUDALOG_SMALLEST_PAGE && !cudalog_is_readable(address)) {
        return false;
    }
    *proven = address;
    return true;
}

#endif
