/* What one line says, whatever its format, before it is kept as a fact. */
#ifndef CUDALOG_INPUT_ENTRY_H
#define CUDALOG_INPUT_ENTRY_H

#include "command/facts/fact.h"
#include "library/record/builds.h"

enum {
    CUDALOG_MOST_PARENTS = 32,
    CUDALOG_LABEL_SIZE = 128
};

/* Who printed a line, as far as the prefix of a launcher or of grep tells. */
typedef struct cudalog_speaker {
    int32_t rank; /* either may be CUDALOG_UNKNOWN */
    int32_t local_rank;
    int32_t is_weak; /* "3: " or "a.log:" could be anything */
    char label[CUDALOG_LABEL_SIZE];
} cudalog_speaker;

/* Its strings last until the next line. An incident's `text` is not used: it is worded anew, the
 * same for every format. A message's `api` is that of the tag which some lines have. */
typedef struct cudalog_entry {
    cudalog_fact_kind kind;
    cudalog_form form;     /* JSON and TEXT stand for their messages too */
    cudalog_record record; /* of a start or an end, only the time and the pid apply */
    const char *host;
    cudalog_speaker speaker;
    cudalog_attempt_name attempt; /* of a start line or a text line */
    cudalog_start start;
    int32_t exit_status;
    struct {
        uint64_t sequence; /* of the record that it names, or 0 */
        bool of_messages;
        bool other_causes;
    } notice;
    cudalog_observation observation;
    const cudalog_printed_error *printed; /* or NULL */
    int32_t run;                          /* in its file */
    bool is_stray;    /* `cudalog run` heard it in that `attempt`, from no process that it knew */
    uint64_t repeats; /* how many lines it stands for */
    bool unended;     /* the last line of its file, with no line ending: it may be cut short */
    int32_t parents[CUDALOG_MOST_PARENTS + 1];
    cudalog_build builds[CUDALOG_MAX_BUILDS];
    cudalog_tracked_room room;
    cudalog_argument arguments[CUDALOG_MAX_ARGUMENTS];
} cudalog_entry;

/* Makes it an empty message. */
void cudalog_entry_reset(cudalog_entry *entry, cudalog_form form);

/* Sets what a printed block says, and leaves who said it. The entry points into it. False if it
 * says nothing. */
bool cudalog_set_printed(cudalog_entry *entry, const cudalog_printed *printed);

/* Takes what a notice names from its words, for text and for JSON that has no fields for it. The
 * record's `cause` becomes the notice's excerpt of what was held back. */
void cudalog_read_notice_words(cudalog_entry *notice);

static inline void cudalog_set_caller(cudalog_record *incident, cudalog_caller caller) {
    incident->call_site = caller.call_site;
    incident->call_site_depth = caller.call_site_depth;
    incident->python_frames = caller.python_frames;
    incident->python_depth = caller.python_depth;
}

static inline cudalog_tracked *cudalog_empty_tracked(cudalog_tracked_room *room) {
    room->tracked = (cudalog_tracked){
        .launches = room->launches, .launch_unknown = "", .holders = room->holders, .device = -1};
    return &room->tracked;
}

/* NULL if it says nothing. */
static inline const cudalog_tracked *cudalog_unless_empty(const cudalog_tracked *tracked) {
    return tracked->launch_count + tracked->requested_bytes != 0 ||
                   tracked->launch_unknown[0] != '\0' || tracked->released != CUDALOG_NOT_RELEASED
               ? tracked
               : NULL;
}

#endif
