/* One call in a stack: native or Python, on the host or in a kernel, and perhaps inlined. */
#ifndef CUDALOG_FRAMES_CALL_H
#define CUDALOG_FRAMES_CALL_H

#include "command/common/fields.h"

enum {
    CUDALOG_OWNER_SIZE = 40
};

/* What is unknown is "" or 0. */
typedef struct cudalog_call {
    const char *function; /* mangled, until it is described */
    const char *file;
    const char *directory; /* where the compiler ran, for a relative `file` */
    uint64_t file_size;    /* when it was compiled */
    int line;
    bool inlined; /* into the next call */
    bool rebuilt; /* its module's file is no longer the one that ran, and so names nothing */
    const char *module;
    uint64_t offset;
    char owner[CUDALOG_OWNER_SIZE]; /* whose code it is, such as "torch"; "" for the user's own */
    /* These are set once it is described, for a result. */
    bool own; /* it is known to be the user's */
    bool has_offset;
    const char *source; /* the text of its line */
} cudalog_call;
CUDALOG_SHAPE(cudalog_call, FIELD(function), FIELD(file), FIELD(line, .from_one = true),
              FIELD(inlined), FIELD(module), HEX(offset, IF(has_offset)), FIELD(rebuilt),
              FIELD(own), FIELD(owner), FIELD(source));

typedef CUDALOG_LIST_OF(const cudalog_call *) cudalog_calls;

static inline cudalog_call cudalog_call_at(const char *module, uint64_t offset) {
    return (cudalog_call){.function = "",
                          .file = "",
                          .directory = "",
                          .module = module,
                          .offset = offset,
                          .source = ""};
}

static inline bool cudalog_is_nameless(const cudalog_call *call) {
    return call->function[0] == '\0' && call->file[0] == '\0';
}

#endif
