#include "library/os/notes.h"

#include "library/base/buffer.h"
#include "library/os/linux/module_list.h"
#include "library/os/loader.h"

#include <limits.h>
#include <link.h>
#include <sys/auxv.h>

/* Copies may be of different releases, so the type goes up whenever what the word points to
 * changes. The note below repeats it. */
enum {
    OWN_TYPE = 1
};

/* Its value is the distance from there to the word. */
__asm__(".pushsection .note.cudalog, \"a\", %note\n"
        ".balign 4\n"
        ".long 8, 4, 1\n"
        ".asciz \"cudalog\"\n"
        ".long cudalog_own_word - .\n"
        ".popsection");

__attribute__((used)) cudalog_shared_word cudalog_own_word;

// NOLINTBEGIN(performance-no-int-to-ptr): the loader gives numbers

static const void *find_note(const struct dl_phdr_info *module, const char *owner, uint32_t type,
                             size_t *size) {
    for (const ElfW(Phdr) *notes = module->dlpi_phdr;
         notes < module->dlpi_phdr + module->dlpi_phnum; notes++) {
        uintptr_t at = module->dlpi_addr + notes->p_vaddr;
        const bool is_loaded = notes->p_type == PT_NOTE && cudalog_segment_at(module, at) != NULL;
        const uintptr_t end = is_loaded ? at + notes->p_memsz : at;
        const uintptr_t alignment = notes->p_align == 8 ? 8 : 4;
        while (at + sizeof(ElfW(Nhdr)) <= end) {
            const ElfW(Nhdr) *const head = (const void *)at;
            const uintptr_t value =
                (at + sizeof *head + head->n_namesz + alignment - 1) & -alignment;
            if (value + head->n_descsz <= end && head->n_type == type &&
                head->n_namesz == strlen(owner) + 1 &&
                memcmp(head + 1, owner, head->n_namesz) == 0) {
                *size = head->n_descsz;
                return (const void *)value;
            }
            at = (value + head->n_descsz + alignment - 1) & -alignment;
        }
    }
    return NULL;
}

static cudalog_shared_word *word_of(const struct dl_phdr_info *module) {
    size_t size = 0;
    const int32_t *const distance = find_note(module, "cudalog", OWN_TYPE, &size);
    cudalog_shared_word *const word =
        distance != NULL && size == sizeof *distance
            ? (void *)((uintptr_t)distance + (uintptr_t)(intptr_t)*distance)
            : NULL;
    return word != &cudalog_own_word ? word : NULL;
}

// NOLINTEND(performance-no-int-to-ptr)

const uint8_t *cudalog_build_id_of(cudalog_place place, size_t *size) {
    struct dl_phdr_info module;
    return cudalog_find_headers(&(const struct link_map){.l_addr = place.bias}, &module) &&
                   cudalog_segment_at(&module, place.address) != NULL
               ? find_note(&module, "GNU", NT_GNU_BUILD_ID, size)
               : NULL;
}

/* Modules that are listed before the loader itself came with the program. */
static int visit_lasting(struct dl_phdr_info *module, size_t size, void *context) {
    (void)size;
    void (*const *const visit)(cudalog_shared_word *) = context;
    cudalog_shared_word *const word = word_of(module);
    if (word != NULL) {
        (*visit)(word);
    }
    return module->dlpi_addr == getauxval(AT_BASE);
}

void cudalog_visit_lasting_words(void (*visit)(cudalog_shared_word *word)) {
    if (!cudalog_is_loaded_apart()) {
        dl_iterate_phdr(visit_lasting, (void *)&visit);
    }
}

typedef struct {
    bool (*wanted)(const void *value, const char *module);
    cudalog_shared_word *word;
    char module[PATH_MAX];
} word_search;

/* No module is unmapped while it is visited. */
static int visit_any(struct dl_phdr_info *module, size_t size, void *context) {
    (void)size;
    word_search *const search = context;
    cudalog_shared_word *const word = word_of(module);
    const void *const value = word != NULL ? *word : NULL;
    if (value != NULL && search->wanted(value, module->dlpi_name)) {
        search->word = word;
        cudalog_copy_string(search->module, sizeof search->module, module->dlpi_name);
    }
    return search->word != NULL;
}

/* The first may have been unloaded before it was pinned, so it is looked for again. */
cudalog_shared_word *cudalog_find_word(bool (*wanted)(const void *value, const char *module)) {
    word_search search = {.wanted = wanted};
    if (dl_iterate_phdr(visit_any, &search) == 0 || !cudalog_pin_module(search.module)) {
        return NULL;
    }
    cudalog_shared_word *const first = search.word;
    search.word = NULL;
    dl_iterate_phdr(visit_any, &search);
    return search.word == first ? first : NULL;
}
