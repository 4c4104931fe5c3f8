#include "library/record/python_owners.h"

#include "library/base/buffer.h"
#include "library/base/glob.h"
#include "library/base/path.h"
#include "library/base/scan.h"

/* The first glob that matches counts. */
static const struct {
    char owner[8];
    char glob[24];
} FILES[] = {{"torch", "*/torchinductor_*/*"},
             {"torch", "<eval_with_key>*"},
             {"cupy", "cupy/*.pyx"}, /* Cython names its sources so in tracebacks */
             {"cupy", "cupy_backends/*.pyx"},
             {"pytest", "*/bin/pytest"},
             {"pytest", "*/bin/pytest-3"},
             {"pytest", "*/bin/py.test"},
             {CUDALOG_OWNER_PYTHON, "<frozen*"},
             {CUDALOG_OWNER_PYTHON, "*/lib/python3.*/*"},
             {CUDALOG_OWNER_PYTHON, "*/lib64/python3.*/*"},
             {CUDALOG_OWNER_PYTHON, "*/lib/python3*.zip/*"},
             {CUDALOG_OWNER_PYTHON, "?:*/python3*/lib/*"},
             {CUDALOG_OWNER_PYTHON, "?:/*/envs/*/lib/*"}};

const char *cudalog_package_of(const char *path) {
    const char *folder = strstr(path, "/site-packages/");
    folder = folder != NULL ? folder : strstr(path, "/dist-packages/");
    return folder != NULL ? strchr(folder + 1, '/') + 1 : NULL;
}

/* The cache of torch.compile can have any name, but a file there is named by a hash of 52 letters.
 */
static bool is_compiled_by_torch(const char *file, const char *function) {
    const char *const name = cudalog_file_part(file);
    return (name[0] == 'c' && strspn(name, "abcdefghijklmnopqrstuvwxyz234567") == 52) ||
           (strcmp(file, "<string>") == 0 && strcmp(function, "launcher") == 0);
}

const char *cudalog_owner_of_python_file(const char *file, const char *function) {
    const char *owner = is_compiled_by_torch(file, function) ? "torch" : cudalog_package_of(file);
    const size_t length = strlen(file);
    for (size_t i = 0; owner == NULL && i < CUDALOG_COUNT_OF(FILES); i++) {
        owner = cudalog_glob(FILES[i].glob, file, length) ? FILES[i].owner : NULL;
    }
    return owner == NULL && file[0] != '/' && cudalog_glob("*/*.pyx", file, length)
               ? "a compiled module"
               : owner;
}

static const char *file_of_frame(const cudalog_python_frame *frame) {
    return cudalog_or_empty(frame->file);
}

/* An installer puts a package's commands in PREFIX/bin, and the package under PREFIX/lib. */
static bool is_command_of(const cudalog_python_frame *frame, const char *callee) {
    const char *const file = file_of_frame(frame);
    const char *const name = cudalog_file_part(file);
    const size_t folder = (size_t)(name - file);
    const size_t prefix = folder - strlen("bin/");
    return folder >= strlen("/bin/") && cudalog_starts_with(file + prefix - 1, "/bin/") &&
           strchr(name, '.') == NULL &&
           strcmp(cudalog_or_empty(frame->function), "<module>") == 0 &&
           strncmp(file, callee, prefix) == 0 && cudalog_starts_with(callee + prefix, "lib");
}

/* Code from exec() has a name in brackets. So has a program that was typed in, or given with -c. */
static bool is_generated(const char *file, const char *outermost) {
    return file[0] == '<' && strcmp(file, outermost) != 0 && strstr(file, "python-input-") == NULL;
}

static bool is_pythons(const char *owner) {
    return owner != NULL && strcmp(owner, CUDALOG_OWNER_PYTHON) == 0;
}

void cudalog_python_owners(const cudalog_python_frame *frames, size_t count, const char **owners) {
    for (size_t i = 0; i < count; i++) {
        owners[i] = cudalog_owner_of_python_file(file_of_frame(&frames[i]),
                                                 cudalog_or_empty(frames[i].function));
        if (owners[i] == NULL && i != 0 &&
            is_command_of(&frames[i], file_of_frame(&frames[i - 1]))) {
            owners[i] = owners[i - 1];
        }
    }
    /* What a package generates and calls is the package's. Of a thread's stack we cannot tell. */
    if (count == 0 ||
        strcmp(cudalog_file_part(file_of_frame(&frames[count - 1])), "threading.py") == 0) {
        return;
    }
    for (size_t i = count - 1; i-- > 0;) {
        if (owners[i] == NULL && !is_pythons(owners[i + 1]) &&
            is_generated(file_of_frame(&frames[i]), file_of_frame(&frames[count - 1]))) {
            owners[i] = owners[i + 1];
        }
    }
}

size_t cudalog_users_python_frame(const cudalog_python_frame *frames, size_t count) {
    const char *owners[CUDALOG_MAX_PYTHON_FRAMES];
    count = count < CUDALOG_MAX_PYTHON_FRAMES ? count : CUDALOG_MAX_PYTHON_FRAMES;
    cudalog_python_owners(frames, count, owners);
    size_t best = 0;
    for (size_t i = 0; i < count && owners[best] != NULL; i++) {
        if (owners[i] == NULL || (is_pythons(owners[best]) && !is_pythons(owners[i]))) {
            best = i;
        }
    }
    return best;
}
