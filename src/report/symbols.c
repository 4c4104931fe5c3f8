#include "report/symbols.h"

#include "base/hash.h"
#include "base/scan.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <stdlib.h>
#include <sys/stat.h>

enum {
    MOST_SITES = 4096,
    MOST_CALLS = 48,
    LONGEST_NAME = 240,
    LONGEST_PATH = 512
};

/* Innermost first, with inlined calls as calls of their own. Names are still mangled. */
typedef struct {
    size_t count;
    cudalog_call calls[MOST_CALLS];
} stack;

static Dwfl_Module *open_module(cudalog_symbols *symbols, cudalog_table *table, const char *path) {
    static const Dwfl_Callbacks CALLBACKS = {.find_elf = dwfl_build_id_find_elf,
                                             .find_debuginfo = dwfl_standard_find_debuginfo,
                                             .section_address = dwfl_offline_section_address};
    struct {
        bool tried;
        Dwfl_Module *module;
    } *const known =
        cudalog_table_get(table, cudalog_hash_string(CUDALOG_KEY_MODULE, path), sizeof *known);
    if (known == NULL || known->tried) {
        return known != NULL ? known->module : NULL;
    }
    known->tried = true;
    /* The path comes from a log: opening a pipe or a device could hang, or worse. */
    struct stat status;
    if (symbols->open_modules == CUDALOG_MOST_MODULES || stat(path, &status) != 0 ||
        !S_ISREG(status.st_mode) || status.st_size == 0) {
        return NULL;
    }
    unsetenv("DEBUGINFOD_URLS"); /* a summary must not wait for the network */
    Dwfl *const session = dwfl_begin(&CALLBACKS);
    if (session != NULL) {
        symbols->sessions[symbols->open_modules++] = session;
        known->module = dwfl_report_elf(session, path, path, -1, 0, true);
        dwfl_report_end(session, NULL, NULL);
    }
    return known->module;
}

/* clang writes no address index by default, and libdw then finds no unit by itself. */
static Dwarf_Die *unit_at(Dwfl_Module *module, Dwarf_Addr address, Dwarf_Addr *bias) {
    Dwarf_Die *unit = dwfl_module_addrdie(module, address, bias);
    if (unit != NULL && dwarf_haspc(unit, address - *bias) > 0) {
        return unit;
    }
    for (unit = NULL; (unit = dwfl_module_nextcu(module, unit, bias)) != NULL;) {
        if (dwarf_haspc(unit, address - *bias) > 0) {
            break;
        }
    }
    return unit;
}

static const char *or_empty(const char *text) {
    return text != NULL ? text : "";
}

static const char *name_of(Dwarf_Die *function) {
    Dwarf_Attribute attribute;
    const char *const name =
        dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
    return or_empty(name != NULL ? name : dwarf_diename(function));
}

static Dwarf_Word number_of(Dwarf_Die *scope, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(scope, name, &attribute), &number);
    return number;
}

static void push(stack *found, cudalog_call call) {
    if (found->count < MOST_CALLS) {
        found->calls[found->count++] = call;
    }
}

/* Pushes each inlined function at the address, and moves *call out to where they were called. */
static void push_inlined(stack *found, Dwarf_Die *unit, Dwarf_Addr address, cudalog_call *call) {
    Dwarf_Die *innermost = NULL;
    Dwarf_Die *scopes = NULL;
    Dwarf_Files *files = NULL;
    const int count =
        dwarf_getscopes(unit, address, &innermost) > 0 && dwarf_getsrcfiles(unit, &files, NULL) == 0
            ? dwarf_getscopes_die(innermost, &scopes)
            : 0;
    for (int i = 0; i < count; i++) {
        if (dwarf_tag(&scopes[i]) == DW_TAG_inlined_subroutine) {
            cudalog_call inlined = *call;
            inlined.function = name_of(&scopes[i]);
            push(found, inlined);
            call->file =
                or_empty(dwarf_filesrc(files, number_of(&scopes[i], DW_AT_call_file), NULL, NULL));
            call->line = (int)number_of(&scopes[i], DW_AT_call_line);
        }
    }
    free(innermost);
    free(scopes);
}

static void push_frame(stack *found, Dwfl_Module *module, cudalog_frame frame) {
    cudalog_call call = {"", "", 0, frame.module, frame.offset};
    if (module != NULL) {
        /* A symbol with no size is only the nearest one before a stripped function. */
        GElf_Sym symbol;
        GElf_Off into;
        const char *const name =
            dwfl_module_addrinfo(module, frame.offset, &into, &symbol, NULL, NULL, NULL);
        call.function = name != NULL && into < symbol.st_size ? name : "";
        Dwarf_Addr bias = 0;
        Dwarf_Die *const unit = unit_at(module, frame.offset, &bias);
        Dwarf_Line *const line = unit != NULL ? dwarf_getsrc_die(unit, frame.offset - bias) : NULL;
        if (line != NULL) {
            call.file = or_empty(dwarf_linesrc(line, NULL, NULL));
            dwarf_lineno(line, &call.line);
            push_inlined(found, unit, frame.offset - bias, &call);
        }
    }
    push(found, call);
}

/* The runtime, shared or linked in, its inline wrappers, and the stub that nvcc makes of <<<>>>. */
static bool is_runtime(const cudalog_call *call) {
    const char *const name = call->function;
    const char *const file = basename(call->file);
    return cudalog_starts_with(basename(call->module), "libcudart.") ||
           cudalog_starts_with(name, "libcudart_static_") || strstr(name, "__cuda") != NULL ||
           strstr(name, "__device_stub_") != NULL || strstr(name, "16cudaLaunchKernelI") != NULL ||
           strcmp(file, "cuda_runtime.h") == 0 ||
           (file[0] == '\0' && cudalog_starts_with(name, "cuda") && name[4] >= 'A' &&
            name[4] <= 'Z');
}

/* "_Z24__device_stub__Z5storePiPi" is called by the host's "_Z5storePi", which has the kernel's
 * name and is not where it was launched. A static kernel's two names differ in their first letters.
 */
static bool is_kernel_wrapper(const cudalog_call *call, const cudalog_call *callee) {
    const char *const stub = strstr(callee->function, "__device_stub_");
    const char *const name = call->function + strcspn(call->function, "0123456789");
    return stub != NULL && (strstr(stub, name[0] != '\0' ? name : call->function) != NULL ||
                            strstr(callee->function, "__wrapper__device_stub_") != NULL);
}

static size_t first_of_the_program(const stack *found) {
    size_t first = 0;
    for (size_t i = 0; i < found->count; i++) {
        const cudalog_call *const call = &found->calls[i];
        if (is_runtime(call) ||
            (i != 0 && call->function[0] != '\0' && is_kernel_wrapper(call, call - 1))) {
            first = i + 1;
        } else if (call->function[0] != '\0' || call->file[0] != '\0') {
            break; /* a nameless frame may be the runtime's, but this one is not */
        }
    }
    return first < found->count ? first : 0;
}

/* libdw has no demangler. A machine that runs C++ programs has the C++ library's. */
static const char *keep_demangled(cudalog_table *table, const char *name) {
    typedef char *(*demangler)(const char *, char *, size_t *, int *);
    void *const library =
        cudalog_starts_with(name, "_Z") ? dlopen("libstdc++.so.6", RTLD_LAZY) : NULL;
    const demangler demangle =
        library != NULL ? __extension__(demangler) dlsym(library, "__cxa_demangle") : NULL;
    char *const readable = demangle != NULL ? demangle(name, NULL, NULL, NULL) : NULL;
    const char *const kept =
        cudalog_table_string(table, readable != NULL ? readable : name, LONGEST_NAME);
    free(readable);
    return kept;
}

const cudalog_site *cudalog_resolve(cudalog_symbols *symbols, cudalog_table *table,
                                    const cudalog_record *incident) {
    uint64_t key = CUDALOG_KEY_SITE;
    for (size_t i = 0; i < incident->call_site_depth; i++) {
        const cudalog_frame frame = incident->call_site[i];
        key = cudalog_hash_word(cudalog_hash_string(key, frame.module), frame.offset);
    }
    cudalog_site *site = incident->call_site_depth != 0 ? cudalog_table_find(table, key) : NULL;
    if (site != NULL || incident->call_site_depth == 0 || symbols->sites == MOST_SITES) {
        return site;
    }
    symbols->sites++;
    site = cudalog_table_get(table, key, sizeof *site);

    stack found = {0};
    for (size_t i = 0; site != NULL && i < incident->call_site_depth; i++) {
        const cudalog_frame frame = incident->call_site[i];
        push_frame(&found, open_module(symbols, table, frame.module), frame);
        const size_t first = first_of_the_program(&found);
        const bool named = found.calls[found.count - 1].function[0] != '\0';
        if (named && !is_runtime(&found.calls[first]) &&
            found.count >= first + CUDALOG_SHOWN_CALLS) {
            break; /* looking up a symbol in a large library is slow */
        }
    }
    for (size_t i = first_of_the_program(&found);
         i < found.count && site->depth < CUDALOG_SHOWN_CALLS; i++) {
        const cudalog_call call = found.calls[i];
        site->calls[site->depth++] =
            (cudalog_call){keep_demangled(table, call.function),
                           cudalog_table_string(table, call.file, LONGEST_PATH), call.line,
                           cudalog_table_string(table, call.module, LONGEST_PATH), call.offset};
        if (strcmp(call.function, "main") == 0) {
            break;
        }
    }
    return site;
}

void cudalog_symbols_free(cudalog_symbols *symbols) {
    for (size_t i = 0; i < symbols->open_modules; i++) {
        dwfl_end(symbols->sessions[i]);
    }
}
