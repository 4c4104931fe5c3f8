#include "command/live/nccl_status.h"

#include "library/base/scan.h"

#include <stdio.h>
#include <string.h>

/* They keep an observation short. */
enum {
    MOST_DIFFERENCES = 32,
    MOST_PARTS = 4,
    MOST_RANKS = 12,
    MOST_SIZES = 256
};

/* A *difference* is one of a communicator, and has a *part* for each set of ranks that agree. */
typedef struct {
    cudalog_collectives list;
    cudalog_collective *difference; /* these two are being read, or are NULL */
    cudalog_rank_part *part;
    int32_t sizes[MOST_SIZES]; /* of the communicators in each of the summary's groups */
    int32_t size;              /* of the one being read, as is `name` */
    char name[17];
    int32_t gpus; /* of the whole job; 0 if that is not told */
    bool has_communicators;
    bool has_troubles;
    bool is_unsound;
    bool is_whole;
} reader;

static bool scan_word(const char **at, char *word, size_t size) {
    const size_t length = strcspn(*at, " )\r\n");
    (void)snprintf(word, size, "%.*s", (int)(length < size ? length : size), *at);
    *at += length;
    return length != 0;
}

/* "GROUP COMMUNICATORS NODES RANKS_PER_NODE RANKS RANKS_IN_GROUP STATUS ERRORS". The job's own row
 * has five numbers, which end with its GPUs. Those of a communicator in the making are not all
 * counted there yet, and nor are its collectives. */
static void read_summary_row(reader *self, const char *at) {
    int32_t numbers[6];
    for (size_t i = 0; i < 6; i++) {
        if (!cudalog_scan_int32(&at, &numbers[i])) {
            self->gpus = i == 5 && !self->has_communicators ? numbers[4] : self->gpus;
            return;
        }
        at += strspn(at, "-0123456789"); /* the ranks per node may be a range */
        at += strspn(at, " ");
    }
    const int32_t size = numbers[4];
    const bool is_made = !cudalog_starts_with(at, "INIT");
    self->has_communicators = true;
    self->has_troubles |= !is_made;
    self->is_unsound |= size == 0 || (is_made && self->gpus != 0 && size > self->gpus);
    if (numbers[0] < MOST_SIZES) {
        self->sizes[numbers[0]] = size;
    }
}

/* "#GROUP-NUMBER (HASH) MISMATCH" */
static void read_heading(reader *self, const char *at) {
    int32_t group;
    int32_t number;
    if (cudalog_scan_int32(&at, &group) && cudalog_scan_literal(&at, "-") &&
        cudalog_scan_int32(&at, &number) && cudalog_scan_literal(&at, " (")) {
        scan_word(&at, self->name, sizeof self->name);
        self->size = group < MOST_SIZES ? self->sizes[group] : 0;
        self->has_troubles = true;
        self->difference = NULL;
        self->part = NULL;
    }
}

static void begin_difference(reader *self, const char *in) {
    self->difference = NULL;
    self->part = NULL;
    if (self->list.count < MOST_DIFFERENCES) {
        self->difference = CUDALOG_ADD(cudalog_collective, self->list);
        self->difference->communicator = cudalog_keep(self->name);
        self->difference->size = self->size != 0 ? self->size : CUDALOG_UNKNOWN;
        self->difference->differ_in = cudalog_keep(in);
    }
}

/* The commonest come first. So past the limit, the last place goes to the rarest. */
static void begin_part(reader *self, int32_t count, const char *at) {
    char status[16];
    uint64_t launched = 0;
    self->difference->parts.count -= self->difference->parts.count == MOST_PARTS;
    self->part = CUDALOG_ADD(cudalog_rank_part, self->difference->parts);
    self->part->count = (uint32_t)count;
    if (cudalog_scan_literal(&at, "status ") && scan_word(&at, status, sizeof status)) {
        self->part->status = cudalog_keep(status);
    } else if (cudalog_scan_literal(&at, "not launched") ||
               (cudalog_scan_literal(&at, "launched up to operation ") &&
                cudalog_scan_number(&at, &launched))) {
        self->part->launched = (int64_t)(launched & INT64_MAX);
    }
}

/* "RANK -- GPU 0 managed by process PID on node ADDRESS", with "has ..." after a lone rank. */
static void read_rank(reader *self, const char *at) {
    static const char OWNER[] = " managed by process ";
    int32_t number;
    if (!cudalog_scan_int32(&at, &number)) {
        return;
    }
    if (cudalog_scan_literal(&at, " has ")) {
        begin_part(self, 1, at);
    }
    if (self->part == NULL) {
        return;
    }
    if (self->part->ranks.count < MOST_RANKS) {
        *CUDALOG_PUSH(self->part->ranks) = number;
    }
    char node[48];
    at = memmem(at, strcspn(at, "\n"), OWNER, strlen(OWNER));
    if (self->part->count == 1 && at != NULL && cudalog_scan_literal(&at, OWNER) &&
        cudalog_scan_int32(&at, &number) && cudalog_scan_literal(&at, " on node ") &&
        scan_word(&at, node, sizeof node)) {
        self->part->pid = number;
        self->part->node = cudalog_keep(node);
    }
}

static void read_line(reader *self, const char *at) {
    int32_t count;
    char word[24];
    const char *rest = at;
    if (cudalog_scan_literal(&at, "#")) {
        read_heading(self, at);
    } else if (cudalog_scan_literal(&at, "Warnings")) {
        self->is_whole = true;
    } else if (cudalog_scan_literal(&at, "Communicator ranks have different ")) {
        scan_word(&at, word, sizeof word);
        begin_difference(self, word);
    } else if (cudalog_scan_literal(&at, "Missing communicator data from ")) {
        self->has_troubles = true;
        if (cudalog_scan_int32(&at, &count) && cudalog_scan_literal(&at, " rank")) {
            begin_difference(self, "answering");
            if (self->difference != NULL) {
                begin_part(self, count, "");
            }
        }
    } else if (self->difference != NULL && cudalog_scan_literal(&at, "Rank ")) {
        read_rank(self, at);
    } else if (self->difference != NULL && cudalog_scan_int32(&rest, &count) &&
               cudalog_scan_literal(&rest, " ranks have ")) {
        begin_part(self, count, rest);
    } else {
        self->difference = NULL;
        self->part = NULL;
        read_summary_row(self, at);
    }
}

cudalog_collectives cudalog_read_nccl_status(const char *text) {
    reader self = {.size = 0};
    /* A line with no ending may have lost digits. */
    for (const char *end; (end = strchr(text, '\n')) != NULL; text = end + 1) {
        read_line(&self, text + strspn(text, " "));
    }
    if (self.is_unsound) {
        self.list.count = 0;
        CUDALOG_ADD(cudalog_collective, self.list)->unsound = true;
    } else if (self.is_whole && self.has_communicators && !self.has_troubles &&
               self.list.count == 0) {
        CUDALOG_ADD(cudalog_collective, self.list)->agree = true;
    }
    return self.list;
}
