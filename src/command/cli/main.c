#include "command/cli/cli.h"
#include "command/common/terminal.h"
#include "library/base/buffer.h"

#include <cudalog/cudalog.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <ucontext.h>

#define CHOICES "run, inspect, report or doctor"

enum {
    STACK_BYTES = 4 << 20
};

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
} COMMANDS[] = {{"run", cudalog_run_command},
                {"inspect", cudalog_inspect_command},
                {"report", cudalog_report_command},
                {"doctor", cudalog_doctor_command}};

static int run_named(int argc, char **argv) {
    const char *const name = argv[0];
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        return cudalog_help(argc > 1 ? argv[1] : "");
    }
    if (strcmp(name, "--version") == 0) {
        printf("cudalog %s\n", cudalog_version());
        return 0;
    }
    for (size_t i = 0; i < CUDALOG_COUNT_OF(COMMANDS); i++) {
        if (strcmp(name, COMMANDS[i].name) == 0) {
            return COMMANDS[i].run(argc, argv);
        }
    }
    return cudalog_usage_error(name, "unknown command; use " CHOICES);
}

static struct {
    int argc;
    char **argv;
} given;

static _Noreturn void run_and_exit(void) {
    const int status = run_named(given.argc - 1, given.argv + 1);
    exit(cudalog_flush_output() ? status : EXIT_FAILURE);
}

/* A job's `ulimit -s` is ours too, and the readers and NVIDIA's driver need more than a small one
 * allows. The limit itself stays, for the program. A mapping that grows down counts as no data. */
static void run_on_own_stack(void) {
    static ucontext_t context;
    void *const stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_GROWSDOWN | MAP_STACK, -1, 0);
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = cudalog_must(stack != MAP_FAILED ? stack : NULL),
                                 .ss_size = STACK_BYTES};
    makecontext(&context, run_and_exit, 0);
    setcontext(&context);
}

int main(int argc, char **argv) {
    if (argc < 2) {
        return cudalog_usage_error(NULL, "name a command: " CHOICES);
    }
    given.argc = argc;
    given.argv = argv;
    struct rlimit limit;
    if (getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur < STACK_BYTES) {
        run_on_own_stack();
    }
    run_and_exit();
}
