#include "command/live/space.h"

#include "command/common/terminal.h"
#include "command/common/text.h"
#include "command/machine/binary.h"
#include "command/machine/maps.h"
#include "command/machine/task.h"

#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define KERNELS_MODULE "[vdso]"

typedef struct {
    const cudalog_space *space;
    const char *name; /* in a call site */
    const char *file; /* where we can open it, or "" */
    size_t size;
} binary;

static int find_elf(Dwfl_Module *module, void **context, const char *name, Dwarf_Addr start,
                    char **file, Elf **elf) {
    (void)module, (void)file;
    const binary *const self = *context;
    if (strcmp(name, KERNELS_MODULE) != 0) {
        *elf = cudalog_open_elf(self->file);
        return -1;
    }
    char *const image = cudalog_allocate(self->size);
    *elf =
        cudalog_peek(self->space, start, image, self->size) ? elf_memory(image, self->size) : NULL;
    return -1;
}

static int find_no_debug_file(Dwfl_Module *module, void **context, const char *name,
                              Dwarf_Addr start, const char *file, const char *link, GElf_Word crc,
                              char **debug_file) {
    (void)module, (void)context, (void)name, (void)start, (void)file, (void)link, (void)crc;
    (void)debug_file;
    return -1;
}

/* The process may be in a container, and a program may have been built again since it started. */
static void add_module(cudalog_space *space, const cudalog_mapping *whole, const char *program) {
    const size_t length = strlen(whole->name);
    const bool is_program = strncmp(program, whole->name, length) == 0 &&
                            strcmp(program + length, whole->deleted ? " (deleted)" : "") == 0;
    binary *const self = cudalog_allocate(sizeof *self);
    const char *const file = is_program
                                 ? cudalog_sprint("/proc/%d/exe", space->pid)
                                 : cudalog_sprint("/proc/%d/root%s", space->pid, whole->name);
    struct stat theirs;
    struct stat ours;
    const bool opens =
        (is_program || !whole->deleted) && stat(file, &theirs) == 0 && S_ISREG(theirs.st_mode);
    const bool is_here = opens && stat(whole->name, &ours) == 0 && ours.st_dev == theirs.st_dev &&
                         ours.st_ino == theirs.st_ino;
    const char *const remark = is_here || whole->name[0] != '/' ? "" : " (not here)";
    *self = (binary){space, cudalog_sprint("%s%s", whole->name, remark), opens ? file : "",
                     whole->end - whole->start};

    Dwfl_Module *const module =
        dwfl_report_module(space->session, whole->name, whole->start, whole->end);
    void **context;
    if (dwfl_module_info(module, &context, NULL, NULL, NULL, NULL, NULL, NULL) != NULL) {
        *context = self;
        *CUDALOG_PUSH(space->modules) = module;
        space->program = is_program ? module : space->program;
    }
}

/* A module is the mappings of one file that follow each other, if any holds code. */
static void add_modules(cudalog_space *space) {
    const char *const program = cudalog_program_of(space->pid);
    cudalog_mapping whole = {0};
    bool has_code = false;
    for (const char *at = space->maps; at != NULL;) {
        cudalog_mapping next = {0};
        at = cudalog_next_mapping(&at, &next) ? at : NULL;
        if (at != NULL && next.name[0] != '/' && strcmp(next.name, KERNELS_MODULE) != 0) {
            continue;
        }
        if (strcmp(next.name, whole.name) != 0) {
            if (has_code) {
                add_module(space, &whole, program);
            }
            whole = next;
            has_code = false;
        }
        whole.end = next.end;
        has_code |= next.permissions[2] == 'x';
    }
}

void cudalog_open_space(cudalog_space *space, pid_t pid, int memory) {
    static const Dwfl_Callbacks CALLBACKS = {.find_elf = find_elf,
                                             .find_debuginfo = find_no_debug_file};
    *space = (cudalog_space){.pid = pid,
                             .memory = memory,
                             .maps = cudalog_read_text("/proc/%d/maps", pid),
                             .session = cudalog_must(dwfl_begin(&CALLBACKS))};
    add_modules(space);
    dwfl_report_end(space->session, NULL, NULL);
}

void cudalog_close_space(cudalog_space *space) {
    dwfl_end(space->session);
    free(space->maps);
}

uint64_t cudalog_follow(const cudalog_space *space, uint64_t object, uint64_t offset) {
    uint64_t pointer;
    return object != 0 && cudalog_peek(space, object + offset, &pointer, sizeof pointer) ? pointer
                                                                                         : 0;
}

Dwfl_Module *cudalog_module_at_address(const cudalog_space *space, uint64_t address) {
    Dwfl_Module *const module = dwfl_addrmodule(space->session, address);
    Dwarf_Addr end = 0;
    dwfl_module_info(module, NULL, NULL, &end, NULL, NULL, NULL, NULL);
    return address < end ? module : NULL;
}

uint64_t cudalog_export_of(Dwfl_Module *module, const char *name) {
    Dwarf_Addr bias = 0;
    Elf *const elf = dwfl_module_getelf(module, &bias);
    size_t strings = 0;
    Elf_Data *const symbols = cudalog_section_of_type(elf, SHT_DYNSYM, &strings);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(symbols, i, &symbol) != NULL; i++) {
        const char *const each = elf_strptr(elf, strings, symbol.st_name);
        if (symbol.st_shndx != SHN_UNDEF && each != NULL && strcmp(each, name) == 0) {
            return symbol.st_value + bias;
        }
    }
    return 0;
}

const char *cudalog_name_of_module(Dwfl_Module *module) {
    void **context;
    dwfl_module_info(module, &context, NULL, NULL, NULL, NULL, NULL, NULL);
    return ((const binary *)*context)->name;
}
