#include "core/thread.h"

#include "os/process.h"

#include <errno.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    FREE = 0,
    ENDED = -1,               /* its thread is gone, and its unfinished lines are not yet out */
    KEYS_WITHOUT_MALLOC = 32, /* for later keys, glibc's pthread_setspecific allocates */
    PROBES_PER_CLAIM = 8,
    MOST_ENDED_SLOTS = 64
};

_Thread_local cudalog_thread_words cudalog_self __attribute__((tls_model("initial-exec")));

/* Kept apart from the slots, so that a search touches none of their pages. */
static _Atomic int32_t owners[CUDALOG_MAX_THREADS]; /* a thread id, FREE or ENDED */
static cudalog_thread slots[CUDALOG_MAX_THREADS];
static atomic_int ended_slots;

/* A key's destructor tells of a thread's end. Where there is no usable key, and for a thread that
 * takes a slot after its destructors ran, we ask the kernel instead. */
static pthread_key_t key;
static atomic_bool have_key;

int32_t cudalog_tid(void) {
    if (cudalog_self.tid == 0) {
        cudalog_self.tid = (int32_t)syscall(SYS_gettid);
    }
    return cudalog_self.tid;
}

static void vacate(size_t index, int32_t owner) {
    const int32_t state = slots[index].unfinished ? ENDED : FREE;
    if (atomic_compare_exchange_strong(&owners[index], &owner, state) && state == ENDED) {
        ended_slots++;
    }
}

static void on_thread_end(void *slot) {
    cudalog_self.slot = NULL;
    cudalog_self.scope_depth = cudalog_self.scope_length = 0;
    vacate((size_t)((cudalog_thread *)slot - slots), cudalog_tid());
}

static void vacate_if_gone(size_t index) {
    const int saved_errno = errno;
    const int32_t owner = owners[index];
    if (owner > 0 && syscall(SYS_tgkill, cudalog_pid(), owner, 0) != 0 && errno == ESRCH) {
        vacate(index, owner);
    }
    errno = saved_errno;
}

static cudalog_thread *take_free_slot(void) {
    for (size_t i = 0; i < CUDALOG_MAX_THREADS; i++) {
        int32_t expected = FREE;
        if (owners[i] == FREE &&
            atomic_compare_exchange_strong(&owners[i], &expected, cudalog_tid())) {
            return &slots[i];
        }
    }
    return NULL;
}

cudalog_thread *cudalog_thread_claim(void) {
    static atomic_size_t next_probe;
    cudalog_thread *slot = take_free_slot();
    if (slot == NULL) {
        for (int i = 0; i < PROBES_PER_CLAIM; i++) {
            vacate_if_gone(next_probe++ % CUDALOG_MAX_THREADS);
        }
        slot = take_free_slot();
    }
    if (slot != NULL) {
        slot->pending.lines = 0;
        cudalog_history_clear(&slot->history);
        if (have_key) {
            pthread_setspecific(key, slot);
        }
    }
    cudalog_self.slot = slot;
    return slot;
}

bool cudalog_threads_crowded(void) {
    return ended_slots >= (cudalog_self.slot != NULL ? MOST_ENDED_SLOTS : 1);
}

void cudalog_threads_finish(cudalog_assembler *assembler, cudalog_whose whose) {
    for (size_t i = 0; i < CUDALOG_MAX_THREADS; i++) {
        cudalog_thread *const slot = &slots[i];
        if (owners[i] == FREE) {
            continue;
        }
        if (whose == CUDALOG_OF_ENDED_THREADS_AND_CALLER && slot->unfinished) {
            vacate_if_gone(i);
        }
        const bool ended = owners[i] == ENDED;
        const bool wanted = ended || whose == CUDALOG_OF_ALL_THREADS ||
                            (whose != CUDALOG_OF_ENDED_THREADS && slot == cudalog_self.slot);
        if (wanted && slot->unfinished) {
            cudalog_assemble_rest(assembler, &slot->pending);
            slot->unfinished = false;
        }
        if (ended) {
            owners[i] = FREE;
            ended_slots--;
        }
    }
}

void cudalog_threads_start(void) {
    if (pthread_key_create(&key, on_thread_end) == 0) {
        have_key = key < KEYS_WITHOUT_MALLOC;
        if (!have_key) {
            pthread_key_delete(key);
        }
    }
}

/* The destructor must not outlive its code. */
void cudalog_threads_stop(void) {
    if (atomic_exchange(&have_key, false)) {
        pthread_key_delete(key);
    }
}

/* The child keeps the forking thread's scopes. Lines and incidents stay with the parent. */
void cudalog_threads_after_fork(void) {
    cudalog_thread *const own = cudalog_self.slot;
    cudalog_self.tid = 0;
    ended_slots = 0;
    for (size_t i = 0; i < CUDALOG_MAX_THREADS; i++) {
        if (owners[i] != FREE) {
            owners[i] = &slots[i] == own ? cudalog_tid() : FREE;
            if (slots[i].unfinished) {
                slots[i].unfinished = false;
            }
        }
    }
    if (own != NULL) {
        own->pending.lines = 0;
        cudalog_history_clear(&own->history);
    }
}
