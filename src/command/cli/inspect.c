/* cudalog inspect */
#include "command/cli/cli.h"
#include "command/cli/run/child.h"
#include "command/cli/summary.h"
#include "command/common/array.h"
#include "command/common/terminal.h"
#include "command/live/inspector.h"
#include "command/live/members.h"
#include "command/live/observations.h"
#include "library/os/environment.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <unistd.h>

typedef struct {
    cudalog_summary_flags flags;
    bool all_exist;
    pid_t *pids;
    size_t count;
} order;

/* A thread's id stands for its process. Returns false if the word is no number. */
static bool add_pid(order *out, const char *word) {
    uint32_t number;
    if (!cudalog_value_to_number(cudalog_value_of(word), INT32_MAX, &number)) {
        return false;
    }
    const pid_t pid = (pid_t)cudalog_status_number((pid_t)number, (pid_t)number, "Tgid");
    if (pid == 0) {
        cudalog_say(word, "no such process");
        out->all_exist = false;
    }
    *CUDALOG_APPEND(out->pids, out->count) = pid;
    return true;
}

/* Returns -1 to go on, or else the exit status. */
static int read_arguments(int argc, char **argv, order *out) {
    const int status = cudalog_read_summary_flags(argc, argv, &out->flags);
    for (int i = optind; status == -1 && i < argc; i++) {
        if (!add_pid(out, argv[i])) {
            return cudalog_usage_error(argv[i], "inspect takes the numbers of processes");
        }
    }
    return status;
}

/* Job by job, since a report may be given one job's lines alone. */
static void write_jobs(FILE *stream, const cudalog_selection *selection) {
    const uint64_t now = cudalog_clock(CUDALOG_WALL_CLOCK);
    const cudalog_inspected *const end = selection->list + selection->count;
    for (const cudalog_inspected *first = selection->list; first < end; first++) {
        cudalog_inspection_writer writer = {
            stream, selection, now, CUDALOG_BLANK(cudalog_occasion), {0}};
        const bool opens_job = cudalog_is_first_of_job(selection, first);
        for (const cudalog_inspected *each = first; opens_job && each < end; each++) {
            if (cudalog_is_member(each) && cudalog_in_one_job(first, each)) {
                const cudalog_origin origin = cudalog_origin_of_member(each);
                cudalog_write_member(&writer, each, &origin, each->task.id);
            }
        }
        cudalog_map_free(&writer.pieces);
    }
}

static bool any_was_read(const cudalog_selection *selection) {
    CUDALOG_EACH_INSPECTED(each, selection) {
        if (each->seen.done) {
            return true;
        }
    }
    return false;
}

/* Returns the exit status. */
static int print(const order *wanted, const cudalog_selection *selection) {
    if (wanted->flags.as_json) {
        write_jobs(stdout, selection);
        return EXIT_SUCCESS;
    }
    char *lines = NULL;
    size_t size;
    FILE *const stream = cudalog_must(open_memstream(&lines, &size));
    write_jobs(stream, selection);
    (void)fclose(stream);
    const cudalog_report_options options = {
        .most_causes = SIZE_MAX,
        .whole_job = true,
        .style = cudalog_style_for(stdout, wanted->flags.all_frames)};
    const int wait_status = cudalog_print_inspection_lines(lines, stdout, "", false, &options);
    free(lines);
    return cudalog_end_like(wait_status);
}

static int inspect(const order *wanted, cudalog_inspector *inspector) {
    if (inspector->selection.count == 0) {
        if (wanted->count == 0) {
            cudalog_say(NULL,
                        "no process of yours has a GPU open on this host; name one by its PID");
        }
        return EXIT_FAILURE;
    }
    if (inspector->selection.was_cut) {
        cudalog_say(cudalog_sprint("more than %d processes", CUDALOG_MOST_INSPECTED),
                    "name those that matter by their PIDs");
        return EXIT_FAILURE;
    }
    inspector->epoll = epoll_create1(EPOLL_CLOEXEC);
    cudalog_finish_inspector(inspector);
    close(inspector->epoll);

    const int printed = print(wanted, &inspector->selection);
    return printed == 0 && wanted->all_exist && any_was_read(&inspector->selection) ? EXIT_SUCCESS
                                                                                    : EXIT_FAILURE;
}

/* srun starts as many tasks on each host as the job has. Each would find the same processes. */
static bool is_spare_task(const order *wanted) {
    uint32_t task = 0;
    cudalog_value_to_number(cudalog_value_from_environment("SLURM_LOCALID"), INT32_MAX, &task);
    return wanted->flags.as_json && wanted->count == 0 && task != 0;
}

/* Each process that is looked at meanwhile takes one. */
static void allow_all_descriptors(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        setrlimit(RLIMIT_NOFILE, &(const struct rlimit){limit.rlim_max, limit.rlim_max});
    }
}

int cudalog_inspect_command(int argc, char **argv) {
    allow_all_descriptors();
    order wanted = {.all_exist = true};
    int status = read_arguments(argc, argv, &wanted);
    if (status == -1 && is_spare_task(&wanted)) {
        status = EXIT_SUCCESS;
    } else if (status == -1) {
        cudalog_inspector inspector = {
            .selection = wanted.count != 0 ? cudalog_choose_families(wanted.pids, wanted.count)
                                           : cudalog_choose_by_gpu(),
            .idle_threads_too = wanted.flags.all_frames,
            .intrusive = wanted.flags.intrusive,
            .among_many = wanted.flags.as_json};
        status = inspect(&wanted, &inspector);
        cudalog_selection_free(&inspector.selection);
    }
    free(wanted.pids);
    return status;
}
