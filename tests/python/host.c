/* Embeds Python, loaded late and privately: host LIBPYTHON CODE. It fails a driver call before the
 * interpreter is loaded, before it starts, outside any Python code, and after it has ended. */
#include "calls.h"

#include <dlfcn.h>
#include <stdio.h>

#define PYTHON_CALL(type, name) (__extension__(type) dlsym(python, name))

int main(int argc, char **argv) {
    fail_call();
    void *const python = argc == 3 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
    if (python == NULL) {
        (void)fputs("usage: host LIBPYTHON CODE\n", stderr);
        return 2;
    }
    fail_call();
    PYTHON_CALL(void (*)(void), "Py_Initialize")();
    fail_call();
    const int status = PYTHON_CALL(int (*)(const char *), "PyRun_SimpleString")(argv[2]);
    PYTHON_CALL(void (*)(void), "Py_Finalize")();
    fail_call();
    dlclose(python);
    fail_call();
    return status;
}
