/* From the modules and offsets of a native stack to its calls, each with its owner. */
#include "command/frames/sites.h"

#include "command/common/terminal.h"
#include "command/frames/binaries.h"
#include "command/frames/owners.h"
#include "command/frames/source.h"
#include "library/base/scan.h"
#include "library/os/linux/python_frames.h"
#include "library/record/kernel_name.h"

#include <stdlib.h>
#include <string.h>

/* Each costs more than the one before. */
typedef enum cudalog_detail {
    CUDALOG_OFFSETS,
    CUDALOG_NAMES,
    CUDALOG_LINES
} cudalog_detail;

typedef struct cudalog_effort {
    cudalog_detail own;    /* for binaries that may hold the user's code */
    cudalog_detail others; /* for installed ones */
    bool only_to_first_own;
} cudalog_effort;

/* Innermost first. */
typedef struct cudalog_stack {
    size_t count;
    size_t in_runtime; /* how many calls come before the first that is outside the CUDA runtime */
    cudalog_call calls[CUDALOG_MAX_FRAMES * CUDALOG_MOST_INLINED];
} cudalog_stack;

/* The host's function with a kernel's name is nvcc's work, and is not where it was launched. */
static bool is_kernel_wrapper(const cudalog_call *call, const cudalog_call *callee,
                              const cudalog_symbol_index *symbols) {
    return cudalog_is_owned_by(callee, CUDALOG_OWNER_RUNTIME) &&
           (cudalog_is_stub_of(callee->function, call->function) ||
            (symbols != NULL && cudalog_has_stub(symbols, call->function)));
}

/* Returns whether one of the frame's calls is known to be the user's. */
static bool push_frame(cudalog_binaries *binaries, const cudalog_site_frame *frame,
                       cudalog_effort effort, cudalog_stack *stack) {
    cudalog_call *const calls = &stack->calls[stack->count];
    *calls = cudalog_call_at(frame->path, frame->number);
    cudalog_judge_module(calls);
    const cudalog_detail wanted = cudalog_is_own(calls) ? effort.own : effort.others;
    calls->rebuilt =
        wanted >= CUDALOG_NAMES && cudalog_is_rebuilt(binaries, frame->path, frame->build);
    const cudalog_detail detail = calls->rebuilt ? CUDALOG_OFFSETS : wanted;
    const cudalog_symbol_index *const symbols =
        detail >= CUDALOG_NAMES ? cudalog_symbols_of(binaries, frame->path) : NULL;
    calls->function = symbols != NULL ? cudalog_function_at(symbols, frame->number) : "";
    const size_t count = detail == CUDALOG_LINES ? cudalog_find_lines(binaries, calls) : 1;
    bool own = false;
    for (cudalog_call *call = calls; call < calls + count; call++) {
        cudalog_judge_host_call(call);
        if (call != stack->calls && is_kernel_wrapper(call, call - 1, symbols)) {
            cudalog_set_owner(call, CUDALOG_OWNER_RUNTIME);
        }
        own = own || (cudalog_is_own(call) && !cudalog_is_nameless(call));
    }
    stack->count += count;
    return own;
}

/* The runtime calls itself through libc, and a partly stripped one has frames with no name. */
static size_t count_in_runtime(cudalog_stack *stack) {
    size_t count = 0;
    for (size_t i = 0; i < stack->count; i++) {
        const cudalog_call *const call = &stack->calls[i];
        if (cudalog_is_owned_by(call, CUDALOG_OWNER_RUNTIME)) {
            count = i + 1;
        } else if (!cudalog_is_owned_by(call, CUDALOG_OWNER_LIBC) &&
                   !(cudalog_is_own(call) && cudalog_is_nameless(call))) {
            break;
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (cudalog_is_own(&stack->calls[i])) {
            cudalog_set_owner(&stack->calls[i], CUDALOG_OWNER_RUNTIME);
        }
    }
    return count < stack->count ? count : 0;
}

static void resolve_stack(cudalog_binaries *binaries, const cudalog_site *site,
                          cudalog_effort effort, cudalog_stack *out) {
    out->count = 0;
    for (size_t i = 0; i < site->depth; i++) {
        if (push_frame(binaries, site->frames[i], effort, out) && effort.only_to_first_own) {
            break;
        }
    }
    out->in_runtime = count_in_runtime(out);

    /* In a stripped program, this is _start. */
    cudalog_call *const last = &out->calls[out->count > 1 ? out->count - 1 : 0];
    if (out->count > 1 && cudalog_is_own(last) && cudalog_is_nameless(last) &&
        cudalog_is_owned_by(last - 1, CUDALOG_OWNER_LIBC)) {
        cudalog_set_owner(last, CUDALOG_OWNER_LIBC);
    }
}

/* The frames that make two sites the same: a key of the map of choices, as far as it is filled. */
typedef struct {
    uint32_t detail;
    uint32_t count;
    cudalog_site_frame places[CUDALOG_MAX_FRAMES + 1];
} choice;

/* Follows its choice in the map. */
typedef struct {
    const cudalog_site *first;
} chosen_by;

typedef struct {
    cudalog_site_frame in_binary;
    cudalog_site_frame in_source; /* with the owner for a function */
    uint32_t inlined;
    uint32_t rebuilt;
} frame_key;

struct cudalog_sites {
    cudalog_map store;
    cudalog_map owners;
    cudalog_map identities;
    cudalog_map choices;
    cudalog_map frames;
    cudalog_map sources;
    const cudalog_map *quoted;
    uint64_t began_ns;
    bool every_symbol;
    cudalog_binaries binaries;
    cudalog_stack stack; /* the one last resolved */
};

cudalog_sites *cudalog_sites_create(bool every_symbol) {
    cudalog_sites *const sites = cudalog_must(calloc(1, sizeof *sites));
    sites->every_symbol = every_symbol;
    return sites;
}

void cudalog_sites_free(cudalog_sites *sites) {
    if (sites != NULL) {
        cudalog_binaries_free(&sites->binaries);
        cudalog_map_free(&sites->store);
        cudalog_map_free(&sites->owners);
        cudalog_map_free(&sites->identities);
        cudalog_map_free(&sites->choices);
        cudalog_map_free(&sites->frames);
        cudalog_map_free(&sites->sources);
        free(sites);
    }
}

void cudalog_sites_quote(cudalog_sites *sites, const cudalog_map *quoted, uint64_t began_ns) {
    sites->quoted = quoted;
    sites->began_ns = began_ns;
    cudalog_map_free(&sites->sources);
}

cudalog_map *cudalog_sites_store(cudalog_sites *sites) {
    return &sites->store;
}

static const cudalog_stack *resolve(cudalog_sites *sites, const cudalog_site *site,
                                    cudalog_effort effort) {
    resolve_stack(&sites->binaries, site, effort, &sites->stack);
    return &sites->stack;
}

static void resolve_python(const cudalog_site *site,
                           cudalog_call calls[CUDALOG_MAX_PYTHON_FRAMES]) {
    cudalog_python_frame frames[CUDALOG_MAX_PYTHON_FRAMES];
    for (size_t i = 0; i < site->python_depth; i++) {
        const cudalog_site_frame *const frame = site->frames[site->depth + i];
        frames[i] = (cudalog_python_frame){frame->path, frame->function, (int32_t)frame->number};
    }
    cudalog_judge_python_frames(frames, site->python_depth, calls);
}

static void choose_native(const cudalog_call *call, choice *chosen) {
    if (chosen->count < CUDALOG_MAX_FRAMES) {
        chosen->places[chosen->count++] =
            (cudalog_site_frame){call->module, {call->rebuilt ? call->module : NULL}, call->offset};
    }
}

/* The user's innermost frame in each language. A frame with no name may belong to a runtime that is
 * linked in, unless it called the runtime; so its callers count too. */
static void choose_own(const cudalog_site *site, const cudalog_stack *stack, choice *chosen) {
    for (size_t i = 0; i < stack->count; i++) {
        if (cudalog_is_own(&stack->calls[i])) {
            choose_native(&stack->calls[i], chosen);
            if (!cudalog_is_nameless(&stack->calls[i]) || (i != 0 && i == stack->in_runtime)) {
                break;
            }
        }
    }
    cudalog_call python[CUDALOG_MAX_PYTHON_FRAMES];
    resolve_python(site, python);
    for (size_t i = 0; i < site->python_depth; i++) {
        if (cudalog_is_own(&python[i])) {
            chosen->places[chosen->count++] = *site->frames[site->depth + i];
            break;
        }
    }
}

/* Equal choices give the same result. Where no frame is the user's, the innermost ones count. */
static chosen_by *choose(cudalog_sites *sites, const cudalog_site *site, cudalog_detail detail) {
    choice chosen = {.detail = detail};
    const cudalog_effort effort = {detail, CUDALOG_OFFSETS, .only_to_first_own = true};
    choose_own(site, resolve(sites, site, effort), &chosen);
    if (chosen.count == 0) {
        const cudalog_stack *const stack =
            resolve(sites, site, (cudalog_effort){detail, CUDALOG_NAMES, false});
        if (stack->count != 0) {
            choose_native(&stack->calls[stack->in_runtime], &chosen);
        }
        if (site->python_depth != 0) {
            chosen.places[chosen.count++] = *site->frames[site->depth];
        }
    }
    const size_t size = offsetof(choice, places) + chosen.count * sizeof(cudalog_site_frame);
    char *const item = cudalog_map_get(&sites->choices, &chosen, size, size + sizeof(chosen_by));
    return (chosen_by *)(item + size);
}

/* Names are quick to find, but only its file shows that a function comes from another's header. So
 * lines are looked up just where two different stacks would otherwise count as one. */
static const void *identify(cudalog_sites *sites, const cudalog_site *site) {
    chosen_by *const by_names = choose(sites, site, CUDALOG_NAMES);
    if (by_names->first == NULL) {
        by_names->first = site;
        return by_names;
    }
    const chosen_by *const by_lines = choose(sites, site, CUDALOG_LINES);
    return by_lines == choose(sites, by_names->first, CUDALOG_LINES) ? by_names : by_lines;
}

const void *cudalog_site_identity(cudalog_sites *sites, const cudalog_site *site) {
    if (site == NULL) {
        return NULL;
    }
    struct {
        const void *site;
        const void *identity;
    } *const known = cudalog_map_get(&sites->identities, &site, sizeof(void *), sizeof *known);
    if (known->identity == NULL) {
        known->identity = identify(sites, site);
    }
    return known->identity;
}

const char *cudalog_framework_of(const cudalog_site *site) {
    cudalog_call call = cudalog_call_at("", 0);
    for (size_t i = 0; site != NULL && i < site->depth; i++) {
        call = cudalog_call_at(site->frames[i]->path, 0);
        cudalog_judge_module(&call);
        if (!cudalog_is_commonplace(call.owner)) {
            break;
        }
    }
    if (site != NULL && site->python_depth != 0 && cudalog_is_owned_by(&call, "ctypes")) {
        call = cudalog_call_at(site->frames[site->depth]->path, 0);
        cudalog_judge_module(&call);
    }
    return cudalog_framework_named(call.owner);
}

/* Most frames are in many stacks, so causes share them. */
static const cudalog_call *shared_frame(cudalog_sites *sites, const cudalog_call *call) {
    const frame_key key = {{call->module, {call->function}, call->offset},
                           {call->file,
                            {cudalog_map_string(&sites->owners, call->owner, CUDALOG_OWNER_SIZE)},
                            (uint64_t)call->line},
                           call->inlined,
                           call->rebuilt};
    struct {
        frame_key key;
        const cudalog_call *frame;
    } *const known = cudalog_map_get(&sites->frames, &key, sizeof key, sizeof *known);
    if (known->frame == NULL) {
        known->frame = cudalog_describe_call(call);
    }
    return known->frame;
}

static cudalog_calls describe_calls(cudalog_sites *sites, const cudalog_call *calls, size_t count) {
    cudalog_calls list = {count != 0 ? cudalog_allocate(count * sizeof(void *)) : NULL, count};
    for (size_t i = 0; i < count; i++) {
        list.items[i] = shared_frame(sites, &calls[i]);
    }
    return list;
}

/* A line that calls backward() stands for a whole model, so there the operator tells where. That is
 * the node of the graph if the stack reaches it, or else the outermost operator that it shows. */
static const char *find_operator(cudalog_sites *sites, const cudalog_site *site) {
    static const char *const OPENINGS[] = {"_ZN5torch8autograd9generated", "_ZN2at4_ops"};
    if (site->python_depth == 0 ||
        strcmp(site->frames[site->depth]->function, CUDALOG_BACKWARD_FUNCTION) != 0) {
        return "";
    }
    const cudalog_stack *const stack =
        resolve(sites, site, (cudalog_effort){CUDALOG_NAMES, CUDALOG_NAMES, false});
    for (size_t kind = 0; kind < CUDALOG_COUNT_OF(OPENINGS); kind++) {
        for (size_t i = stack->count; i-- > 0;) {
            const char *at = stack->calls[i].function;
            int32_t length;
            if (cudalog_scan_literal(&at, OPENINGS[kind]) && cudalog_scan_int32(&at, &length) &&
                !cudalog_starts_with(at, "details")) {
                return cudalog_sprint("%.*s", length, at);
            }
        }
    }
    return "";
}

/* A binary that names lines is the one that ran, and its sources are older than it. */
static const char *read_source(const cudalog_sites *sites, const cudalog_call *call) {
    const bool is_python = call->module[0] == '\0';
    const char *const quoted = is_python && sites->quoted != NULL
                                   ? cudalog_find_quoted(sites->quoted, call->file, call->line)
                                   : "";
    const uint64_t since_ns = is_python ? sites->began_ns : cudalog_written_at(call->module);
    return quoted[0] == '\0' && since_ns != 0 && call->file[0] == '/'
               ? cudalog_read_source(call->file, call->line, 0, since_ns)
               : quoted;
}

static const cudalog_users_line *choose_line(cudalog_sites *sites, cudalog_calls stack) {
    cudalog_users_line *const place = cudalog_choose_line(stack);
    if (place != NULL && place->call.own) {
        struct {
            const void *frame;
            const char *text;
        } *const known = cudalog_map_get(&sites->sources, (const void *)&stack.items[place->index],
                                         sizeof(void *), sizeof *known);
        if (known->text == NULL) {
            known->text = read_source(sites, &place->call);
        }
        place->call.source = known->text;
    }
    return place;
}

cudalog_where cudalog_describe_site(cudalog_sites *sites, const cudalog_site *site) {
    cudalog_where where = CUDALOG_BLANK(cudalog_where);
    if (sites == NULL || site == NULL) {
        return where;
    }
    choice own = {0};
    if (!sites->every_symbol) {
        const cudalog_effort quick = {CUDALOG_LINES, CUDALOG_OFFSETS, false};
        choose_own(site, resolve(sites, site, quick), &own);
    }
    const cudalog_effort thorough = {CUDALOG_LINES, CUDALOG_LINES, false};
    const cudalog_stack *const stack =
        own.count != 0 ? &sites->stack : resolve(sites, site, thorough);
    where.call_site =
        describe_calls(sites, stack->calls + stack->in_runtime, stack->count - stack->in_runtime);
    where.runtime_frames = describe_calls(sites, stack->calls, stack->in_runtime);
    cudalog_call python[CUDALOG_MAX_PYTHON_FRAMES];
    resolve_python(site, python);
    where.python_frames = describe_calls(sites, python, site->python_depth);
    where.place = choose_line(sites, cudalog_merge_stacks(&where));
    where.operator_name = find_operator(sites, site);
    return where;
}

cudalog_where cudalog_describe_stacks(cudalog_sites *sites, cudalog_caller stacks) {
    return cudalog_describe_site(
        sites, sites != NULL ? cudalog_keep_site(&sites->store, stacks, NULL, true) : NULL);
}
