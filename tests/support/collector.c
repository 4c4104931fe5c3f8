#include "collector.h"

static collector collectors[4];
static size_t collectors_used;

static const void *duplicate(const void *bytes, size_t size) {
    return size != 0 ? memcpy(malloc(size), bytes, size) : NULL;
}

static int write_record(void *state, const cudalog_record *record) {
    collector *const heard = state;
    heard->entered++;
    WAIT_UNTIL(!heard->blocked)
    assert_int_equal(record->size, sizeof *record);
    assert_int_equal(record->text[record->length], '\0');
    if (heard->count < MOST_COLLECTED) {
        cudalog_record *const copy = &heard->records[heard->count];
        *copy = *record;
        copy->text = duplicate(record->text, record->length + 1);
        copy->scope = strdup(record->scope);
        copy->code_name = strdup(record->code_name);
        copy->api = strdup(record->api);
        copy->cause = strdup(record->cause);
        copy->hint = strdup(record->hint);
        copy->file = strdup(record->file);
        copy->expression = strdup(record->expression);
        copy->call_site =
            duplicate(record->call_site, record->call_site_depth * sizeof(cudalog_frame));
        copy->python_frames =
            duplicate(record->python_frames, record->python_depth * sizeof(cudalog_python_frame));
    }
    heard->count++;
    return 0;
}

static int flush(void *state) {
    collector *const heard = state;
    heard->flushes++;
    return 0;
}

collector *collect(const cudalog_route *route) {
    assert_true(collectors_used < COUNT_OF(collectors));
    collector *const heard = &collectors[collectors_used++];
    const cudalog_sink_vtable vtable = {
        .size = sizeof vtable, .write = write_record, .flush = flush};
    assert_ok(cudalog_sink_create(&vtable, heard, &heard->sink));
    assert_ok(cudalog_add_sink(heard->sink, route));
    return heard;
}

collector *listen_with(const cudalog_route *route) {
    collector *const heard = collect(route);
    assert_ok(cudalog_register());
    return heard;
}

static size_t kept(const collector *heard) {
    return heard->count < MOST_COLLECTED ? heard->count : MOST_COLLECTED;
}

size_t count_role(const collector *heard, cudalog_role role) {
    size_t count = 0;
    for (size_t i = 0; i < kept(heard); i++) {
        count += heard->records[i].role == role;
    }
    return count;
}

const cudalog_record *with_code(const collector *heard, int32_t code, size_t nth) {
    for (size_t i = 0; i < kept(heard); i++) {
        if (heard->records[i].code == code && nth-- == 0) {
            return &heard->records[i];
        }
    }
    fail_msg("too few records with code %d", code);
    abort();
}

uint64_t noticed(const collector *heard) {
    uint64_t sum = 0;
    for (size_t i = 0; i < kept(heard); i++) {
        sum += heard->records[i].count;
    }
    return sum;
}

static atomic_bool done;

static void *keep_failing(void *unused) {
    while (!done) {
        fail_call();
    }
    return unused;
}

pthread_t start_failing(void) {
    return start_thread(keep_failing, NULL);
}

void stop_failing(pthread_t thread) {
    done = true;
    pthread_join(thread, NULL);
}

int count_sites(void *count, const cudalog_record *record) {
    *(atomic_size_t *)count += record->call_site_depth != 0;
    return 0;
}
