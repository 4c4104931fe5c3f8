#ifndef CUDALOG_FACTS_BUDGET_H
#define CUDALOG_FACTS_BUDGET_H

/* The shares of the 256 MB in which a report is made. Those for reading are given back before those
 * for judging are taken. */
enum {
    CUDALOG_ROOM_FOR_FACTS = 200 << 20, /* with what judging them will take */
    CUDALOG_BYTES_PER_PROCESS = 256, /* these two are what job/ and findings/ will need for one */
    CUDALOG_BYTES_PER_FAILURE = 400,

    /* Within that. Each reserve is spent once on each of its two uses. */
    CUDALOG_ROOM_FOR_FAILURES = 36 << 20,
    CUDALOG_RESERVE_FOR_FAILURES = 4 << 20, /* for earlier ones of a code, and for new codes */
    CUDALOG_RESERVE_FOR_SCOPES = 4 << 20,   /* for any, and for the earliest of a failure */

    /* While a file is read. */
    CUDALOG_ROOM_FOR_JSON_LINE = 12 << 20,
    CUDALOG_ROOM_FOR_PRINTED = 24 << 20,
    CUDALOG_ROOM_FOR_BARE_LINES = 32 << 20,

    /* While the job is worked out. */
    CUDALOG_ROOM_FOR_NOTICES = 16 << 20, /* for their calls, and as much for their claims */
    CUDALOG_ROOM_FOR_COPIES = 24 << 20,
    CUDALOG_ROOM_FOR_RESTARTS = 24 << 20 /* for processes beyond the first of each writer */
};

#endif
