/* A look into modules as the loader has laid them out, and two small changes to them. */
#ifndef CUDALOG_INJECT_PATCH_LOADED_H
#define CUDALOG_INJECT_PATCH_LOADED_H

#include <link.h>
#include <stdbool.h>

typedef struct dl_phdr_info cudalog_module;
typedef void (*cudalog_any_function)(void);

/* Finds the module that holds this address. */
bool cudalog_module_at(const void *address, cudalog_module *out);

/* Whether any module calls a function of another whose name starts so. */
bool cudalog_any_module_imports(const char *prefix);

/* Makes this module, and no other, call `replacement` where it calls another module's `name`.
 * Returns whether any call was changed. */
bool cudalog_redirect_import(const cudalog_module *module, const char *name,
                             cudalog_any_function replacement);

/* Swaps the module's last constructor with *code, before the loader gets to it. */
bool cudalog_swap_last_constructor(const cudalog_module *module, cudalog_any_function *code);

#endif
