/* What was found of the machine: under a cause, and as doctor's page. */
#include "command/print/machine.h"

#include "command/common/terminal.h"
#include "command/common/text.h"
#include "command/print/parts.h"

#include <string.h>
#include <unistd.h>

enum {
    MOST_OTHERS = 4,
    LATE_SECONDS = 1
};

static const char *word_amount(int64_t bytes) {
    return bytes > 0 ? cudalog_name_bytes(bytes) : "an unknown amount";
}

static void add_holder(cudalog_texts *parts, const char *name, const char *verb, int64_t bytes) {
    const char *const text =
        cudalog_sprint("%s%s %s", name, parts->count == 0 ? verb : "", word_amount(bytes));
    *CUDALOG_PUSH(*parts) = text;
}

/* As "pid 7 (a) 1.0 GiB, and this job 2.0 GiB", with `verb` after the first name. "" if nobody
 * holds any. */
static const char *word_holders(const cudalog_told_gpu *gpu, const char *verb) {
    cudalog_texts parts = {0};
    uint64_t rest = gpu->others_bytes > 0 ? (uint64_t)gpu->others_bytes : 0;
    for (size_t i = 0; i < gpu->others.count && i < MOST_OTHERS; i++) {
        add_holder(&parts, gpu->others.items[i]->name, verb, gpu->others.items[i]->holder.bytes);
        rest -= (uint64_t)gpu->others.items[i]->holder.bytes;
    }
    if (gpu->others.count > MOST_OTHERS) {
        add_holder(&parts, "other processes", verb, (int64_t)rest);
    }
    if (gpu->hidden_bytes >= 0) {
        add_holder(&parts,
                   parts.count != 0
                       ? "processes that are hidden from here, as outside a container,"
                       : "Processes that are hidden from here, as outside a container,",
                   verb, gpu->hidden_bytes);
    }
    if (gpu->job.count != 0) {
        add_holder(&parts, parts.count != 0 ? "and this job" : "This job", verb, gpu->job_bytes);
    }
    cudalog_texts own = {0};
    CUDALOG_EACH(share, gpu->job) {
        const cudalog_gpu_holder *const holder = &share->holder;
        *CUDALOG_PUSH(own) = cudalog_sprint("%s %ld: %s", holder->rank >= 0 ? "rank" : "pid",
                                            holder->rank >= 0 ? holder->rank : holder->pid,
                                            word_amount(holder->bytes));
    }
    const char *const all = cudalog_join(parts, SIZE_MAX, ", ");
    return own.count > 1 ? cudalog_sprint("%s (%s)", all, cudalog_join(own, SIZE_MAX, ", ")) : all;
}

static const char *word_free(int64_t free_bytes, int64_t total_bytes) {
    return cudalog_sprint("%s of %s free", cudalog_name_bytes(free_bytes),
                          cudalog_name_bytes(total_bytes));
}

static const char *word_gpu(const cudalog_told_gpu *gpu) {
    const char *const holders = word_holders(gpu, " held");
    const bool has_own = gpu->figures.total_bytes >= 0;
    return cudalog_sprint(
        "%s %s%s.%s%s%s%s", gpu->name, has_own ? "had " : "shares the host's memory",
        has_own ? word_free(gpu->figures.free_bytes, gpu->figures.total_bytes) : "",
        holders[0] != '\0' ? " " : "", holders, holders[0] != '\0' ? "." : "",
        gpu->job_may_be_among_others
            ? " This container has other pids, so this job may be among those."
            : "");
}

static const char *word_host(const cudalog_host_memory *host) {
    return cudalog_sprint("The host had %s.%s", word_free(host->free_bytes, host->total_bytes),
                          host->limit_bytes < 0
                              ? ""
                              : cudalog_sprint(" The job's cgroup was using %s of its limit of %s.",
                                               cudalog_name_bytes(host->used_bytes),
                                               cudalog_name_bytes(host->limit_bytes)));
}

void cudalog_print_shortage(FILE *stream, const cudalog_shortage *memory,
                            const cudalog_style *style) {
    CUDALOG_EACH(gpu, memory->gpus) {
        cudalog_print_wrapped(stream, CUDALOG_INDENT, word_gpu(gpu), style);
    }
    if (memory->host != NULL) {
        cudalog_print_wrapped(stream, CUDALOG_INDENT, word_host(memory->host), style);
    }
    if (memory->process_had_gone ||
        (memory->seconds_later >= LATE_SECONDS && style->brevity < CUDALOG_NO_ASIDES)) {
        cudalog_print_wrapped(
            stream, CUDALOG_INDENT,
            cudalog_sprint(
                "That was %.2f s after the failure%s.", memory->seconds_later,
                memory->process_had_gone ? ", when the process had gone and freed its own" : ""),
            style);
    }
    if (memory->mostly_free) {
        cudalog_print_wrapped(stream, CUDALOG_INDENT,
                              "Most was free by then, so check the size of the request. cudalog "
                              "run --track shows it.",
                              style);
    }
}

static const char *word_xid(const cudalog_told_xid *xid) {
    const char *const what =
        xid->has_address
            ? cudalog_sprint(", for %s %s in the page at 0x%lx",
                             xid->said.access[0] == 'a' ? "an" : "a", xid->said.access,
                             xid->said.address)
            : cudalog_sprint("%s%s", xid->meaning[0] != '\0' ? ": " : "", xid->meaning);
    return cudalog_sprint(
        "The kernel driver reported Xid %d%s.%s%s", xid->said.number, what,
        xid->null ? " That is a null pointer, or an offset from one." : "",
        xid->host_mapping[0] == '\0'
            ? ""
            : cudalog_sprint(
                  " That is host memory (%s), which a kernel cannot reach: copy it to the GPU.",
                  strcmp(xid->host_mapping, "[anonymous]") == 0 ? "as from malloc or new"
                                                                : xid->host_mapping));
}

/* An Xid that is a cause by itself is its title, and one that is the diagnosis is told there. With
 * a program's own fault, only an address is news. */
void cudalog_print_xid(FILE *stream, const cudalog_cause *cause, const cudalog_style *style) {
    if (cause->xid == NULL || cause->diagnosis[0] != '\0' ||
        (cause->blame == CUDALOG_BLAME_PROGRAM && !cause->xid->has_address) ||
        (cause->code == 0 && cause->kernel == NULL)) {
        return;
    }
    cudalog_print_wrapped(stream, CUDALOG_INDENT, word_xid(cause->xid), style);
    cudalog_print_near(stream, cause->xid->allocations, style);
}

typedef struct {
    FILE *stream;
    const cudalog_style *style;
} page;

/* Leaves out an empty text. */
static void put_row(const page *self, const char *label, const char *text) {
    if (text[0] != '\0') {
        cudalog_print_wrapped(self->stream, cudalog_sprint("%-9s ", label), text, self->style);
    }
}

static void put_rows(const page *self, const char *label, cudalog_texts list) {
    CUDALOG_EACH(text, list) {
        put_row(self, label, text);
    }
}

static void put_gpu(const page *self, const cudalog_told_gpu *gpu) {
    const cudalog_gpu *const figures = &gpu->figures;
    put_row(self, cudalog_sprint("%s:", gpu->name),
            cudalog_sprint(
                "%s%s%s%s%s", gpu->model[0] != '\0' ? gpu->model : "of unknown model",
                figures->architecture >= 0 ? cudalog_sprint(", sm_%d", figures->architecture) : "",
                figures->pci[0] != '\0' ? ", at " : "", figures->pci,
                figures->compute_mode > CUDALOG_MODE_DEFAULT
                    ? cudalog_sprint(", in %s mode", cudalog_mode_name(figures->compute_mode))
                    : ""));
    put_row(self, "",
            cudalog_sprint("%s; %s",
                           !gpu->was_tried ? "not tried"
                           : gpu->starts   ? "CUDA starts"
                                           : gpu->failure,
                           !gpu->has_health ? "its health is unknown"
                           : gpu->healthy   ? "healthy"
                                            : "NOT healthy"));
    if (figures->total_bytes >= 0) {
        const char *const holders = word_holders(gpu, " holds");
        put_row(self, "",
                cudalog_sprint("%s%s%s", word_free(figures->free_bytes, figures->total_bytes),
                               holders[0] != '\0' ? "; " : "", holders));
    }
}

static void put_software(const page *self, const cudalog_survey *survey) {
    const char *const driver = cudalog_loaded_library(survey->libraries, "cuda");
    const cudalog_variables *const variables = survey->variables;
    put_row(self, "driver:", driver != NULL ? driver : survey->driver_error);
    if (driver != NULL) {
        put_row(self, "version:",
                survey->cuda_version != 0
                    ? cudalog_sprint("CUDA %s", cudalog_name_version(survey->cuda_version))
                    : "unknown");
    }
    put_row(self, "module:", survey->no_module ? "not loaded" : survey->module_version);
    if (variables != NULL && variables->has_visible_devices) {
        put_row(self,
                "set:", cudalog_sprint("CUDA_VISIBLE_DEVICES=\"%s\"", variables->visible_devices));
    }
    if (variables != NULL && variables->device_order[0] != '\0') {
        put_row(self, "set:", cudalog_sprint("CUDA_DEVICE_ORDER=\"%s\"", variables->device_order));
    }
}

static void put_files(const page *self, const cudalog_survey *survey) {
    if (survey->binaries < 0) {
        return;
    }
    put_row(
        self, "files:",
        cudalog_sprint("%ld %s%s", survey->binaries, survey->binaries == 1 ? "binary" : "binaries",
                       survey->needs.count != 0 ? "" : "; none of NVIDIA's libraries is needed"));
    CUDALOG_EACH(need, survey->needs) {
        put_row(self, "",
                cudalog_sprint("%s => %s", need->library,
                               need->found[0] != '\0' ? need->found : "not found"));
    }
}

static void put_own_state(const page *self, const cudalog_own_state *own) {
    put_row(self, "cudalog:", own->version);
    put_row(self, "log:",
            own->log_test[0] != '\0' ? "works; a harmless error, provoked as a test, gave:"
                                     : "does not work");
    put_row(self, "", own->log_test);
    put_row(self, "inject:", own->inject);
    if (own->has_driver) {
        put_row(self, "faults:",
                own->kernel_faults ? "--kernel-faults can work: the driver's dump writer loads, "
                                     "and no profiler or MPS is in sight"
                                   : "--kernel-faults cannot be relied on here:");
    }
    put_rows(self, "", own->about_dumps);
    put_row(self, "to do:", own->to_do);
}

void cudalog_print_checkup(FILE *stream, const cudalog_checkup *checkup,
                           const cudalog_style *style) {
    const page self = {stream, style};
    cudalog_print_marked(stream, checkup->verdict,
                         checkup->problems.count != 0 ? CUDALOG_RED : CUDALOG_BOLD, style);
    CUDALOG_PRINT("%s\n", checkup->cudalog.to_do[0] != '\0'
                              ? " cudalog run cannot watch programs here."
                              : "");
    put_rows(&self, "found:", checkup->problems);
    put_rows(&self, "note:", checkup->notes);
    CUDALOG_PRINT("\n");
    CUDALOG_EACH(gpu, checkup->gpus) {
        put_gpu(&self, gpu);
    }
    put_software(&self, checkup->survey);
    put_row(&self, "in order:", cudalog_join(checkup->checked, SIZE_MAX, "; "));
    put_files(&self, checkup->survey);
    CUDALOG_PRINT("\n");
    put_own_state(&self, &checkup->cudalog);
}
