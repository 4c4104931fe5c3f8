#include "command/cli/prerequisites.h"
#include "command/cli/run/parts.h"
#include "command/common/terminal.h"
#include "command/common/text.h"
#include "library/lifecycle/injection.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The driver loads the library in the first cuInit that has valid flags. It passes over a longer
 * path in silence, as it does a library that is missing. */
enum {
    LONGEST_INJECTION_PATH = 1023
};

static const char *why_no_injection(const char *library) {
    return cudalog_profiler_holds_injection() ? "a profiler holds " CUDALOG_INJECTION_VARIABLE
           : strlen(library) > LONGEST_INJECTION_PATH
               ? "the driver cannot inject from a path of over 1023 bytes; move cudalog"
               : NULL;
}

static const char *why_no_preload(const char *library) {
    return strpbrk(library, " :") != NULL
               ? "LD_PRELOAD cannot take a path with a space or a colon; move cudalog"
               : NULL;
}

static void set_preloads(const char *first, const char *second) {
    cudalog_set_list("LD_PRELOAD", first, second);
    /* AddressSanitizer ends a program in which its own library is not the first to be loaded. */
    cudalog_set_list("ASAN_OPTIONS", "verify_asan_link_order=0", getenv("ASAN_OPTIONS"));
}

/* It comes first, since another wrapper of dlsym may go straight to the C library's. An outer run
 * may have put it there. Without it, the injected library turns to CUPTI. */
static void preload_front(const char *library) {
    const char *const others = getenv("LD_PRELOAD");
    const char *const front =
        cudalog_sprint("%.*s" CUDALOG_FRONT_LIBRARY, (int)(basename(library) - library), library);
    if ((others == NULL || strstr(others, CUDALOG_FRONT_LIBRARY) == NULL) &&
        why_no_preload(front) == NULL && access(front, R_OK) == 0) {
        set_preloads(front, others);
    }
}

static void preload(const char *library) {
    set_preloads(getenv("LD_PRELOAD"), cudalog_injection_is_preloaded() ? NULL : library);
    if (!cudalog_profiler_holds_injection()) {
        unsetenv(CUDALOG_INJECTION_VARIABLE); /* an outer run may have set it */
    }
}

cudalog_attachment cudalog_attach(cudalog_attachment wanted, bool with_front) {
    const char *const library = cudalog_find_injection_library();
    if (library == NULL) {
        cudalog_say(CUDALOG_INJECTION_LIBRARY,
                    "not found; keep the install's lib folder beside its bin folder");
        return CUDALOG_ATTACH_NONE;
    }
    if (with_front) {
        preload_front(library);
    }
    const char *const no_injection = why_no_injection(library);
    const char *const no_preload = why_no_preload(library);
    const bool may_inject = wanted != CUDALOG_ATTACH_PRELOAD;
    const bool may_preload = wanted != CUDALOG_ATTACH_INJECTION;
    const bool can_inject = may_inject && no_injection == NULL;
    const bool can_preload = may_preload && no_preload == NULL;

    if (can_preload && (!can_inject || cudalog_injection_is_preloaded())) {
        preload(library);
        return CUDALOG_ATTACH_PRELOAD;
    }
    if (can_inject) {
        setenv(CUDALOG_INJECTION_VARIABLE, library, 1);
        return CUDALOG_ATTACH_INJECTION;
    }
    if (may_inject) {
        cudalog_say(library, no_injection);
    }
    if (may_preload) {
        cudalog_say(library, no_preload);
    }
    return CUDALOG_ATTACH_NONE;
}
