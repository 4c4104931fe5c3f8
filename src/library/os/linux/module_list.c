/* Another thread may unload any module meanwhile, and free its entry, except the one that is looked
 * for: its code is running. So an entry is read only once it has proved readable, and is believed
 * only if the list and the module's own headers agree with it. */
#include "library/os/linux/module_list.h"

#include "library/base/buffer.h"
#include "library/base/hash.h"
#include "library/os/linux/readable.h"

#include <stdatomic.h>
#include <sys/auxv.h>

enum {
    MOST_MODULES = 1 << 14, /* entries that were freed may lead in a circle */
    MOST_TRIES = 4
};

/* The entry that was last found near an address. A search takes a system call for each module. */
static _Atomic(const struct link_map *) hints[256];

const ElfW(Phdr) * cudalog_segment_at(const struct dl_phdr_info *module, uintptr_t address) {
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *const segment = &module->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            address - (module->dlpi_addr + segment->p_vaddr) < segment->p_memsz) {
            return segment;
        }
    }
    return NULL;
}

const ElfW(Phdr) * cudalog_segment_of(const struct dl_phdr_info *module, uint32_t type) {
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        if (module->dlpi_phdr[i].p_type == type) {
            return &module->dlpi_phdr[i];
        }
    }
    return NULL;
}

/* For less than a page. */
static bool is_all_readable(uintptr_t start, size_t size) {
    const uintptr_t last = start + size - sizeof(uint64_t);
    return start % sizeof(uint64_t) == 0 && cudalog_is_readable(start) &&
           (last / CUDALOG_SMALLEST_PAGE == start / CUDALOG_SMALLEST_PAGE ||
            cudalog_is_readable(last));
}

__attribute__((no_sanitize("address", "thread"))) static bool
copy_entry(const struct link_map *entry, struct link_map *out) {
    if (!is_all_readable((uintptr_t)entry, sizeof *entry)) {
        return false;
    }
    const volatile struct link_map *const changing = entry;
    *out = (struct link_map){changing->l_addr, changing->l_name, changing->l_ld, changing->l_next,
                             changing->l_prev};
    return true;
}

// NOLINTBEGIN(performance-no-int-to-ptr): the loader gives numbers

/* A library starts with its headers. A program need not, but Linux tells where they are. */
bool cudalog_find_headers(const struct link_map *entry, struct dl_phdr_info *out) {
    *out = (struct dl_phdr_info){.dlpi_addr = entry->l_addr, .dlpi_name = entry->l_name};
    const ElfW(Ehdr) *const file = (const void *)entry->l_addr;
    if (entry->l_addr == 0) {
        out->dlpi_phdr = (const void *)getauxval(AT_PHDR);
        out->dlpi_phnum = (ElfW(Half))getauxval(AT_PHNUM);
        return true;
    }
    if (entry->l_addr % CUDALOG_SMALLEST_PAGE != 0 || !cudalog_is_readable(entry->l_addr) ||
        memcmp(file->e_ident, ELFMAG, SELFMAG) != 0) {
        return false;
    }
    out->dlpi_phdr = (const void *)(entry->l_addr + file->e_phoff);
    out->dlpi_phnum = file->e_phnum;
    const size_t size = file->e_phnum * sizeof *out->dlpi_phdr;
    return file->e_phoff + size <= CUDALOG_SMALLEST_PAGE ||
           (size <= CUDALOG_SMALLEST_PAGE && is_all_readable((uintptr_t)out->dlpi_phdr, size));
}

// NOLINTEND(performance-no-int-to-ptr)

static bool holds(const struct link_map *entry, uintptr_t address, struct dl_phdr_info *out) {
    struct link_map copy;
    struct link_map before;
    if (!copy_entry(entry, &copy) || copy.l_addr > address ||
        (copy.l_prev != NULL && (!copy_entry(copy.l_prev, &before) || before.l_next != entry)) ||
        !cudalog_find_headers(&copy, out)) {
        return false;
    }
    const ElfW(Phdr) *const dynamic = cudalog_segment_of(out, PT_DYNAMIC);
    return dynamic != NULL && copy.l_addr + dynamic->p_vaddr == (uintptr_t)copy.l_ld &&
           cudalog_segment_at(out, address) != NULL;
}

/* Moves *nearest to the entry that starts last at or before the address, of those on one side of
 * `known`. Returns false if the list changed on the way. */
static bool search(const struct link_map *known, bool forwards, uintptr_t address,
                   const struct link_map **nearest, uintptr_t *start) {
    const struct link_map *last = NULL;
    const struct link_map *entry = known;
    for (size_t i = 0; entry != NULL && i < MOST_MODULES; i++) {
        struct link_map copy;
        if (!copy_entry(entry, &copy) ||
            (last != NULL && last != (forwards ? copy.l_prev : copy.l_next))) {
            return false;
        }
        if (copy.l_addr <= address && copy.l_addr >= *start) {
            *nearest = entry;
            *start = copy.l_addr;
        }
        last = entry;
        entry = forwards ? copy.l_next : copy.l_prev;
    }
    return true;
}

bool cudalog_find_listed_module(const struct link_map *known, uintptr_t address,
                                struct dl_phdr_info *out) {
    _Atomic(const struct link_map *) *const hint =
        &hints[cudalog_hash_word(0, address >> 16) % CUDALOG_COUNT_OF(hints)];
    if (holds(*hint, address, out)) {
        return true;
    }
    bool is_whole = false;
    for (int i = 0; i < MOST_TRIES && !is_whole; i++) {
        const struct link_map *nearest = NULL;
        uintptr_t start = 0;
        is_whole = search(known, false, address, &nearest, &start);
        is_whole &= search(known, true, address, &nearest, &start);
        if (holds(nearest, address, out)) {
            *hint = nearest;
            return true;
        }
    }
    return false;
}
