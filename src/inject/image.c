#include "inject/image.h"

#include "library/base/hash.h"
#include "library/base/path.h"
#include "library/os/path_pattern.h"
#include "library/os/process.h"

#include <dirent.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define FATBIN_MAGIC 0xba55ed50
#define WRAPPER_MAGIC 0x466243b1 /* what the runtime passes: it points to a fatbin */
#define LARGEST (UINT64_C(256) << 20)
#define MOST_STORED_BYTES (UINT64_C(1) << 30)

enum {
    LOCK_TRIES = 200,
    LOCK_WAIT_US = 10 * 1000
};

typedef union {
    uint32_t magic;
    Elf64_Ehdr elf;
    struct {
        uint32_t magic;
        uint16_t version;
        uint16_t header_size;
        uint64_t content_size;
    } fatbin;
    struct {
        uint32_t magic;
        uint32_t version;
        uint64_t fatbin;
    } wrapper;
} header;

/* `memory` is /proc/self/mem, which gives an error where a pointer would give a crash. */
static size_t read_at(int memory, uint64_t address, void *out, size_t size) {
    const ssize_t length = pread(memory, out, size, (off_t)address);
    return length > 0 ? (size_t)length : 0;
}

static uint64_t larger(uint64_t one, uint64_t other) {
    return one > other ? one : other;
}

static uint64_t elf_size(int memory, uint64_t start, const Elf64_Ehdr *elf) {
    uint64_t size = larger(elf->e_shoff + (uint64_t)elf->e_shnum * elf->e_shentsize,
                           elf->e_phoff + (uint64_t)elf->e_phnum * elf->e_phentsize);
    for (uint64_t i = 0; i < elf->e_shnum; i++) {
        Elf64_Shdr section;
        const uint64_t address = start + elf->e_shoff + i * elf->e_shentsize;
        if (read_at(memory, address, &section, sizeof section) == sizeof section &&
            section.sh_type != SHT_NOBITS && section.sh_type < SHT_LOPROC) {
            size = larger(size, section.sh_offset + section.sh_size);
        }
    }
    return larger(size, sizeof *elf);
}

static uint64_t text_size(int memory, uint64_t start) {
    char piece[1024];
    uint64_t size = 0;
    size_t length;
    do {
        length = strnlen(piece, read_at(memory, start + size, piece, sizeof piece));
        size += length;
    } while (length == sizeof piece && size <= LARGEST);
    return size;
}

static int copy_from(int memory, uint64_t start, cudalog_image *out) {
    header first = {.elf = {.e_type = 0}};
    if (read_at(memory, start, &first, sizeof first) != 0 && first.magic == WRAPPER_MAGIC) {
        start = first.wrapper.fatbin;
    }
    if (read_at(memory, start, &first, sizeof first) == 0) {
        return EFAULT;
    }
    const bool is_fatbin = first.magic == FATBIN_MAGIC;
    const bool is_cubin = memcmp(first.elf.e_ident, ELFMAG, SELFMAG) == 0;
    const uint64_t size = is_fatbin  ? first.fatbin.header_size + first.fatbin.content_size
                          : is_cubin ? elf_size(memory, start, &first.elf)
                                     : text_size(memory, start);
    if (size > LARGEST) {
        return EFBIG;
    }
    out->ending = is_fatbin ? ".fatbin" : is_cubin ? ".cubin" : ".ptx";
    out->bytes = malloc(size + 1);
    if (out->bytes == NULL) {
        return ENOMEM;
    }
    out->size = read_at(memory, start, out->bytes, size);
    return 0;
}

int cudalog_image_copy(const void *start, cudalog_image *out) {
    *out = (cudalog_image){0};
    const int memory = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
    if (memory < 0) {
        return errno;
    }
    const int error = copy_from(memory, (uintptr_t)start, out);
    close(memory);
    return error;
}

typedef struct {
    uint64_t files;
    uint64_t bytes;
    char twin[NAME_MAX + 1]; /* another process's file of the same image, or "" */
} contents;

uint64_t cudalog_image_hash(const cudalog_image *image) {
    return cudalog_hash_bytes(0, image->bytes, image->size);
}

static void make_name(char name[NAME_MAX + 1], uint64_t hash, const char *ending) {
    cudalog_buffer out = cudalog_buffer_over(name, NAME_MAX + 1);
    cudalog_put_path(&out, "%h-%p-", cudalog_origin_now(), getpid());
    cudalog_put_hex(&out, hash, 16);
    cudalog_put(&out, ending);
    cudalog_buffer_end(&out);
}

/* `tail` is the part of a name that the content decides. */
static contents survey(DIR *folder, const char *tail, size_t size) {
    contents found = {0};
    for (const struct dirent *file; (file = readdir(folder)) != NULL;) {
        struct stat status;
        if (fstatat(dirfd(folder), file->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISREG(status.st_mode) && status.st_nlink != 0) {
            found.files++;
            found.bytes += (uint64_t)status.st_size / status.st_nlink;
            if (strstr(file->d_name, tail) != NULL && (size_t)status.st_size == size) {
                cudalog_copy_string(found.twin, sizeof found.twin, file->d_name);
            }
        }
    }
    return found;
}

static int write_file(int folder, const char *name, const char *bytes, size_t size) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur) {
        return EFBIG; /* the write would raise SIGXFSZ */
    }
    unlinkat(folder, name, 0); /* a process of an earlier run may have had our id */
    const int fd = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0) {
        return errno;
    }
    int error = 0;
    for (size_t done = 0; done < size && error == 0;) {
        const ssize_t written = write(fd, bytes + done, size - done);
        error = written > 0 ? 0 : written < 0 ? errno : EIO;
        done += (size_t)written;
    }
    if (close(fd) != 0 && error == 0) {
        error = errno;
    }
    if (error != 0) {
        unlinkat(folder, name, 0);
    }
    return error;
}

/* Ranks fail on the same image at the same time. A process that is stopped must not hold up the
 * others, and some file systems have no locks, so after a while we do without. */
static void lock(int folder) {
    for (int i = 0; i < LOCK_TRIES && flock(folder, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
         i++) {
        usleep(LOCK_WAIT_US);
    }
}

static int store_in(DIR *folder, const char *name, const cudalog_image *image) {
    const int fd = dirfd(folder);
    const contents found = survey(folder, strrchr(name, '-'), image->size);
    const bool has_twin = found.twin[0] != '\0';
    if (found.files + 2 > CUDALOG_MOST_STORED_FILES) {
        return ERANGE;
    }
    if (has_twin && (linkat(fd, found.twin, fd, name, 0) == 0 || errno == EEXIST)) {
        return 0;
    }
    return found.bytes + image->size > MOST_STORED_BYTES
               ? ERANGE
               : write_file(fd, name, image->bytes, image->size);
}

int cudalog_store_module(const char *folder, const cudalog_image *image, const char *log,
                         char path[PATH_MAX]) {
    const uint64_t hash = cudalog_image_hash(image);
    char name[NAME_MAX + 1];
    make_name(name, hash, image->ending);
    cudalog_buffer out = cudalog_buffer_over(path, PATH_MAX);
    cudalog_put_joined_path(&out, folder, name);
    cudalog_buffer_end(&out);

    DIR *const listing = opendir(folder);
    if (listing == NULL) {
        return errno;
    }
    lock(dirfd(listing));
    int error = store_in(listing, name, image);
    if (error == 0) {
        make_name(name, hash, ".log");
        error = write_file(dirfd(listing), name, log, strlen(log));
    }
    flock(dirfd(listing), LOCK_UN); /* a child forked meanwhile shares the lock */
    closedir(listing);
    return error;
}
