/* Words a result for people. Text from a log goes out only through put_field, which escapes it. */
#include "report/report.h"
#include "report/terminal.h"

#include <string.h>

#define PRINT(...) ((void)fprintf(stream, __VA_ARGS__))

static bool has(const json_t *object, const char *key) {
    return json_object_get(object, key) != NULL;
}

static long long number(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

static bool is(const json_t *object, const char *key, const char *word) {
    return strcmp(json_string_value(json_object_get(object, key)), word) == 0;
}

/* Prints nothing if the field is not there. */
static void put_field(FILE *stream, const char *before, const json_t *object, const char *key,
                      const char *after) {
    const json_t *const text = json_object_get(object, key);
    if (text != NULL) {
        PRINT("%s", before);
        cudalog_print_escaped(stream, json_string_value(text), json_string_length(text));
        PRINT("%s", after);
    }
}

static void put_count(FILE *stream, const char *before, long long count, const char *one,
                      const char *many) {
    PRINT("%s%lld %s", before, count, count == 1 ? one : many);
}

/* As "ranks 0-3, 7". */
static void put_ranks(FILE *stream, const char *before, const json_t *ranks, const char *after) {
    const size_t count = json_array_size(ranks);
    for (size_t start = 0, end = 0; start < count; start = end) {
        const json_int_t low = json_integer_value(json_array_get(ranks, start));
        json_int_t high = low;
        while (++end < count && json_integer_value(json_array_get(ranks, end)) == high + 1) {
            high++;
        }
        PRINT("%s%s%lld", start == 0 ? before : "",
              start != 0   ? ", "
              : count == 1 ? "rank "
                           : "ranks ",
              low);
        if (high != low) {
            PRINT("-%lld", high);
        }
        PRINT("%s", end == count ? after : "");
    }
}

static void put_moment(FILE *stream, const json_t *moment) {
    if (has(moment, "rank")) {
        PRINT("rank %lld, ", number(moment, "rank"));
    }
    if (has(moment, "pid")) {
        put_field(stream, "", moment, "host", ":");
        PRINT("%lld, ", number(moment, "pid"));
    }
    put_field(stream, "", moment, "file", ", ");
    put_field(stream, "at ", moment, "time", "");
    put_field(stream, ", in ", moment, "scope", "");
}

static void put_call(FILE *stream, const json_t *call, bool innermost) {
    const bool named = has(call, "function");
    PRINT(innermost ? "   at " : "   called from ");
    put_field(stream, "", call, "function", " (");
    if (has(call, "file")) {
        put_field(stream, "", call, "file", ":");
        PRINT("%lld", number(call, "line"));
    } else {
        put_field(stream, "", call, "module", "");
        put_field(stream, "+", call, "offset", "");
    }
    PRINT(named ? ")\n" : "\n");
}

static void put_cause(FILE *stream, const json_t *cause, size_t index) {
    PRINT("\n%zu. %s", index + 1, is(cause, "severity", "warning") ? "Warning: " : "");
    put_field(stream, "", cause, "text", "");
    PRINT("\n");
    const json_t *const calls = json_object_get(cause, "call_site");
    for (size_t i = 0; i < json_array_size(calls); i++) {
        put_call(stream, json_array_get(calls, i), i == 0);
    }
    put_count(stream, "   ", number(cause, "count"), "time", "times");
    const json_t *const ranks = json_object_get(cause, "ranks");
    put_ranks(stream, " on ", ranks, "");
    if (json_array_size(ranks) == 0 && number(cause, "processes") > 1) {
        PRINT(" in %lld processes", number(cause, "processes"));
    }
    if (number(cause, "follow_ons") != 0) {
        put_count(stream, ", with ", number(cause, "follow_ons"), "follow-on", "follow-ons");
    }
    PRINT("; first: ");
    put_moment(stream, json_object_get(cause, "first"));
    PRINT("\n");
    if (is(cause, "role", "follow-on")) {
        PRINT("   It follows from an earlier failure that these logs do not hold.\n");
    }
    put_field(stream, "   Hint: ", cause, "hint", "\n");
}

static void put_first(FILE *stream, const json_t *run) {
    const json_t *const rival = json_object_get(run, "too_close_to_order");
    if (has(run, "first") && number(run, "processes") > 1) {
        PRINT("First to fail, with cause 1: ");
        put_moment(stream, json_object_get(run, "first"));
        PRINT("\n");
    }
    if (rival != NULL) {
        PRINT(has(rival, "pid")
                  ? "Too close to order, since the clocks of hosts differ: "
                  : "The order is unsure, since these logs name no day or host. Next: ");
        put_moment(stream, rival);
        PRINT("\n");
    }
}

static void put_run(FILE *stream, const json_t *run, bool one_of_several, size_t most_causes,
                    bool whole_job) {
    const json_t *const causes = json_object_get(run, "causes");
    if (one_of_several || number(run, "attempt") != 0) {
        PRINT("\n== ");
        put_field(stream, "job ", run, "job", ", ");
        PRINT("attempt %lld%s ==\n", number(run, "attempt"),
              json_array_size(causes) == 0 ? ": no failure" : "");
    }
    put_first(stream, run);
    put_ranks(stream, "No error on ", json_object_get(run, "healthy_ranks"), "\n");
    if (whole_job) {
        put_ranks(stream, "Missing, with no log: ", json_object_get(run, "missing_ranks"), "\n");
    }
    for (size_t i = 0; i < json_array_size(causes) && i < most_causes; i++) {
        put_cause(stream, json_array_get(causes, i), i);
    }
    if (json_array_size(causes) > most_causes) {
        PRINT("\nAnd %zu more. To see all, add --json PATH and use cudalog report.\n",
              json_array_size(causes) - most_causes);
    }
}

void cudalog_print_result(FILE *stream, const json_t *result, size_t most_causes, bool whole_job) {
    if (number(result, "errors") == 0) {
        PRINT("No CUDA errors");
    } else {
        put_count(stream, "", number(result, "errors"), "CUDA error", "CUDA errors");
    }
    if (number(result, "follow_ons") != 0) {
        put_count(stream, " and ", number(result, "follow_ons"), "follow-on", "follow-ons");
    }
    put_count(stream, " in ", number(result, "processes"), "process", "processes");
    if (number(result, "routine") != 0) {
        put_count(stream, ", apart from ", number(result, "routine"), "routine probe",
                  "routine probes");
    }
    PRINT("\n");

    const json_t *const runs = json_object_get(result, "runs");
    for (size_t i = 0; i < json_array_size(runs); i++) {
        put_run(stream, json_array_get(runs, i), json_array_size(runs) > 1, most_causes, whole_job);
    }
    if (number(result, "records_not_logged") != 0) {
        PRINT(
            "\nNot counted: %lld records that were dropped or held back before they were logged.\n",
            number(result, "records_not_logged"));
    }
    if (number(result, "records_beyond_limits") != 0) {
        PRINT(
            "\nNot counted: %lld records beyond the report's memory; give it fewer logs at once.\n",
            number(result, "records_beyond_limits"));
    }
    if (json_is_true(json_object_get(result, "truncated"))) {
        PRINT("\nThere are more runs, causes or ranks than one report lists.\n");
    }
}
