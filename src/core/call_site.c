#include "core/call_site.h"

#include "base/buffer.h"
#include "incident/line.h"
#include "sources/driver.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <limits.h>
#include <link.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    MAX_UNWOUND = 160,
    MAX_MODULES = 256
};

typedef struct {
    uintptr_t address;
    uintptr_t bias;   /* how far the module lies from the addresses in its file */
    const char *name; /* as the loader has it, "" for the program; NULL if no module holds it */
} place;

typedef struct {
    const char *loader_name;
    const char *path;
    bool is_python;
} module;

/* All guarded by the dispatch lock. Names are copied, and never dropped, because a queued record
 * can outlive the module that it names. */
static module modules[MAX_MODULES];
static size_t module_count;
static char names[64 * 1024];
static size_t names_used;
static cudalog_frame frames[CUDALOG_MAX_FRAMES];

static atomic_bool prepared;

/* dladdr takes the loader's main lock, and so deadlocks in the callback against a dlopen whose
 * constructor fails a CUDA call. Neither way below takes that lock. The first takes none at all, so
 * it cannot leave one held in a forked child. */
#ifdef CUDALOG_HAVE_DL_FIND_OBJECT
static place locate(void *address) {
    struct dl_find_object found;
    if (_dl_find_object(address, &found) != 0) {
        return (place){(uintptr_t)address, 0, NULL};
    }
    return (place){(uintptr_t)address, found.dlfo_link_map->l_addr, found.dlfo_link_map->l_name};
}
#else
static int try_module(struct dl_phdr_info *info, size_t size, void *context) {
    (void)size;
    place *const found = context;
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *const segment = &info->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            found->address - (info->dlpi_addr + segment->p_vaddr) < segment->p_memsz) {
            found->bias = info->dlpi_addr;
            found->name = info->dlpi_name;
            return 1;
        }
    }
    return 0;
}

static place locate(void *address) {
    place found = {(uintptr_t)address, 0, NULL};
    dl_iterate_phdr(try_module, &found);
    return found;
}
#endif

static void put_path(cudalog_buffer *out, const char *loader_name) {
    static char path[PATH_MAX];
    if (loader_name[0] == '\0') {
        const ssize_t length = readlink("/proc/self/exe", path, sizeof path);
        cudalog_put_bytes(out, path, length > 0 ? (size_t)length : 0);
    } else if (loader_name[0] != '/' && getcwd(path, sizeof path) != NULL) {
        cudalog_put(out, path);
        cudalog_put_char(out, '/');
    }
    cudalog_put(out, loader_name);
}

/* NULL if the table is full. */
static const module *module_named(const char *loader_name) {
    for (size_t i = 0; i < module_count; i++) {
        if (strcmp(modules[i].loader_name, loader_name) == 0) {
            return &modules[i];
        }
    }
    cudalog_buffer out = cudalog_buffer_over(names + names_used, sizeof names - names_used);
    put_path(&out, loader_name);
    if (module_count == MAX_MODULES || !cudalog_buffer_fits(&out)) {
        return NULL;
    }
    names_used += cudalog_buffer_end(&out) + 1;
    const char *const file = basename(out.data);
    modules[module_count] = (module){
        .loader_name = out.data + out.length - strlen(loader_name), /* the path ends with it */
        .path = out.data,
        .is_python = cudalog_starts_with(file, "python") || cudalog_starts_with(file, "libpython")};
    atomic_signal_fence(memory_order_release); /* for a fork on another thread */
    return &modules[module_count++];
}

void cudalog_call_sites_prepare(void) {
    void *address;
    if (!prepared && backtrace(&address, 1) > 0) {
        prepared = true;
    }
}

void cudalog_call_site_capture(cudalog_record *incident) {
    static void *addresses[MAX_UNWOUND];
    const int unwound = prepared ? backtrace(addresses, MAX_UNWOUND) : 0;
    const char *const driver = locate(cudalog_driver_address()).name;
    bool past_our_frames = false; /* told by the driver's, since we may be part of the program */
    bool in_python = false;
    size_t depth = 0;
    for (int i = 0; i < unwound && depth < CUDALOG_MAX_FRAMES; i++) {
        /* One byte before the return address is inside the call, and so on the call's line. */
        const place frame = locate((char *)addresses[i] - 1);
        if (frame.name == driver || !past_our_frames) {
            past_our_frames = past_our_frames || frame.name == driver;
            continue;
        }
        const module *const holder = frame.name != NULL ? module_named(frame.name) : NULL;
        const bool is_python = holder != NULL && holder->is_python;
        if (!(is_python && in_python)) {
            frames[depth++] =
                (cudalog_frame){holder != NULL ? holder->path : "?", frame.address - frame.bias};
        }
        in_python = is_python;
    }
    incident->call_site = frames;
    incident->call_site_depth = depth;
}
