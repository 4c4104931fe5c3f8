#include "command/common/terminal.h"
#include "command/facts/budget.h"
#include "command/job/steps.h"
#include "library/base/scan.h"

#include <stdlib.h>

/* The driver's log has the local time, and zones differ by whole quarters of an hour. */
#define QUARTER_HOUR (900 * CUDALOG_SECOND)
#define TICK (20 * CUDALOG_MS)
#define ANY_TICK UINT32_MAX
#define ANY_CODE INT32_MAX /* for "CUDA error" in words that we do not know */
/* In place of a tick, for the job's own words. Those with no traceback yield to those with one. */
#define WITH_TRACEBACK (UINT32_MAX - 1)
#define WITHOUT_TRACEBACK (UINT32_MAX - 2)

/* Which processes a writer may be. */
typedef enum {
    WITH_PID,
    WITH_RANK,
    WITH_NO_RANK, /* a prefix can give a rank that the process's environment did not */
    ANY_PROCESS
} who;

/* What a printed failure asks: which of those processes have a better fact like it. */
typedef struct {
    struct question_key {
        const char *words; /* or only the API, for a bare line with no cause */
        int32_t code;
        uint32_t tick;
        uint32_t who;
        int32_t number; /* the pid or the rank */
    } key;
    cudalog_fact *first_told; /* the first fact that answered it, */
    uint64_t facts;           /* of so many */
    uint64_t last_teller;
    uint32_t tellers;
    uint32_t matched; /* how many of the tellers the prefixed writers of `file` have claimed */
    const cudalog_input_file *file;
} question;

/* All that one writer printed of one failure in one form. An exception is often printed twice, and
 * a log may have held repeats back, so they share the answer for the first. */
typedef struct {
    struct printing_key {
        const char *words;
        uint32_t writer;
        uint32_t form;
    } key;
    question *asked[2]; /* the second is asked if the first finds none */
    bool is_answered;
    const question *found;
} printing;

static uint32_t tick_of(uint64_t time_ns) {
    return (uint32_t)(time_ns % QUARTER_HOUR / TICK);
}

static bool is_printed_failure(const cudalog_fact *fact) {
    return fact->kind == CUDALOG_FACT_FAILURE && fact->form >= CUDALOG_FORM_LIBRARY;
}

static uint32_t manner_of(const cudalog_fact *fact) {
    return fact->form != CUDALOG_FORM_PRINTED ? fact->form
           : fact->failure->key.site != NULL  ? WITH_TRACEBACK
                                              : WITHOUT_TRACEBACK;
}

static struct printing_key printing_of(const cudalog_fact *fact) {
    return (struct printing_key){fact->failure->key.words, fact->owner, manner_of(fact)};
}

/* A job's own words give only the runtime's code, which for some failures is not the driver's. One
 * fault can show as several codes, and as an Xid. */
static struct question_key by_code(const cudalog_failure *failure, uint32_t manner) {
    static const int32_t DRIVERS[][2] = {{9, 1}, {12, 1}, {98, 500}, {46, 304}};
    int32_t code = failure->sample.code;
    for (size_t i = 0; i < CUDALOG_COUNT_OF(DRIVERS); i++) {
        code = code == DRIVERS[i][0] ? DRIVERS[i][1] : code;
    }
    if (failure->sticky || failure->kernel != NULL ||
        (failure->key.quoted_line != NULL && failure->sample.blame == CUDALOG_BLAME_PROGRAM)) {
        code = INT32_MIN;
    } else if (cudalog_is_from_library(failure)) {
        code = -(int32_t)failure->key.source;
    } else if (code == 0 && cudalog_starts_with(failure->sample.cause, "CUDA error")) {
        code = ANY_CODE;
    }
    return (struct question_key){code == 0 ? failure->key.words : NULL, code, manner, ANY_PROCESS,
                                 0};
}

static void ask(cudalog_map *questions, printing *asker, const cudalog_fact *fact,
                const cudalog_writer *writer) {
    const cudalog_record *const sample = &fact->failure->sample;
    const bool timed = fact->form == CUDALOG_FORM_DRIVER;
    const int32_t rank = cudalog_rank_of_writer(writer);
    struct question_key key = {
        timed || sample->cause[0] != '\0' ? fact->failure->key.words : sample->api, sample->code,
        timed ? tick_of(fact->time_ns) : ANY_TICK, ANY_PROCESS, 0};
    key = fact->form == CUDALOG_FORM_PRINTED ? by_code(fact->failure, manner_of(fact)) : key;
    if (writer->key.pid != 0 || rank != CUDALOG_UNKNOWN) {
        key.who = writer->key.pid != 0 ? WITH_PID : WITH_RANK;
        key.number = writer->key.pid != 0 ? writer->key.pid : rank;
    }
    asker->asked[0] = cudalog_map_get(questions, &key, sizeof key, sizeof(question));
    if (key.who == WITH_RANK) {
        key.who = WITH_NO_RANK;
        key.number = 0;
        asker->asked[1] = cudalog_map_get(questions, &key, sizeof key, sizeof(question));
    }
}

static void tell(const cudalog_map *questions, cudalog_fact *fact, who whom, int32_t number) {
    const cudalog_failure *const failure = fact->failure;
    const int32_t code = failure->sample.code;
    const bool logged = cudalog_is_logged(fact->form);
    const bool is_drivers = logged || fact->form == CUDALOG_FORM_DRIVER;
    const bool fails = fact->role != CUDALOG_ROLE_ROUTINE && fact->form != CUDALOG_FORM_LIBRARY;
    const struct {
        bool applies;
        struct question_key key;
    } answers[] = {
        {is_drivers, {failure->key.words, code, ANY_TICK, 0, 0}},
        {is_drivers, {failure->sample.api, code, ANY_TICK, 0, 0}},
        /* The driver's time is a little before ours. */
        {logged, {failure->key.words, code, tick_of(fact->time_ns), 0, 0}},
        {logged, {failure->key.words, code, tick_of(fact->time_ns - TICK), 0, 0}},
        {fails && fact->form != CUDALOG_FORM_PRINTED, by_code(failure, WITH_TRACEBACK)},
        {fails && manner_of(fact) != WITHOUT_TRACEBACK, by_code(failure, WITHOUT_TRACEBACK)},
        {fails && code != 0, {NULL, ANY_CODE, WITH_TRACEBACK, 0, 0}},
        {fails && code != 0, {NULL, ANY_CODE, WITHOUT_TRACEBACK, 0, 0}}};
    const uint64_t teller = 2 * (uint64_t)fact->owner + logged + 1;
    for (size_t i = 0; i < CUDALOG_COUNT_OF(answers); i++) {
        struct question_key key = answers[i].key;
        key.who = whom;
        key.number = number;
        question *const asked =
            answers[i].applies ? cudalog_map_find(questions, &key, sizeof key) : NULL;
        if (asked != NULL) {
            asked->first_told = asked->facts++ == 0 ? fact : asked->first_told;
            asked->tellers += asked->last_teller != teller;
            asked->last_teller = teller;
        }
    }
}

static void tell_all(const cudalog_map *questions, cudalog_fact *fact, int32_t pid, int32_t rank) {
    tell(questions, fact, ANY_PROCESS, 0);
    tell(questions, fact, WITH_PID, pid);
    if (rank != CUDALOG_UNKNOWN) {
        tell(questions, fact, WITH_RANK, rank);
    } else if (fact->role != CUDALOG_ROLE_ROUTINE) {
        tell(questions, fact, WITH_NO_RANK, 0);
    }
}

/* Writers with different prefixes in one file are different processes, so each needs its own. */
static bool finds_teller(question *asked, const cudalog_writer *writer) {
    const struct cudalog_writer_key *const key = &writer->key;
    const bool prefixed =
        key->rank != CUDALOG_UNKNOWN || key->local_rank != CUDALOG_UNKNOWN || key->label[0] != '\0';
    if (asked == NULL || !prefixed || asked->key.who <= WITH_RANK) {
        return asked != NULL && asked->tellers != 0;
    }
    asked->matched = asked->file == key->file ? asked->matched : 0;
    asked->file = key->file;
    return asked->matched++ < asked->tellers;
}

/* Returns whether the fact stays. */
static bool answer(printing *asker, cudalog_fact *fact, const cudalog_writer *writer) {
    for (size_t i = 0; !asker->is_answered && asker->found == NULL && i < 2; i++) {
        asker->found = finds_teller(asker->asked[i], writer) ? asker->asked[i] : NULL;
    }
    asker->is_answered = true;
    fact->count = asker->found != NULL ? 0 : fact->count;
    return asker->found == NULL || asker->found->key.who == WITH_NO_RANK;
}

/* The job's own words may have the user's line or an assert, which the driver's lack. A logged
 * failure takes over that line only if it is a fault. Any other would then become a different cause
 * from the same failure on other ranks. */
static void pass_on_detail(cudalog_facts *facts, const question *found, const cudalog_fact *copy) {
    cudalog_fact *const best = found->first_told;
    const bool has_no_like = best->form == CUDALOG_FORM_BARE || found->key.who == ANY_PROCESS;
    if (copy->form == CUDALOG_FORM_PRINTED && found->tellers == 1 &&
        (best->failure->sticky || (has_no_like && found->facts == 1))) {
        best->failure = cudalog_add_to_failure(&facts->failures, best->failure, copy->failure->key);
    }
}

static bool has_forms_to_compare(const cudalog_facts *facts) {
    uint32_t forms = 0;
    for (size_t i = 0; i < facts->count; i++) {
        forms |= facts->list[i].kind == CUDALOG_FACT_FAILURE ? 1U << facts->list[i].form : 0;
    }
    return forms >> CUDALOG_FORM_LIBRARY != 0 &&
           ((forms & (forms - 1)) != 0 || forms == 1U << CUDALOG_FORM_PRINTED);
}

void cudalog_drop_printed_copies(cudalog_facts *facts, const cudalog_processes *processes) {
    if (!has_forms_to_compare(facts)) {
        return;
    }
    cudalog_map printings = {0};
    cudalog_map questions = {0};
    cudalog_fact *const end = facts->list + facts->count;
    for (const cudalog_fact *fact = facts->list; fact != end; fact++) {
        if (is_printed_failure(fact) &&
            cudalog_bytes_of_map(&printings) + cudalog_bytes_of_map(&questions) <
                CUDALOG_ROOM_FOR_COPIES) {
            const struct printing_key key = printing_of(fact);
            printing *const asker = cudalog_map_get(&printings, &key, sizeof key, sizeof *asker);
            if (asker->asked[0] == NULL) {
                ask(&questions, asker, fact, facts->writers[fact->owner]);
            }
        }
    }
    for (cudalog_fact *fact = facts->list; fact != end; fact++) {
        if (fact->kind == CUDALOG_FACT_FAILURE && cudalog_is_logged(fact->form)) {
            const cudalog_process *const process = processes->list[fact->owner];
            tell_all(&questions, fact, process->writer->key.pid, process->rank);
        } else if (fact->kind == CUDALOG_FACT_FAILURE) {
            tell_all(&questions, fact, 0, cudalog_rank_of_writer(facts->writers[fact->owner]));
        }
    }
    bool *const goes = cudalog_must(calloc(facts->count, sizeof *goes));
    for (cudalog_fact *fact = facts->list; fact != end; fact++) {
        const struct printing_key key =
            is_printed_failure(fact) ? printing_of(fact) : (struct printing_key){0};
        printing *const asker =
            key.words != NULL ? cudalog_map_find(&printings, &key, sizeof key) : NULL;
        facts->not_compared += key.words != NULL && asker == NULL;
        goes[fact - facts->list] =
            asker != NULL && !answer(asker, fact, facts->writers[fact->owner]);
        if (asker != NULL && asker->found != NULL) {
            pass_on_detail(facts, asker->found, fact);
        }
    }
    facts->count = 0;
    for (const cudalog_fact *fact = facts->list; fact != end; fact++) {
        facts->list[facts->count] = *fact;
        facts->count += !goes[fact - facts->list];
    }
    free(goes);
    cudalog_map_free(&printings);
    cudalog_map_free(&questions);
}
