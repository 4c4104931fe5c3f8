#include "library/os/files.h"

#include "library/base/path.h"
#include "library/os/clock.h"
#include "library/os/windows/win32.h"

#define LONG_PATH L"\\\\?\\"
#define DEVICE L"\\\\.\\"

enum {
    SHARE_ALL = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
    IRREGULAR = FILE_ATTRIBUTE_DIRECTORY | FILE_ATTRIBUTE_REPARSE_POINT
};

typedef struct {
    wchar_t text[CUDALOG_PATH_SIZE + 8];
} wide_path;

/* With a prefix, a whole path may be longer than MAX_PATH. The names of devices, such as NUL, get
 * theirs too. After an error it is "", which names nothing. */
static const wchar_t *resolve(const char *path, wide_path *out) {
    wchar_t given[CUDALOG_PATH_SIZE];
    wchar_t *const whole = out->text + wcslen(LONG_PATH L"UNC");
    const DWORD length = cudalog_widen(path, given, CUDALOG_PATH_SIZE)
                             ? GetFullPathNameW(given, CUDALOG_PATH_SIZE, whole, NULL)
                             : 0;
    if (length == 0 || length >= CUDALOG_PATH_SIZE) {
        return L"";
    }
    if (wcsncmp(whole, LONG_PATH, 4) == 0 || wcsncmp(whole, DEVICE, 4) == 0) {
        return whole;
    }
    const wchar_t *const prefix = whole[0] == L'\\' ? LONG_PATH L"UNC" : LONG_PATH;
    return wmemcpy(whole + (whole[0] == L'\\') - wcslen(prefix), prefix, wcslen(prefix));
}

static int open_as(const wchar_t *path, DWORD access, DWORD how, DWORD flags, cudalog_file *out) {
    *out = (cudalog_file)CreateFileW(path, access, SHARE_ALL, NULL, how, flags, NULL);
    return *out != CUDALOG_NO_FILE ? 0 : cudalog_last_error();
}

/* Without the right to write anywhere else, each write goes to the file's end as one piece. */
int cudalog_open_to_append(const char *path, bool may_create, cudalog_file *out) {
    wide_path room;
    const wchar_t *const whole = resolve(path, &room);
    const bool is_device = wcsncmp(whole, DEVICE, 4) == 0;
    return open_as(whole, is_device ? GENERIC_WRITE : FILE_APPEND_DATA | FILE_READ_ATTRIBUTES,
                   may_create && !is_device ? OPEN_ALWAYS : OPEN_EXISTING, 0, out);
}

int cudalog_create_new(const char *path, cudalog_file *out) {
    wide_path room;
    return open_as(resolve(path, &room), GENERIC_WRITE, CREATE_NEW, 0, out);
}

int cudalog_close(cudalog_file file) {
    return CloseHandle((HANDLE)file) ? 0 : cudalog_last_error();
}

bool cudalog_examine_file(cudalog_file file, cudalog_file_facts *out) {
    const DWORD type = GetFileType((HANDLE)file);
    BY_HANDLE_FILE_INFORMATION facts;
    FILE_STANDARD_INFO standard;
    *out = (cudalog_file_facts){0};
    if (type != FILE_TYPE_DISK) {
        return type != FILE_TYPE_UNKNOWN;
    }
    if (!GetFileInformationByHandle((HANDLE)file, &facts) ||
        !GetFileInformationByHandleEx((HANDLE)file, FileStandardInfo, &standard, sizeof standard)) {
        return false;
    }
    /* The index tells files apart well enough. Wine forgets the volume of one that was moved. */
    *out = (cudalog_file_facts){0,
                                (uint64_t)facts.nFileIndexHigh << 32 | facts.nFileIndexLow,
                                (uint64_t)standard.EndOfFile.QuadPart,
                                (facts.dwFileAttributes & IRREGULAR) == 0,
                                standard.Directory,
                                standard.DeletePending || standard.NumberOfLinks == 0};
    return true;
}

/* It opens no more than it must. A pipe would take that for another client, and an open file cannot
 * be replaced: not even at exit, after Windows has killed the thread that opened it. */
bool cudalog_examine_path(const char *path, bool follows_links, cudalog_file_facts *out) {
    wide_path room;
    const wchar_t *const whole = resolve(path, &room);
    *out = (cudalog_file_facts){0};
    if (wcsncmp(whole, DEVICE, 4) == 0) {
        return true;
    }
    if (!follows_links) {
        const DWORD attributes = GetFileAttributesW(whole);
        out->is_regular = (attributes & IRREGULAR) == 0;
        out->is_folder = (attributes & FILE_ATTRIBUTE_DIRECTORY) != 0;
        return attributes != INVALID_FILE_ATTRIBUTES;
    }
    cudalog_file file;
    if (open_as(whole, FILE_READ_ATTRIBUTES, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, &file) !=
        0) {
        return false;
    }
    const bool is_known = cudalog_examine_file(file, out);
    cudalog_close(file);
    return is_known;
}

/* A file cannot be replaced while it is open, as a scraper or a virus scanner has it for a moment.
 */
int cudalog_rename(const char *from, const char *to, bool may_wait) {
    const cudalog_deadline deadline = cudalog_deadline_in(may_wait ? CUDALOG_SECOND : 0);
    wide_path rooms[2];
    const wchar_t *const paths[] = {resolve(from, &rooms[0]), resolve(to, &rooms[1])};
    while (!MoveFileExW(paths[0], paths[1], MOVEFILE_REPLACE_EXISTING)) {
        const int error = cudalog_last_error();
        if ((error != ERROR_ACCESS_DENIED && error != ERROR_SHARING_VIOLATION) ||
            cudalog_time_left(deadline) == 0) {
            return error;
        }
        Sleep(1);
    }
    return 0;
}

void cudalog_remove(const char *path) {
    wide_path room;
    DeleteFileW(resolve(path, &room));
}

/* The handle may only append. The next line begins with a line's end instead. */
bool cudalog_take_back(cudalog_file file, uint64_t size, uint64_t bytes) {
    (void)file, (void)size, (void)bytes;
    return false;
}

bool cudalog_files_have_limit(void) {
    return false;
}

bool cudalog_follow_links(const char *path, char *target, size_t size) {
    wide_path room;
    cudalog_file file;
    if (open_as(resolve(path, &room), FILE_READ_ATTRIBUTES, OPEN_EXISTING, 0, &file) != 0) {
        return false;
    }
    const DWORD length = GetFinalPathNameByHandleW((HANDLE)file, room.text, CUDALOG_PATH_SIZE, 0);
    cudalog_close(file);
    if (length == 0 || length >= CUDALOG_PATH_SIZE) { /* as on some RAM disks */
        return cudalog_copy_string(target, size, path);
    }
    cudalog_buffer out = cudalog_buffer_over(target, size);
    cudalog_put_wide(&out, room.text);
    cudalog_buffer_end(&out);
    return cudalog_buffer_fits(&out);
}

void cudalog_list_folder(const char *folder, void (*visit)(void *context, const char *name),
                         void *context) {
    wide_path room;
    char text[CUDALOG_PATH_SIZE];
    cudalog_buffer out = cudalog_buffer_over(text, sizeof text);
    cudalog_put(&out, folder);
    cudalog_put_char(&out, '*');
    cudalog_buffer_end(&out);
    WIN32_FIND_DATAW found;
    const HANDLE listing = FindFirstFileW(resolve(text, &room), &found);
    if (listing == INVALID_HANDLE_VALUE) {
        return;
    }
    do {
        out = cudalog_buffer_over(text, sizeof text);
        cudalog_put_wide(&out, found.cFileName);
        cudalog_buffer_end(&out);
        visit(context, text);
    } while (FindNextFileW(listing, &found));
    FindClose(listing);
}

/* "C:log" starts from that drive's working folder, and "\log" from the root of the working drive.
 */
const char *cudalog_put_start_of_path(cudalog_buffer *out, const char *path) {
    if (cudalog_is_windows_path(path) || strncmp(path, "//", 2) == 0) {
        return path;
    }
    const size_t skipped =
        path[0] != '\0' && path[1] == ':' ? 2 : path[0] == '\\' || path[0] == '/';
    const wchar_t start[] = {skipped != 0 ? (wchar_t)path[0] : L'.', skipped == 2 ? L':' : 0, 0};
    wchar_t folder[CUDALOG_PATH_SIZE];
    const DWORD length = GetFullPathNameW(start, CUDALOG_PATH_SIZE, folder, NULL);
    if (length == 0 || length >= CUDALOG_PATH_SIZE) {
        return NULL;
    }
    cudalog_put_wide(out, folder);
    cudalog_put(out, folder[length - 1] != L'\\' ? "\\" : "");
    return path + skipped;
}
