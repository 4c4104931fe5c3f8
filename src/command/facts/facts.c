#include "command/facts/facts.h"

#include "command/common/array.h"
#include "command/facts/budget.h"

#include <limits.h>
#include <stdlib.h>

enum {
    FEWEST_TO_THIN_OUT = 1 << 17,
    BYTES_TO_SORT = sizeof(cudalog_fact) / 2 /* for each fact */
};

size_t cudalog_bytes_of_facts(const cudalog_facts *facts) {
    return facts->count * (sizeof(cudalog_fact) + BYTES_TO_SORT) +
           facts->writer_count * CUDALOG_BYTES_PER_PROCESS +
           cudalog_bytes_of_map(&facts->writer_map) + cudalog_bytes_of_map(&facts->observations) +
           cudalog_bytes_of_map(&facts->dumps) + cudalog_bytes_of_map(&facts->names) +
           cudalog_bytes_of_map(&facts->messages) + cudalog_bytes_of_failures(&facts->failures);
}

bool cudalog_find_room(cudalog_facts *facts) {
    if (facts->count >= FEWEST_TO_THIN_OUT + 2 * facts->count_when_thinned &&
        facts->thin_out != NULL) {
        facts->thin_out(facts);
        facts->count_when_thinned = facts->count;
    }
    if (cudalog_bytes_of_facts(facts) >= CUDALOG_ROOM_FOR_FACTS && facts->make_room != NULL) {
        facts->make_room(facts);
    }
    const bool found = cudalog_bytes_of_facts(facts) < CUDALOG_ROOM_FOR_FACTS;
    facts->beyond_limits += !found;
    return found;
}

cudalog_input_file *cudalog_add_file(cudalog_facts *facts, const char *name) {
    cudalog_input_file *const file = cudalog_map_allocate(&facts->names, sizeof *file);
    file->name = cudalog_map_string(&facts->names, name, PATH_MAX);
    return file;
}

cudalog_writer *cudalog_find_writer(cudalog_facts *facts, struct cudalog_writer_key key) {
    key.host = cudalog_map_string(&facts->names, key.host, CUDALOG_LONGEST_NAME);
    key.label = cudalog_map_string(&facts->names, key.label, CUDALOG_LONGEST_NAME);
    cudalog_writer *const writer =
        cudalog_map_get(&facts->writer_map, &key, sizeof key, sizeof *writer);
    if (facts->writer_map.count != facts->writer_count) {
        writer->number = (uint32_t)facts->writer_count;
        *CUDALOG_APPEND(facts->writers, facts->writer_count) = writer;
    }
    return writer;
}

cudalog_fact *cudalog_add_fact(cudalog_facts *facts, const cudalog_writer *writer,
                               cudalog_fact_kind kind, cudalog_form form, uint64_t time_ns) {
    cudalog_fact *const fact = CUDALOG_APPEND(facts->list, facts->count);
    *fact = (cudalog_fact){.time_ns = time_ns,
                           .count = 1,
                           .owner = writer->number,
                           .kind = (uint8_t)kind,
                           .form = (uint8_t)form};
    return fact;
}

void cudalog_set_incident(cudalog_facts *facts, cudalog_fact *fact,
                          const cudalog_record *incident) {
    fact->failure = cudalog_keep_failure(&facts->failures, incident, &fact->wording);
    fact->role = (uint8_t)incident->role;
    fact->scope = incident->role != CUDALOG_ROLE_ROUTINE
                      ? cudalog_keep_scope(&facts->failures, fact->failure, incident)
                      : "";
}

static const char *keep_text(cudalog_map *store, const char *text, size_t size) {
    return text[0] != '\0' ? cudalog_map_string(store, text, size - 1) : "";
}

void cudalog_set_message(cudalog_map *store, cudalog_fact *fact, cudalog_message message,
                         const char *scope) {
    message.text = keep_text(store, message.text, CUDALOG_LINE_SIZE);
    message.api = keep_text(store, message.api, CUDALOG_NAME_SIZE);
    fact->message = cudalog_map_bytes(store, &message, sizeof message);
    fact->scope = keep_text(store, scope, CUDALOG_MAX_SCOPE_LENGTH + 1);
}

void cudalog_facts_free(cudalog_facts *facts) {
    free(facts->list);
    free(facts->writers);
    cudalog_failures_free(&facts->failures);
    cudalog_map_free(&facts->writer_map);
    cudalog_map_free(&facts->observations);
    cudalog_map_free(&facts->dumps);
    cudalog_map_free(&facts->names);
    cudalog_map_free(&facts->quoted);
    cudalog_map_free(&facts->messages);
}
