/* What the library's tests use of POSIX, beyond what MinGW has. A test that needs something which
 * Windows lacks is skipped there. The library itself uses none of this. */
#ifndef TESTS_WINDOWS_POSIX_H
#define TESTS_WINDOWS_POSIX_H

#include <direct.h>
#include <io.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#ifdef __cplusplus
extern "C" {
#endif

int windows_lacks(const char *what);

int setenv(const char *name, const char *value, int replaces);
#define unsetenv(name) setenv((name), "", 1)
#define mkdir(path, mode) _mkdir(path)
#define PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP PTHREAD_RECURSIVE_MUTEX_INITIALIZER

#define SYS_gettid 0
long syscall(long only_gettid);

#define RTLD_NOW 0
void *dlopen(const char *path, int flags);
void *dlsym(void *library, const char *name);
char *dlerror(void);

/* Only the last two parts of a pattern may have wildcards. */
typedef struct {
    size_t gl_pathc;
    char *gl_pathv[128];
} glob_t;
int glob(const char *pattern, int flags, void *on_error, glob_t *out);
void globfree(glob_t *found);

#define fork() windows_lacks("fork")
static inline int wait(int *status) {
    return *status = fork();
}
#define WTERMSIG(status) (status)
#define symlink(target, path) windows_lacks("symbolic links without a privilege")
#define mkfifo(path, mode) windows_lacks("FIFOs")
#define openpty(reader, terminal, ...) (*(reader) = *(terminal) = windows_lacks("pseudoterminals"))
#undef pthread_sigmask
#define pthread_sigmask(how, set, before) (*(before) = (sigset_t)windows_lacks("signal masks"))
#define sigismember(set, signal) (*(set) != 0)
typedef int sigset_t;

typedef int regex_t;
#define regcomp(compiled, ...) (*(compiled) = windows_lacks("regex.h"))
#define regexec(compiled, text, ...) (*(compiled) + *(text))
#define regfree(compiled)
#define LOG_LOCAL0 0
#define LOG_ERR 3

#ifdef __cplusplus
}
#endif

#endif
