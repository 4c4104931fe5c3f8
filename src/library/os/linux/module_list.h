/* Finds a module in the loader's own list, with no lock, for a glibc before 2.35. */
#ifndef CUDALOG_OS_LINUX_MODULE_LIST_H
#define CUDALOG_OS_LINUX_MODULE_LIST_H

#include <link.h>
#include <stdbool.h>

/* Fills in the first four fields for the module that holds the address. `known` is any module that
 * is never unloaded, and the search is of its namespace. */
bool cudalog_find_listed_module(const struct link_map *known, uintptr_t address,
                                struct dl_phdr_info *out);

/* The same for a module of which only `l_addr` and `l_name` are known. */
bool cudalog_find_headers(const struct link_map *entry, struct dl_phdr_info *out);

/* NULL if none of its segments is loaded there. */
const ElfW(Phdr) * cudalog_segment_at(const struct dl_phdr_info *module, uintptr_t address);

/* Its first of that type, or NULL. */
const ElfW(Phdr) * cudalog_segment_of(const struct dl_phdr_info *module, uint32_t type);

#endif
