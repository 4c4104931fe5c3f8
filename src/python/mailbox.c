#include "python/mailbox.h"

#include "library/base/buffer.h"
#include "library/os/clock.h"
#include "library/os/thread.h"
#include "library/routing/inside.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#define MAIN_THREAD_GRACE (500 * CUDALOG_MS)

enum {
    MAILBOX_SIZE = 64 << 20, /* address space, which takes memory only while it is used */
    KEPT_IN_MEMORY = 1 << 20
};

typedef struct {
    char *lines;
    size_t length;
    uint64_t lost;
    cudalog_deadline due; /* when the oldest line has waited for MAIN_THREAD_GRACE */
} mailbox;

/* The mutex guards the rest. It comes after the dispatch lock, and no Python code runs under it. */
static struct {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    mailbox boxes[2];
    bool is_open;
    bool closes_with_python;
    pthread_t main_thread;
    _Atomic(void *) on_main; /* read without the mutex too */
    bool main_hears_all;
    bool woken;
} post;

static atomic_bool call_is_pending;

static void empty_boxes(void) {
    for (size_t i = 0; i < CUDALOG_COUNT_OF(post.boxes); i++) {
        post.boxes[i] = (mailbox){.lines = post.boxes[i].lines};
    }
    call_is_pending = false;
}

/* In a forked child too, where what was waiting is the parent's to deliver. */
static void start_afresh(void) {
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&post.changed, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_mutex_init(&post.mutex, NULL);
    post.main_thread = pthread_self();
    empty_boxes();
}

static void set_up(void) {
    char *const memory = mmap(NULL, 2 * (size_t)MAILBOX_SIZE, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    start_afresh();
    if (memory != MAP_FAILED && pthread_atfork(NULL, NULL, start_afresh) == 0) {
        post.boxes[CUDALOG_MAIN_THREAD].lines = memory;
        post.boxes[CUDALOG_OTHER_THREADS].lines = memory + MAILBOX_SIZE;
    }
}

/* A program that embeds Python may go on, and even start a new one. */
static void after_python(void) {
    cudalog_mailbox_close();
    pthread_mutex_lock(&post.mutex);
    post.closes_with_python = false;
    empty_boxes();
    pthread_mutex_unlock(&post.mutex);
}

cudalog_mailbox_opening cudalog_mailbox_open(pthread_t main_thread, void *on_main) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up);
    pthread_mutex_lock(&post.mutex);
    const cudalog_mailbox_opening result = post.boxes[0].lines == NULL ? CUDALOG_MAILBOX_NO_MEMORY
                                           : post.is_open              ? CUDALOG_MAILBOX_IN_USE
                                                                       : CUDALOG_MAILBOX_OPENED;
    if (result == CUDALOG_MAILBOX_OPENED) {
        post.is_open = true;
        post.main_thread = main_thread;
        post.on_main = on_main;
        post.closes_with_python = post.closes_with_python || Py_AtExit(after_python) == 0;
    }
    pthread_mutex_unlock(&post.mutex);
    return result;
}

void cudalog_mailbox_close(void) {
    pthread_mutex_lock(&post.mutex);
    post.is_open = post.main_hears_all = false;
    post.on_main = NULL;
    pthread_mutex_unlock(&post.mutex);
}

static bool is_main_thread(void) {
    return post.on_main != NULL &&
           (post.main_thread != 0 ? pthread_equal(pthread_self(), post.main_thread) != 0
                                  : cudalog_tid() == getpid());
}

bool cudalog_mailbox_is_main_thread(void) {
    pthread_mutex_lock(&post.mutex);
    const bool is_main = is_main_thread();
    pthread_mutex_unlock(&post.mutex);
    return is_main;
}

/* An exception that the function lets out, such as KeyboardInterrupt, goes on into the program. */
static int call_on_main(void *unused) {
    (void)unused;
    call_is_pending = false;
    void *const function = post.on_main;
    if (function == NULL || !Py_IsInitialized()) {
        return 0;
    }
    const bool was_inside = cudalog_is_inside_sink();
    void *const result = PyObject_CallObject(function, NULL);
    cudalog_set_inside_sink(was_inside); /* Ctrl-C can keep Python from putting it back */
    Py_DecRef(result);
    return result != NULL ? 0 : -1;
}

/* If Python's own queue of calls is full, the delivery thread steps in. */
static void tell_main(void) {
    if (post.on_main != NULL && Py_IsInitialized() && !atomic_exchange(&call_is_pending, true) &&
        Py_AddPendingCall(call_on_main, NULL) != 0) {
        call_is_pending = false;
    }
}

void cudalog_mailbox_tell_main_of_all(bool enabled) {
    pthread_mutex_lock(&post.mutex);
    post.main_hears_all = enabled;
    if (enabled && post.boxes[CUDALOG_OTHER_THREADS].length != 0) {
        tell_main();
    }
    pthread_mutex_unlock(&post.mutex);
}

static void put_formatted(cudalog_buffer *out, const cudalog_record *record,
                          size_t (*format)(const cudalog_record *, char *, size_t)) {
    if (cudalog_buffer_fits(out)) {
        out->length += format(record, out->data + out->length, out->size - out->length);
    }
}

static void put_line(mailbox *box, const cudalog_record *record, uint64_t thread) {
    cudalog_buffer out = {box->lines, MAILBOX_SIZE, box->length};
    cudalog_put_unsigned(&out, thread);
    cudalog_put_char(&out, '\t');
    cudalog_put_unsigned(&out, record->time_ns);
    cudalog_put_char(&out, '\t');
    put_formatted(&out, record, cudalog_record_to_json);
    cudalog_put_char(&out, '\t');
    put_formatted(&out, record, cudalog_record_describe);
    cudalog_put_char(&out, '\n');
    if (cudalog_buffer_fits(&out)) {
        box->length = out.length;
    } else {
        box->lost++;
    }
}

void cudalog_mailbox_put(const cudalog_record *record, bool is_ours) {
    pthread_mutex_lock(&post.mutex);
    const bool on_main = is_main_thread();
    mailbox *const box = &post.boxes[on_main ? CUDALOG_MAIN_THREAD : CUDALOG_OTHER_THREADS];
    if (box->length == 0) {
        box->due = cudalog_deadline_in(MAIN_THREAD_GRACE);
        pthread_cond_broadcast(&post.changed);
    }
    put_line(box, record, is_ours ? pthread_self() : 0);
    if (on_main || post.main_hears_all) {
        tell_main();
    }
    pthread_mutex_unlock(&post.mutex);
}

size_t cudalog_mailbox_waiting(cudalog_mailbox_owner owner) {
    pthread_mutex_lock(&post.mutex);
    const size_t length = post.boxes[owner].length;
    pthread_mutex_unlock(&post.mutex);
    return length;
}

uint64_t cudalog_mailbox_take(cudalog_mailbox_owner owner, char *buffer, size_t length) {
    mailbox *const box = &post.boxes[owner];
    pthread_mutex_lock(&post.mutex);
    const uint64_t lost = box->lost;
    length = length < box->length ? length : box->length;
    box->lost = 0;
    box->length -= length;
    memcpy(buffer, box->lines, length);
    memmove(box->lines, box->lines + length, box->length);
    if (length > KEPT_IN_MEMORY && box->length < KEPT_IN_MEMORY) {
        madvise(box->lines + KEPT_IN_MEMORY, MAILBOX_SIZE - KEPT_IN_MEMORY, MADV_DONTNEED);
    }
    pthread_mutex_unlock(&post.mutex);
    return lost;
}

bool cudalog_mailbox_wait(void) {
    const mailbox *const mains = &post.boxes[CUDALOG_MAIN_THREAD];
    bool overdue;
    pthread_mutex_lock(&post.mutex);
    while (!(overdue = mains->length != 0 && cudalog_time_left(mains->due) == 0) && !post.woken &&
           post.boxes[CUDALOG_OTHER_THREADS].length == 0) {
        if (mains->length != 0) {
            const struct timespec due = cudalog_timespec(mains->due);
            pthread_cond_timedwait(&post.changed, &post.mutex, &due);
        } else {
            pthread_cond_wait(&post.changed, &post.mutex);
        }
    }
    post.woken = false;
    pthread_mutex_unlock(&post.mutex);
    return overdue;
}

void cudalog_mailbox_wake(void) {
    pthread_mutex_lock(&post.mutex);
    post.woken = true;
    pthread_cond_broadcast(&post.changed);
    pthread_mutex_unlock(&post.mutex);
}
