/* With -G a cubin has all of DWARF. With -lineinfo, and from Triton, it has only line tables, where
 * an extension of NVIDIA's gives each inlined row the number of the row that called it. */
#include "command/common/array.h"
#include "command/common/guard.h"
#include "command/dump/parts.h"

#include <elfutils/version.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#if !_ELFUTILS_PREREQ(0, 186) /* which first knew the extension */
#define dwarf_linecontext(rows, row) NULL
#define dwarf_linefunctionname(dwarf, row) NULL
#endif

static bool ends_sequence(Dwarf_Lines *rows, size_t index) {
    bool ends = true;
    dwarf_lineendsequence(dwarf_onesrcline(rows, index), &ends);
    return ends;
}

typedef struct {
    Dwarf_Lines *rows;
    uint64_t address;
} search;

static bool starts_by_then(const void *context, size_t index) {
    const search *const wanted = context;
    Dwarf_Addr start = 0;
    dwarf_lineaddr(dwarf_onesrcline(wanted->rows, index), &start);
    return start <= wanted->address;
}

/* The last row at or before the address, which is the innermost of several; or else `count`. */
static size_t find_row(Dwarf_Lines *rows, size_t count, uint64_t address) {
    const size_t before =
        cudalog_count_leading(count, starts_by_then, &(const search){rows, address});
    return before != 0 && !ends_sequence(rows, before - 1) ? before - 1 : count;
}

/* NVIDIA counts a caller's row from the start of its function's sequence, but dwarf_linecontext
 * from the start of the table. So its answer serves only to get that number back. */
static bool find_caller(Dwarf_Lines *rows, size_t sequence, size_t *index) {
    const char *const counted =
        (const char *)dwarf_linecontext(rows, dwarf_onesrcline(rows, *index));
    const char *const first = (const char *)dwarf_onesrcline(rows, 0);
    const char *const second = (const char *)dwarf_onesrcline(rows, 1);
    if (counted == NULL || second == NULL) {
        return false;
    }
    const size_t caller = sequence + (size_t)((counted - first) / (second - first));
    const bool sound = caller < *index;
    *index = sound ? caller : *index;
    return sound;
}

static size_t follow_rows(Dwarf *dwarf, Dwarf_Lines *rows, size_t index,
                          cudalog_call calls[CUDALOG_MOST_INLINED]) {
    size_t sequence = index;
    while (sequence != 0 && !ends_sequence(rows, sequence - 1)) {
        sequence--;
    }
    const cudalog_call outermost = calls[0];
    for (size_t count = 0;;) {
        Dwarf_Line *const row = dwarf_onesrcline(rows, index);
        cudalog_call *const call = &calls[count++];
        *call = outermost;
        call->file = cudalog_or_empty(dwarf_linesrc(row, NULL, &call->file_size));
        dwarf_lineno(row, &call->line);
        call->inlined = find_caller(rows, sequence, &index);
        if (call->inlined) {
            call->function = cudalog_or_empty(dwarf_linefunctionname(dwarf, row));
        }
        if (!call->inlined || count == CUDALOG_MOST_INLINED) {
            return count;
        }
    }
}

static size_t find_device_lines(Dwarf *dwarf, uint64_t address,
                                cudalog_call calls[CUDALOG_MOST_INLINED]) {
    Dwarf_CU *unit = NULL;
    Dwarf_Lines *rows;
    size_t row_count;
    for (Dwarf_Off offset = 0, next;
         dwarf_next_lines(dwarf, offset, &next, &unit, NULL, NULL, &rows, &row_count) == 0 &&
         next > offset;
         offset = next) {
        const size_t index = find_row(rows, row_count, address);
        if (index == row_count) {
            continue;
        }
        const size_t count = follow_rows(dwarf, rows, index, calls);
        Dwarf_Die root;
        const bool has_scopes =
            unit != NULL && dwarf_cu_die(unit, &root, NULL, NULL, NULL, NULL, NULL, NULL) != NULL;
        if (count > 1 || !has_scopes) {
            return count;
        }
        cudalog_map units = {0};
        const size_t expanded = cudalog_expand_inlined(&units, &root, address, calls);
        cudalog_map_free(&units);
        return expanded;
    }
    return 1;
}

/* In a symbol's st_other, this marks a kernel. */
enum {
    ENTRY_POINT = 0x10
};

/* It is mapped rather than read, since only a little of each is needed. */
typedef struct cudalog_cubin {
    const cudalog_section *section;
    uint64_t low; /* the span of its loaded functions */
    uint64_t high;
    char *mapping; /* NULL while it is closed */
    size_t mapped;
    Elf *elf;
    Elf_Data *symbols;
    size_t names; /* the section that has them */
    Dwarf *dwarf; /* NULL until it is asked for */
} image;

static void open_image(cudalog_dump_file *file, image *cubin) {
    if (!cudalog_begin_reading(file->path, "images of code")) {
        return;
    }
    const uint64_t into_page = cubin->section->offset % (uint64_t)sysconf(_SC_PAGESIZE);
    const size_t size = cubin->section->size + into_page;
    char *const mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE,
                               file->fd, (off_t)(cubin->section->offset - into_page));
    if (mapping != MAP_FAILED) {
        cubin->mapping = mapping;
        cubin->mapped = size;
        cubin->elf = elf_memory(mapping + into_page, cubin->section->size);
    }
    for (Elf_Scn *section = NULL; (section = elf_nextscn(cubin->elf, section)) != NULL;) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) != NULL && header.sh_type == SHT_SYMTAB) {
            cubin->symbols = elf_getdata(section, NULL);
            cubin->names = header.sh_link;
            break;
        }
    }
    cudalog_end_reading();
}

static void close_image(image *cubin) {
    if (cubin->mapping != NULL) {
        dwarf_end(cubin->dwarf);
        elf_end(cubin->elf);
        munmap(cubin->mapping, cubin->mapped);
    }
    *cubin = (image){.section = cubin->section, .low = cubin->low, .high = cubin->high};
}

/* Kernels are loaded when they are first launched. Until then their address is 0. */
static bool next_loaded(const image *cubin, int *index, GElf_Sym *symbol) {
    while (gelf_getsym(cubin->symbols, (*index)++, symbol) != NULL) {
        if (GELF_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_value != 0 &&
            symbol->st_size != 0) {
            return true;
        }
    }
    return false;
}

static void add_image(cudalog_images *images, const cudalog_section *section) {
    image cubin = {.section = section, .low = UINT64_MAX};
    open_image(images->file, &cubin);
    GElf_Sym symbol;
    for (int index = 0; next_loaded(&cubin, &index, &symbol);) {
        const uint64_t end = symbol.st_value + symbol.st_size;
        cubin.low = symbol.st_value < cubin.low ? symbol.st_value : cubin.low;
        cubin.high = end > cubin.high ? end : cubin.high;
    }
    close_image(&cubin);
    if (cubin.high != 0) {
        *CUDALOG_APPEND(images->cubins, images->count) = cubin;
    }
}

static size_t row_count(const cudalog_section *table) {
    return table != NULL ? table->size / table->row_size : 0;
}

cudalog_images cudalog_list_images(cudalog_dump_file *file, const cudalog_section *devices,
                                   size_t device) {
    elf_version(EV_CURRENT);
    cudalog_images images = {.file = file};
    const cudalog_section *const contexts =
        cudalog_find_section(file, CUDALOG_DUMP_CONTEXTS, devices, device);
    for (size_t context = 0; context < row_count(contexts); context++) {
        const cudalog_section *const modules =
            cudalog_find_section(file, CUDALOG_DUMP_MODULES, contexts, context);
        for (size_t module = 0; module < row_count(modules); module++) {
            const cudalog_section *const section =
                cudalog_find_section(file, CUDALOG_DUMP_IMAGE, modules, module);
            if (section != NULL) {
                add_image(&images, section);
            }
        }
    }
    return images;
}

void cudalog_images_free(cudalog_images *images) {
    for (size_t i = 0; i < images->count; i++) {
        close_image(&images->cubins[i]);
    }
    free(images->cubins);
}

static void find_bytes(const image *cubin, const GElf_Sym *function, uint64_t address,
                       cudalog_code_at *out) {
    Elf_Scn *const section = elf_getscn(cubin->elf, function->st_shndx);
    const Elf_Data *const code = elf_rawdata(section, NULL);
    GElf_Shdr header;
    if (code != NULL && code->d_buf != NULL && gelf_getshdr(section, &header) != NULL &&
        address - header.sh_addr < code->d_size) {
        out->bytes = (const char *)code->d_buf + (address - header.sh_addr);
        out->size = code->d_size - (address - header.sh_addr);
    }
}

/* A function that was not inlined can lie inside its kernel, and is then named $KERNEL$FUNCTION. */
static bool look_in(const image *cubin, uint64_t address, cudalog_code_at *code) {
    GElf_Sym symbol;
    GElf_Sym smallest = {0};
    for (int index = 0; next_loaded(cubin, &index, &symbol);) {
        if (address - symbol.st_value >= symbol.st_size) {
            continue;
        }
        const char *const name =
            cudalog_or_empty(elf_strptr(cubin->elf, cubin->names, symbol.st_name));
        if (symbol.st_other & ENTRY_POINT) {
            code->kernel = name;
        }
        if (smallest.st_size == 0 || symbol.st_size < smallest.st_size) {
            smallest = symbol;
            code->function = name[0] == '$' ? strrchr(name, '$') + 1 : name;
        }
    }
    code->start = smallest.st_value;
    if (smallest.st_size != 0) {
        find_bytes(cubin, &smallest, address, code);
    }
    return smallest.st_size != 0;
}

cudalog_code_at cudalog_find_code(cudalog_images *images, uint64_t address) {
    cudalog_code_at code = {.function = "", .kernel = ""};
    for (size_t i = 0; i < images->count; i++) {
        image *const cubin = &images->cubins[i];
        if (address < cubin->low || address >= cubin->high) {
            continue;
        }
        const bool was_closed = cubin->mapping == NULL;
        if (was_closed) {
            open_image(images->file, cubin);
        }
        if (look_in(cubin, address, &code)) {
            code.image = cubin;
            break;
        }
        if (was_closed) {
            close_image(cubin);
        }
    }
    return code;
}

size_t cudalog_find_lines_of_code(cudalog_images *images, const cudalog_code_at *code,
                                  uint64_t address, cudalog_call calls[CUDALOG_MOST_INLINED]) {
    image *const cubin = code->image;
    if (!cudalog_begin_reading(images->file->path, "line tables")) {
        cudalog_note_damage(images->file);
        return 1;
    }
    if (cubin->dwarf == NULL) {
        cubin->dwarf = dwarf_begin_elf(cubin->elf, DWARF_C_READ, NULL);
    }
    const size_t count = find_device_lines(cubin->dwarf, address, calls);
    cudalog_end_reading();
    return count;
}
