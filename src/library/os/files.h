/* Files, by paths in UTF-8. What returns an int gives 0, or one of the system's error codes. */
#ifndef CUDALOG_OS_FILES_H
#define CUDALOG_OS_FILES_H

#include "library/base/buffer.h"
#include "library/os/system.h"

typedef struct cudalog_file_facts {
    uint64_t device; /* these two tell one file from another */
    uint64_t number;
    uint64_t size;
    bool is_regular;
    bool is_folder;
    bool is_deleted;
} cudalog_file_facts;

/* Others may read, move or delete the file meanwhile, and no child inherits it. */
int cudalog_open_to_append(const char *path, bool may_create, cudalog_file *out);
int cudalog_create_new(const char *path, cudalog_file *out);
int cudalog_close(cudalog_file file);

/* False if there is no such thing. Without following links, only its kind may be told. */
bool cudalog_examine_file(cudalog_file file, cudalog_file_facts *out);
bool cudalog_examine_path(const char *path, bool follows_links, cudalog_file_facts *out);

/* It replaces what is there. On Windows a reader prevents that, and `may_wait` gives it a second.
 */
int cudalog_rename(const char *from, const char *to, bool may_wait);
void cudalog_remove(const char *path);

/* Cuts a file of that size short by the bytes that we appended last, unless another writer has
 * appended since. */
bool cudalog_take_back(cudalog_file file, uint64_t size, uint64_t bytes);

/* Whether a write that makes a file too large would raise a signal. */
bool cudalog_files_have_limit(void);

/* Gives the path that symbolic links at the end of `path` lead to, in `size` bytes at most. Returns
 * false where one names a descriptor, as /dev/stdout does: that file is not ours to rename. */
bool cudalog_follow_links(const char *path, char *target, size_t size);

/* Visits the name of each file in the folder, whose path ends in its separator. */
void cudalog_list_folder(const char *folder, void (*visit)(void *context, const char *name),
                         void *context);

/* Writes the folder that a relative path starts from, and gives the rest of that path. Writes
 * nothing for an absolute one. NULL, with the last error set, if that folder has no name. */
const char *cudalog_put_start_of_path(cudalog_buffer *out, const char *path);

#endif
