#include "library/os/linux/exports.h"

#include <link.h>
#include <string.h>

/* The head of a DT_GNU_HASH table. A Bloom filter follows, then the buckets, then the chains. */
typedef struct {
    uint32_t buckets;
    uint32_t first_symbol;
    uint32_t filter_words;
    uint32_t filter_shift;
} hash_table;

static const void *table_of(cudalog_place module, ElfW(Sxword) tag) {
    for (const ElfW(Dyn) *entry = module.dynamic; entry != NULL && entry->d_tag != DT_NULL;
         entry++) {
        if (entry->d_tag == tag) {
            /* The loader has added the bias already, unless the section is read-only. */
            const uintptr_t address = entry->d_un.d_ptr;
            // NOLINTNEXTLINE(performance-no-int-to-ptr)
            return (const void *)(address < module.bias ? address + module.bias : address);
        }
    }
    return NULL;
}

static uint32_t gnu_hash(const char *name) {
    uint32_t hash = 5381;
    for (; *name != '\0'; name++) {
        hash = hash * 33 + (unsigned char)*name;
    }
    return hash;
}

uintptr_t cudalog_find_export(cudalog_place module, const char *name) {
    const hash_table *const table = table_of(module, DT_GNU_HASH);
    const ElfW(Sym) *const symbols = table_of(module, DT_SYMTAB);
    const char *const names = table_of(module, DT_STRTAB);
    if (table == NULL || table->buckets == 0 || symbols == NULL || names == NULL) {
        return 0;
    }
    const ElfW(Addr) *const filter = (const void *)(table + 1);
    const uint32_t *const buckets = (const void *)(filter + table->filter_words);
    const uint32_t *const chains = buckets + table->buckets;
    uint32_t index = buckets[gnu_hash(name) % table->buckets];
    while (index != STN_UNDEF) {
        const ElfW(Sym) *const symbol = &symbols[index];
        if (symbol->st_shndx != SHN_UNDEF && strcmp(names + symbol->st_name, name) == 0) {
            return module.bias + symbol->st_value;
        }
        const uint32_t ends_chain = chains[index - table->first_symbol] & 1;
        index = ends_chain != 0 ? STN_UNDEF : index + 1;
    }
    return 0;
}
