#include "command/common/map.h"
#include "command/machine/search.h"
#include "command/machine/surveying.h"
#include "library/base/scan.h"

#include <fnmatch.h>
#include <fts.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_PATHS = 8,     /* in any one list */
    MOST_LOADED = 2048, /* for one binary */
};

typedef struct {
    cudalog_map binaries; /* by path */
    cudalog_map rows;     /* of the survey's two lists, by what is needed and what comes of it */
    cudalog_map noted;    /* what has been counted in those */
    cudalog_texts given;  /* NVIDIA's libraries among the files */
    cudalog_survey *survey;
    bool is_in_folder; /* the binary that is being followed was not named itself */
} walk;

/* NULL for a file that is none. */
static const cudalog_linkage *binary_at(walk *self, const char *path) {
    const size_t before = self->binaries.count;
    const cudalog_linkage **const known = cudalog_map_at(&self->binaries, path, sizeof(void *));
    return self->binaries.count == before ? *known : (*known = cudalog_read_binary(path));
}

/* "" if there is no such file. */
static const char *real_path(const char *path) {
    char real[PATH_MAX];
    return realpath(path, real) != NULL ? cudalog_keep(real) : "";
}

static void add_path(cudalog_texts *list, const char *path) {
    cudalog_add_once(list, list->count < MOST_PATHS ? path : NULL);
}

/* Counts the binary in the row with that key. Returns the row, or NULL if it was there already. */
static cudalog_need *count_in(walk *self, cudalog_needs *rows, const char *key,
                              const cudalog_needer *needer) {
    cudalog_need **const row = cudalog_map_at(&self->rows, key, sizeof(void *));
    const char *const path = real_path(needer->binary->path);
    bool *const is_counted =
        cudalog_map_at(&self->noted, cudalog_sprint("%s %s", key, path), sizeof(bool));
    if (*is_counted) {
        return NULL;
    }
    *is_counted = true;
    *row = *row != NULL ? *row : CUDALOG_ADD(cudalog_need, *rows);
    (*row)->count++;
    add_path(&(*row)->binaries, path);
    return *row;
}

/* A package may bring a module for each CUDA, as libbitsandbytes_cuda118.so, and load only one. */
static bool is_variant(const walk *self, const cudalog_needer *needer) {
    return self->is_in_folder && needer->needer == NULL &&
           fnmatch("*[-_]cu?(da)[0-9][0-9]*", basename(needer->binary->path), FNM_EXTMATCH) == 0;
}

/* Or one that is named after a library that is no part of the toolkit, and load it only on request,
 * as CuPy does with its cutensor.so. */
static bool is_add_on(const walk *self, const cudalog_needer *needer, const char *family) {
    const char *const word = strcmp(family, "nvinfer") == 0 ? "tensorrt" : family;
    return self->is_in_folder && needer->needer == NULL &&
           fnmatch("@(cutensor|cusparseLt|cudss|cudnn|nccl|nvshmem|tensorrt)", word,
                   FNM_EXTMATCH) == 0 &&
           cudalog_name_of_library(needer->binary->path).family == NULL &&
           strcasestr(basename(needer->binary->path), word) != NULL;
}

static void note_version(walk *self, const cudalog_needer *needer, uint32_t cuda_version) {
    const uint32_t major = is_variant(self, needer) ? 0 : cuda_version / 1000;
    cudalog_need *const row =
        major != 0 ? count_in(self, &self->survey->built_for, cudalog_sprint("%u", major), needer)
                   : NULL;
    if (row != NULL) {
        row->cuda_version = major * 1000;
    }
}

static bool add_other_version(const char *path, void *instead) {
    add_path(instead, access(path, F_OK) == 0 ? path : NULL);
    return false;
}

static void find_others(const walk *self, const cudalog_needer *needer, cudalog_need *need) {
    const char *const name = need->library;
    const char *const stem = cudalog_sprint("%.*s.so.", (int)(strstr(name, ".so") - name), name);
    CUDALOG_EACH(path, self->given) {
        if (strcmp(basename(path), name) == 0) {
            need->among_given = need->among_given[0] != '\0' ? need->among_given : path;
        } else if (cudalog_starts_with(basename(path), stem)) {
            add_path(&need->instead, path);
        }
    }
    cudalog_search_like_loader(needer, cudalog_sprint("%s*[0-9]", stem), true, add_other_version,
                               &need->instead);
}

/* `found` is NULL if the loader would find none. Returns the row as count_in does. */
static cudalog_need *note_need(walk *self, const cudalog_needer *needer, const char *name,
                               const cudalog_linkage *found) {
    const cudalog_library_name library = cudalog_name_of_library(name);
    if (library.family == NULL) {
        return NULL;
    }
    note_version(self, needer, (uint32_t)library.cuda_version);
    const char *const real = found != NULL ? real_path(found->path) : "";
    const bool is_optional =
        found == NULL && (is_variant(self, needer) || is_add_on(self, needer, library.family));
    cudalog_need *const need = count_in(
        self, &self->survey->needs, cudalog_sprint("%s %d %s", name, is_optional, real), needer);
    if (need != NULL && need->count == 1) {
        need->library = name;
        need->found = real;
        need->optional = is_optional;
        if (found == NULL) {
            find_others(self, needer, need);
        }
    }
    return need;
}

/* A need that was met, whose symbols are yet to be checked. */
typedef struct {
    cudalog_need *need;
    const char *needer;
    const char *found;
} pairing;

/* Any of those that are loaded together may define a symbol. The driver's are left alone: programs
 * call its newer functions only where it has them. */
static void check_symbols(const walk *self, const pairing *pair, const cudalog_needer *loaded,
                          size_t count) {
    const char *const name = pair->need->library;
    if (pair->need->lacks != NULL || fnmatch("lib@(cuda|nvidia-ml).so*", name, FNM_EXTMATCH) == 0) {
        return;
    }
    cudalog_texts imports = cudalog_list_imports(pair->needer, name);
    cudalog_drop_defined(pair->found, &imports);
    for (size_t i = 0; i < count; i++) {
        cudalog_drop_defined(loaded[i].binary->path, &imports);
    }
    if (imports.count == 0) {
        return;
    }
    cudalog_lack *const lacks = CUDALOG_NEW(cudalog_lack);
    *lacks =
        (cudalog_lack){imports.items[0], pair->needer, "", cudalog_is_on_library_path(pair->found)};
    CUDALOG_EACH(other, self->given) {
        if (imports.count != 0 && strcmp(basename(other), name) == 0) {
            cudalog_drop_defined(other, &imports);
            lacks->defined_in = imports.count == 0 ? real_path(other) : "";
        }
    }
    pair->need->lacks = lacks;
}

typedef struct {
    walk *self;
    uint16_t machine;
    const cudalog_linkage *found;
} finding;

/* The loader passes over a library for another processor. */
static bool take_if_fit(const char *path, void *context) {
    finding *const wanted = context;
    const cudalog_linkage *const binary = binary_at(wanted->self, path);
    wanted->found = binary != NULL && binary->machine == wanted->machine ? binary : NULL;
    return wanted->found != NULL;
}

/* As the loader does: breadth first, and each name once. */
static void follow(walk *self, const cudalog_linkage *binary) {
    static cudalog_needer queue[MOST_LOADED];
    cudalog_map names = {0};
    CUDALOG_LIST_OF(pairing) pairs = {0};
    size_t count = 1;
    queue[0] = (cudalog_needer){binary, NULL};
    for (const cudalog_needer *needer = queue; needer != queue + count; needer++) {
        note_version(self, needer,
                     needer->binary->gpu_code != NULL ? needer->binary->gpu_code->ptx_cuda_version
                                                      : 0);
        CUDALOG_EACH(name, needer->binary->needed) {
            finding *const wanted = cudalog_map_at(&names, name, sizeof *wanted);
            const bool is_new = wanted->self == NULL;
            if (is_new) {
                *wanted = (finding){self, binary->machine, NULL};
                cudalog_search_like_loader(needer, name, false, take_if_fit, wanted);
            }
            cudalog_need *const need = is_new || wanted->found != NULL
                                           ? note_need(self, needer, name, wanted->found)
                                           : NULL;
            if (need != NULL && wanted->found != NULL) {
                *CUDALOG_PUSH(pairs) = (pairing){need, needer->binary->path, wanted->found->path};
            }
            if (is_new && wanted->found != NULL && count < MOST_LOADED) {
                queue[count++] = (cudalog_needer){wanted->found, needer};
            }
        }
    }
    for (size_t i = 0; i < pairs.count; i++) {
        check_symbols(self, &pairs.items[i], queue, count);
    }
    cudalog_map_free(&names);
}

static int by_name(const FTSENT **one, const FTSENT **other) {
    return strverscmp((*one)->fts_name, (*other)->fts_name);
}

/* In a folder, a binary is named like a library or may be run. A link only gives a name. Lists
 * those that were named, and those in folders. */
static void list_files(walk *self, char *const *paths, cudalog_texts files[2]) {
    FTS *const tree = fts_open(paths, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, by_name);
    for (const FTSENT *entry; tree != NULL && (entry = fts_read(tree)) != NULL;) {
        const bool is_file = entry->fts_info == FTS_F;
        if ((is_file || entry->fts_info == FTS_SL) &&
            cudalog_name_of_library(entry->fts_path).family != NULL &&
            !cudalog_is_stub_path(entry->fts_path)) {
            *CUDALOG_PUSH(self->given) = cudalog_keep(entry->fts_path);
        }
        if (is_file && (entry->fts_level == 0 || strstr(entry->fts_name, ".so") != NULL ||
                        (entry->fts_statp->st_mode & S_IXUSR) != 0)) {
            *CUDALOG_PUSH(files[entry->fts_level != 0]) = real_path(entry->fts_path);
        }
    }
    if (tree != NULL) {
        fts_close(tree);
    }
}

void cudalog_survey_needs(const void *paths) {
    static walk self; /* the errand's end frees it */
    cudalog_texts files[2] = {{0}};
    int64_t count = 0;
    self = (walk){.survey = CUDALOG_NEW(cudalog_survey)};
    list_files(&self, (char *const *)paths, files);
    for (size_t i = 0; i < 2; i++) {
        CUDALOG_EACH(path, files[i]) {
            const cudalog_linkage *const binary = binary_at(&self, path);
            self.is_in_folder = i != 0;
            if (binary != NULL) {
                follow(&self, binary);
                count++;
            }
        }
    }
    /* One at a time, since together they may be more than an answer holds. */
    const cudalog_needs needs = self.survey->needs;
    self.survey->needs = (cudalog_needs){0};
    CUDALOG_EACH(need, needs) {
        *CUDALOG_PUSH(self.survey->needs) = need;
        cudalog_tell(self.survey);
    }
    self.survey->binaries = count;
    cudalog_tell(self.survey);
}
