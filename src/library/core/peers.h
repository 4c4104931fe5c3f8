/* The other copies of cudalog in this process that we know, and that are never unloaded. */
#ifndef CUDALOG_CORE_PEERS_H
#define CUDALOG_CORE_PEERS_H

#include "library/os/notes.h"

#include <cudalog/cudalog.h>

/* What one copy does for another. None of these passes its call on. A change needs a new type of
 * note in os/notes.c. */
typedef struct cudalog_copy {
    bool (*is_listening)(void);
    size_t (*explain)(int result, char *buffer, size_t size);
    void (*explain_clear)(void);
    cudalog_status (*scope_push)(const char *label);
    cudalog_status (*scope_pop)(void);
    void (*check_push)(const char *site);
    void (*check_pop)(const char *site);
    bool (*explain_check)(const char *site, int result, const void *caller, char *line,
                          size_t size);
} cudalog_copy;

enum {
    CUDALOG_MAX_PEERS = 4
};

/* Peers are only ever added. One that has never listened is NULL. */
extern CUDALOG_HIDDEN _Atomic size_t cudalog_peer_count;
const cudalog_copy *cudalog_peer(size_t index);

/* Does nothing for NULL, for one that is known, or past the limit. */
void cudalog_add_peer(cudalog_shared_word *word);

#endif
