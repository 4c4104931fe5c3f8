/* The dynamic loader. */
#ifndef CUDALOG_OS_LOADER_H
#define CUDALOG_OS_LOADER_H

#include "library/base/buffer.h"

/* The module, a program or shared library, that holds an address. */
typedef struct cudalog_place {
    uintptr_t address;
    uintptr_t bias;      /* how far the module lies from the addresses in its file */
    const char *name;    /* as the loader has it, "" for the program; NULL if no module holds it */
    const void *dynamic; /* on Linux, its dynamic section, or NULL */
    const void *frame_index; /* likewise, its .eh_frame_hdr section */
    uintptr_t start;         /* of a range around the address that is all this module's */
    uintptr_t size;
    uintptr_t return_slot; /* from cudalog_unwind: where the stack holds this address, or 0 */
} cudalog_place;

/* Preparing enters the loader, as pinning and cudalog_can_be_unloaded do. After any of them,
 * locating takes no lock, and so is safe in the driver's callback. */
void cudalog_prepare_locating(void);
cudalog_place cudalog_locate(const void *address);

/* Writes the absolute path of the file that is mapped at this address, if any. It takes no lock and
 * makes no malloc. Not reentrant. */
bool cudalog_put_mapped_path(cudalog_buffer *out, uintptr_t address);

/* Stops the module that holds cudalog from being unloaded. Enters the loader. */
void cudalog_pin_own_module(void);

/* Whether cudalog is a static copy in a plugin that is not pinned. Any other module counts as
 * pinned from now on. Enters the loader. */
bool cudalog_can_be_unloaded(void);
bool cudalog_is_pinned(void);

/* The rest is Linux's alone. */

/* Visits the program and the libraries that it names itself, which are never unloaded, until
 * `visit` returns true. Enters the loader. */
typedef bool (*cudalog_module_visitor)(cudalog_place module);
void cudalog_visit_linked_modules(cudalog_module_visitor visit);

typedef struct cudalog_range {
    uintptr_t start;
    uintptr_t end;
} cudalog_range;

/* The variables of the module that holds the address; empty if there are none. Enters the loader.
 */
cudalog_range cudalog_static_data_of(const void *address);

/* Whether dlmopen loaded cudalog apart from the program, with a libc of its own. Enters the loader.
 */
bool cudalog_is_loaded_apart(void);

/* Stops dlclose from unmapping the module with this name in the loader. Enters the loader. */
bool cudalog_pin_module(const char *name);

#endif
