#include "command/findings/live/parts.h"
#include "library/os/linux/python_frames.h"

#include <fnmatch.h>

enum {
    LONGEST_ID = 32,
    INNERMOST_FRAMES = 10
};

static const cudalog_piece **piece_named(cudalog_live_stacks *stacks, const char *id) {
    return cudalog_map_at(&stacks->pieces, id, sizeof(cudalog_piece *));
}

void cudalog_live_stacks_open(cudalog_live_stacks *stacks, const cudalog_subject *subject) {
    *stacks = (cudalog_live_stacks){.subject = subject};
    for (size_t i = 0; i < subject->attempt->count; i++) {
        const cudalog_process *const process = subject->attempt->processes[i];
        for (const cudalog_fact *fact = process->facts; fact != process->facts + process->count;
             fact++) {
            if (cudalog_observes(fact, CUDALOG_OF_FRAMES)) {
                *piece_named(stacks, fact->observation->piece->id) = fact->observation->piece;
            }
        }
    }
    *piece_named(stacks, "") = NULL;
}

void cudalog_live_stacks_close(cudalog_live_stacks *stacks) {
    cudalog_map_free(&stacks->pieces);
    cudalog_map_free(&stacks->known);
    cudalog_map_free(&stacks->names);
}

/* A chain may be a circle. */
static cudalog_caller join_pieces(cudalog_live_stacks *stacks, cudalog_stack_ids ids) {
    CUDALOG_LIST_OF(cudalog_frame) native = {0};
    CUDALOG_LIST_OF(cudalog_python_frame) python = {0};
    const cudalog_piece *piece;
    for (size_t n = 0;
         n < CUDALOG_MAX_FRAMES && (piece = *piece_named(stacks, ids.native_stack)) != NULL; n++) {
        for (size_t i = 0; i < piece->frames.call_site_depth && native.count < CUDALOG_MAX_FRAMES;
             i++) {
            *CUDALOG_PUSH(native) = piece->frames.call_site[i];
        }
        ids.native_stack = piece->caller;
    }
    for (size_t n = 0;
         n < CUDALOG_MAX_PYTHON_FRAMES && (piece = *piece_named(stacks, ids.python_stack)) != NULL;
         n++) {
        for (size_t i = 0;
             i < piece->frames.python_depth && python.count < CUDALOG_MAX_PYTHON_FRAMES; i++) {
            *CUDALOG_PUSH(python) = piece->frames.python_frames[i];
        }
        ids.python_stack = piece->caller;
    }
    return (cudalog_caller){CUDALOG_OPEN(native), native.count, python.items, python.count};
}

static const void *identity_of(const cudalog_live_stacks *stacks, cudalog_caller caller) {
    cudalog_sites *const sites = stacks->subject->sites;
    return cudalog_site_identity(sites,
                                 cudalog_keep_site(cudalog_sites_store(sites), caller, NULL, true));
}

/* Beside Python, a library counts as the user's only if it has lines: many lie in no known folder.
 * Hosts may have one program under different paths, so a line counts for more than an offset.
 * Where the place that is shown is a function with no line, all of a group must be in that too. */
static void find_places(cudalog_live_stacks *stacks, cudalog_caller caller,
                        cudalog_live_stack *stack) {
    const cudalog_call *own = NULL;
    CUDALOG_EACH(frame, stack->where.call_site) {
        if (own == NULL && frame->own && (!stack->outline.has_python || frame->line > 0)) {
            own = frame;
        }
    }
    stack->outline.has_own_native = own != NULL;
    stack->place.python = stack->place_if_running.python =
        identity_of(stacks, (cudalog_caller){NULL, 0, caller.python_frames, caller.python_depth});
    const cudalog_users_line *const shown = stack->where.place;
    const char *const function =
        shown != NULL && shown->call.own && shown->call.line == 0 ? shown->call.function : "";
    if (own != NULL && own->line > 0) {
        stack->place.native = cudalog_map_string(
            &stacks->names, cudalog_sprint("%s:%d %s", own->file, own->line, function), SIZE_MAX);
    } else if (stack->outline.has_python) {
        stack->place.native = cudalog_map_string(&stacks->names, function, SIZE_MAX);
    } else {
        stack->place.native = identity_of(
            stacks, (cudalog_caller){caller.call_site, caller.call_site_depth, NULL, 0});
    }
    if (!stack->outline.has_python) {
        stack->place_if_running.native =
            cudalog_map_string(&stacks->names, own != NULL ? own->function : "", SIZE_MAX);
    }
}

/* As in a failing call's site, the frames of libc and of the driver are left out. */
const cudalog_live_stack *cudalog_live_stack_of(cudalog_live_stacks *stacks,
                                                cudalog_stack_ids ids) {
    const char *const key[] = {cudalog_map_string(&stacks->names, ids.native_stack, LONGEST_ID),
                               cudalog_map_string(&stacks->names, ids.python_stack, LONGEST_ID)};
    struct {
        const char *key[2];
        cudalog_live_stack stack;
    } *const known = cudalog_map_get(&stacks->known, key, sizeof key, sizeof *known);
    cudalog_live_stack *const stack = &known->stack;
    if (stack->raw.call_site == NULL) {
        cudalog_caller caller = stack->raw = join_pieces(stacks, ids);
        stack->outline = cudalog_outline_of(caller, false);
        caller.call_site += stack->outline.in_system;
        caller.call_site_depth -= stack->outline.in_system;
        stack->where = cudalog_describe_stacks(stacks->subject->sites, caller);
        find_places(stacks, caller, stack);
        if (stacks->subject->options->style.all_frames) {
            stack->where = cudalog_describe_stacks(stacks->subject->sites, stack->raw);
        }
    }
    return stack;
}

typedef struct {
    cudalog_wait wait;
    const char *file; /* these two are patterns of the shell's, with its extensions */
    const char *function;
} python_row;

/* For a system call such as poll, Python's frames tell more. The first row that fits counts. */
static const python_row IN_PYTHON[] = {
    {CUDALOG_WAIT_DATA_LOADER, "*/torch/utils/data/dataloader.py",
     "@(_try_get_data|_get_data|_shutdown_workers)"},
    {CUDALOG_WAIT_COLLECTIVE, "*/torch/distributed/@(distributed_c10d|rendezvous).py", "*"},
    {CUDALOG_WAIT_BACKWARD, "*/torch/autograd/*", CUDALOG_BACKWARD_FUNCTION},
    {CUDALOG_WAIT_CHILD, "*/@(subprocess|multiprocessing/@(process|pool|popen_*|spawn)).py",
     "?(_|_try_)@(wait|join|communicate)"},
};

static const python_row IDLE_WORKERS[] = {
    {0, "*/multiprocessing/@(queues|resource_tracker|forkserver).py", "@(get|main)"},
    {0, "*/torch/_inductor/compile_worker/*", "*"},
};

static const char *const SYSTEM_CALLS[] = {[CUDALOG_WAIT_LOCK] = "@(futex|flock|semop)",
                                           [CUDALOG_WAIT_CHILD] = "wait",
                                           [CUDALOG_WAIT_IO] =
                                               "@(poll|epoll|read|write|accept|connect|open|ioctl)",
                                           [CUDALOG_WAIT_SIGNAL] = "@(sigsuspend|sigwait)",
                                           [CUDALOG_WAIT_SLEEP] = "nanosleep"};

/* Among the frames within the user's innermost. */
static const python_row *find_row(const python_row *rows, size_t count,
                                  const cudalog_live_stack *stack) {
    const cudalog_calls frames = stack->where.python_frames;
    for (const python_row *row = rows; row < rows + count; row++) {
        for (size_t i = 0; i < INNERMOST_FRAMES && i < frames.count && !frames.items[i]->own; i++) {
            if (fnmatch(row->function, frames.items[i]->function, FNM_EXTMATCH) == 0 &&
                fnmatch(row->file, frames.items[i]->file, FNM_EXTMATCH) == 0) {
                return row;
            }
        }
    }
    return NULL;
}

bool cudalog_is_idle_worker(const cudalog_live_stack *stack) {
    return !stack->outline.has_own_python &&
           find_row(IDLE_WORKERS, CUDALOG_COUNT_OF(IDLE_WORKERS), stack) != NULL;
}

static cudalog_wait wait_in_system_call(const char *call) {
    for (cudalog_wait wait = CUDALOG_WAIT_LOCK; wait < CUDALOG_COUNT_OF(SYSTEM_CALLS); wait++) {
        if (SYSTEM_CALLS[wait] != NULL && fnmatch(SYSTEM_CALLS[wait], call, FNM_EXTMATCH) == 0) {
            return wait;
        }
    }
    return CUDALOG_WAIT_UNKNOWN;
}

/* While NCCL waits for the other ranks to join, it polls a socket without a pause. Its frames may
 * be unknown, or be those of a library that it was linked into. */
static bool polls_for_ranks(const cudalog_seen_thread *thread, const cudalog_outline *outline,
                            const python_row *row) {
    return row->wait == CUDALOG_WAIT_COLLECTIVE && cudalog_stood_still(thread) &&
           (thread->traits.partial || outline->in_system != 0);
}

/* A thread that waits for a GPU or for other ranks mostly spins. */
cudalog_wait cudalog_wait_of(const cudalog_seen_thread *thread, const cudalog_live_stack *stack) {
    const cudalog_outline *const outline = &stack->outline;
    const char state = *thread->state;
    if (thread->traits.problem == CUDALOG_PROBLEM_GONE) {
        return CUDALOG_WAIT_UNKNOWN;
    }
    if (thread->stayed <= thread->looks / 2 && thread->looks != 0) {
        return CUDALOG_WAIT_MOVING;
    }
    if (state != 'R' && state != 'S') {
        return state == 'D'   ? CUDALOG_WAIT_KERNEL
               : state == 'T' ? CUDALOG_WAIT_STOPPED
               : state == 't' ? CUDALOG_WAIT_DEBUGGER
                              : CUDALOG_WAIT_UNKNOWN;
    }
    const python_row *const row = find_row(IN_PYTHON, CUDALOG_COUNT_OF(IN_PYTHON), stack);
    if (row != NULL &&
        (state != 'R' || outline->in_driver || polls_for_ranks(thread, outline, row))) {
        return row->wait;
    }
    return outline->in_collective ? CUDALOG_WAIT_COLLECTIVE
           : outline->called_driver || (outline->in_driver && thread->main) ? CUDALOG_WAIT_GPU
           : state == 'R' && thread->traits.problem == CUDALOG_PROBLEM_NONE
               ? CUDALOG_WAIT_RUNNING
               : wait_in_system_call(thread->call);
}
