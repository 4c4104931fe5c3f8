#include "command/live/looks.h"
#include "library/base/hash.h"

#include <fnmatch.h>
#include <string.h>

enum {
    MOST_MS_TO_RUN = 20, /* for a thread that waits for a processor */
    BUSY_MS = 100,       /* of a processor's time, in one inspection */
    BURSTS_MS = 40,      /* the same, in bursts of at least BURST_US. To poll takes less */
    BURST_US = 50,
    LOOKS_BETWEEN_STOPS = 5,
    MOST_WAKINGS_OF_POLLER = 3, /* from one look to the next */
    MOST_TRIES_TO_STOP = 3      /* another tracer may have had the thread just then */
};

/* All NULL unless the thread was blocked. */
typedef struct {
    const char *call;
    const char *on;
    const char *kernel_function;
} blocking;

/* The looks at which the thread was at one place, in one state. The rest is from the latest. */
typedef struct cudalog_stand {
    uint64_t place;
    char state;
    size_t looks;
    size_t tries_to_stop;
    uint64_t stack_pointer; /* 0 unless it was blocked */
    bool survives_a_stop;
    blocking wait;
    cudalog_native_stack native;
    size_t python_depth;
    cudalog_python_frame python[CUDALOG_MAX_PYTHON_FRAMES];
} stand;

static cudalog_caller stacks_of(const stand *seen) {
    return (cudalog_caller){seen->native.frames, seen->native.depth, seen->python,
                            seen->python_depth};
}

static uint64_t count_times_blocked(const cudalog_looker *looker, pid_t tid) {
    return cudalog_status_number(looker->pid, tid, "voluntary_ctxt_switches");
}

/* A worker that was forked still has its parent's frames, outside those that started it. */
static void read_python(const cudalog_looker *looker, pid_t own_tid, stand *out) {
    CUDALOG_EACH(each, looker->python_threads) {
        if (each.tid == own_tid && out->python_depth == 0) {
            out->python_depth =
                cudalog_read_remote_frames(&looker->python, each.state, out->python);
        }
    }
    for (size_t i = 0; looker->is_fork && i < out->python_depth; i++) {
        if (strcmp(out->python[i].function, "_bootstrap") == 0 &&
            fnmatch("*/multiprocess*/process.py", out->python[i].file, 0) == 0) {
            out->python_depth = i + 1;
        }
    }
}

static void read_native(const cudalog_looker *looker, cudalog_live_thread *thread,
                        cudalog_stopping stopping, cudalog_native_stack *out) {
    looker->sample->tid = thread->tid;
    looker->sample->stopping = stopping;
    looker->take_sample();
    cudalog_unwind_sample(looker->space, looker->sample, out);
    if (looker->sample->stopped) { /* which counts as blocking */
        thread->times_blocked = count_times_blocked(looker, thread->tid);
    }
}

/* Many threads that wait for a processor must not hold up the next look. */
static bool profile(const cudalog_looker *looker, const cudalog_live_thread *thread,
                    cudalog_native_stack *out) {
    looker->sample->tid = thread->tid;
    const int patience_ms = cudalog_time_left(looker->next_look) != 0 ? MOST_MS_TO_RUN : 1;
    if (!looker->can_profile || !cudalog_profile_thread(looker->sample, patience_ms)) {
        return false;
    }
    cudalog_unwind_sample(looker->space, looker->sample, out);
    return true;
}

static blocking describe_wait(const cudalog_looker *looker, const cudalog_task *task) {
    const cudalog_system_call *const call = &looker->sample->call;
    const char *const target = cudalog_target_of_descriptor(task->id, cudalog_descriptor_in(call));
    const size_t length =
        target[0] == '/' ? 256 : strcspn(target, ":"); /* or a word such as "pipe" */
    return (blocking){cudalog_name_system_call(looker->pid, task->id, call),
                      cudalog_sprint("%.*s", (int)length, target),
                      task->state == 'D' ? cudalog_kernel_function_of(looker->pid, task->id) : ""};
}

/* A stop would cut short a long call that does not block, such as a read of /dev/urandom. A thread
 * in such calls spends nearly all its time in the kernel. */
static bool may_stop_running(const cudalog_looker *looker, const cudalog_live_thread *thread,
                             const cudalog_task *now) {
    const uint64_t in_kernel = now->kernel_ticks - thread->first.kernel_ticks;
    const uint64_t in_program = now->user_ticks - thread->first.user_ticks;
    return looker->may_stop && looker->look >= thread->next_stop && in_kernel <= 9 * in_program + 1;
}

/* 0 if nothing was seen that tells. */
static uint64_t place_of(const stand *seen, const cudalog_sample *sample) {
    const cudalog_outline outline = cudalog_outline_of(stacks_of(seen), !sample->blocked);
    if (outline.has_python || (outline.place != 0 && seen->native.whole)) {
        return outline.place;
    }
    const uint64_t more =
        sample->blocked ? sample->call.stack_pointer ^ sample->call.instruction : outline.in_driver;
    return sample->blocked || sample->has_registers ? cudalog_hash_word(outline.place, more) | 1
                                                    : 0;
}

static stand *find_or_add_stand(cudalog_live_thread *thread, const stand *seen) {
    CUDALOG_EACH(known, thread->stands) {
        if (known->place == seen->place && known->state == seen->state) {
            return known;
        }
    }
    return *CUDALOG_PUSH(thread->stands) = cudalog_allocate(sizeof(stand));
}

/* A stack that took a stop is kept until another stop, or until the thread blocks elsewhere. */
static void count_stand(cudalog_live_thread *thread, stand *seen) {
    stand *const known = find_or_add_stand(thread, seen);
    seen->looks = known->looks + 1;
    seen->tries_to_stop = known->tries_to_stop;
    if (seen->native.depth == 0 ||
        (seen->stack_pointer != 0 && !seen->native.whole &&
         seen->stack_pointer == known->stack_pointer && known->native.depth > seen->native.depth)) {
        seen->native = known->native;
    }
    if (seen->wait.call == NULL || (known->wait.call != NULL && seen->wait.call[0] == '\0')) {
        seen->wait = known->wait;
    }
    *known = *seen;
    thread->latest = known;
}

static bool wants_a_stop(const stand *known) {
    return known->state == 'S' && known->survives_a_stop && !known->native.whole &&
           known->tries_to_stop < MOST_TRIES_TO_STOP;
}

static void finish_stack(const cudalog_looker *looker, cudalog_live_thread *thread, stand *known) {
    cudalog_native_stack native;
    read_native(looker, thread, CUDALOG_STOP_IF_BLOCKED, &native);
    known->tries_to_stop += looker->sample->stopped ? MOST_TRIES_TO_STOP : 1;
    if (looker->sample->stopped &&
        looker->sample->registers.general[CUDALOG_STACK_POINTER] == known->stack_pointer) {
        known->native = native;
    }
}

/* A running thread is stopped only if it has not blocked since the last look. So it is most
 * unlikely to begin some other call in the instant before. */
static void look_anew(const cudalog_looker *looker, cudalog_live_thread *thread,
                      const cudalog_task *task, bool is_steady) {
    stand seen = {.state = task->state};
    const bool stops = is_steady && task->state == 'R' && may_stop_running(looker, thread, task);
    read_python(looker, thread->own_tid, &seen);
    if (task->state != 'R' || !profile(looker, thread, &seen.native)) {
        read_native(looker, thread, stops ? CUDALOG_STOP_IF_RUNNING : CUDALOG_DO_NOT_STOP,
                    &seen.native);
    }
    const cudalog_sample *const sample = looker->sample;
    thread->next_stop = sample->stopped ? looker->look + LOOKS_BETWEEN_STOPS : thread->next_stop;
    seen.place = place_of(&seen, sample);
    if (sample->blocked) {
        seen.state = (char)(task->state == 'R' ? 'S' : task->state); /* it has blocked since */
        seen.stack_pointer = sample->call.stack_pointer;
        seen.wait = describe_wait(looker, task);
        seen.survives_a_stop = cudalog_survives_a_stop(thread->tid, &sample->call);
    }
    thread->latest = NULL;
    /* With no stack, a look counts only if it shows that the thread has woken. */
    if (seen.place != 0 || (task->state == 'R' && !is_steady && looker->look != 0)) {
        count_stand(thread, &seen);
    }
}

void cudalog_look_at_thread(const cudalog_looker *looker, cudalog_live_thread *thread) {
    cudalog_task task;
    thread->has_gone |=
        !cudalog_read_thread(looker->pid, thread->tid, &task) || cudalog_has_ended(&task);
    if (thread->has_gone) {
        return;
    }
    if (looker->look == 0) {
        const uint64_t own_tid = cudalog_status_number(looker->pid, thread->tid, "NSpid");
        thread->own_tid = own_tid != 0 ? (pid_t)own_tid : thread->tid;
        thread->first = task;
        thread->next_stop = LOOKS_BETWEEN_STOPS;
    }
    thread->ticks =
        task.user_ticks + task.kernel_ticks - thread->first.user_ticks - thread->first.kernel_ticks;
    const uint64_t before = thread->times_blocked;
    thread->times_blocked = count_times_blocked(looker, thread->tid);
    const uint64_t wakings = thread->times_blocked - before;
    thread->wakings += looker->look != 0 ? wakings : 0;
    const bool is_steady = looker->look != 0 && wakings == 0;
    stand *const latest = thread->latest;
    if (is_steady && latest != NULL && latest->stack_pointer != 0 && latest->state == task.state) {
        latest->looks++;
    } else {
        look_anew(looker, thread, &task, is_steady);
    }
    if (!looker->may_stop || latest == NULL || thread->latest != latest || !wants_a_stop(latest)) {
        return;
    }
    /* One that wakes now and then, only to block at the same place, is nearly as safe to stop. */
    if (is_steady || (wakings <= MOST_WAKINGS_OF_POLLER && latest->looks > LOOKS_BETWEEN_STOPS)) {
        finish_stack(looker, thread, latest);
    }
}

static size_t count_looks_at(const cudalog_live_thread *thread, uint64_t place) {
    size_t looks = 0;
    CUDALOG_EACH(each, thread->stands) {
        looks += place != 0 && each->place == place ? each->looks : 0;
    }
    return looks;
}

/* Of the stands at the commonest place, the commonest. */
static const stand *find_usual(const cudalog_live_thread *thread) {
    const stand *usual = NULL;
    size_t most = 0;
    CUDALOG_EACH(each, thread->stands) {
        const size_t looks = count_looks_at(thread, each->place);
        if (usual == NULL || looks > most || (looks == most && each->looks >= usual->looks)) {
            usual = each;
            most = looks;
        }
    }
    return usual;
}

/* The driver blocks for a moment now and then while it spins. The stack is then seen in part or not
 * at all, which is no sign that the program has moved on. */
static bool may_be_drivers_pause(const stand *seen) {
    return seen->place == 0 ||
           (!seen->native.whole && seen->python_depth == 0 &&
            (fnmatch("@(ioctl|futex)", cudalog_or_empty(seen->wait.call), FNM_EXTMATCH) == 0 ||
             cudalog_outline_of(stacks_of(seen), false).in_driver));
}

/* If so, its few pauses show neither its place nor that it moves: the driver's spin has some. */
static bool mostly_ran_unseen(const cudalog_looker *looker, const cudalog_live_thread *thread) {
    size_t looks = 0;
    CUDALOG_EACH(each, thread->stands) {
        if (each->state == 'R' && each->place != 0) {
            return false;
        }
        looks += each->looks;
    }
    return looks <= looker->look / 2;
}

/* Beside Python, a thread with no stack to show is nearly always a library's, which spins. */
static bool is_busy(const cudalog_looker *looker, const cudalog_live_thread *thread,
                    const stand *usual) {
    const uint64_t used_ms = thread->ticks * 1000 / (uint64_t)sysconf(_SC_CLK_TCK);
    const bool has_bursts = thread->tid == looker->pid && used_ms >= BURSTS_MS &&
                            used_ms * 1000 >= BURST_US * thread->wakings;
    return (used_ms >= BUSY_MS || has_bursts) && (usual->place != 0 || !looker->python.is_there);
}

static bool needs_a_stop(const cudalog_looker *looker, const stand *usual) {
    const bool runs_unseen =
        usual->state == 'R' && usual->native.depth == 0 && !looker->can_profile;
    return !looker->may_stop && (runs_unseen || wants_a_stop(usual));
}

cudalog_seen_thread *cudalog_describe_thread(const cudalog_looker *looker,
                                             const cudalog_live_thread *thread, bool is_main,
                                             bool even_if_idle) {
    const bool is_seen = thread->stands.count != 0 && !mostly_ran_unseen(looker, thread);
    const stand unseen = {.state = (char)(thread->stands.count != 0 ? 'R' : thread->first.state)};
    const stand *const usual = is_seen ? find_usual(thread) : &unseen;
    const cudalog_outline outline = cudalog_outline_of(stacks_of(usual), false);
    const bool spins_in_driver = usual->state == 'R' && usual->looks > 1 && outline.called_driver;
    size_t looks = 0;
    for (size_t i = 0; is_seen && i < thread->stands.count; i++) {
        const stand *const each = thread->stands.items[i];
        const bool counts =
            !spins_in_driver || each->place == usual->place || !may_be_drivers_pause(each);
        looks += counts ? each->looks : 0;
    }
    cudalog_seen_thread *const seen = CUDALOG_NEW(cudalog_seen_thread);
    seen->main = is_main;
    seen->busy = is_busy(looker, thread, usual);
    seen->state[0] = usual->state;
    seen->call = cudalog_or_empty(usual->wait.call);
    seen->looks = (uint32_t)looks;
    seen->stayed = (uint32_t)count_looks_at(thread, usual->place);
    seen->traits.name = thread->first.name;
    seen->traits.on = cudalog_or_empty(usual->wait.on);
    seen->traits.kernel_function = cudalog_or_empty(usual->wait.kernel_function);
    seen->traits.partial = !usual->native.whole;
    seen->traits.needs_stop = needs_a_stop(looker, usual);
    seen->stacks = is_seen ? stacks_of(usual) : seen->stacks;
    return even_if_idle || !cudalog_is_idle(seen, &outline) ? seen : NULL;
}
