#include "command/machine/search.h"

#include "command/common/map.h"
#include "command/common/text.h"
#include "library/base/scan.h"
#include "library/base/unconst.h"

#include <ctype.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define SYSTEM_FOLDERS \
    "/usr/lib/x86_64-linux-gnu:/usr/lib/aarch64-linux-gnu:/lib64:/usr/lib64:/lib:/usr/lib"

typedef struct {
    const char *name;
    bool is_pattern;
    bool (*visit)(const char *path, void *context);
    void *context;
} search;

static bool try_folder(const search *self, const char *folder) {
    char *const path = cudalog_path_in(folder, self->name);
    const cudalog_texts paths =
        self->is_pattern ? cudalog_find_paths(path) : (cudalog_texts){&(const char *){path}, 1};
    bool done = false;
    for (size_t i = 0; i < paths.count && !done; i++) {
        done = self->visit(paths.items[i], self->context);
    }
    free(path);
    return done;
}

/* `$ORIGIN` is the folder of `owner`. */
static bool try_list(const search *self, const char *list, const char *owner) {
    char *const copy = cudalog_text_of("%s", cudalog_or_empty(list));
    const int origin = (int)(strrchr(owner, '/') != NULL ? strrchr(owner, '/') - owner : 0);
    bool done = false;
    for (char *rest = copy[0] != '\0' ? copy : NULL; rest != NULL && !done;) {
        const char *at = strsep(&rest, ":");
        const bool is_own =
            cudalog_scan_literal(&at, "$ORIGIN") || cudalog_scan_literal(&at, "${ORIGIN}");
        char *const folder = cudalog_text_of("%.*s%s", is_own ? origin : 0, owner, at);
        const char *const if_empty = is_own && owner[0] == '/' ? "/" : ".";
        done = try_folder(self, folder[0] != '\0' ? folder : if_empty);
        free(folder);
    }
    free(copy);
    return done;
}

/* Whatever its version, the cache has each library's path as a terminated string. */
static bool try_cache(const search *self) {
    static const char *cache;
    static size_t size;
    struct stat status;
    const int fd = cache == NULL ? open("/etc/ld.so.cache", O_RDONLY | O_CLOEXEC) : -1;
    if (fd >= 0) {
        size = fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
        cache = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
        size = cache != MAP_FAILED ? size : 0;
        close(fd);
    }
    for (size_t at = 0, length; at < size; at += length + 1) {
        const char *const path = cache + at;
        length = strnlen(path, size - at);
        if (at + length < size && path[0] == '/' &&
            fnmatch(self->name, strrchr(path, '/') + 1, 0) == 0 &&
            self->visit(path, self->context)) {
            return true;
        }
    }
    return false;
}

void cudalog_search_like_loader(const cudalog_needer *needer, const char *name, bool is_pattern,
                                bool (*visit)(const char *path, void *context), void *context) {
    const search self = {name, is_pattern, visit, context};
    if (strchr(name, '/') != NULL) {
        visit(name, context);
        return;
    }
    /* An RPATH is handed down to all that a binary needs, unless the one in hand has a RUNPATH. */
    const cudalog_needer *const first = needer->binary->runpath != NULL ? NULL : needer;
    for (const cudalog_needer *one = first; one != NULL; one = one->needer) {
        if (try_list(&self, one->binary->rpath, one->binary->path)) {
            return;
        }
    }
    (void)(try_list(&self, getenv("LD_LIBRARY_PATH"), needer->binary->path) ||
           try_list(&self, needer->binary->runpath, needer->binary->path) || try_cache(&self) ||
           try_list(&self, SYSTEM_FOLDERS, ""));
}

static bool is_same(const char *path, void *other) {
    return strcmp(path, other) == 0;
}

bool cudalog_is_on_library_path(const char *path) {
    return try_list(&(const search){basename(path), false, is_same, cudalog_unconst(path)},
                    getenv("LD_LIBRARY_PATH"), "");
}

enum {
    VERSION_BITS = 0x7fff
};

static const char *string_at(Elf *elf, size_t strings, size_t offset) {
    return cudalog_or_empty(elf_strptr(elf, strings, offset));
}

/* Whether the binary asks that library for the version with that number. */
static bool is_version_of(Elf *elf, const char *soname, uint16_t number) {
    size_t strings = 0;
    Elf_Data *const data = cudalog_section_of_type(elf, SHT_GNU_verneed, &strings);
    GElf_Verneed need = {.vn_next = 1};
    for (size_t at = 0;
         need.vn_next != 0 && at <= INT32_MAX && gelf_getverneed(data, (int)at, &need) != NULL;
         at += need.vn_next) {
        GElf_Vernaux version = {.vna_next =
                                    strcmp(string_at(elf, strings, need.vn_file), soname) == 0};
        for (size_t n = at + need.vn_aux; version.vna_next != 0 && n <= INT32_MAX &&
                                          gelf_getvernaux(data, (int)n, &version) != NULL;
             n += version.vna_next) {
            if (version.vna_other == number) {
                return true;
            }
        }
    }
    return false;
}

/* As ncclCommShrink, or __nvJitLinkCreate_13_0. */
static bool is_named_after(const char *family, const char *symbol) {
    symbol += strspn(symbol, "_");
    return strncmp(symbol, family, strlen(family)) == 0 &&
           isupper((unsigned char)symbol[strlen(family)]);
}

/* A symbol's version names its library. One that has none, as NCCL's, is known by its name. */
cudalog_texts cudalog_list_imports(const char *path, const char *soname) {
    cudalog_texts imports = {0};
    const char *const family = cudalog_name_of_library(soname).family;
    Elf *const elf = cudalog_open_elf(path);
    size_t strings = 0;
    Elf_Data *const versions = cudalog_section_of_type(elf, SHT_GNU_versym, &strings);
    Elf_Data *const symbols = cudalog_section_of_type(elf, SHT_DYNSYM, &strings);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(symbols, i, &symbol) != NULL; i++) {
        if (symbol.st_shndx != SHN_UNDEF || GELF_ST_BIND(symbol.st_info) != STB_GLOBAL) {
            continue;
        }
        const char *const name = string_at(elf, strings, symbol.st_name);
        GElf_Versym version = VER_NDX_GLOBAL;
        (void)gelf_getversym(versions, i, &version);
        version &= VERSION_BITS;
        if (version > VER_NDX_GLOBAL ? is_version_of(elf, soname, version)
                                     : is_named_after(family, name)) {
            *CUDALOG_PUSH(imports) = cudalog_keep(name);
        }
    }
    elf_end(elf);
    return imports;
}

void cudalog_drop_defined(const char *path, cudalog_texts *imports) {
    Elf *const elf = imports->count != 0 ? cudalog_open_elf(path) : NULL;
    size_t strings = 0;
    Elf_Data *const symbols = cudalog_section_of_type(elf, SHT_DYNSYM, &strings);
    cudalog_map defined = {0};
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(symbols, i, &symbol) != NULL; i++) {
        if (symbol.st_shndx != SHN_UNDEF) {
            cudalog_map_string(&defined, string_at(elf, strings, symbol.st_name), SIZE_MAX);
        }
    }
    const cudalog_texts all = *imports;
    imports->count = 0;
    /* The loader needs no sections, so a library that has none may define anything. */
    CUDALOG_EACH(name, all) {
        if (elf == NULL ||
            (symbols != NULL && cudalog_map_find(&defined, name, strlen(name)) == NULL)) {
            imports->items[imports->count++] = name;
        }
    }
    cudalog_map_free(&defined);
    elf_end(elf);
}
