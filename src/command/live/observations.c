#include "command/live/observations.h"

#include "command/common/text.h"
#include "command/facts/observation.h"
#include "library/base/hash.h"
#include "library/os/process.h"
#include "library/record/kernel_name.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    BYTES_OF_A_PIECE = 640, /* which leaves room for the rest of its line */
    LONGEST_KERNEL_NAME = 500
};

typedef struct {
    cudalog_inspection_writer *shared;
    const cudalog_origin *origin;
    int32_t pid;
} writer;

static void write_line(const writer *self, cudalog_observation seen) {
    (void)fputs(cudalog_observation_line(seen, self->origin, self->pid, self->shared->time_ns),
                self->shared->stream);
}

/* Gives it its id, and writes it unless that has been done. */
static void write_piece(const writer *self, cudalog_piece *piece) {
    const char *const text = cudalog_spell(CUDALOG_AS(cudalog_piece, piece));
    piece->id = cudalog_sprint("0x%lx", cudalog_hash_bytes(0, text, strlen(text)));
    bool *const is_written = cudalog_map_at(&self->shared->pieces, piece->id, sizeof(bool));
    if (!*is_written) {
        write_line(self, CUDALOG_OBSERVED(FRAMES, .piece = piece));
    }
    *is_written = true;
}

/* Those frames, of the one kind that the stack has. */
static cudalog_caller part_of(cudalog_caller stack, size_t start, size_t end) {
    return stack.python_depth != 0
               ? (cudalog_caller){NULL, 0, stack.python_frames + start, end - start}
               : (cudalog_caller){stack.call_site + start, end - start, NULL, 0};
}

static const char *spell_frame(cudalog_caller stack, size_t index) {
    return stack.python_depth != 0
               ? cudalog_spell(CUDALOG_AS(cudalog_python_frame, &stack.python_frames[index]))
               : cudalog_spell(CUDALOG_AS(cudalog_frame, &stack.call_site[index]));
}

/* From the outermost frame in, so that stacks share their outer pieces. Returns the last id. */
static const char *write_frames(const writer *self, cudalog_caller stack) {
    cudalog_piece piece = CUDALOG_BLANK(cudalog_piece);
    for (size_t end = stack.call_site_depth + stack.python_depth, start = end; end != 0;
         end = start) {
        for (size_t bytes = 0; start != 0; start--) {
            bytes += strlen(spell_frame(stack, start - 1)) + 1;
            if (bytes > BYTES_OF_A_PIECE && start != end) {
                break;
            }
        }
        piece = (cudalog_piece){"", piece.id, part_of(stack, start, end)};
        write_piece(self, &piece);
    }
    return piece.id;
}

/* Empties the stacks. */
static cudalog_stack_ids write_stacks(const writer *self, cudalog_caller *stacks) {
    const cudalog_caller whole = *stacks;
    *stacks = (cudalog_caller){0};
    const char *const native =
        write_frames(self, (cudalog_caller){whole.call_site, whole.call_site_depth, NULL, 0});
    return (cudalog_stack_ids){
        native,
        write_frames(self, (cudalog_caller){NULL, 0, whole.python_frames, whole.python_depth})};
}

/* What keeps us from the process. */
static void describe_problem(const cudalog_inspected *process, cudalog_seen_thread *thread) {
    cudalog_thread_traits *const traits = &thread->traits;
    const pid_t pid = process->task.id;
    const int lack = process->seen.lack;
    cudalog_task now;
    if (!cudalog_read_process(pid, &now) || cudalog_is_zombie(&now)) {
        traits->problem = CUDALOG_PROBLEM_GONE;
        return;
    }
    traits->problem = process->seen.denied ? CUDALOG_PROBLEM_DENIED : CUDALOG_PROBLEM_UNREAD;
    traits->lack = lack == 0        ? 0
                   : lack == EMFILE ? CUDALOG_WANT_DESCRIPTORS
                   : lack == EAGAIN ? CUDALOG_WANT_PROCESSES
                                    : CUDALOG_WANT_MEMORY;
    thread->state[0] = now.state;
    traits->kernel_function =
        now.state == 'D' ? cudalog_kernel_function_of(pid, pid) : traits->kernel_function;
    if (process->seen.denied) {
        char *const scope = cudalog_read_text("/proc/sys/kernel/yama/ptrace_scope");
        traits->other_user = cudalog_status_number(pid, pid, "Uid") != geteuid();
        traits->ptrace_scope = (uint32_t)strtoul(scope, NULL, 10);
        free(scope);
    }
}

static void write_thread(const writer *self, const cudalog_inspected *process,
                         cudalog_seen_thread thread) {
    thread.traits.name = thread.main ? process->task.name : thread.traits.name;
    if (thread.main && !process->seen.done) {
        describe_problem(process, &thread);
    }
    thread.pid = process->member != process ? (uint32_t)process->task.id : 0;
    thread.aside = process->is_aside;
    thread.ids = write_stacks(self, &thread.stacks);
    write_line(self, CUDALOG_OBSERVED(THREAD, .thread = &thread));
}

static void write_threads(const writer *self, const cudalog_inspected *process) {
    CUDALOG_EACH(thread, process->seen.threads) {
        write_thread(self, process, *thread);
    }
    if (process->seen.threads.count == 0) {
        cudalog_seen_thread unseen = CUDALOG_BLANK(cudalog_seen_thread);
        unseen.main = true;
        write_thread(self, process, unseen);
    }
}

static void write_launches(const writer *self, const cudalog_seen_work *work) {
    for (size_t i = 0; i < work->launch_count; i++) {
        cudalog_seen_launch seen = {.launch = work->launches[i], .finished = work->finished};
        char name[CUDALOG_KERNEL_NAME_SIZE];
        if (strlen(seen.launch.kernel) > LONGEST_KERNEL_NAME) {
            cudalog_shorten_kernel_name(seen.launch.kernel, name);
            seen.launch.kernel = name;
        }
        seen.ids = write_stacks(self, &seen.launch.caller);
        write_line(self, CUDALOG_OBSERVED(LAUNCH, .launch = &seen));
    }
}

cudalog_origin cudalog_origin_of_member(const cudalog_inspected *member) {
    cudalog_origin origin = *cudalog_origin_now();
    cudalog_copy_string(origin.job, sizeof origin.job, member->seen.standing.of.job);
    origin.rank = member->seen.standing.rank;
    return origin;
}

void cudalog_write_member(cudalog_inspection_writer *shared, const cudalog_inspected *member,
                          const cudalog_origin *origin, int32_t pid) {
    const writer self = {shared, origin, pid};
    const cudalog_sighting *const seen = &member->seen;
    const cudalog_seen_member own = {CUDALOG_INSPECTION_MS / 1000,
                                     shared->occasion,
                                     seen->standing.of,
                                     seen->idle_threads,
                                     seen->progress,
                                     seen->work.launch_unknown,
                                     member->uses_gpu};
    write_line(&self, CUDALOG_OBSERVED(INSPECTION, .member = &own));
    CUDALOG_EACH_INSPECTED(each, shared->selection) {
        if (each->member == member) {
            write_threads(&self, each);
        }
    }
    write_launches(&self, &seen->work);
    CUDALOG_EACH(collective, seen->collectives) {
        write_line(&self, CUDALOG_OBSERVED(COLLECTIVE, .collective = collective));
    }
}
