#include "incident/history.h"

#include "base/escape.h"

/* Results that the runtime gives for a driver call that failed with another code. All other codes
 * that the two share have the same number. */
static const struct {
    int runtime;
    int32_t driver;
    bool of_launch;
} RENUMBERED[] = {
    {9, 1, true},     /* cudaErrorInvalidConfiguration: the launch had an INVALID_VALUE */
    {13, 500, false}, /* cudaErrorInvalidSymbol: NOT_FOUND */
    {98, 500, false}, /* cudaErrorInvalidDeviceFunction: NOT_FOUND, */
    {98, 400, true},  /* or the launch had an INVALID_HANDLE */
};

void cudalog_history_add(cudalog_history *history, const cudalog_record *incident,
                         const cudalog_root_note *root) {
    if (incident->code == 0) {
        return;
    }
    cudalog_memo *memo = &history->memos[CUDALOG_HISTORY_CODES];
    if (incident->role != CUDALOG_ROLE_ROUTINE) {
        memo = &history->memos[0];
        for (size_t i = 1; i < CUDALOG_HISTORY_CODES && memo->code != incident->code; i++) {
            cudalog_memo *const other = &history->memos[i];
            if (other->code == incident->code || other->sequence < memo->sequence) {
                memo = other;
            }
        }
    }
    memo->sequence = incident->sequence;
    memo->code = incident->code;
    memo->role = incident->role;
    memo->of_launch = cudalog_starts_with(incident->api, "cuLaunch");
    memo->hint = incident->hint;
    memo->length = incident->length;
    memcpy(memo->sentence, incident->text, incident->length);
    if (incident->role == CUDALOG_ROLE_FOLLOW_ON) {
        memo->root = *root;
    }
}

static bool answers(const cudalog_memo *memo, int result) {
    for (size_t i = 0; i < CUDALOG_COUNT_OF(RENUMBERED); i++) {
        if (RENUMBERED[i].runtime == result && RENUMBERED[i].driver == memo->code &&
            (memo->of_launch || !RENUMBERED[i].of_launch)) {
            return true;
        }
    }
    /* cudaErrorDevicesUnavailable: no new context can be made after a sticky fault. */
    const cudalog_record fault = {.code = memo->code, .cause = ""};
    return memo->code == result || (result == 46 && cudalog_is_sticky(&fault));
}

static void put_memo(cudalog_buffer *out, const cudalog_memo *memo, int32_t tid) {
    const char *hint = memo->hint;
    cudalog_put_escaped(out, memo->sentence, memo->length, 0);
    if (memo->role == CUDALOG_ROLE_FOLLOW_ON) {
        cudalog_put(out, ". It follows from an earlier failure");
        if (memo->root.tid != tid) {
            cudalog_put(out, " on thread ");
            cudalog_put_signed(out, memo->root.tid);
        }
        cudalog_put(out, ": ");
        cudalog_put_text(out, memo->root.sentence);
        hint = memo->root.hint;
    }
    if (hint[0] != '\0') {
        cudalog_put(out, ". Hint: ");
        cudalog_put(out, hint);
    }
}

void cudalog_history_explain(cudalog_history *history, int result, uint64_t after, int32_t tid,
                             cudalog_buffer *out) {
    const cudalog_memo *best = NULL;
    for (size_t i = 0; i < CUDALOG_COUNT_OF(history->memos); i++) {
        const cudalog_memo *const memo = &history->memos[i];
        if (memo->sequence > after && answers(memo, result) &&
            (best == NULL ||
             (memo->role != CUDALOG_ROLE_ROUTINE && memo->sequence > best->sequence))) {
            best = memo;
        }
    }
    if (best == NULL) {
        return;
    }
    put_memo(out, best, tid);
    for (size_t i = 0; cudalog_buffer_fits(out) && i < CUDALOG_COUNT_OF(history->memos); i++) {
        if (answers(&history->memos[i], result)) {
            history->memos[i].sequence = 0;
        }
    }
}

void cudalog_history_clear(cudalog_history *history) {
    for (size_t i = 0; i < CUDALOG_COUNT_OF(history->memos); i++) {
        if (history->memos[i].sequence != 0) { /* reading leaves an untouched page unmapped */
            history->memos[i].sequence = 0;
        }
    }
}
