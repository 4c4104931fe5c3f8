#include "command/frames/binaries.h"

#include "command/common/array.h"
#include "command/common/guard.h"
#include "command/common/terminal.h"
#include "library/record/kernel_name.h"

#include <dwarf.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    uint64_t start;
    uint32_t size;
    bool global;
    const char *name;
} symbol;

struct cudalog_symbol_index {
    symbol *functions;
    size_t function_count;
    const char **stubs; /* and their static variables, which remain when a stub is inlined */
    size_t stub_count;
};

/* Of several names for one address, the global one comes last, and is found. */
static int by_address(const void *one, const void *other) {
    const symbol *const left = one;
    const symbol *const right = other;
    const int order = CUDALOG_ORDER(left->start, right->start);
    return order != 0 ? order : left->global - right->global;
}

/* The index and its names last as long as the module. */
static cudalog_symbol_index *index_symbols(Dwfl_Module *module) {
    const int count = module != NULL ? dwfl_module_getsymtab(module) : 0;
    const size_t room = count > 0 ? (size_t)count : 1;
    cudalog_symbol_index *const index = cudalog_must(calloc(1, sizeof *index));
    index->functions = cudalog_must(calloc(room, sizeof *index->functions));
    index->stubs = cudalog_must(calloc(room, sizeof *index->stubs));
    for (int i = 1; i < count; i++) {
        GElf_Sym entry;
        GElf_Addr start;
        const char *const name =
            dwfl_module_getsym_info(module, i, &entry, &start, NULL, NULL, NULL);
        if (name == NULL || entry.st_size == 0) {
            continue;
        }
        if (strstr(name, CUDALOG_STUB_MARK) != NULL) {
            index->stubs[index->stub_count++] = name;
        }
        const int type = GELF_ST_TYPE(entry.st_info);
        if (type == STT_FUNC || type == STT_NOTYPE) {
            index->functions[index->function_count++] = (symbol){
                start, (uint32_t)entry.st_size, GELF_ST_BIND(entry.st_info) == STB_GLOBAL, name};
        }
    }
    qsort(index->functions, index->function_count, sizeof(symbol), by_address);
    return index;
}

static void symbol_index_free(cudalog_symbol_index *index) {
    if (index != NULL) {
        free(index->functions);
        free(index->stubs);
        free(index);
    }
}

typedef struct {
    const symbol *functions;
    uint64_t address;
} search;

static bool starts_by_then(const void *context, size_t index) {
    const search *const wanted = context;
    return wanted->functions[index].start <= wanted->address;
}

const char *cudalog_function_at(const cudalog_symbol_index *index, uint64_t address) {
    const size_t before = cudalog_count_leading(index->function_count, starts_by_then,
                                                &(const search){index->functions, address});
    const symbol *const nearest = before != 0 ? &index->functions[before - 1] : NULL;
    return nearest != NULL && address - nearest->start < nearest->size ? nearest->name : "";
}

bool cudalog_has_stub(const cudalog_symbol_index *index, const char *function) {
    for (size_t i = 0; i < index->stub_count; i++) {
        if (cudalog_is_stub_of(index->stubs[i], function)) {
            return true;
        }
    }
    return false;
}

typedef struct cudalog_binary binary;

enum {
    MOST_BYTES_OF_LINES = 4 << 20
};

/* The calls at one offset of one binary. */
typedef struct {
    cudalog_frame key;
    size_t count;
    cudalog_call calls[];
} known_lines;

static binary *open_binary(cudalog_binaries *binaries, const char *path) {
    static const Dwfl_Callbacks CALLBACKS = {.find_elf = dwfl_build_id_find_elf,
                                             .find_debuginfo = dwfl_standard_find_debuginfo,
                                             .section_address = dwfl_offline_section_address};
    /* The path comes from a log: opening a pipe or a device could hang, or worse. */
    struct stat status;
    if (binaries->count == CUDALOG_MOST_BINARIES || stat(path, &status) != 0 ||
        !S_ISREG(status.st_mode) || status.st_size == 0) {
        return NULL;
    }
    unsetenv("DEBUGINFOD_URLS"); /* a summary must not wait for the network */
    Dwfl *const session = dwfl_begin(&CALLBACKS);
    Dwfl_Module *const module = dwfl_report_elf(session, path, path, -1, 0, true);
    if (module == NULL) {
        dwfl_end(session);
        return NULL;
    }
    dwfl_report_end(session, NULL, NULL);
    binaries->opened[binaries->count] = (binary){.session = session, .module = module};
    const unsigned char *id = NULL;
    const int size = dwfl_module_build_id(module, &id, &(GElf_Addr){0});
    cudalog_buffer digits =
        cudalog_buffer_over(binaries->opened[binaries->count].build, CUDALOG_BUILD_DIGITS + 1);
    cudalog_put_hex_bytes(&digits, id, size > 0 ? (size_t)size : 0);
    cudalog_buffer_end(&digits);
    return &binaries->opened[binaries->count++];
}

static binary *find_binary(cudalog_binaries *binaries, const char *path) {
    struct {
        const char *key;
        bool tried;
        binary *found;
    } *const known = cudalog_map_get(&binaries->paths, &path, sizeof path, sizeof *known);
    if (!known->tried && cudalog_begin_reading(path, "headers")) {
        known->found = open_binary(binaries, path);
        cudalog_end_reading();
    }
    known->tried = true;
    return known->found;
}

bool cudalog_is_rebuilt(cudalog_binaries *binaries, const char *path, const char *build) {
    const binary *const found = build != NULL ? find_binary(binaries, path) : NULL;
    return found != NULL && strcmp(found->build, build) != 0;
}

const cudalog_symbol_index *cudalog_symbols_of(cudalog_binaries *binaries, const char *path) {
    binary *const found = find_binary(binaries, path);
    if (found != NULL && found->symbols == NULL && cudalog_begin_reading(path, "symbols")) {
        found->symbols = index_symbols(found->module);
        cudalog_end_reading();
    }
    return found != NULL ? found->symbols : NULL;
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

static size_t read_lines(cudalog_map *units, Dwfl_Module *module,
                         cudalog_call calls[CUDALOG_MOST_INLINED]) {
    Dwarf_Addr bias = 0;
    Dwarf_Die *const unit = unit_at(module, calls->offset, &bias);
    Dwarf_Line *const line = unit != NULL ? dwarf_getsrc_die(unit, calls->offset - bias) : NULL;
    if (line == NULL) {
        return 1;
    }
    Dwarf_Attribute attribute;
    calls->directory =
        cudalog_or_empty(dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute)));
    calls->file = cudalog_or_empty(dwarf_linesrc(line, NULL, NULL));
    dwarf_lineno(line, &calls->line);
    return cudalog_expand_inlined(units, unit, calls->offset - bias, calls);
}

size_t cudalog_find_lines(cudalog_binaries *binaries, cudalog_call calls[CUDALOG_MOST_INLINED]) {
    const binary *const found = find_binary(binaries, calls->module);
    if (found == NULL) {
        return 1;
    }
    const cudalog_frame key = {calls->module, calls->offset};
    known_lines *known = cudalog_map_find(&binaries->lines, &key, sizeof key);
    if (known != NULL) {
        memcpy(calls, known->calls, known->count * sizeof *calls);
        return known->count;
    }
    if (!cudalog_begin_reading(calls->module, "line tables")) {
        return 1;
    }
    const size_t count = read_lines(&binaries->units, found->module, calls);
    cudalog_end_reading();
    if (cudalog_bytes_of_map(&binaries->lines) < MOST_BYTES_OF_LINES) {
        known = cudalog_map_get(&binaries->lines, &key, sizeof key,
                                sizeof *known + count * sizeof *calls);
        known->count = count;
        memcpy(known->calls, calls, count * sizeof *calls);
    }
    return count;
}

void cudalog_binaries_free(cudalog_binaries *binaries) {
    for (size_t i = 0; i < binaries->count; i++) {
        symbol_index_free(binaries->opened[i].symbols);
        dwfl_end(binaries->opened[i].session);
    }
    cudalog_map_free(&binaries->paths);
    cudalog_map_free(&binaries->lines);
    cudalog_map_free(&binaries->units);
}
