#include "command/facts/clues.h"

#include <limits.h>
#include <string.h>

typedef struct {
    cudalog_map *store;
    const cudalog_record *incident;
    const cudalog_clue *first;
} chain;

static void put_first(chain *self, cudalog_clue clue, const char *words, cudalog_caller caller) {
    clue.next = self->first;
    clue.words = cudalog_map_string(self->store, words, PATH_MAX);
    clue.site = cudalog_keep_site(self->store, caller, self->incident, true);
    self->first = cudalog_map_bytes(self->store, &clue, sizeof clue);
}

static void put_pointer(chain *self, const cudalog_tracked *tracked) {
    const bool freed = tracked->released == CUDALOG_RELEASED_BY_FREE;
    put_first(self, (cudalog_clue){.kind = freed ? CUDALOG_CLUE_FREED : CUDALOG_CLUE_DESTROYED}, "",
              tracked->released_by);
    put_first(self, (cudalog_clue){.kind = CUDALOG_CLUE_ALLOCATED}, "", tracked->allocated_by);
}

static void put_memory(chain *self, const cudalog_tracked *tracked) {
    for (size_t i = tracked->holder_count; i-- > 0;) {
        const cudalog_holder *const holder = &tracked->holders[i];
        const cudalog_clue clue = {
            .kind = CUDALOG_CLUE_HOLDER, .bytes = holder->bytes, .count = holder->count};
        put_first(self, clue, "", holder->caller);
    }
    if (tracked->tensor_bytes != 0) {
        const cudalog_clue tensors = {.kind = CUDALOG_CLUE_TENSORS,
                                      .bytes = tracked->tensor_bytes,
                                      .count = tracked->growing_steps};
        put_first(self, tensors, "", (cudalog_caller){0});
    }
    const cudalog_clue request = {.kind = CUDALOG_CLUE_REQUEST,
                                  .bytes = tracked->requested_bytes,
                                  .count = tracked->held_bytes,
                                  .device = tracked->device};
    put_first(self, request, "", (cudalog_caller){0});
}

static void put_argument(chain *self, const cudalog_argument *argument) {
    const cudalog_clue clue = {
        .kind = CUDALOG_CLUE_ARGUMENT,
        .bytes = argument->bytes,
        .count = argument->value,
        .argument = {cudalog_keep_site(self->store, argument->released_by, self->incident, true),
                     argument->offset, (uint16_t)argument->position, (uint16_t)argument->size,
                     (uint16_t)argument->points_into, (uint16_t)argument->released}};
    put_first(self, clue, "", argument->allocated_by);
}

static void put_launch(chain *self, const cudalog_launch *launch) {
    cudalog_clue clue = {.kind = CUDALOG_CLUE_LAUNCH,
                         .work = (uint16_t)launch->work,
                         .count = launch->launches_since};
    memcpy(clue.grid_dim, launch->grid_dim, sizeof clue.grid_dim);
    memcpy(clue.block_dim, launch->block_dim, sizeof clue.block_dim);
    put_first(self, clue, launch->kernel, launch->caller);
}

const cudalog_clue *cudalog_keep_clues(cudalog_map *store, const cudalog_tracked *tracked,
                                       const cudalog_record *incident) {
    if (tracked == NULL) {
        return NULL;
    }
    chain self = {store, incident, NULL};
    if (tracked->released != CUDALOG_NOT_RELEASED) {
        put_pointer(&self, tracked);
    }
    if (tracked->requested_bytes != 0) {
        put_memory(&self, tracked);
    }
    if (tracked->launch_unknown[0] != '\0') {
        put_first(&self, (cudalog_clue){.kind = CUDALOG_CLUE_LAUNCH_UNKNOWN},
                  tracked->launch_unknown, (cudalog_caller){0});
    }
    for (size_t i = tracked->launch_count; i-- > 0;) {
        for (size_t k = tracked->argument_count; k-- > 0;) {
            if (tracked->arguments[k].launch == i) {
                put_argument(&self, &tracked->arguments[k]);
            }
        }
        put_launch(&self, &tracked->launches[i]);
    }
    return self.first;
}

const cudalog_clue *cudalog_find_clue(const cudalog_clue *clues, cudalog_clue_kind kind) {
    while (clues != NULL && clues->kind != kind) {
        clues = clues->next;
    }
    return clues;
}

const cudalog_clue *cudalog_only_launch(const cudalog_clue *clues) {
    const cudalog_clue *const launch = cudalog_find_clue(clues, CUDALOG_CLUE_LAUNCH);
    for (const cudalog_clue *clue = launch; clue != NULL && (clue = clue->next) != NULL;) {
        if (clue->kind == CUDALOG_CLUE_LAUNCH_UNKNOWN ||
            (clue->kind == CUDALOG_CLUE_LAUNCH && clue->work != CUDALOG_WORK_CAPTURED)) {
            return NULL;
        }
    }
    return launch;
}
