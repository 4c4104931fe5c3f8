#include "sinks/recent.h"

#include "os/lock.h"

void cudalog_recent_add(cudalog_recent *recent, const cudalog_record *record) {
    pthread_mutex_lock(&cudalog_store_lock);
    const uint64_t end = recent->end;
    if (end - recent->first == recent->ring.length) {
        atomic_store_explicit(&recent->first, recent->first + 1, memory_order_release);
    }
    cudalog_ring_put(&recent->ring, end, record);
    atomic_store_explicit(&recent->end, end + 1, memory_order_release);
    pthread_mutex_unlock(&cudalog_store_lock);
}

void cudalog_recent_clear(cudalog_recent *recent) {
    pthread_mutex_lock(&cudalog_store_lock);
    recent->first = recent->end;
    pthread_mutex_unlock(&cudalog_store_lock);
}

void cudalog_recent_walk(cudalog_recent *recent, bool remove, cudalog_visitor visit,
                         void *context) {
    cudalog_record_copy copy;
    const uint64_t end = recent->end;
    for (uint64_t number = 0;; number++) {
        pthread_mutex_lock(&cudalog_store_lock);
        number = number > recent->first ? number : recent->first;
        if (number < end) {
            cudalog_record_copy_from(&copy, cudalog_ring_get(&recent->ring, number));
            if (remove) {
                recent->first = number + 1;
            }
        }
        pthread_mutex_unlock(&cudalog_store_lock);
        if (number >= end || visit(context, &copy.record) != 0) {
            return;
        }
    }
}
