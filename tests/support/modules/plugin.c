/* A plugin that holds cudalog, built once with each library. */
#include <cudalog/sinks.h>

#define EXPORTED __attribute__((visibility("default")))

EXPORTED int plugin_start(bool queued);
EXPORTED long plugin_stop(void);
EXPORTED int plugin_use_without_hooking(void);
EXPORTED int plugin_start_and_forget(_Atomic long *count);
EXPORTED size_t plugin_check(int (*call)(void), char *why, size_t size);

static cudalog_sink *sink;
static _Atomic long heard;

static int write_record(void *state, const cudalog_record *record) {
    (void)state, (void)record;
    heard++;
    return 0;
}

int plugin_start(bool queued) {
    const cudalog_sink_vtable vtable = {.size = sizeof vtable, .write = write_record};
    const cudalog_route route = {.size = sizeof route, .queue_length = queued ? 8 : 0};
    heard = 0;
    return cudalog_sink_create(&vtable, NULL, &sink) || cudalog_add_sink(sink, &route) ||
           cudalog_register();
}

/* Removes its sink, but leaves cudalog registered. Returns what the sink heard. */
long plugin_stop(void) {
    return cudalog_sink_destroy(sink) == CUDALOG_OK ? heard : -1;
}

/* Many threads call this at once. */
int plugin_use_without_hooking(void) {
    cudalog_sink *counter;
    return cudalog_scope_push("plugin") || cudalog_counter_sink_create(&counter) ||
           cudalog_sink_destroy(counter);
}

static void add_one(void *count, const cudalog_record *incident) {
    (void)incident;
    ++*(_Atomic long *)count;
}

int plugin_start_and_forget(_Atomic long *count) {
    return cudalog_add_callback(add_one, (void *)count, NULL) || cudalog_register();
}

/* A back end, which leaves registering to the program. */
size_t plugin_check(int (*call)(void), char *why, size_t size) {
    cudalog_scope_push("back end");
    const int result = CUDALOG_CHECK(call());
    cudalog_scope_pop();
    return cudalog_explain(result, why, size);
}
