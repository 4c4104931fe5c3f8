#include "inject/patch/loaded.h"

#include "library/base/buffer.h"
#include "library/os/linux/module_list.h"

#include <sys/mman.h>
#include <unistd.h>

static void *pointer_to(uintptr_t address) {
    return (void *)address; // NOLINT(performance-no-int-to-ptr): the loader gives numbers
}

/* A value in the module's dynamic section, or 0. */
static uint64_t value_of(const cudalog_module *module, int64_t tag) {
    const Elf64_Phdr *const dynamic = cudalog_segment_of(module, PT_DYNAMIC);
    if (dynamic == NULL) {
        return 0;
    }
    const Elf64_Dyn *entry = pointer_to(module->dlpi_addr + dynamic->p_vaddr);
    while (entry->d_tag != DT_NULL && entry->d_tag != tag) {
        entry++;
    }
    return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

/* The loader has added the module's base to some of these values, and not to others. */
static void *table_of(const cudalog_module *module, int64_t tag) {
    const uint64_t value = value_of(module, tag);
    return pointer_to(value != 0 && value < module->dlpi_addr ? module->dlpi_addr + value : value);
}

typedef struct {
    const void *address;
    cudalog_module *out;
} address_search;

static int copy_if_holder(cudalog_module *module, size_t size, void *context) {
    (void)size;
    const address_search *const search = context;
    *search->out = (cudalog_module){.dlpi_addr = module->dlpi_addr,
                                    .dlpi_name = module->dlpi_name,
                                    .dlpi_phdr = module->dlpi_phdr,
                                    .dlpi_phnum = module->dlpi_phnum};
    return cudalog_segment_at(module, (uintptr_t)search->address) != NULL;
}

bool cudalog_module_at(const void *address, cudalog_module *out) {
    return dl_iterate_phdr(copy_if_holder, &(address_search){address, out}) != 0;
}

/* The loader makes the whole pages of the RELRO segment read-only once it has filled them. */
static bool store(const cudalog_module *module, cudalog_any_function *slot,
                  cudalog_any_function code) {
    const Elf64_Phdr *const segment = cudalog_segment_at(module, (uintptr_t)slot);
    const Elf64_Phdr *const relro = cudalog_segment_of(module, PT_GNU_RELRO);
    const uintptr_t page_size = (uintptr_t)sysconf(_SC_PAGESIZE);
    const uintptr_t page = (uintptr_t)slot & -page_size;
    const uintptr_t start = relro != NULL ? module->dlpi_addr + relro->p_vaddr : 0;
    const bool sealed = relro != NULL && page >= (start & -page_size) &&
                        page < ((start + relro->p_memsz) & -page_size);
    if (segment == NULL || segment->p_flags != (PF_R | PF_W) ||
        (sealed && mprotect(pointer_to(page), page_size, PROT_READ | PROT_WRITE) != 0)) {
        return false;
    }
    __atomic_store_n(slot, code, __ATOMIC_RELEASE); /* another thread may be calling through it */
    if (sealed) {
        mprotect(pointer_to(page), page_size, PROT_READ);
    }
    return true;
}

/* Counts the imports whose names begin with the first `length` bytes of `name`. Unless
 * `replacement` is NULL, it points them there, and counts only those that it could. */
static size_t match_imports(const cudalog_module *module, const char *name, size_t length,
                            cudalog_any_function replacement) {
    const struct {
        const Elf64_Rela *relocations;
        uint64_t first; /* those before it name no symbol */
        uint64_t bytes;
    } tables[] = {
        {table_of(module, DT_JMPREL), 0, value_of(module, DT_PLTRELSZ)},
        {table_of(module, DT_RELA), value_of(module, DT_RELACOUNT), value_of(module, DT_RELASZ)}};
    const Elf64_Sym *const symbols = table_of(module, DT_SYMTAB);
    const char *const names = table_of(module, DT_STRTAB);
    size_t matches = 0;
    for (size_t t = 0; t < CUDALOG_COUNT_OF(tables); t++) {
        const uint64_t count =
            tables[t].relocations != NULL ? tables[t].bytes / sizeof(Elf64_Rela) : 0;
        for (uint64_t i = tables[t].first; i < count; i++) {
            const Elf64_Rela *const relocation = &tables[t].relocations[i];
            const Elf64_Sym *const symbol = &symbols[ELF64_R_SYM(relocation->r_info)];
            if (symbol->st_shndx != SHN_UNDEF ||
                strncmp(names + symbol->st_name, name, length) != 0) {
                continue;
            }
            cudalog_any_function *const slot = pointer_to(module->dlpi_addr + relocation->r_offset);
            matches += replacement == NULL || store(module, slot, replacement);
        }
    }
    return matches;
}

static int imports_prefix(cudalog_module *module, size_t size, void *context) {
    (void)size;
    const char *const prefix = *(const char **)context;
    return match_imports(module, prefix, strlen(prefix), NULL) != 0;
}

bool cudalog_any_module_imports(const char *prefix) {
    return dl_iterate_phdr(imports_prefix, &prefix) != 0;
}

bool cudalog_redirect_import(const cudalog_module *module, const char *name,
                             cudalog_any_function replacement) {
    return match_imports(module, name, strlen(name) + 1, replacement) != 0;
}

bool cudalog_swap_last_constructor(const cudalog_module *module, cudalog_any_function *code) {
    cudalog_any_function *const constructors = table_of(module, DT_INIT_ARRAY);
    const size_t count = value_of(module, DT_INIT_ARRAYSZ) / sizeof *constructors;
    if (count == 0) {
        return false;
    }
    const cudalog_any_function replacement = *code;
    *code = constructors[count - 1];
    return store(module, &constructors[count - 1], replacement);
}
