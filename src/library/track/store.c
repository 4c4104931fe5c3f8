#include "library/track/store.h"

#include "library/base/hash.h"
#include "library/os/mutex.h"
#include "library/os/pages.h"
#include "library/os/process.h"
#include "library/os/thread.h"
#include "library/record/python_owners.h"
#include "library/record/tracked.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    MOST_NAMES = 1 << 15,
    LONGEST_NAME = 4096
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static cudalog_history_taker take_history;
_Atomic(cudalog_track_history *) cudalog_own_history;

/* Each index is a hash table that stays half empty. */
static struct {
    uint64_t last_number;
    uint32_t name_bytes; /* these two leave out entry 0 */
    uint32_t frame_count;
    uint32_t name_count;
    uint32_t name_index[2 * MOST_NAMES];
    uint32_t frame_index[2 * CUDALOG_TRACK_FRAMES];
} * store;

/* A file that passes the limit on sizes would raise SIGXFSZ. The seal lets a reader map it. */
static cudalog_track_history *map_history(int fd) {
    const size_t size = sizeof(cudalog_track_history);
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < size ||
        ftruncate(fd, (off_t)size) != 0 || fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK) != 0) {
        return NULL;
    }
    void *const memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return memory != MAP_FAILED && madvise(memory, size, MADV_DONTFORK) == 0 ? memory : NULL;
}

static void create(void) {
    const int cancel_state = cudalog_hold_cancel();
    const int fd = memfd_create(CUDALOG_TRACK_FILE_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    cudalog_track_history *const history = fd >= 0 ? map_history(fd) : NULL;
    if (history != NULL) {
        history->head =
            (cudalog_track_head){.version = CUDALOG_TRACK_VERSION, .pid = cudalog_pid()};
    }
    if (take_history != NULL) {
        take_history(history != NULL ? fd : -1);
    }
    if (fd >= 0) {
        close(fd);
    }
    cudalog_own_history = history;
    cudalog_restore_cancel(cancel_state);
}

static void in_forked_child(void) {
    cudalog_own_history = NULL;
}

__attribute__((destructor)) static void note_exit(void) {
    cudalog_track_history *const history = cudalog_own_history;
    if (history != NULL) {
        history->head.exited = 1;
    }
}

bool cudalog_store_map(void) {
    static cudalog_pages pages;
    return (store = cudalog_pages_of(&pages, sizeof *store)) != NULL;
}

void cudalog_store_start(cudalog_history_taker taker) {
    take_history = taker;
    pthread_atfork(NULL, NULL, in_forked_child);
}

cudalog_track_history *cudalog_store_open(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create);
    return cudalog_own_history;
}

void cudalog_store_go_blind(cudalog_blindness reason) {
    atomic_compare_exchange_strong(&cudalog_store_history()->head.blindness,
                                   &(uint32_t){CUDALOG_NOT_BLIND}, reason);
}

void cudalog_store_lock(void) {
    pthread_mutex_lock(&lock);
}

bool cudalog_store_lock_until(cudalog_deadline deadline) {
    return cudalog_mutex_lock_until(&lock, deadline);
}

void cudalog_store_unlock(void) {
    pthread_mutex_unlock(&lock);
}

uint64_t cudalog_store_take_number(void) {
    return ++store->last_number;
}

uint64_t cudalog_store_next_number(void) {
    return store->last_number + 1;
}

uint32_t cudalog_store_name(const char *text) {
    char *const names = cudalog_store_history()->names;
    const size_t length = strnlen(text, LONGEST_NAME);
    size_t at = cudalog_hash_bytes(0, text, length) % CUDALOG_COUNT_OF(store->name_index);
    for (; store->name_index[at] != 0; at = (at + 1) % CUDALOG_COUNT_OF(store->name_index)) {
        const char *const kept = names + store->name_index[at];
        if (strncmp(kept, text, length) == 0 && kept[length] == '\0') {
            return store->name_index[at];
        }
    }
    const uint32_t start = store->name_bytes + 1;
    if (length == 0 || store->name_count == MOST_NAMES ||
        start + length >= CUDALOG_TRACK_NAME_BYTES) {
        return 0;
    }
    memcpy(names + start, text, length);
    store->name_bytes += (uint32_t)length + 1;
    store->name_count++;
    return store->name_index[at] = start;
}

/* 0 if there is no room. A native frame has no function. */
static uint32_t add_frame(uint32_t caller, const char *file, const char *function,
                          uint64_t number) {
    cudalog_track_frame *const frames = cudalog_store_history()->frames;
    cudalog_track_frame frame = {caller, frames[caller].own, cudalog_store_name(file),
                                 cudalog_store_name(function), number};
    size_t at = cudalog_hash_word(cudalog_hash_word(caller, number), frame.file) %
                CUDALOG_COUNT_OF(store->frame_index);
    for (; store->frame_index[at] != 0; at = (at + 1) % CUDALOG_COUNT_OF(store->frame_index)) {
        const cudalog_track_frame *const kept = &frames[store->frame_index[at]];
        if (kept->caller == caller && kept->file == frame.file &&
            kept->function == frame.function && kept->number == number) {
            return store->frame_index[at];
        }
    }
    if (store->frame_count + 1 == CUDALOG_TRACK_FRAMES || (frame.file == 0 && file[0] != '\0')) {
        return 0;
    }
    const uint32_t index = ++store->frame_count;
    if (function[0] != '\0' && cudalog_owner_of_python_file(file, function) == NULL) {
        frame.own = index;
    }
    frames[index] = frame;
    return store->frame_index[at] = index;
}

cudalog_track_site cudalog_store_site(const cudalog_record *stacks) {
    cudalog_track_site site = {0};
    for (size_t i = stacks->call_site_depth; i-- != 0;) {
        const cudalog_frame *const frame = &stacks->call_site[i];
        site.native = add_frame(site.native, frame->module, "", frame->offset);
        if (site.native == 0) {
            break;
        }
    }
    for (size_t i = stacks->python_depth; i-- != 0;) {
        const cudalog_python_frame *const frame = &stacks->python_frames[i];
        site.python = add_frame(site.python, frame->file, frame->function, (uint64_t)frame->line);
        if (site.python == 0) {
            break;
        }
    }
    return site;
}
