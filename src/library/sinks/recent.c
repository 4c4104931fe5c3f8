#include "library/sinks/recent.h"

#include "library/os/lock.h"

/* Guards the records of every memory and trace sink, and is last in the lock order. It is never
 * held across I/O or a caller's function, so waits for it need no limit. */
static cudalog_mutex lock;

void cudalog_recent_after_fork(void) {
    cudalog_mutex_init(&lock);
}

void cudalog_recent_add(cudalog_recent *recent, const cudalog_record *record) {
    const cudalog_thread_name thread =
        recent->threads != NULL ? cudalog_name_of_thread(record->tid) : (cudalog_thread_name){""};
    cudalog_mutex_lock(&lock);
    const uint64_t end = recent->end;
    if (end - recent->first == recent->ring.length) {
        atomic_store_explicit(&recent->first, recent->first + 1, memory_order_release);
    }
    cudalog_ring_put(&recent->ring, end, record);
    if (recent->threads != NULL) {
        recent->threads[end % recent->ring.length] = thread;
    }
    atomic_store_explicit(&recent->end, end + 1, memory_order_release);
    cudalog_mutex_unlock(&lock);
}

void cudalog_recent_clear(cudalog_recent *recent) {
    cudalog_mutex_lock(&lock);
    recent->first = recent->end;
    cudalog_mutex_unlock(&lock);
}

void cudalog_recent_walk(cudalog_recent *recent, bool remove, cudalog_visitor visit, void *context,
                         cudalog_thread_name *thread) {
    cudalog_record_copy copy;
    const uint64_t end = recent->end;
    for (uint64_t number = 0;; number++) {
        cudalog_mutex_lock(&lock);
        number = number > recent->first ? number : recent->first;
        if (number < end) {
            cudalog_record_copy_from(&copy, cudalog_ring_get(&recent->ring, number));
            if (recent->threads != NULL) {
                *thread = recent->threads[number % recent->ring.length];
            }
            if (remove) {
                recent->first = number + 1;
            }
        }
        cudalog_mutex_unlock(&lock);
        if (number >= end || visit(context, &copy.record) != 0) {
            return;
        }
    }
}
