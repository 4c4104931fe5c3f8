#include "inject/image.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FATBIN_MAGIC 0xba55ed50
#define WRAPPER_MAGIC 0x466243b1 /* what the runtime passes: it points to a fatbin */
#define LARGEST ((uint64_t)CUDALOG_LARGEST_IMAGE_MB << 20)

typedef union {
    uint32_t magic;
    Elf64_Ehdr elf;
    struct {
        uint32_t magic;
        uint16_t version;
        uint16_t header_size;
        uint64_t content_size;
    } fatbin;
    struct {
        uint32_t magic;
        uint32_t version;
        uint64_t fatbin;
    } wrapper;
} header;

/* `memory` is /proc/self/mem, which gives an error where a pointer would give a crash. */
static size_t read_at(int memory, uint64_t address, void *out, size_t size) {
    const ssize_t length = pread(memory, out, size, (off_t)address);
    return length > 0 ? (size_t)length : 0;
}

static uint64_t larger(uint64_t one, uint64_t other) {
    return one > other ? one : other;
}

static uint64_t elf_size(int memory, uint64_t start, const Elf64_Ehdr *elf) {
    uint64_t size = larger(elf->e_shoff + (uint64_t)elf->e_shnum * elf->e_shentsize,
                           elf->e_phoff + (uint64_t)elf->e_phnum * elf->e_phentsize);
    for (uint64_t i = 0; i < elf->e_shnum; i++) {
        Elf64_Shdr section;
        const uint64_t address = start + elf->e_shoff + i * elf->e_shentsize;
        if (read_at(memory, address, &section, sizeof section) == sizeof section &&
            section.sh_type != SHT_NOBITS && section.sh_type < SHT_LOPROC) {
            size = larger(size, section.sh_offset + section.sh_size);
        }
    }
    return larger(size, sizeof *elf);
}

static uint64_t text_size(int memory, uint64_t start) {
    char piece[1024];
    uint64_t size = 0;
    size_t length;
    do {
        length = strnlen(piece, read_at(memory, start + size, piece, sizeof piece));
        size += length;
    } while (length == sizeof piece && size <= LARGEST);
    return size;
}

static int copy_from(int memory, uint64_t start, cudalog_image *out) {
    header first = {.elf = {.e_type = 0}};
    if (read_at(memory, start, &first, sizeof first) != 0 && first.magic == WRAPPER_MAGIC) {
        start = first.wrapper.fatbin;
    }
    if (read_at(memory, start, &first, sizeof first) == 0) {
        return EFAULT;
    }
    const bool is_fatbin = first.magic == FATBIN_MAGIC;
    const bool is_cubin = memcmp(first.elf.e_ident, ELFMAG, SELFMAG) == 0;
    const uint64_t size = is_fatbin  ? first.fatbin.header_size + first.fatbin.content_size
                          : is_cubin ? elf_size(memory, start, &first.elf)
                                     : text_size(memory, start);
    if (size > LARGEST) {
        return EFBIG;
    }
    out->ending = is_fatbin ? ".fatbin" : is_cubin ? ".cubin" : ".ptx";
    out->bytes = malloc(size + 1);
    if (out->bytes == NULL) {
        return ENOMEM;
    }
    out->size = read_at(memory, start, out->bytes, size);
    return 0;
}

int cudalog_image_copy(const void *start, cudalog_image *out) {
    *out = (cudalog_image){0};
    const int memory = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
    if (memory < 0) {
        return errno;
    }
    const int error = copy_from(memory, (uintptr_t)start, out);
    close(memory);
    return error;
}
