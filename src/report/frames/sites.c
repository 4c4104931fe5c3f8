#include "report/frames/sites.h"

#include "base/hash.h"
#include "report/fields.h"
#include "report/frames/frame.h"
#include "report/frames/owners.h"
#include "report/frames/stack.h"
#include "report/terminal.h"

#include <limits.h>
#include <stdlib.h>

/* Room for some 20,000 different stacks. */
enum {
    MOST_BYTES = 12 << 20
};

/* Keeps a site's rough and exact keys apart from each other, and from the hash of its stacks. */
enum {
    ROUGH = 'r',
    EXACT = 'e'
};

struct cudalog_site {
    uint64_t key;
    size_t depth;
    size_t python_depth;
    cudalog_python_frame *python_frames; /* they lie after `frames` */
    cudalog_frame frames[];
};

struct cudalog_sites {
    cudalog_table table;
    cudalog_binaries binaries;
    cudalog_stack stack; /* the one last resolved */
};

cudalog_sites *cudalog_sites_create(void) {
    return cudalog_must(calloc(1, sizeof(cudalog_sites)));
}

void cudalog_sites_free(cudalog_sites *sites) {
    if (sites != NULL) {
        cudalog_binaries_free(&sites->binaries);
        cudalog_table_free(&sites->table);
        free(sites);
    }
}

/* `call` holds the frame before this one, unless this is the first. */
static void next_python_call(const cudalog_site *site, size_t index, cudalog_call *call) {
    const cudalog_call callee = *call;
    *call = cudalog_call_at("", 0);
    call->function = site->python_frames[index].function;
    call->file = site->python_frames[index].file;
    call->line = (int)site->python_frames[index].line;
    cudalog_judge_python_call(call, index != 0 ? &callee : NULL);
}

static uint64_t hash_place(uint64_t hash, const char *path, uint64_t number) {
    return cudalog_hash_word(cudalog_hash_string(hash, path), number);
}

static bool hash_own_python(const cudalog_site *site, uint64_t *hash) {
    cudalog_call call = {0};
    for (size_t i = 0; i < site->python_depth; i++) {
        next_python_call(site, i, &call);
        if (cudalog_is_own(&call)) {
            *hash = hash_place(*hash, call.file, (uint64_t)call.line);
            return true;
        }
    }
    return false;
}

/* A frame with no name may belong to a runtime that is linked in, so its callers count too. */
static bool hash_own_native(const cudalog_stack *stack, uint64_t *hash) {
    bool found = false;
    for (size_t i = 0; i < stack->count; i++) {
        const cudalog_call *const call = &stack->calls[i];
        if (cudalog_is_own(call)) {
            found = true;
            *hash = hash_place(*hash, call->module, call->offset);
            if (!cudalog_is_nameless(call) || (i != 0 && i == stack->in_runtime)) {
                break;
            }
        }
    }
    return found;
}

static const cudalog_stack *resolve(cudalog_sites *sites, const cudalog_site *site,
                                    cudalog_effort effort) {
    cudalog_resolve_stack(&sites->binaries, site->frames, site->depth, effort, &sites->stack);
    return &sites->stack;
}

/* Hashes the user's innermost frame in each language; with none, the innermost of any owner. */
static uint64_t hash_choice(cudalog_sites *sites, const cudalog_site *site, cudalog_detail detail) {
    uint64_t hash = detail == CUDALOG_NAMES ? ROUGH : EXACT;
    const cudalog_effort effort = {detail, CUDALOG_OFFSETS, .only_to_first_own = true};
    const bool in_native = hash_own_native(resolve(sites, site, effort), &hash);
    if (hash_own_python(site, &hash) || in_native) {
        return hash;
    }
    const cudalog_stack *const stack =
        resolve(sites, site, (cudalog_effort){detail, CUDALOG_NAMES, false});
    if (stack->count != 0) {
        const cudalog_call *const call = &stack->calls[stack->in_runtime];
        hash = hash_place(hash, call->module, call->offset);
    }
    const cudalog_python_frame *const python = site->python_frames;
    return site->python_depth != 0 ? hash_place(hash, python->file, (uint64_t)python->line) : hash;
}

/* Names are quick to find, but only its file shows that a function comes from another's header. So
 * lines are looked up just where two different stacks would otherwise count as one. */
static uint64_t choose_key(cudalog_sites *sites, const cudalog_site *site) {
    const uint64_t rough = hash_choice(sites, site, CUDALOG_NAMES);
    const cudalog_site **const first =
        cudalog_table_get(&sites->table, rough, sizeof(const cudalog_site *));
    if (first == NULL || *first == NULL) {
        if (first != NULL) {
            *first = site;
        }
        return rough;
    }
    const uint64_t exact = hash_choice(sites, site, CUDALOG_LINES);
    return exact == hash_choice(sites, *first, CUDALOG_LINES) ? rough : exact;
}

static uint64_t hash_stacks(const cudalog_record *incident) {
    uint64_t hash = CUDALOG_KEY_SITE;
    for (size_t i = 0; i < incident->call_site_depth; i++) {
        hash = hash_place(hash, incident->call_site[i].module, incident->call_site[i].offset);
    }
    for (size_t i = 0; i < incident->python_depth; i++) {
        const cudalog_python_frame frame = incident->python_frames[i];
        hash = hash_place(cudalog_hash_string(hash, frame.function), frame.file,
                          (uint64_t)frame.line);
    }
    return hash;
}

static void copy_stacks(cudalog_table *table, const cudalog_record *incident, cudalog_site *site) {
    site->depth = incident->call_site_depth;
    site->python_depth = incident->python_depth;
    site->python_frames = (cudalog_python_frame *)(site->frames + site->depth);
    for (size_t i = 0; i < site->depth; i++) {
        site->frames[i] = incident->call_site[i];
        site->frames[i].module = cudalog_table_string(table, site->frames[i].module, PATH_MAX);
    }
    for (size_t i = 0; i < site->python_depth; i++) {
        cudalog_python_frame *const frame = &site->python_frames[i];
        *frame = incident->python_frames[i];
        frame->file = cudalog_table_string(table, frame->file, PATH_MAX);
        frame->function = cudalog_table_string(table, frame->function, PATH_MAX);
    }
}

const cudalog_site *cudalog_sites_keep(cudalog_sites *sites, const cudalog_record *incident) {
    const size_t frame_bytes = incident->call_site_depth * sizeof(cudalog_frame) +
                               incident->python_depth * sizeof(cudalog_python_frame);
    if (frame_bytes == 0) {
        return NULL;
    }
    const uint64_t hash = hash_stacks(incident);
    cudalog_site *site = cudalog_table_find(&sites->table, hash);
    if (site != NULL || sites->table.bytes > MOST_BYTES) {
        return site;
    }
    site = cudalog_table_get(&sites->table, hash, sizeof *site + frame_bytes);
    if (site != NULL) {
        copy_stacks(&sites->table, incident, site);
        site->key = choose_key(sites, site);
    }
    return site;
}

uint64_t cudalog_site_key(const cudalog_site *site) {
    return site != NULL ? site->key : 0;
}

static void describe_calls(json_t *cause, const char *key, const cudalog_call *calls, size_t count) {
    json_t *const list = count != 0 ? cudalog_new_list(cause, key) : NULL;
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(list, cudalog_describe_call(&calls[i]));
    }
}

void cudalog_describe_site(cudalog_sites *sites, const cudalog_site *site, bool every_symbol,
                           json_t *cause) {
    if (site == NULL) {
        return;
    }
    const cudalog_effort thorough = {CUDALOG_LINES, CUDALOG_LINES, false};
    const cudalog_effort quick = {CUDALOG_LINES, CUDALOG_OFFSETS, false};
    const cudalog_stack *stack = resolve(sites, site, every_symbol ? thorough : quick);
    uint64_t unused = 0;
    if (!every_symbol && !hash_own_native(stack, &unused) && !hash_own_python(site, &unused)) {
        stack = resolve(sites, site, thorough);
    }
    describe_calls(cause, "call_site", stack->calls + stack->in_runtime,
                   stack->count - stack->in_runtime);
    describe_calls(cause, "runtime_frames", stack->calls, stack->in_runtime);

    json_t *const python = site->python_depth != 0 ? cudalog_new_list(cause, "python_frames") : NULL;
    cudalog_call call = {0};
    for (size_t i = 0; i < site->python_depth; i++) {
        next_python_call(site, i, &call);
        json_array_append_new(python, cudalog_describe_call(&call));
    }
}
