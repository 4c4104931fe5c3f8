/* The driver's own format: "[06:02:04.214][139799515092800][CUDA][E] text". */
#include "base/buffer.h"
#include "base/hash.h"
#include "report/entry.h"
#include "report/scan.h"

/* Only a launcher's prefix can tell the ranks of such a log apart: "[rank3]:", "[default3]:",
 * "[1,3]<stderr>:", or srun's "3: ". */
static int32_t rank_in_prefix(const char *line, const char *end) {
    static const char *const OPENINGS[] = {"[rank", "[default"};
    int32_t rank;
    for (size_t i = 0; i < CUDALOG_COUNT_OF(OPENINGS); i++) {
        const char *at = memmem(line, (size_t)(end - line), OPENINGS[i], strlen(OPENINGS[i]));
        if (at != NULL && cudalog_scan_literal(&at, OPENINGS[i]) &&
            cudalog_scan_int32(&at, &rank) && *at == ']') {
            return rank;
        }
    }
    const char *at = memmem(line, (size_t)(end - line), "]<std", 5);
    at = at != NULL ? memrchr(line, ',', (size_t)(at - line)) : NULL;
    if (at != NULL && cudalog_scan_literal(&at, ",") && cudalog_scan_int32(&at, &rank)) {
        return rank;
    }
    at = line + strspn(line, " ");
    return cudalog_scan_int32(&at, &rank) && cudalog_scan_literal(&at, ": ") ? rank
                                                                             : CUDALOG_UNKNOWN;
}

cudalog_parsed cudalog_read_driver(const char *line, const char *mark, cudalog_entry *out) {
    const char *const thread = memrchr(line, '[', (size_t)(mark - line));
    const char *const start = thread != NULL ? memrchr(line, '[', (size_t)(thread - line)) : NULL;
    if (start == NULL) {
        return CUDALOG_PARSED_NOTHING;
    }
    cudalog_entry_reset(out, CUDALOG_LOG_DRIVER);
    cudalog_record *const message = &out->record;
    const char *at = start + 1;
    const char *const level = mark + strlen(CUDALOG_DRIVER_MARK);
    if (!cudalog_scan_time_of_day(&at, &message->time_ns) || at + 1 != thread || level[0] == '\0' ||
        level[1] != ']') {
        return CUDALOG_PARSED_NOTHING;
    }
    message->severity = level[0] == 'W' ? CUDALOG_SEVERITY_WARNING : CUDALOG_SEVERITY_ERROR;
    /* The field is no kernel thread id, and is too wide for one. */
    message->tid = (int32_t)(cudalog_hash_bytes(0, thread, (size_t)(mark - thread)) >> 33) | 1;
    message->text = level + (level[2] == ' ' ? 3 : 2);
    message->length = strlen(message->text);
    out->rank = rank_in_prefix(line, start);
    return CUDALOG_PARSED_ENTRY;
}
