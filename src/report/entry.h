/* What one line of a log says, whatever its format. */
#ifndef CUDALOG_REPORT_ENTRY_H
#define CUDALOG_REPORT_ENTRY_H

#include "base/scan.h"
#include "incident/line.h"
#include "os/origin.h"

#include <cudalog/cudalog.h>

typedef enum cudalog_log_format {
    CUDALOG_LOG_JSON,
    CUDALOG_LOG_TEXT,
    CUDALOG_LOG_DRIVER /* no date, host or process; its time is that of the day */
} cudalog_log_format;

/* Its strings point into the line or the parser's memory, and last until the next line. An
 * incident's `text` is not used: the summary words it anew, the same for every format. */
typedef struct cudalog_entry {
    cudalog_log_format format;
    bool is_start; /* then only the record's time and pid apply */
    cudalog_record record;
    const char *host;
    const char *job;
    int32_t rank; /* these three may be CUDALOG_UNKNOWN */
    int32_t attempt;
    int32_t world_size;
    cudalog_frame frames[CUDALOG_MAX_FRAMES];
} cudalog_entry;

typedef enum cudalog_parsed {
    CUDALOG_PARSED_NOTHING,
    CUDALOG_PARSED_ENTRY,
    CUDALOG_PARSED_NEWER,  /* of a format version that we do not know */
    CUDALOG_PARSED_WRAPPED /* a collector's envelope: the line now holds what was inside */
} cudalog_parsed;

void cudalog_entry_reset(cudalog_entry *entry, cudalog_log_format format);

/* Each is given the line, and the place in it where its format's mark was found. */
cudalog_parsed cudalog_read_json(char *line, const char *brace, cudalog_entry *out);
cudalog_parsed cudalog_read_text(char *line, char *mark, cudalog_entry *out);
cudalog_parsed cudalog_read_driver(const char *line, const char *mark, cudalog_entry *out);

#define CUDALOG_DRIVER_MARK "][CUDA]["

#endif
