/* The lines that the driver logged while we did not listen, from its own buffer. All calls need the
 * control lock, and no other of ours. */
#ifndef CUDALOG_SOURCES_BACKLOG_H
#define CUDALOG_SOURCES_BACKLOG_H

#include "library/record/record.h"

enum {
    CUDALOG_BACKLOG_LINES = 128 /* known drivers keep 100 */
};

typedef struct cudalog_backlog {
    uint32_t lost; /* to the buffer's rolling over */
    size_t count;
    struct cudalog_backlog_line {
        uint64_t time_ns;
        uint64_t thread; /* its pthread_t */
        cudalog_severity severity;
        const char *text;
    } lines[CUDALOG_BACKLOG_LINES];
    char text[64 * 1024]; /* NVIDIA documents 25,600 bytes as the most */
} cudalog_backlog;

/* Before the first line is let in, and after the last. */
void cudalog_backlog_listening_begins(void);
void cudalog_backlog_listening_ends(void);

/* Gives what was logged between those two, until it is forgotten. */
void cudalog_backlog_read(cudalog_backlog *out);
void cudalog_backlog_forget(void);

#endif
