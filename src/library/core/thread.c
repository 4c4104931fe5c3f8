#include "library/core/thread.h"

#include "library/os/clock.h"
#include "library/os/pages.h"
#include "library/os/process.h"

enum {
    FREE = 0,
    ENDED = -1, /* its thread is gone, and its unfinished lines are not yet out */
    CHECKS_PER_CLAIM = 8,
    MOST_ENDED_SLOTS = 64,
    STATIC_SLOTS = 2,
    BLOCK_LENGTH = 32
};

CUDALOG_THREAD_LOCAL cudalog_thread_words cudalog_self;

/* Kept apart from the slots, so that a search touches none of their pages. */
static _Atomic int32_t owners[CUDALOG_MAX_THREADS]; /* a thread id, FREE or ENDED */
static atomic_size_t slots_ever_used;
static atomic_int ended_slots;

/* The first threads have a slot even if the process has run out of memory. */
static cudalog_thread first_slots[STATIC_SLOTS];
static cudalog_pages blocks[CUDALOG_MAX_THREADS / BLOCK_LENGTH];

/* Whether we are told of a thread's end. If not, and for a thread that takes a slot after that, we
 * ask the kernel instead. */
static atomic_bool hears_ends;

/* NULL if it has never been used, and there is no memory for it. */
static cudalog_thread *slot_at(size_t index) {
    if (index < STATIC_SLOTS) {
        return &first_slots[index];
    }
    cudalog_thread *const block =
        cudalog_pages_of(&blocks[index / BLOCK_LENGTH], BLOCK_LENGTH * sizeof *block);
    return block != NULL ? &block[index % BLOCK_LENGTH] : NULL;
}

static void vacate(size_t index, int32_t owner) {
    const int32_t state = slot_at(index)->unfinished ? ENDED : FREE;
    if (atomic_compare_exchange_strong(&owners[index], &owner, state) && state == ENDED) {
        ended_slots++;
    }
}

static void on_thread_end(void *slot) {
    cudalog_self.slot = NULL;
    cudalog_self.scope_depth = cudalog_self.scope_length = 0;
    vacate(((const cudalog_thread *)slot)->index, cudalog_tid());
}

static void vacate_if_gone(size_t index) {
    const int32_t owner = owners[index];
    if (owner > 0 && cudalog_thread_is_gone(owner)) {
        vacate(index, owner);
    }
}

/* Each call goes on where the last one stopped. */
static void check_owners(size_t count) {
    static atomic_size_t next;
    const size_t used = slots_ever_used;
    for (size_t i = 0; i < count && i < used; i++) {
        vacate_if_gone(next++ % used);
    }
}

static cudalog_thread *take_free_slot(void) {
    for (size_t i = 0; i < CUDALOG_MAX_THREADS; i++) {
        int32_t expected = FREE;
        if (owners[i] != FREE) {
            continue;
        }
        if (slot_at(i) == NULL) {
            break;
        }
        if (atomic_compare_exchange_strong(&owners[i], &expected, cudalog_tid())) {
            for (size_t used = slots_ever_used;
                 used <= i && !atomic_compare_exchange_weak(&slots_ever_used, &used, i + 1);) {
            }
            slot_at(i)->index = i;
            return slot_at(i);
        }
    }
    return NULL;
}

/* Asking about every owner takes milliseconds, so a full table is swept once a second at most. */
static bool sweep_is_due(void) {
    static _Atomic uint64_t next_sweep;
    const uint64_t now = cudalog_clock(CUDALOG_COARSE_CLOCK);
    if (now < next_sweep) {
        return false;
    }
    next_sweep = now + CUDALOG_SECOND;
    return true;
}

cudalog_thread *cudalog_thread_claim(void) {
    check_owners(hears_ends ? 0 : CHECKS_PER_CLAIM);
    cudalog_thread *slot = take_free_slot();
    if (slot == NULL && sweep_is_due()) {
        check_owners(CUDALOG_MAX_THREADS);
        slot = take_free_slot();
    }
    if (slot != NULL) {
        slot->pending.lines = 0;
        cudalog_history_clear(&slot->history);
        if (hears_ends) {
            cudalog_set_value_for_end(slot);
        }
    }
    cudalog_self.slot = slot;
    return slot;
}

bool cudalog_threads_crowded(void) {
    return ended_slots >= MOST_ENDED_SLOTS;
}

void cudalog_threads_finish(cudalog_assembler *assembler, cudalog_whose whose) {
    for (size_t i = 0; i < slots_ever_used; i++) {
        if (owners[i] == FREE) {
            continue;
        }
        cudalog_thread *const slot = slot_at(i);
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

/* The child keeps the forking thread's scopes. Lines and incidents stay with the parent. */
static void in_forked_child(void) {
    cudalog_thread *const own = cudalog_self.slot;
    ended_slots = 0;
    for (size_t i = 0; i < slots_ever_used; i++) {
        cudalog_thread *const slot = owners[i] != FREE ? slot_at(i) : NULL;
        if (slot != NULL) {
            owners[i] = slot == own ? cudalog_tid() : FREE;
            if (slot->unfinished) { /* a store would copy the page */
                slot->unfinished = false;
            }
        }
    }
    if (own != NULL) {
        own->pending.lines = 0;
        cudalog_history_clear(&own->history);
    }
}

static void start(void) {
    /* First, so that its fork handler renews the thread's id before ours runs. */
    cudalog_process_start();
    cudalog_call_after_fork(in_forked_child);
    hears_ends = cudalog_watch_thread_ends(on_thread_end);
}

void cudalog_threads_start(void) {
    static cudalog_once once;
    cudalog_run_once(&once, start);
}

/* A thread that ends after we are unloaded must not call on_thread_end. */
__attribute__((destructor(101))) static void stop(void) {
    if (atomic_exchange(&hears_ends, false)) {
        cudalog_stop_watching_thread_ends();
    }
}
