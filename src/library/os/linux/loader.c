#include "library/os/loader.h"

#include "library/os/linux/module_list.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stddef.h>
#include <sys/auxv.h>

static atomic_bool pinned;
static _Atomic(const struct link_map *) own_entry;

/* glibc 2.35's _dl_find_object. It is declared here, and weak, so that a build for an older glibc
 * still uses it where it runs on a newer one. */
typedef struct {
    unsigned long long flags;
    uintptr_t start;
    uintptr_t end;
    const struct link_map *module;
    const void *frame_index;
    unsigned long long reserved[8];
} found_object;
__attribute__((weak, visibility("default"))) int
cudalog_find_object(const void *address, found_object *out) __asm__("_dl_find_object");

static const void *address_of(const struct dl_phdr_info *info, uint32_t type) {
    const ElfW(Phdr) *const segment = cudalog_segment_of(info, type);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return segment != NULL ? (const void *)(info->dlpi_addr + segment->p_vaddr) : NULL;
}

static cudalog_place place_in(const struct dl_phdr_info *info, uintptr_t address) {
    return (cudalog_place){.address = address,
                           .bias = info->dlpi_addr,
                           .name = info->dlpi_name,
                           .dynamic = address_of(info, PT_DYNAMIC),
                           .frame_index = address_of(info, PT_GNU_EH_FRAME)};
}

/* NULL in a program that is linked statically. Only the first call enters the loader. */
static const struct link_map *own_module(void) {
    Dl_info info;
    struct link_map *module;
    if (own_entry == NULL && dladdr1(&pinned, &info, (void **)&module, RTLD_DL_LINKMAP) != 0) {
        own_entry = module;
    }
    return own_entry;
}

static cudalog_place locate_in_list(uintptr_t address) {
    struct dl_phdr_info info;
    if (!cudalog_find_listed_module(own_module(), address, &info)) {
        return (cudalog_place){.address = address};
    }
    const ElfW(Phdr) *const segment = cudalog_segment_at(&info, address);
    cudalog_place place = place_in(&info, address);
    place.start = info.dlpi_addr + segment->p_vaddr;
    place.size = segment->p_memsz;
    return place;
}

/* dladdr takes the loader's main lock, and so deadlocks in the callback against a dlopen whose
 * constructor fails a CUDA call. dl_iterate_phdr takes a lesser one, which a forked child may find
 * held for good, and whose holder may be waiting for Python's lock. */
cudalog_place cudalog_locate(const void *address) {
    cudalog_place place = {.address = (uintptr_t)address};
    found_object found;
    if (cudalog_find_object == NULL) {
        place = locate_in_list(place.address);
    } else if (cudalog_find_object(address, &found) == 0) {
        place = (cudalog_place){.address = place.address,
                                .bias = found.module->l_addr,
                                .name = found.module->l_name,
                                .dynamic = found.module->l_ld,
                                .frame_index = found.frame_index,
                                .start = found.start,
                                .size = found.end - found.start};
    }
    return place;
}

/* Modules that are listed before the loader itself came with the program. */
static int visit_module(struct dl_phdr_info *info, size_t size, void *context) {
    (void)size;
    const cudalog_module_visitor *const visit = context;
    return (*visit)(place_in(info, 0)) || info->dlpi_addr == getauxval(AT_BASE);
}

void cudalog_visit_linked_modules(cudalog_module_visitor visit) {
    dl_iterate_phdr(visit_module, &visit);
}

typedef struct {
    uintptr_t address;
    cudalog_range data;
} data_search;

/* It is the segment that is larger in memory than in the file. */
static int find_data(struct dl_phdr_info *info, size_t size, void *context) {
    (void)size;
    data_search *const search = context;
    if (cudalog_segment_at(info, search->address) == NULL) {
        return 0;
    }
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *const segment = &info->dlpi_phdr[i];
        const uintptr_t start = info->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && segment->p_memsz > segment->p_filesz) {
            search->data = (cudalog_range){start, start + segment->p_memsz};
        }
    }
    return 1;
}

cudalog_range cudalog_static_data_of(const void *address) {
    data_search search = {.address = (uintptr_t)address};
    dl_iterate_phdr(find_data, &search);
    return search.data;
}

/* The list is of the caller's namespace, and the program's begins with the nameless program. */
static int first_has_name(struct dl_phdr_info *info, size_t size, void *context) {
    (void)size;
    *(bool *)context = info->dlpi_name[0] != '\0';
    return 1;
}

bool cudalog_is_loaded_apart(void) {
    bool apart = false;
    dl_iterate_phdr(first_has_name, &apart);
    return apart;
}

void cudalog_prepare_locating(void) {
    own_module();
}

bool cudalog_pin_module(const char *name) {
    const bool stays = name[0] == '\0' || /* the program itself is never unloaded */
                       dlopen(name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE) != NULL;
    if (!stays) {
        (void)dlerror();
    }
    return stays;
}

void cudalog_pin_own_module(void) {
    if (!pinned && own_module() != NULL) {
        cudalog_pin_module(own_module()->l_name);
    }
    pinned = true;
}

bool cudalog_is_pinned(void) {
    return pinned;
}

static bool pin_if_own(cudalog_place module) {
    if (module.name == own_module()->l_name) {
        pinned = true;
    }
    return pinned;
}

bool cudalog_can_be_unloaded(void) {
    static atomic_bool is_known;
#ifdef cudalog_shared_EXPORTS /* CMake defines it for the shared library */
    cudalog_pin_own_module();
#endif
    if (own_module() == NULL) {
        pinned = true;
    } else if (!pinned && !is_known && !cudalog_is_loaded_apart()) {
        cudalog_visit_linked_modules(pin_if_own);
        is_known = true;
    }
    return !pinned;
}
