#include "library/routing/queue.h"

#include "library/routing/ring.h"

#include <stdlib.h>

#define NAP CUDALOG_MS

struct cudalog_queue {
    cudalog_sink *sink;
    cudalog_ring ring;
    _Atomic uint64_t tail; /* records pushed: stored after the record, and read before it */
    _Atomic uint64_t head; /* records written: stored after the write, and read before a reuse */
    _Atomic uint64_t lost; /* not yet told in a notice */
};

cudalog_queue *cudalog_queue_create(cudalog_sink *sink, uint32_t length) {
    cudalog_queue *const queue = calloc(1, sizeof *queue);
    if (queue == NULL || cudalog_ring_create(&queue->ring, length) != CUDALOG_OK) {
        free(queue);
        return NULL;
    }
    queue->sink = sink;
    return queue;
}

void cudalog_queue_free(cudalog_queue *queue) {
    if (queue != NULL) {
        cudalog_ring_destroy(&queue->ring);
        free(queue);
    }
}

bool cudalog_queue_push(cudalog_queue *queue, const cudalog_record *record,
                        cudalog_worker *worker) {
    const uint64_t tail = queue->tail;
    const uint64_t waiting = tail - queue->head;
    if (waiting < queue->ring.length) {
        cudalog_ring_put(&queue->ring, tail, record);
        atomic_store_explicit(&queue->tail, tail + 1, memory_order_release);
    } else if (record->kind == CUDALOG_KIND_NOTICE) {
        queue->lost += record->count;
    } else {
        queue->lost++;
        cudalog_count(&queue->sink->tally, CUDALOG_DROPPED);
    }
    cudalog_worker_notify(worker, waiting == (queue->ring.length - 1) / 2); /* now half full */
    return waiting < queue->ring.length;
}

uint64_t cudalog_queue_work(void *context, bool news, bool flush) {
    cudalog_queue *const queue = context;
    /* Taken before the tail, so that the notice comes after all that was queued before the loss. */
    const uint64_t lost = atomic_exchange(&queue->lost, 0);
    const uint64_t tail = queue->tail;
    for (uint64_t number = queue->head; number != tail; number++) {
        cudalog_sink_write(queue->sink, cudalog_ring_get(&queue->ring, number));
        atomic_store_explicit(&queue->head, number + 1, memory_order_release);
    }
    if (lost != 0) {
        char text[CUDALOG_DROPPED_NOTICE_SIZE];
        const cudalog_record notice = cudalog_dropped_notice(text, lost, "the queue was full");
        cudalog_sink_write(queue->sink, &notice);
    }
    if (flush) {
        cudalog_sink_flush(queue->sink);
    }
    return news ? NAP : 0;
}

void cudalog_queue_after_fork(cudalog_queue *queue) {
    queue->tail = queue->head = queue->lost = 0;
}
