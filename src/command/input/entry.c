#include "command/input/entry.h"

#include "library/base/scan.h"
#include "library/record/text.h"

void cudalog_read_notice_words(cudalog_entry *notice) {
    const char *at = notice->record.text;
    uint64_t count;
    if (!cudalog_scan_literal(&at, CUDALOG_NOTICE_HELD) || !cudalog_scan_number(&at, &count)) {
        return;
    }
    notice->notice.other_causes = cudalog_scan_literal(&at, CUDALOG_NOTICE_ALIKE);
    if ((notice->notice.other_causes || cudalog_scan_literal(&at, CUDALOG_NOTICE_REPEATS)) &&
        cudalog_scan_number(&at, &notice->notice.sequence) && cudalog_scan_literal(&at, ": ")) {
        notice->record.cause = at;
    }
}

void cudalog_entry_reset(cudalog_entry *entry, cudalog_form form) {
    entry->kind = CUDALOG_FACT_MESSAGE;
    entry->form = form;
    entry->record = cudalog_blank;
    entry->record.severity = CUDALOG_SEVERITY_ERROR;
    entry->host = "";
    entry->speaker.rank = entry->speaker.local_rank = CUDALOG_UNKNOWN;
    entry->speaker.is_weak = false;
    entry->speaker.label[0] = '\0';
    entry->attempt = (cudalog_attempt_name){.job = ""};
    entry->notice.sequence = 0;
    entry->notice.of_messages = entry->notice.other_causes = false;
    entry->quoted_line = NULL;
    entry->unended = false;
}
