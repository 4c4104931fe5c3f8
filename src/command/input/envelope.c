#include "command/common/terminal.h"
#include "command/facts/budget.h"
#include "command/input/parts.h"

#include <jansson.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    DEEPEST = 16
};

/* Each line is parsed in the same fixed block, and an envelope within it further on in the block.
 * That is faster than malloc, and bounds the memory: a megabyte of "{},{},..." would take over 70.
 */
static char *arena;
static size_t arena_used;

static void *take_from_arena(size_t size) {
    const size_t rounded = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (size > CUDALOG_ROOM_FOR_JSON_LINE || rounded > CUDALOG_ROOM_FOR_JSON_LINE - arena_used) {
        return NULL;
    }
    if (arena == NULL) {
        arena = cudalog_must(malloc(CUDALOG_ROOM_FOR_JSON_LINE));
    }
    arena_used += rounded;
    return arena + arena_used - rounded;
}

static void leave_in_arena(void *memory) {
    (void)memory;
}

static bool is_message_key(const char *key) {
    static const char *const KEYS[] = {"log",  "message", "msg",  "textPayload", "text",
                                       "line", "body",    "_raw", "traceback",   "content"};
    for (size_t i = 0; i < CUDALOG_COUNT_OF(KEYS); i++) {
        if (strcasecmp(key, KEYS[i]) == 0) {
            return true;
        }
    }
    return false;
}

/* Under other keys, text is read only if it may hold a record: a label such as "stderr" would
 * otherwise come between a cause and its result line. */
static bool may_hold_record(const char *text) {
    static const char *const WORDS[] = {"CUDA", "Cuda", "NCCL", "[cu", "On entry to", "\"kind\""};
    for (size_t i = 0; i < CUDALOG_COUNT_OF(WORDS); i++) {
        if (strstr(text, WORDS[i]) != NULL) {
            return true;
        }
    }
    return false;
}

/* Frees the text. */
static void hand_over(char *text, bool is_message, const cudalog_envelope_reader *reader) {
    if (is_message || may_hold_record(text)) {
        reader->on_text(reader->context, text);
    }
    free(text);
}

/* journalctl writes a message with control codes as an array of bytes. */
static char *text_of_bytes(const json_t *array) {
    char *const text = cudalog_must(calloc(json_array_size(array) + 1, 1));
    for (size_t i = 0; i < json_array_size(array); i++) {
        text[i] = (char)json_integer_value(json_array_get(array, i));
    }
    return text;
}

/* A notebook's code is no output, and its "evalue" repeats the end of its traceback. */
static bool is_passed_over(const json_t *object, const char *key) {
    return (strcmp(key, "source") == 0 && json_object_get(object, "cell_type") != NULL) ||
           (strcmp(key, "evalue") == 0 && json_object_get(object, "traceback") != NULL);
}

/* NOLINTNEXTLINE(misc-no-recursion): at most DEEPEST calls deep */
static void walk(json_t *value, bool is_message, int depth, const cudalog_envelope_reader *reader) {
    if (json_is_string(value)) {
        hand_over(cudalog_must(strdup(json_string_value(value))), is_message, reader);
    } else if (json_is_integer(json_array_get(value, 0))) {
        hand_over(text_of_bytes(value), is_message, reader);
    } else if (json_object_get(value, "v") != NULL && json_object_get(value, "kind") != NULL) {
        reader->on_record(reader->context, value);
    } else if (depth < DEEPEST) {
        for (size_t i = 0; i < json_array_size(value); i++) {
            walk(json_array_get(value, i), is_message, depth + 1, reader);
        }
        const json_t *last_text = NULL; /* some collectors keep the line under two keys */
        for (void *at = json_object_iter(value); at != NULL;
             at = json_object_iter_next(value, at)) {
            const char *const key = json_object_iter_key(at);
            json_t *const member = json_object_iter_value(at);
            if (!is_passed_over(value, key) && !json_equal(member, last_text)) {
                walk(member, is_message_key(key), depth + 1, reader);
            }
            last_text = json_is_string(member) && may_hold_record(json_string_value(member))
                            ? member
                            : last_text;
        }
    }
}

size_t cudalog_open_envelope(const char *text, const cudalog_envelope_reader *reader) {
    const size_t used_before = arena_used;
    json_error_t end;
    json_set_alloc_funcs(take_from_arena, leave_in_arena);
    json_t *const value = json_loads(text, JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, &end);
    json_set_alloc_funcs(malloc, free);
    if (value != NULL) {
        walk(value, true, 0, reader);
    }
    arena_used = used_before;
    return value != NULL ? (size_t)end.position : 0;
}

bool cudalog_open_fragment(const char *line, const cudalog_envelope_reader *reader) {
    const char *const text = line + strspn(line, " \t");
    if (text[0] != '"') {
        return false;
    }
    const size_t length = strlen(text) - (text[strlen(text) - 1] == ',');
    char *const whole = cudalog_must(calloc(length + 3, 1));
    memcpy(whole + 1, text, length);
    bool opened = false;
    for (const char *brackets = "[]{}"; !opened && *brackets != '\0'; brackets += 2) {
        whole[0] = brackets[0];
        whole[length + 1] = brackets[1];
        opened = cudalog_open_envelope(whole, reader) != 0;
    }
    free(whole);
    return opened;
}
