/* The harness's part that is Linux's. tests/windows/harness.c is its twin. */
#include "harness.h"

#include <ftw.h>
#include <limits.h>

static char folder[PATH_MAX];

bool harness_prepare(void) {
    const char *const temporary = getenv("TMPDIR");
    (void)snprintf(folder, sizeof folder, "%s/cudalog-test-XXXXXX", temporary ? temporary : "/tmp");
    if (mkdtemp(folder) == NULL || chdir(folder) != 0) {
        perror(folder);
        return false;
    }
    return true;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    return remove(path);
}

void harness_clean_up(void) {
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

int in_child(void (*body)(void)) {
    (void)fflush(NULL);
    const pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        body();
        _exit(0);
    }
    int status = 0;
    while (waitpid(child, &status, 0) < 0) {
        assert_int_equal(errno, EINTR);
    }
    return status;
}
