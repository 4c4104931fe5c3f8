#include "library/os/files.h"

#include "library/base/path.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

/* A host that closes every descriptor reuses the low numbers first. */
static int move_high(int fd) {
    struct rlimit limit;
    const rlim_t usual = 1024;
    const rlim_t top =
        getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < usual ? limit.rlim_cur : usual;
    for (rlim_t lowest = top - top / 8; lowest > (rlim_t)fd; lowest /= 2) {
        const int high = fcntl(fd, F_DUPFD_CLOEXEC, (int)lowest);
        if (high >= 0) {
            close(fd);
            return high;
        }
    }
    return fd;
}

int cudalog_open_to_append(const char *path, bool may_create, cudalog_file *out) {
    const int flags = O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
    const int fd = open(path, flags | (may_create ? O_CREAT : 0), 0666);
    *out = fd >= 0 ? move_high(fd) : CUDALOG_NO_FILE;
    return fd >= 0 ? 0 : errno;
}

int cudalog_create_new(const char *path, cudalog_file *out) {
    *out = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return *out >= 0 ? 0 : errno;
}

int cudalog_close(cudalog_file file) {
    return close(file) == 0 ? 0 : errno;
}

static bool describe(int result, const struct stat *status, cudalog_file_facts *out) {
    if (result == 0) {
        *out = (cudalog_file_facts){
            status->st_dev,           status->st_ino,           (uint64_t)status->st_size,
            S_ISREG(status->st_mode), S_ISDIR(status->st_mode), status->st_nlink == 0};
    }
    return result == 0;
}

bool cudalog_examine_file(cudalog_file file, cudalog_file_facts *out) {
    struct stat status;
    return describe(fstat(file, &status), &status, out);
}

bool cudalog_examine_path(const char *path, bool follows_links, cudalog_file_facts *out) {
    struct stat status;
    return describe(follows_links ? stat(path, &status) : lstat(path, &status), &status, out);
}

int cudalog_rename(const char *from, const char *to, bool may_wait) {
    (void)may_wait;
    return rename(from, to) == 0 ? 0 : errno;
}

void cudalog_remove(const char *path) {
    unlink(path);
}

bool cudalog_take_back(cudalog_file file, uint64_t size, uint64_t bytes) {
    return lseek(file, 0, SEEK_CUR) == (off_t)size && ftruncate(file, (off_t)(size - bytes)) == 0;
}

bool cudalog_files_have_limit(void) {
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY;
}

bool cudalog_follow_links(const char *path, char *target, size_t size) {
    enum {
        MOST_LINKS = 40 /* as in Linux */
    };
    bool fits = cudalog_copy_string(target, size, path);
    for (int links = 0; fits && links < MOST_LINKS; links++) {
        char link[PATH_MAX];
        const ssize_t length = readlink(target, link, sizeof link - 1);
        if (length < 0) {
            return true;
        }
        link[length] = '\0';
        char folder[PATH_MAX];
        struct statfs system;
        strrchr(target, '/')[1] = '\0';
        cudalog_copy_string(folder, sizeof folder, target);
        cudalog_buffer next = cudalog_buffer_over(target, size);
        cudalog_put_joined_path(&next, folder, link);
        cudalog_buffer_end(&next);
        fits = cudalog_buffer_fits(&next) && statfs(folder, &system) == 0 &&
               system.f_type != PROC_SUPER_MAGIC;
    }
    return false;
}

void cudalog_list_folder(const char *folder, void (*visit)(void *context, const char *name),
                         void *context) {
    DIR *const listing = opendir(folder);
    if (listing != NULL) {
        for (const struct dirent *file; (file = readdir(listing)) != NULL;) {
            visit(context, file->d_name);
        }
        closedir(listing);
    }
}

const char *cudalog_put_start_of_path(cudalog_buffer *out, const char *path) {
    char folder[PATH_MAX] = "";
    if (path[0] != '/' && getcwd(folder, sizeof folder) == NULL) {
        return NULL;
    }
    cudalog_put_joined_path(out, folder, "");
    return path;
}
