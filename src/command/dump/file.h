/* The tables of a GPU core dump. It is an ELF file whose sections form a tree: a section's sh_link
 * names its parent table, and its sh_info the row there that it belongs to. */
#ifndef CUDALOG_DUMP_FILE_H
#define CUDALOG_DUMP_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The sections that we read, as their distance from SHT_LOUSER. None holds the GPU's memory. */
typedef enum cudalog_section_kind {
    CUDALOG_DUMP_STRINGS = 0, /* our number for the ordinary string table */
    CUDALOG_DUMP_REGISTERS = 5,
    CUDALOG_DUMP_IMAGE = 7, /* a module's code, with the addresses at which it was loaded */
    CUDALOG_DUMP_CALLERS = 8,
    CUDALOG_DUMP_DEVICES = 9,
    CUDALOG_DUMP_CONTEXTS = 10,
    CUDALOG_DUMP_SMS = 11,
    CUDALOG_DUMP_GRIDS = 12,
    CUDALOG_DUMP_BLOCKS = 13,
    CUDALOG_DUMP_WARPS = 14,
    CUDALOG_DUMP_THREADS = 15,
    CUDALOG_DUMP_MODULES = 16,
    CUDALOG_DUMP_PREDICATES = 17,
    CUDALOG_DUMP_ABOUT = 22
} cudalog_section_kind;

/* It is not empty, and lies inside the file. */
typedef struct cudalog_section {
    cudalog_section_kind kind;
    uint32_t parent;
    uint32_t parent_row;
    uint32_t index;
    uint64_t offset;
    uint64_t size;
    uint64_t row_size;
} cudalog_section;

typedef struct cudalog_dump_file {
    int fd;
    const char *path;
    uint64_t size;
    const char *problem; /* the first that was met, or NULL */
    size_t count;
    cudalog_section *sections; /* by kind, parent and row */
} cudalog_dump_file;

/* A file with a problem may still have some of its sections. */
void cudalog_open_dump(int fd, const char *path, cudalog_dump_file *file);
void cudalog_close_dump(cudalog_dump_file *file);

void cudalog_note_damage(cudalog_dump_file *file);

/* NULL if there is none. With no `parent`, finds a section at the tree's root. */
const cudalog_section *cudalog_find_section(const cudalog_dump_file *file,
                                            cudalog_section_kind kind,
                                            const cudalog_section *parent, size_t row);

/* The caller frees `rows`. A table that is not there has none. */
typedef struct cudalog_dump_table {
    const cudalog_section *section;
    size_t count;
    void *rows;
} cudalog_dump_table;

/* Rows grow with each driver, so each is cut, or filled with zeros, to `row_size`. */
cudalog_dump_table cudalog_read_table(cudalog_dump_file *file, cudalog_section_kind kind,
                                      const cudalog_section *parent, size_t row, size_t row_size);

/* The same for a section that has been found, or NULL. */
cudalog_dump_table cudalog_read_rows(cudalog_dump_file *file, const cudalog_section *section,
                                     size_t row_size);

/* A short one from the string table, in the pool. "" if it cannot be read. */
const char *cudalog_read_dump_string(const cudalog_dump_file *file, uint64_t index);

#endif
