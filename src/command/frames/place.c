#include "command/frames/place.h"

#include "command/frames/names.h"
#include "command/frames/owners.h"
#include "library/base/path.h"

#include <string.h>

enum {
    MOST_OWN_CALLERS = 4,
    MOST_OTHERS_CALLERS = 2,
    MOST_OWNERS = 5
};

typedef enum {
    LITTLE,
    OUTSIDE_THE_COMMONPLACE,
    NAMED,
    PERHAPS_OWN,  /* in a binary of no known owner, with no name */
    OTHERS_LINE,  /* of Python, or in a kernel */
    TELLING_LINE, /* of Python, in a package that is more than plumbing */
    OWN
} worth;

cudalog_call *cudalog_describe_call(const cudalog_call *call) {
    cudalog_call *const copy = memcpy(cudalog_allocate(sizeof *copy), call, sizeof *copy);
    char text[CUDALOG_FUNCTION_SIZE];
    cudalog_demangle(call->function, text);
    copy->function = cudalog_keep(text);
    cudalog_buffer path = cudalog_buffer_over(text, sizeof text);
    const bool can_join = call->file[0] != '\0' && call->directory[0] == '/';
    cudalog_put_joined_path(&path, can_join ? call->directory : "", call->file);
    cudalog_buffer_end(&path);
    copy->file = cudalog_keep(text);
    copy->directory = "";
    copy->module = cudalog_keep(call->module);
    copy->has_offset = call->module[0] != '\0';
    copy->own = cudalog_is_own(call);
    return copy;
}

bool cudalog_is_same_line(const cudalog_call *one, const cudalog_call *other) {
    return strcmp(one->function, other->function) == 0 && strcmp(one->file, other->file) == 0 &&
           strcmp(one->module, other->module) == 0 && one->line == other->line &&
           (one->line > 0 || one->offset == other->offset);
}

cudalog_calls cudalog_merge_stacks(const cudalog_where *where) {
    const size_t in_runtime = where->runtime_frames.count;
    const size_t count = in_runtime + where->call_site.count;
    cudalog_calls stack = {cudalog_allocate((count + where->python_frames.count) * sizeof(void *)),
                           0};
    for (size_t i = 0; i <= count; i++) {
        const cudalog_call *const call = i < in_runtime ? where->runtime_frames.items[i]
                                         : i < count    ? where->call_site.items[i - in_runtime]
                                                        : NULL;
        if (stack.count == i && (call == NULL || cudalog_is_owned_by(call, CUDALOG_OWNER_PYTHON))) {
            CUDALOG_EACH(frame, where->python_frames) {
                stack.items[stack.count++] = frame;
            }
        }
        if (call != NULL) {
            stack.items[stack.count++] = call;
        }
    }
    return stack;
}

static worth worth_of(const cudalog_call *call) {
    if (cudalog_is_own(call)) {
        return cudalog_is_nameless(call) ? PERHAPS_OWN : OWN;
    }
    const char *const ending = strrchr(call->file, '.');
    if (ending != NULL && strcmp(ending, ".py") == 0 && !cudalog_is_plumbing(call)) {
        return TELLING_LINE;
    }
    return cudalog_is_commonplace(call->owner) ? LITTLE
           : call->module[0] == '\0'           ? OTHERS_LINE
           : call->function[0] != '\0'         ? NAMED
                                               : OUTSIDE_THE_COMMONPLACE;
}

static void name_owners(cudalog_calls stack, cudalog_users_line *line) {
    cudalog_texts *const owners = &line->through;
    for (size_t i = line->index; i-- > 0;) {
        const cudalog_call *const call = stack.items[i];
        const char *const owner =
            cudalog_is_own(call) ? cudalog_file_part(call->module) : call->owner;
        if (!cudalog_is_commonplace(owner) ||
            (i == 0 && owners->count == 0 && strcmp(owner, CUDALOG_OWNER_RUNTIME) == 0)) {
            cudalog_add_once(owners, owner);
        }
        if (owners->count > MOST_OWNERS) { /* the last place goes to the innermost */
            owners->items[MOST_OWNERS - 1] = owners->items[--owners->count];
        }
    }
}

/* Under a trainer, the user's only line is the one that starts it. */
static const cudalog_call *find_inner(cudalog_calls stack, size_t chosen) {
    for (size_t i = 0; i < chosen; i++) {
        if (worth_of(stack.items[i]) == TELLING_LINE) {
            return stack.items[i];
        }
    }
    return NULL;
}

cudalog_users_line *cudalog_choose_line(cudalog_calls stack) {
    size_t chosen = 0;
    worth best = LITTLE;
    bool is_only_libc = true;
    for (size_t i = 0; i < stack.count; i++) {
        if (worth_of(stack.items[i]) > best) {
            best = worth_of(stack.items[chosen = i]);
        }
        is_only_libc = is_only_libc && cudalog_is_owned_by(stack.items[i], CUDALOG_OWNER_LIBC);
    }
    if (is_only_libc) {
        return NULL;
    }
    cudalog_users_line *const line = CUDALOG_NEW(cudalog_users_line);
    const cudalog_call *last = stack.items[chosen];
    line->call = *last;
    line->index = chosen;
    name_owners(stack, line);
    line->inner = find_inner(stack, chosen);
    const size_t most = best == OWN || best == PERHAPS_OWN ? MOST_OWN_CALLERS : MOST_OTHERS_CALLERS;
    for (size_t i = chosen; i < stack.count && line->called_from.count < most; i++) {
        if (worth_of(stack.items[i]) == best && !cudalog_is_same_line(stack.items[i], last)) {
            *CUDALOG_PUSH(line->called_from) = last = stack.items[i];
        }
    }
    return line;
}
