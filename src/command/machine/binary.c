#include "command/machine/binary.h"

#include "command/common/array.h"
#include "library/base/scan.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* NVIDIA does not document these two, but nvcc has written them so since CUDA 4. The section is a
 * row of fatbins, and each of those a row of entries. */
#define FATBIN_MAGIC UINT32_C(0xba55ed50)
typedef struct {
    uint32_t magic;
    uint16_t version;
    uint16_t header_size;
    uint64_t size;
} fatbin_header;

typedef struct {
    uint16_t kind;
    uint16_t version;
    uint32_t header_size;
    uint64_t size;
    uint32_t compressed_size;
    uint32_t options;
    uint16_t minor; /* of PTX, its ISA */
    uint16_t major;
    uint32_t architecture;
} fatbin_entry;

enum {
    PTX = 1,
    CUBIN = 2,
    MOST_ARCHITECTURES = 32,
    FLAGS_OFFSET = 40,      /* in an entry's header */
    IS_EXACT = 1 << 20,     /* as sm_90a */
    IS_FOR_FAMILY = 1 << 21 /* as sm_100f */
};

/* ISA 7.0 came with CUDA 11.0, and each step of the one was a step of the other, but for 12.6. */
static uint64_t cuda_version_of_ptx(uint64_t major, uint64_t minor) {
    return (major + 4) * 1000 + (minor + (major == 8 && minor > 5)) * 10;
}

static size_t kind_of(const fatbin_entry *entry, const unsigned char *header) {
    uint32_t flags = 0;
    if (entry->header_size >= FLAGS_OFFSET + sizeof flags) {
        memcpy(&flags, header + FLAGS_OFFSET, sizeof flags);
    }
    if (entry->kind == CUBIN) {
        return (flags & IS_EXACT) != 0 ? CUDALOG_EXACT_CUBINS : CUDALOG_CUBINS;
    }
    return (flags & IS_EXACT) != 0        ? CUDALOG_EXACT_PTX
           : (flags & IS_FOR_FAMILY) != 0 ? CUDALOG_FAMILY_PTX
                                          : CUDALOG_PTX;
}

static int by_value(const void *one, const void *other) {
    return CUDALOG_ORDER(*(const int64_t *)one, *(const int64_t *)other);
}

static void add_entry(cudalog_gpu_code **code, const fatbin_entry *entry,
                      const unsigned char *header) {
    *code = *code != NULL ? *code : CUDALOG_NEW(cudalog_gpu_code);
    cudalog_numbers *const list = &(*code)->of[kind_of(entry, header)];
    const int64_t architecture = entry->architecture;
    if (list->count < MOST_ARCHITECTURES && bsearch(&architecture, CUDALOG_OPEN(*list), list->count,
                                                    sizeof architecture, by_value) == NULL) {
        *CUDALOG_PUSH(*list) = architecture;
        cudalog_sort(list->items, list->count, sizeof architecture, by_value);
    }
    const uint32_t version = (uint32_t)cuda_version_of_ptx(entry->major, entry->minor);
    if (entry->kind == PTX && version > (*code)->ptx_cuda_version) {
        (*code)->ptx_cuda_version = version;
    }
}

static void add_fatbin(cudalog_gpu_code **code, const unsigned char *bytes, size_t size) {
    for (fatbin_entry entry; size >= sizeof entry;) {
        memcpy(&entry, bytes, sizeof entry);
        if (entry.header_size < sizeof entry || entry.header_size > size ||
            entry.size > size - entry.header_size) {
            return;
        }
        if ((entry.kind == PTX || entry.kind == CUBIN) && entry.architecture != 0) {
            add_entry(code, &entry, bytes);
        }
        bytes += entry.header_size + entry.size;
        size -= entry.header_size + entry.size;
    }
}

cudalog_gpu_code *cudalog_describe_fatbins(const unsigned char *bytes, size_t size) {
    enum {
        ALIGNMENT = 8 /* the linker may leave gaps */
    };
    cudalog_gpu_code *code = NULL;
    for (fatbin_header header; size >= sizeof header;) {
        memcpy(&header, bytes, sizeof header);
        size_t step = ALIGNMENT;
        if (header.magic == FATBIN_MAGIC && header.header_size == sizeof header &&
            header.size <= size - sizeof header) {
            add_fatbin(&code, bytes + sizeof header, header.size);
            step = sizeof header + header.size;
        }
        bytes += step;
        size -= step;
    }
    return code;
}

Elf_Data *cudalog_section_of_type(Elf *elf, uint32_t type, size_t *strings) {
    GElf_Shdr header;
    for (Elf_Scn *section = NULL;
         gelf_getshdr(section = elf_nextscn(elf, section), &header) != NULL;) {
        if (header.sh_type == type) {
            *strings = header.sh_link;
            return elf_getdata(section, NULL);
        }
    }
    return NULL;
}

static void read_dynamic(Elf *elf, cudalog_linkage *binary) {
    size_t strings = 0;
    Elf_Data *const data = cudalog_section_of_type(elf, SHT_DYNAMIC, &strings);
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(data, i, &entry) != NULL && entry.d_tag != DT_NULL; i++) {
        const char *const text = elf_strptr(elf, strings, entry.d_un.d_val);
        if (text != NULL && entry.d_tag == DT_NEEDED) {
            *CUDALOG_PUSH(binary->needed) = cudalog_keep(text);
        } else if (text != NULL && (entry.d_tag == DT_RPATH || entry.d_tag == DT_RUNPATH)) {
            *(entry.d_tag == DT_RPATH ? &binary->rpath : &binary->runpath) = cudalog_keep(text);
        }
    }
}

/* NULL if it has none, or that is empty. */
static Elf_Data *section_named(Elf *elf, const char *wanted) {
    size_t names = 0;
    (void)elf_getshdrstrndx(elf, &names);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL;
         gelf_getshdr(section = elf_nextscn(elf, section), &header) != NULL;) {
        const char *const name = elf_strptr(elf, names, header.sh_name);
        if (name != NULL && strcmp(name, wanted) == 0) {
            Elf_Data *const data = elf_getdata(section, NULL);
            return data != NULL && data->d_buf != NULL ? data : NULL;
        }
    }
    return NULL;
}

Elf *cudalog_open_elf(const char *path) {
    struct stat status;
    const int fd =
        stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0) {
        return NULL;
    }
    elf_version(EV_CURRENT);
    Elf *const elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    elf_cntl(elf, ELF_C_FDDONE);
    close(fd);
    return elf;
}

const char *cudalog_find_release(Elf *elf, const char *before, const char *after) {
    const Elf_Data *const data = section_named(elf, ".rodata");
    const char *const end = data != NULL ? (const char *)data->d_buf + data->d_size : NULL;
    for (const char *at = data != NULL ? data->d_buf : NULL;
         at != NULL && (at = memmem(at, (size_t)(end - at), before, strlen(before))) != NULL;) {
        char text[64] = "";
        at += strlen(before);
        memcpy(text, at, (size_t)(end - at) < sizeof text ? (size_t)(end - at) : sizeof text - 1);
        size_t length = strspn(text, "0123456789.");
        length -= length != 0 && text[length - 1] == '.';
        if (length != 0 && length < sizeof text / 2 && cudalog_starts_with(text + length, after)) {
            return cudalog_sprint("%.*s", (int)length, text);
        }
    }
    return "";
}

const cudalog_linkage *cudalog_read_binary(const char *path) {
    Elf *const elf = cudalog_open_elf(path);
    GElf_Ehdr header;
    cudalog_linkage *binary = NULL;
    if (gelf_getehdr(elf, &header) != NULL &&
        (header.e_type == ET_EXEC || header.e_type == ET_DYN)) {
        binary = cudalog_allocate(sizeof *binary);
        binary->path = cudalog_keep(path);
        binary->machine = header.e_machine;
        read_dynamic(elf, binary);
        const Elf_Data *const code =
            cudalog_name_of_library(path).family == NULL ? section_named(elf, ".nv_fatbin") : NULL;
        binary->gpu_code =
            code != NULL ? cudalog_describe_fatbins(code->d_buf, code->d_size) : NULL;
    }
    elf_end(elf);
    return binary;
}
