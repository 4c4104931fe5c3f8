#include "command/findings/folding.h"

#include "command/common/array.h"
#include "command/common/terminal.h"
#include "command/findings/fates.h"
#include "library/base/scan.h"
#include "library/incident/roots.h"

#include <stdlib.h>
#include <string.h>

/* How long a library may take to give up after one of its own calls has failed. */
#define LONGEST_DELAY CUDALOG_SECOND

/* An allocator frees its cache between two tries. XLA's goes on trying for ten seconds. */
#define LONGEST_PAUSE (3 * CUDALOG_SECOND)
#define LONGEST_TRYING (15 * CUDALOG_SECOND)

enum {
    MOST_RECENT = 32
};

typedef struct {
    const cudalog_process *process;
    uint32_t *roots;
    cudalog_roots linker;
    const cudalog_fact *dump;
    /* The latest of each, for a follow-on whose own root the logs lack. */
    const cudalog_fact *fault;
    const cudalog_fact *capture;
    const cudalog_fact *refusal; /* the latest of an allocator's */
    /* The driver's latest different errors, latest first, for a library's. */
    const cudalog_fact *recent[MOST_RECENT];
} folding;

typedef struct {
    const cudalog_fact *facts;
    uint64_t sequence;
} search;

static bool is_numbered_lower(const void *context, size_t index) {
    const search *const wanted = context;
    return cudalog_is_logged(wanted->facts[index].form) &&
           wanted->facts[index].sequence < wanted->sequence;
}

static const cudalog_fact *root_that_it_names(const folding *self, const cudalog_fact *fact) {
    const cudalog_fact *const facts = self->process->facts;
    const search wanted = {facts, fact->sequence - fact->root_distance};
    const cudalog_fact *root =
        facts + cudalog_count_leading((size_t)(fact - facts), is_numbered_lower, &wanted);
    while (root != fact && root->kind != CUDALOG_FACT_FAILURE) {
        root++;
    }
    return root != fact && root->sequence == wanted.sequence ? root
           : fact->failure->sticky                           ? self->fault
                                                             : self->capture;
}

/* Finds follow-ons with libcudalog's own code. That must see every root, even where the log has
 * already given the failure its role. */
static const cudalog_fact *root_by_its_code(folding *self, const cudalog_fact *fact) {
    const cudalog_fact *const facts = self->process->facts;
    if (fact->held_back && fact != facts && fact[-1].failure == fact->failure) {
        const uint32_t root = self->roots[fact - facts - 1]; /* of the record that it repeats */
        return fact->assembled && (&facts[root] != fact - 1 || fact->failure->sticky) ? &facts[root]
                                                                                      : NULL;
    }
    cudalog_record incident = fact->failure->sample;
    incident.sequence = (uint64_t)(fact - facts) + 1;
    incident.tid = fact->assembled ? fact->tid : 0;
    incident.time_ns = fact->time_ns;
    cudalog_roots_link(&self->linker, &incident);
    const cudalog_fact *const root =
        fact->assembled && incident.root != 0 ? &facts[incident.root - 1] : NULL;
    const bool may_be_anothers = root != NULL && cudalog_is_nameless_writer(self->process) &&
                                 root->failure->key.site == fact->failure->key.site;
    return may_be_anothers ? NULL : root;
}

/* The tries of one request have different native stacks, under one line of Python. */
static bool are_of_one_call(const cudalog_site *one, const cudalog_site *other) {
    if (one->python_depth == 0) {
        return other->python_depth == 0 &&
               one->frames[one->depth - 1] == other->frames[other->depth - 1];
    }
    return one->python_depth == other->python_depth &&
           memcmp(one->frames + one->depth, other->frames + other->depth,
                  one->python_depth * sizeof(cudalog_site_frame *)) == 0;
}

/* Held-back repeats count as retries only if the record that they repeat was a retry. */
static const cudalog_fact *first_try(folding *self, const cudalog_fact *fact) {
    const cudalog_fact *const facts = self->process->facts;
    const cudalog_fact *const last = self->refusal;
    const cudalog_fact *const first = last != NULL ? &facts[self->roots[last - facts]] : NULL;
    self->refusal = fact;
    return last != NULL && !(fact->held_back && first == last) &&
                   fact->time_ns <= last->time_ns + LONGEST_PAUSE &&
                   fact->time_ns <= first->time_ns + LONGEST_TRYING &&
                   are_of_one_call(fact->failure->key.site, last->failure->key.site)
               ? first
               : NULL;
}

/* A library that gives up may release what it never got. */
static const cudalog_fact *root_of_clean_up(const folding *self, const cudalog_fact *fact) {
    const cudalog_fact *const last = self->recent[0];
    const char *const api = fact->failure->sample.api;
    return last != NULL && (last->failure->libraries & fact->failure->libraries) != 0 &&
                   last->failure->sample.api != api &&
                   fact->time_ns <= last->time_ns + LONGEST_DELAY &&
                   (strstr(api, "Destroy") != NULL || strstr(api, "Free") != NULL)
               ? last
               : NULL;
}

static void remember(folding *self, const cudalog_fact *error) {
    size_t replaced = 0;
    while (replaced + 1 < MOST_RECENT && self->recent[replaced] != NULL &&
           self->recent[replaced]->failure != error->failure) {
        replaced++;
    }
    memmove(self->recent + 1, self->recent, replaced * sizeof(cudalog_fact *));
    self->recent[0] = error;
    if (cudalog_can_be_root(&error->failure->sample)) {
        *(error->failure->sticky ? &self->fault : &self->capture) = error;
    }
}

static const cudalog_fact *root_of_drivers(folding *self, const cudalog_fact *fact) {
    const cudalog_failure *const failure = fact->failure;
    const cudalog_fact *root = fact->role == CUDALOG_ROLE_FOLLOW_ON ? root_that_it_names(self, fact)
                                                                    : root_by_its_code(self, fact);
    if (root == NULL) {
        root =
            cudalog_is_allocators(failure) ? first_try(self, fact) : root_of_clean_up(self, fact);
    }
    if (root == NULL && fact->role == CUDALOG_ROLE_PRIMARY &&
        failure->key.severity == CUDALOG_SEVERITY_ERROR) {
        remember(self, fact);
    }
    /* A dump shows which kernel met an ECC error, but not that the hardware is to blame. */
    return root == NULL && failure->sticky && failure->sample.blame != CUDALOG_BLAME_HARDWARE
               ? self->dump
               : root;
}

static bool speaks_of_cuda_call(const cudalog_failure *failure) {
    static const char *const WORDS[] = {"Cuda failure",   "CUDA failure",      "CUDA error",
                                        "cudaError",      "CUDA_ERROR_",       "CUDART",
                                        "_ALLOC_FAILED",  "_EXECUTION_FAILED", "_NOT_INITIALIZED",
                                        "Failed to CUDA", "_ALLOCATION_FAILED"};
    for (size_t i = 0; i < CUDALOG_COUNT_OF(WORDS); i++) {
        if (strstr(failure->sample.text, WORDS[i]) != NULL) {
            return true;
        }
    }
    return false;
}

/* NCCL may give the number: "Cuda failure 2 'out of memory'". */
static bool names_another_code(const cudalog_failure *library, const cudalog_failure *driver) {
    const char *at = library->sample.cause;
    int32_t code;
    return cudalog_scan_literal(&at, "Cuda failure ") && cudalog_scan_int32(&at, &code) &&
           code != driver->sample.code;
}

/* A fault is the surest root, then an error from within the library, then any that it speaks of. A
 * printed line has at best a rough time, so its words must say that a CUDA call failed. */
static const cudalog_fact *root_of_librarys(const folding *self, const cudalog_fact *fact) {
    const cudalog_failure *const failure = fact->failure;
    const bool of_cuda_call = speaks_of_cuda_call(failure);
    const bool timed = cudalog_is_logged(fact->form);
    const cudalog_fact *const fault = self->fault != NULL ? self->fault : self->dump;
    if (of_cuda_call ? fault != NULL : timed && self->fault != NULL) {
        return fault;
    }
    const cudalog_fact *spoken_of = NULL;
    for (size_t i = 0; (timed || of_cuda_call) && i < MOST_RECENT && self->recent[i] != NULL; i++) {
        const cudalog_fact *const error = self->recent[i];
        if (timed && error->time_ns + LONGEST_DELAY < fact->time_ns) {
            break;
        }
        if ((error->failure->libraries & failure->key.source) != 0) {
            return error;
        }
        if (spoken_of == NULL && of_cuda_call && !names_another_code(failure, error->failure)) {
            spoken_of = error;
        }
    }
    return spoken_of;
}

static void fold(folding *self, const cudalog_fact *fact) {
    const cudalog_fact *const facts = self->process->facts;
    if (fact->kind == CUDALOG_FACT_FAILURE && fact->role != CUDALOG_ROLE_ROUTINE &&
        fact->form != CUDALOG_FORM_DUMP && fact->count != 0) {
        const cudalog_fact *const root = cudalog_is_from_library(fact->failure)
                                             ? root_of_librarys(self, fact)
                                             : root_of_drivers(self, fact);
        self->roots[fact - facts] = self->roots[(root != NULL ? root : fact) - facts];
    }
}

uint32_t *cudalog_find_roots(const cudalog_process *process) {
    folding self = {.process = process,
                    .roots = cudalog_must(calloc(process->count + 1, sizeof *self.roots))};
    for (size_t i = process->count; i-- > 0;) {
        self.roots[i] = (uint32_t)i;
        self.dump = process->facts[i].form == CUDALOG_FORM_DUMP ? &process->facts[i] : self.dump;
    }
    /* What a library printed comes last, since it may follow from any of the driver's lines. */
    for (int printed = 0; printed < 2; printed++) {
        for (size_t i = 0; i < process->count; i++) {
            if ((process->facts[i].form == CUDALOG_FORM_LIBRARY) == printed) {
                fold(&self, &process->facts[i]);
            }
        }
    }
    return self.roots;
}
