/* The parts of reader.c: from a file to lines, from a line to an entry, and from that to a fact. */
#ifndef CUDALOG_INPUT_PARTS_H
#define CUDALOG_INPUT_PARTS_H

#include "command/facts/facts.h"
#include "command/input/entry.h"

#include <jansson.h>
#include <zlib.h>

/* lines.c: cuts a stream into lines, in fixed memory. */

enum {
    CUDALOG_LONGEST_LINE = 1 << 20
};

typedef struct cudalog_text_line {
    char *text;    /* terminated, and may be changed; NULL for a line that is too long */
    size_t number; /* from 1 */
    bool ended;    /* false for a last line with no line ending */
} cudalog_text_line;

typedef void (*cudalog_line_handler)(void *context, cudalog_text_line line);

/* Hands over each line that is not empty. LF, CR (progress bars) and NUL (the holes that
 * copytruncate leaves) all end one. UTF-16 with a byte-order mark is converted.
 * Returns NULL, or why it stopped before the end. */
const char *cudalog_each_line(gzFile input, cudalog_line_handler handle, void *context);

/* Removes the colours of a saved terminal, the no-break spaces of a copy from a web page, a
 * byte-order mark, and the spaces that padded the line. */
void cudalog_tidy_line(char *line);

/* pretty.c: joins the lines of an indented JSON object, as jq, journalctl and notebooks write. */

/* Set the first two; the rest starts as zero. */
typedef struct cudalog_joiner {
    cudalog_line_handler handle;
    void *context;
    char *text;
    size_t length;
    size_t first_number;
    size_t depth;
} cudalog_joiner;

/* Passes on each tidy line, or an object's lines as one. The lines of an object that is unfinished,
 * or longer than a line may be, are passed on singly. */
void cudalog_join_line(cudalog_joiner *joiner, cudalog_text_line line);

/* Passes on what it holds, and frees its memory. */
void cudalog_joiner_finish(cudalog_joiner *joiner);

/* envelope.c: finds what JSON holds: cudalog's own records, and the text that a collector or a
 * notebook has wrapped, under whatever key and however deep. */

typedef struct cudalog_envelope_reader {
    void (*on_record)(void *context, const json_t *record);
    void (*on_text)(void *context, char *text); /* it may change the text, and open envelopes */
    void *context;
} cudalog_envelope_reader;

/* Reads the JSON value at the start of `text`. Returns its length, or 0 if there is none. */
size_t cudalog_open_envelope(const char *text, const cudalog_envelope_reader *reader);

/* Reads one line out of an indented object or array: `"key": "text",` or `"text",`. */
bool cudalog_open_fragment(const char *line, const cudalog_envelope_reader *reader);

/* json_record.c: cudalog's JSON Lines, as src/library/record/json.c writes them. */

/* Whether it is of a format version that we do not know. */
bool cudalog_is_newer_record(const json_t *object);

/* False for a kind that we do not know. The entry points into the object. */
bool cudalog_read_json_record(const json_t *object, cudalog_entry *out);

/* text_parts.c: takes apart a line of text, in place. */

/* Undoes the escapes of our text log, and returns the text. A \x00 becomes a space, so that the
 * result is one string. */
char *cudalog_unescape(char *text);

/* Ends the text at the first `separator`, and returns what follows it, or NULL. */
char *cudalog_split_at(char *text, const char *separator);

/* From "MODULE+0xOFFSET < ..." and "FILE:LINE in FUNCTION < ...". Either may be NULL. The frames
 * are in the pool, and their strings stay where they were read. */
cudalog_caller cudalog_read_text_stacks(char *native, char *python);

/* text_tracked.c: what tracking added to an incident: see library/record/tracked.h. */

/* `parts` is "| PART | PART", and is changed. Unless the hint followed them, the line may have been
 * cut before the guilty launch, and so none is read. */
void cudalog_read_text_tracked(char *parts, bool hint_followed, cudalog_entry *out);

/* text_record.c: cudalog's text lines, as src/library/record/text.c writes them. */

/* The first "[CUDA Driver] ", or the like of another source. NULL if there is none. */
char *cudalog_find_text_mark(char *text);

/* If it reads a record, it changes the line, and the entry points into it. An incident that was
 * pasted without its time and process is read as CUDALOG_FORM_BARE. */
bool cudalog_read_text_record(char *line, char *mark, cudalog_entry *out);

/* nvidia_lines.c: the driver's lines, where a mark shows them: in its own log, or from a debugger.
 *
 * CUDA_LOG_FILE gets "[06:02:04.214][139799515092800][CUDA][E] text": a local time with no date, no
 * process, and a thread that is not the kernel's id. The driver expands no %p in the path, and says
 * nothing when the path is bad or the disk is full.
 *
 * NVIDIA's libraries too print lines by themselves into a job's output. */

/* If it reads an incident, the entry points into the line. */
bool cudalog_read_library_line(const char *line, cudalog_entry *out);

/* NULL if the text has none. */
char *cudalog_find_driver_mark(char *text);

/* If it reads a message, it changes the line, and the entry points into it. `latest_ns` belongs to
 * the file, and starts as 0: the days that pass in it are counted there. */
bool cudalog_read_driver_line(char *line, char *mark, uint64_t *latest_ns, cudalog_entry *out);

/* If the text begins with "Returning N (NAME) from API", ends it there. */
void cudalog_trim_result_line(char *text);

/* bare_lines.c: the driver's lines where nothing marks them: quoted in an exception, or amid other
 * output. A result line is known by its form. A line before it is its cause only if something
 * vouches for that: a quote's heading above it, "what():" before it, or words that we know. */

/* Set the first two; the rest starts as zero. */
typedef struct cudalog_bare_lines {
    void (*handle)(void *context, cudalog_entry *entry);
    void *context;
    cudalog_map speakers;
    cudalog_map texts;
    size_t waiting;   /* how many speakers are in a quote, or have printed what may be a cause */
    bool lost_causes; /* too many waited at once */
} cudalog_bare_lines;

/* Takes each line in which no other reader found a record, and may change it. */
void cudalog_read_bare_line(cudalog_bare_lines *lines, char *line);

void cudalog_bare_lines_finish(cudalog_bare_lines *lines);

/* append.c: keeps the entries of one file as facts. */

/* Set the first three; the rest starts as zero. */
typedef struct cudalog_appender {
    cudalog_facts *facts;
    cudalog_input_file *file;
    const cudalog_rules *rules; /* that make saved incidents routine */
    uint64_t entries;
    cudalog_writer *writer; /* of the latest */
} cudalog_appender;

void cudalog_append_entry(cudalog_appender *self, cudalog_entry *entry);

#endif
