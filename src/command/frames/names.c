#include "command/frames/names.h"

#include "library/base/buffer.h"
#include "library/base/scan.h"
#include "library/record/kernel_name.h"

#include <dlfcn.h>
#include <stdlib.h>

#define GAP "..."
#define ANONYMOUS "(anonymous namespace)::"

typedef char *(*demangler)(const char *, char *, size_t *, int *);

/* libdw has no demangler. A machine that runs C++ programs has the C++ library's. */
static demangler find_demangler(void) {
    static demangler found;
    void *const library = found == NULL ? dlopen("libstdc++.so.6", RTLD_LAZY) : NULL;
    if (library != NULL) {
        found = __extension__(demangler) dlsym(library, "__cxa_demangle");
    }
    return found;
}

/* The demangler refuses names of over 1,024 bytes, which CUTLASS's kernels have. Their start is
 * still plain: "_ZN5flash3runI" is "flash::run<...>". */
static bool put_outline(cudalog_buffer *out, const char *name) {
    const char *at = name + strlen("_Z");
    const bool nested = *at == 'N';
    at += strspn(at, "NKL");
    for (uint64_t length; (nested || out->length == 0) && cudalog_scan_number(&at, &length) &&
                          strnlen(at, length) == length;
         at += length) {
        cudalog_put(out, out->length != 0 ? "::" : "");
        cudalog_put_bytes(out, at, length);
    }
    if (out->length == 0) {
        return false;
    }
    cudalog_put(out, *at == 'I' ? "<" GAP ">(" GAP ")" : "(" GAP ")");
    return true;
}

/* In a kernel, nvcc puts static functions in a namespace that it names after their file. */
static void put_without_file_namespaces(cudalog_buffer *out, const char *name) {
    for (const char *start, *end;
         (start = strstr(name, "_INTERNAL_")) != NULL && (end = strstr(start, "::")) != NULL;
         name = end + 2) {
        const bool is_nvccs = (start == name || strchr(" <(", start[-1]) != NULL) &&
                              strcspn(start, " <(") > (size_t)(end - start);
        cudalog_put_bytes(out, name, (size_t)((is_nvccs ? start : end + 2) - name));
    }
    cudalog_put(out, name);
}

void cudalog_demangle(const char *name, char out[CUDALOG_FUNCTION_SIZE]) {
    /* nvcc gives a static function a prefix that is unique to its file. */
    const char *const inner =
        cudalog_starts_with(name, "__nv_static_") ? strstr(name, "__Z") : NULL;
    name = inner != NULL ? inner + 1 : name;
    const bool mangled = cudalog_starts_with(name, "_Z");
    const demangler demangle = mangled ? find_demangler() : NULL;
    char *const readable = demangle != NULL ? demangle(name, NULL, NULL, NULL) : NULL;
    cudalog_buffer text = cudalog_buffer_over(out, CUDALOG_FUNCTION_SIZE);
    if (readable != NULL) {
        put_without_file_namespaces(&text, readable);
    } else if (!mangled || !put_outline(&text, name)) {
        cudalog_put(&text, name);
    }
    cudalog_buffer_end(&text);
    free(readable);
}

/* The length of the next piece of a name. Brackets inside a longer piece open and close nothing. */
static size_t piece_length(const char *at) {
    static const char *const WHOLE[] = {ANONYMOUS, "()", "<>", "->", "operator "};
    for (size_t i = 0; i < CUDALOG_COUNT_OF(WHOLE); i++) {
        if (cudalog_starts_with(at, WHOLE[i])) {
            return strlen(WHOLE[i]);
        }
    }
    const size_t word = strlen("operator");
    return cudalog_starts_with(at, "operator") ? word + strspn(at + word, "<>=-") : 1;
}

static bool is_one_of(const char *at, const char *brackets) {
    return piece_length(at) == 1 && strchr(brackets, *at) != NULL;
}

/* Only a template's name has a return type. It ends at the last space outside all brackets. */
static const char *after_return_type(const char *name) {
    const char *start = name;
    size_t depth = 0;
    for (const char *at = name; *at != '\0'; at += piece_length(at)) {
        if (depth == 0 && *at == '(' && !cudalog_starts_with(at, ANONYMOUS)) {
            return start;
        }
        depth += is_one_of(at, "<(");
        depth -= depth != 0 && is_one_of(at, ">)");
        start = depth == 0 && *at == ' ' && at[1] != '<' ? at + 1 : start;
    }
    return name;
}

/* How many levels of brackets keep what they hold, inside an outermost "<" and an outermost "(". */
typedef struct {
    size_t arguments;
    size_t parameters;
} levels;

static size_t collapse(const char *name, levels kept, char out[CUDALOG_FUNCTION_SIZE]) {
    cudalog_buffer text = cudalog_buffer_over(out, CUDALOG_FUNCTION_SIZE);
    size_t depth = 0;
    size_t most = 0;
    for (const char *at = name; *at != '\0' && !cudalog_starts_with(at, " [clone ");
         at += piece_length(at)) {
        depth -= depth != 0 && is_one_of(at, ">)");
        if (depth <= most && (kept.arguments == SIZE_MAX || !cudalog_starts_with(at, ANONYMOUS))) {
            cudalog_put_bytes(&text, at, piece_length(at));
        }
        if (is_one_of(at, "<(")) {
            most = depth != 0 ? most : *at == '<' ? kept.arguments : kept.parameters;
            cudalog_put(&text, depth++ == most ? GAP : "");
        }
    }
    return cudalog_buffer_end(&text);
}

void cudalog_shorten(const char *name, size_t width, char out[CUDALOG_FUNCTION_SIZE]) {
    static const levels STEPS[] = {
        {SIZE_MAX, SIZE_MAX}, {3, 3}, {2, 1}, {1, 1}, {1, 0}, {0, 1}, {0, 0}};
    size_t length = collapse(name, STEPS[0], out);
    name = after_return_type(name);
    for (size_t i = 0; i < CUDALOG_COUNT_OF(STEPS) && length > width; i++) {
        length = collapse(name, STEPS[i], out);
    }
    if (length > width && width > strlen(GAP)) { /* the end tells more than the namespaces do */
        const char *end = out + length - (width - strlen(GAP));
        while ((*end & 0xc0) == 0x80) { /* inside a UTF-8 character */
            end++;
        }
        memmove(out + strlen(GAP), end, strlen(end) + 1);
        memset(out, '.', strlen(GAP));
    }
}

/* They are in the last brackets that no others hold. */
cudalog_texts cudalog_parameters_of(const char *symbol) {
    char name[CUDALOG_FUNCTION_SIZE];
    cudalog_demangle(symbol, name);
    cudalog_texts types = {0};
    const char *start = NULL;
    size_t depth = 0;
    for (const char *at = name; *at != '\0'; at += piece_length(at)) {
        if (depth == 1 && start != NULL && is_one_of(at, ",)")) {
            *CUDALOG_PUSH(types) = cudalog_sprint("%.*s", (int)(at - start), start);
            start = at + strlen(", ");
        }
        depth -= depth != 0 && is_one_of(at, ">)");
        if (is_one_of(at, "<(") && depth++ == 0) {
            types.count = 0;
            start = *at == '(' ? at + 1 : NULL;
        }
    }
    types.count = depth == 0 && strstr(name, GAP) == NULL ? types.count : 0;
    return types;
}

/* An assert gives the bare name, or the whole declaration. */
bool cudalog_is_function_of_kernel(const char *function, const char *symbol) {
    char kernel[CUDALOG_KERNEL_NAME_SIZE];
    cudalog_shorten_kernel_name(symbol, kernel);
    const size_t length = strcspn(kernel, "<");
    const char *end = function;
    for (size_t depth = 0; *end != '\0' && (depth != 0 || *end != '('); end += piece_length(end)) {
        depth += is_one_of(end, "<");
        depth -= depth != 0 && is_one_of(end, ">");
    }
    const size_t before = (size_t)(end - function) - length;
    return length != 0 && (size_t)(end - function) >= length &&
           strncmp(function + before, kernel, length) == 0 &&
           (before == 0 || strchr(" :", function[before - 1]) != NULL);
}
