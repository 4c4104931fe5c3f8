#include "library/record/builds.h"

#include <string.h>

const char *cudalog_build_of(const cudalog_record *record, const char *module) {
    for (size_t i = record->build_count; i-- > 0;) {
        if (strcmp(record->builds[i].module, module) == 0) {
            return record->builds[i].id;
        }
    }
    return "";
}

typedef struct {
    const cudalog_record *record;
    cudalog_build *builds;
    size_t count;
} build_list;

static void list_modules(build_list *list, const cudalog_frame *frames, size_t depth) {
    for (size_t i = 0; i < depth && list->count < CUDALOG_MAX_BUILDS; i++) {
        const char *const module = frames[i].module;
        const char *const id =
            i == 0 || module != frames[i - 1].module ? cudalog_build_of(list->record, module) : "";
        size_t at = 0;
        while (at < list->count && strcmp(list->builds[at].module, module) != 0) {
            at++;
        }
        if (id[0] != '\0' && at == list->count) {
            list->builds[list->count++] = (cudalog_build){module, id};
        }
    }
}

static void list_caller(build_list *list, const cudalog_caller *caller) {
    list_modules(list, caller->call_site, caller->call_site_depth);
}

size_t cudalog_named_builds(const cudalog_record *record, cudalog_build out[CUDALOG_MAX_BUILDS]) {
    build_list list = {record, out, 0};
    const cudalog_tracked *const tracked = record->tracked;
    if (record->build_count == 0) {
        return 0;
    }
    list_modules(&list, record->call_site, record->call_site_depth);
    if (tracked != NULL) {
        for (size_t i = 0; i < tracked->launch_count; i++) {
            list_caller(&list, &tracked->launches[i].caller);
        }
        for (size_t i = 0; i < tracked->holder_count; i++) {
            list_caller(&list, &tracked->holders[i].caller);
        }
        for (size_t i = 0; i < tracked->argument_count; i++) {
            list_caller(&list, &tracked->arguments[i].allocated_by);
            list_caller(&list, &tracked->arguments[i].released_by);
        }
        list_caller(&list, &tracked->allocated_by);
        list_caller(&list, &tracked->released_by);
    }
    return list.count;
}
