#include "command/common/text.h"
#include "command/machine/surveying.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_SECONDS = 3
};

/* As the shell would find it, or NULL. */
static const char *find_on_path(const char *name) {
    if (strchr(name, '/') != NULL) {
        return name;
    }
    for (const char *at = cudalog_or_empty(getenv("PATH"));; at += strcspn(at, ":") + 1) {
        const int length = (int)strcspn(at, ":");
        const char *const path =
            cudalog_sprint("%.*s%s%s", length, at, length != 0 ? "/" : "", name);
        struct stat status;
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0) {
            return path;
        }
        if (at[length] == '\0') {
            return NULL;
        }
    }
}

const char *cudalog_find_program(char *const *words) {
    if (strcmp(basename(words[0]), "env") == 0) {
        for (words++; *words != NULL && strchr(*words, '=') != NULL; words++) {
            if (fnmatch("@(|LD_LIBRARY_|PYTHON)PATH=*", *words, FNM_EXTMATCH) == 0) {
                putenv(*words);
            }
        }
    }
    return *words != NULL ? find_on_path(*words) : NULL;
}

/* The pattern is of folders that hold packages. */
static void add_packages(const char *folders, cudalog_texts *found) {
    const cudalog_texts paths =
        cudalog_find_paths(cudalog_sprint("%s/{nvidia,torch/lib}", folders));
    CUDALOG_EACH(path, paths) {
        cudalog_add_once(found, path);
    }
}

/* An errand. A program in an environment's bin folder, such as python or torchrun, has its
 * packages. */
static void survey_packages(const void *words) {
    cudalog_texts found = {0};
    const char *const program = cudalog_find_program(words);
    if (program == NULL) {
        return;
    }
    const int folder = (int)(basename(program) - program);
    const bool is_systems = fnmatch("?(/usr)/bin/*", program, FNM_EXTMATCH) == 0;
    add_packages(cudalog_sprint("%.*s../lib/python3*/site-packages", folder, program), &found);
    if (is_systems && strncmp(basename(program), "python", strlen("python")) == 0) {
        add_packages("{/usr/local,~/.local}/lib/python3*/*-packages", &found);
    }
    for (char *rest = getenv("PYTHONPATH"); rest != NULL;) {
        add_packages(strsep(&rest, ":"), &found);
    }
    if (found.count != 0) {
        *CUDALOG_PUSH(found) = NULL;
        cudalog_survey_needs(found.items);
    }
}

cudalog_needs cudalog_find_unmet_needs(char *const *words, cudalog_texts loaded) {
    cudalog_survey *const survey = CUDALOG_NEW(cudalog_survey);
    cudalog_run_errand(survey_packages, words, MOST_SECONDS * CUDALOG_SECOND,
                       CUDALOG_AS(cudalog_survey, survey));
    cudalog_needs unmet = {0};
    CUDALOG_EACH(need, survey->needs) {
        if (need->lacks != NULL &&
            cudalog_loaded_library(loaded, cudalog_name_of_library(need->library).family) == NULL) {
            *CUDALOG_PUSH(unmet) = need;
        }
    }
    return unmet;
}
