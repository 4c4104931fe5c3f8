#include "library/os/thread.h"

#include "library/os/loader.h"

#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

static CUDALOG_THREAD_LOCAL long own_tid;

int32_t cudalog_tid(void) {
    if (own_tid == 0) {
        own_tid = syscall(SYS_gettid);
    }
    return (int32_t)own_tid;
}

void cudalog_tid_after_fork(void) {
    own_tid = 0;
}

bool cudalog_thread_is_gone(int32_t tid) {
    const int saved_errno = errno;
    const bool gone = syscall(SYS_tgkill, getpid(), tid, 0) != 0 && errno == ESRCH;
    errno = saved_errno;
    return gone;
}

static pthread_key_t key;

/* A second libc hands out the keys of the first again, so ours would overwrite one of the host's.
 * This is asked at load time, since a later caller may be in no state to enter the loader. */
static bool has_second_libc;
__attribute__((constructor(101))) static void look_for_second_libc(void) {
    has_second_libc = cudalog_is_loaded_apart();
}

bool cudalog_watch_thread_ends(void (*on_end)(void *value)) {
    enum {
        KEYS_WITHOUT_MALLOC = 32 /* for later keys, glibc's pthread_setspecific allocates */
    };
    if (has_second_libc || pthread_key_create(&key, on_end) != 0) {
        return false;
    }
    if (key >= KEYS_WITHOUT_MALLOC) {
        cudalog_stop_watching_thread_ends();
    }
    return key < KEYS_WITHOUT_MALLOC;
}

void cudalog_set_value_for_end(void *value) {
    pthread_setspecific(key, value);
}

void cudalog_stop_watching_thread_ends(void) {
    pthread_key_delete(key);
}

bool cudalog_start_thread(cudalog_thread_handle *thread, void *(*run)(void *), void *argument) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const bool started = pthread_create(thread, NULL, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

bool cudalog_join_thread(cudalog_thread_handle thread, cudalog_deadline deadline) {
    int error;
    do {
        const struct timespec limit = cudalog_wall_deadline(deadline);
        error = pthread_timedjoin_np(thread, NULL, &limit);
    } while (error == ETIMEDOUT && cudalog_time_left(deadline) != 0);
    return error == 0;
}

void cudalog_become_worker(void) {
    pthread_setname_np(pthread_self(), CUDALOG_WORKER_NAME);
}

/* The exit handlers must find an ordinary thread. */
void cudalog_leave_to_exit(cudalog_thread_handle own) {
    sigset_t none;
    pthread_detach(own);
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, NULL);
}

void cudalog_run_once(cudalog_once *once, void (*function)(void)) {
    pthread_once(once, function);
}

void cudalog_call_after_fork(void (*function)(void)) {
    pthread_atfork(NULL, NULL, function);
}

int cudalog_hold_cancel(void) {
    int state = PTHREAD_CANCEL_ENABLE;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    return state;
}

void cudalog_restore_cancel(int state) {
    pthread_setcancelstate(state, NULL);
}
