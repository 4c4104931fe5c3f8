/* libelf is not used here: it takes over 200 bytes for each section, and there can be a million. */
#include "command/dump/file.h"

#include "command/common/array.h"
#include "command/common/pool.h"
#include "command/common/terminal.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MACHINE_CUDA = 190,
    MOST_SECTIONS = 1 << 25, /* every thread of a GPU with 132 SMs makes 845,000 */
    LARGEST_TABLE = 16 << 20,
    SMALLEST_ROW = 8,
    HEADERS_AT_ONCE = 1024
};

static const char CUT_SHORT[] = "this GPU core dump is cut short; its process may have been killed "
                                "while writing it, or the disk was full";
static const char DAMAGED[] = "this GPU core dump is damaged";

static void note(cudalog_dump_file *file, const char *problem) {
    file->problem = file->problem != NULL ? file->problem : problem;
}

void cudalog_note_damage(cudalog_dump_file *file) {
    note(file, DAMAGED);
}

static bool holds(const cudalog_dump_file *file, uint64_t offset, uint64_t size) {
    return offset <= file->size && size <= file->size - offset;
}

static bool read_at(const cudalog_dump_file *file, uint64_t offset, void *out, size_t size) {
    return holds(file, offset, size) && pread(file->fd, out, size, (off_t)offset) == (ssize_t)size;
}

static const char *check_header(const cudalog_dump_file *file, Elf64_Ehdr *header) {
    if (!read_at(file, 0, header, sizeof *header)) {
        return "this ELF file is cut short; if it is a GPU core dump, its disk may have been full";
    }
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0) {
        return "this is neither a log nor a GPU core dump";
    }
    if (header->e_type != ET_CORE) {
        return "this is a program, a library or a cubin, not a log or a GPU core dump";
    }
    if (header->e_machine != MACHINE_CUDA) {
        return "this is a CPU core dump, not a GPU core dump; open it with gdb";
    }
    if (header->e_shoff == 0) { /* the driver writes the list of sections last */
        return CUT_SHORT;
    }
    const bool usual = header->e_ident[EI_CLASS] == ELFCLASS64 &&
                       header->e_ident[EI_DATA] == ELFDATA2LSB &&
                       header->e_shentsize == sizeof(Elf64_Shdr);
    return usual ? NULL : DAMAGED;
}

static bool is_wanted(uint32_t type) {
    const uint32_t kind = type - SHT_LOUSER;
    return (kind >= CUDALOG_DUMP_IMAGE && kind <= CUDALOG_DUMP_PREDICATES) ||
           kind == CUDALOG_DUMP_REGISTERS || kind == CUDALOG_DUMP_ABOUT || type == SHT_STRTAB;
}

/* `unclaimed` is what the sections so far have left of the file. Sections that overlap could
 * otherwise make a small file take very long. */
static void add_section(cudalog_dump_file *file, const Elf64_Shdr *header, uint32_t index,
                        uint64_t *unclaimed) {
    if (!holds(file, header->sh_offset, header->sh_size) || header->sh_size > *unclaimed) {
        note(file, DAMAGED);
        return;
    }
    *unclaimed -= header->sh_size;
    *CUDALOG_APPEND(file->sections, file->count) = (cudalog_section){
        .kind = header->sh_type == SHT_STRTAB ? CUDALOG_DUMP_STRINGS : header->sh_type - SHT_LOUSER,
        .parent = header->sh_link,
        .parent_row = header->sh_info,
        .index = index,
        .offset = header->sh_offset,
        .size = header->sh_size,
        .row_size = header->sh_entsize != 0 ? header->sh_entsize : header->sh_size};
}

static void read_sections(cudalog_dump_file *file, const Elf64_Ehdr *header) {
    Elf64_Shdr headers[HEADERS_AT_ONCE];
    if (!read_at(file, header->e_shoff, headers, sizeof *headers)) {
        note(file, CUT_SHORT);
        return;
    }
    /* Numbers too large for the file's header are in the first section's. */
    uint64_t count = header->e_shnum != 0 ? header->e_shnum : headers[0].sh_size;
    const uint32_t names =
        header->e_shstrndx != SHN_XINDEX ? header->e_shstrndx : headers[0].sh_link;
    const uint64_t present = (file->size - header->e_shoff) / sizeof *headers;
    if (count > present) {
        note(file, CUT_SHORT);
        count = present;
    }
    if (count > MOST_SECTIONS) {
        note(file, "this GPU core dump has over 33 million sections, which is more than we read");
        return;
    }
    uint64_t unclaimed = file->size;
    for (uint32_t index = 0; index < count; index++) {
        const Elf64_Shdr *const section = &headers[index % HEADERS_AT_ONCE];
        const size_t batch = count - index < HEADERS_AT_ONCE ? count - index : HEADERS_AT_ONCE;
        if (section == headers && !read_at(file, header->e_shoff + index * sizeof *headers, headers,
                                           batch * sizeof *headers)) {
            note(file, CUT_SHORT);
            return;
        }
        if (is_wanted(section->sh_type) && section->sh_size != 0 && index != names) {
            add_section(file, section, index, &unclaimed);
        }
    }
}

static int by_place_in_tree(const void *one, const void *other) {
    const cudalog_section *const left = one;
    const cudalog_section *const right = other;
    return left->kind != right->kind       ? CUDALOG_ORDER(left->kind, right->kind)
           : left->parent != right->parent ? CUDALOG_ORDER(left->parent, right->parent)
                                           : CUDALOG_ORDER(left->parent_row, right->parent_row);
}

void cudalog_open_dump(int fd, const char *path, cudalog_dump_file *file) {
    struct stat status;
    *file = (cudalog_dump_file){
        .fd = fd, .path = path, .size = fstat(fd, &status) == 0 ? (uint64_t)status.st_size : 0};
    Elf64_Ehdr header;
    note(file, check_header(file, &header));
    if (file->problem == NULL) {
        read_sections(file, &header);
    }
    cudalog_sort(file->sections, file->count, sizeof *file->sections, by_place_in_tree);
}

void cudalog_close_dump(cudalog_dump_file *file) {
    free(file->sections);
}

const cudalog_section *cudalog_find_section(const cudalog_dump_file *file,
                                            cudalog_section_kind kind,
                                            const cudalog_section *parent, size_t row) {
    const cudalog_section wanted = {
        .kind = kind, .parent = parent != NULL ? parent->index : 0, .parent_row = (uint32_t)row};
    return file->count == 0
               ? NULL
               : bsearch(&wanted, file->sections, file->count, sizeof wanted, by_place_in_tree);
}

cudalog_dump_table cudalog_read_table(cudalog_dump_file *file, cudalog_section_kind kind,
                                      const cudalog_section *parent, size_t row, size_t row_size) {
    return cudalog_read_rows(file, cudalog_find_section(file, kind, parent, row), row_size);
}

cudalog_dump_table cudalog_read_rows(cudalog_dump_file *file, const cudalog_section *section,
                                     size_t row_size) {
    cudalog_dump_table table = {.section = section};
    if (section == NULL) {
        return table;
    }
    const bool sound = section->size <= LARGEST_TABLE &&
                       (section->row_size >= SMALLEST_ROW || section->row_size == row_size) &&
                       section->size % section->row_size == 0;
    char *const stored = sound ? cudalog_must(malloc(section->size)) : NULL;
    if (sound && read_at(file, section->offset, stored, section->size)) {
        table.count = section->size / section->row_size;
        table.rows = cudalog_must(calloc(table.count, row_size));
    } else {
        note(file, DAMAGED);
    }
    for (size_t i = 0; i < table.count; i++) {
        memcpy((char *)table.rows + i * row_size, stored + i * section->row_size,
               row_size < section->row_size ? row_size : section->row_size);
    }
    free(stored);
    return table;
}

const char *cudalog_read_dump_string(const cudalog_dump_file *file, uint64_t index) {
    const cudalog_section *const strings =
        cudalog_find_section(file, CUDALOG_DUMP_STRINGS, NULL, 0);
    const uint64_t left = strings != NULL && index < strings->size ? strings->size - index : 0;
    char text[128] = "";
    const size_t length = left < sizeof text - 1 ? left : sizeof text - 1;
    return length != 0 && read_at(file, strings->offset + index, text, length) ? cudalog_keep(text)
                                                                               : "";
}
