#include "report/input/prefix.h"

#include "base/buffer.h"
#include "base/scan.h"

enum {
    LONGEST_PREFIX = 300
};

static bool scan_between(const char *at, const char *opening, const char *closing, int32_t *out) {
    int32_t number;
    const bool found = cudalog_scan_literal(&at, opening) && cudalog_scan_int32(&at, &number) &&
                       cudalog_starts_with(at, closing);
    *out = found ? number : *out;
    return found;
}

static bool find_between(const char *text, const char *opening, const char *closing, int32_t *out) {
    const char *at = strstr(text, opening);
    while (at != NULL && !scan_between(at, opening, closing, out)) {
        at = strstr(at + 1, opening);
    }
    return at != NULL;
}

static void set_label(cudalog_speaker *out, const char *text, size_t length) {
    const size_t kept = length < CUDALOG_LABEL_SIZE ? length : CUDALOG_LABEL_SIZE - 1;
    memset(out->label, 0, sizeof out->label);
    memcpy(out->label, text + length - kept, kept); /* a path's end tells the most */
}

/* Returns what follows grep's "job.out:12:", docker compose's "worker-1  | ", or kubectl's
 * "[pod/train-0/main] ". */
static const char *read_source(const char *text, cudalog_speaker *out) {
    const size_t word = strcspn(text, " :[(\"");
    const char *at = text + word + strspn(text + word, " ");
    if (cudalog_starts_with(text, "[pod/") && (at = strstr(text, "] ")) != NULL) {
        set_label(out, text + 1, (size_t)(at - text - 1));
        return at + 2;
    }
    if (word != 0 && at != NULL && cudalog_is_digit(text[word - 1]) && memchr(text, '-', word) &&
        cudalog_scan_literal(&at, "| ")) {
        set_label(out, text, word);
        return at;
    }
    const size_t last = word != 0 ? word - 1 : 0;
    const bool is_time = cudalog_is_digit(text[0]) && cudalog_is_digit(text[last]);
    if (text[word] == ':' && text[word + 1] != ' ' && !is_time && strcspn(text, "./") < word) {
        set_label(out, text, word);
        text += word + 1;
    } else if (text[word] == ':' && strcspn(text, "./") < word && strspn(text + word, ": ") > 1 &&
               cudalog_is_digit(text[word + strspn(text + word, ": ")])) {
        set_label(out, text, word); /* srun pads its label with spaces */
        text += word + 1;
    }
    const size_t digits = strspn(text, "0123456789");
    const bool numbered =
        digits != 0 && text[digits] == ':' && (text[digits + 1] != ' ' || text[digits + 2] == ' ');
    return numbered ? text + digits + 1 : text;
}

void cudalog_read_prefix(const char *line, const char *end, cudalog_speaker *out) {
    char prefix[LONGEST_PREFIX];
    cudalog_buffer copy = cudalog_buffer_over(prefix, sizeof prefix);
    cudalog_put_bytes(&copy, line, (size_t)(end - line));
    cudalog_buffer_end(&copy);
    *out = (cudalog_speaker){.rank = CUDALOG_UNKNOWN, .local_rank = CUDALOG_UNKNOWN};

    const char *text = read_source(prefix, out);
    text += strspn(text, " ");
    /* torchrun's "[default1]:" is the rank on its node, not in the job. */
    find_between(text, "[default", "]", &out->local_rank);
    /* In turn: PyTorch, Open MPI, MPICH and srun. Under torchrun, the last three number nodes. */
    if (find_between(text, "[rank", "]", &out->rank)) {
        out->local_rank = CUDALOG_UNKNOWN;
    } else if ((find_between(text, ",", "]<std", &out->rank) ||
                scan_between(text, "[", "] ", &out->rank) ||
                scan_between(text, "", ": ", &out->rank)) &&
               out->local_rank != CUDALOG_UNKNOWN) {
        cudalog_buffer label = cudalog_buffer_over(out->label, sizeof out->label);
        label.length = strlen(out->label);
        cudalog_put(&label, label.length != 0 ? ", task " : "task ");
        cudalog_put_signed(&label, out->rank);
        out->rank = CUDALOG_UNKNOWN;
    }
    /* Ray's and vLLM's "(Worker pid=123)" */
    const char *const pid = strstr(text, " pid=");
    const char *const opening = pid != NULL ? memrchr(text, '(', (size_t)(pid - text)) : NULL;
    if (opening != NULL && strchr(pid, ')') != NULL) {
        set_label(out, opening + 1, strcspn(opening + 1, ")"));
    }
}
