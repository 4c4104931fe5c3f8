#include "library/os/symbols.h"

#include "library/os/thread.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static bool read_at(int file, void *out, size_t size, uint64_t offset) {
    return pread(file, out, size, (off_t)offset) == (ssize_t)size;
}

static bool read_section(int file, const Elf64_Ehdr *header, size_t index, Elf64_Shdr *out) {
    return index < header->e_shnum &&
           read_at(file, out, sizeof *out, header->e_shoff + index * sizeof *out);
}

/* Where its name starts among the table's names, or 0. */
static uint32_t find_function(int file, const Elf64_Shdr *table, uint64_t address) {
    static Elf64_Sym symbols[341];
    for (uint64_t done = 0; done < table->sh_size; done += sizeof symbols) {
        const uint64_t left = table->sh_size - done;
        const size_t size = left < sizeof symbols ? left : sizeof symbols;
        if (!read_at(file, symbols, size, table->sh_offset + done)) {
            return 0;
        }
        for (const Elf64_Sym *symbol = symbols; symbol < symbols + size / sizeof *symbol;
             symbol++) {
            if (address - symbol->st_value < symbol->st_size &&
                ELF64_ST_TYPE(symbol->st_info) == STT_FUNC) {
                return symbol->st_name;
            }
        }
    }
    return 0;
}

static ssize_t read_name(int file, uint64_t address, char *name, size_t size) {
    Elf64_Ehdr header;
    Elf64_Shdr table;
    Elf64_Shdr names;
    if (!read_at(file, &header, sizeof header, 0) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) {
        return 0;
    }
    /* Linkers put the table last but for the names. */
    for (size_t i = header.e_shnum; i-- > 0 && read_section(file, &header, i, &table);) {
        if (table.sh_type == SHT_SYMTAB && read_section(file, &header, table.sh_link, &names)) {
            const uint32_t start = find_function(file, &table, address);
            return pread(file, name, size, (off_t)(names.sh_offset + start));
        }
    }
    return 0;
}

void cudalog_name_function(cudalog_frame frame, char *name, size_t size) {
    const int cancel_state = cudalog_hold_cancel();
    const int file = open(frame.module, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const ssize_t length = file >= 0 ? read_name(file, frame.offset, name, size - 1) : 0;
    name[length > 0 ? length : 0] = '\0';
    if (file >= 0) {
        close(file);
    }
    cudalog_restore_cancel(cancel_state);
}
