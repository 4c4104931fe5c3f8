#include "command/common/json.h"

#include "command/common/map.h"
#include "command/common/terminal.h"
#include "command/common/times.h"
#include "library/base/escape.h"
#include "library/base/scan.h"
#include "library/os/origin.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_WORDS = 32,  /* of an enum */
    MOST_ITEMS = 4096 /* that are read of a list with no `most` of its own */
};

typedef CUDALOG_LIST_OF(char) any_list;

static const char *key_of(const cudalog_field *field) {
    return field->key != NULL ? field->key : field->name;
}

static uint64_t load(const cudalog_field *field, const char *at) {
    uint64_t number = 0;
    memcpy(&number, at, field->size); /* both processors put the low bytes first */
    return field->kind == CUDALOG_FIELD_SIGNED && field->size == sizeof(int32_t)
               ? (uint64_t)(int32_t)number
               : number;
}

static void store(const cudalog_field *field, char *at, uint64_t number) {
    memcpy(at, &number, field->size);
}

static const char *pointer_at(const char *at) {
    const char *pointer;
    memcpy((void *)&pointer, at, sizeof pointer);
    return pointer;
}

static bool starts_unknown(const cudalog_field *field) {
    return field->kind == CUDALOG_FIELD_SIGNED && !field->from_one && field->condition == 0;
}

// NOLINTBEGIN(misc-no-recursion): as deep as the structs are

static void blank_field(const cudalog_field *field, char *at) {
    if (field->kind == CUDALOG_FIELD_TEXT) {
        store(field, at, (uintptr_t) "");
    } else if (field->kind == CUDALOG_FIELD_REAL) {
        memcpy(at, &(const double){CUDALOG_UNKNOWN}, sizeof(double));
    } else if (field->kind >= CUDALOG_FIELD_INNER) {
        cudalog_make_blank(field->shape, at);
    } else if (starts_unknown(field)) {
        store(field, at, (uint64_t)CUDALOG_UNKNOWN);
    }
}

void *cudalog_make_blank(cudalog_shape_of *shape, void *value) {
    const cudalog_shape *const table = shape();
    memset(value, 0, table->size);
    for (const cudalog_field *field = table->fields; field != table->fields + table->count;
         field++) {
        if (!field->is_list) {
            blank_field(field, (char *)value + field->offset);
        }
    }
    return value;
}

/* Jansson refuses invalid UTF-8, so our own JSON writer mends it. */
static json_t *write_text(const char *text) {
    const size_t length = strnlen(text, PATH_MAX);
    json_t *const whole = json_stringn(text, length);
    if (whole != NULL) {
        return whole;
    }
    static char quoted[6 * PATH_MAX + 3];
    cudalog_buffer out = cudalog_buffer_over(quoted, sizeof quoted);
    cudalog_put_json_string(&out, text, length);
    return cudalog_must(json_loadb(quoted, out.length, JSON_DECODE_ANY, NULL));
}

static json_t *write_number(const cudalog_field *field, uint64_t number, bool even_zero) {
    char time[40];
    cudalog_buffer out = cudalog_buffer_over(time, sizeof time);
    if (field->kind == CUDALOG_FIELD_WORD) {
        return field->word((unsigned)number)[0] != '\0' ? json_string(field->word((unsigned)number))
                                                        : NULL;
    }
    if (number == 0 && !even_zero && !starts_unknown(field)) {
        return NULL;
    }
    switch (field->kind) {
    case CUDALOG_FIELD_FLAG:
        return json_boolean(number);
    case CUDALOG_FIELD_HEX:
        return json_sprintf("0x%llx", (unsigned long long)number);
    case CUDALOG_FIELD_TIME:
        cudalog_put_time(&out, number, 9);
        return json_stringn(time, cudalog_buffer_end(&out));
    default:
        return field->kind == CUDALOG_FIELD_SIGNED && number > INT64_MAX
                   ? NULL
                   : json_integer((json_int_t)(number & INT64_MAX));
    }
}

static json_t *write_struct(cudalog_map *shared, cudalog_shape_of *shape, const char *value,
                            json_t *object);

/* NULL if it is left out. */
static json_t *write_value(cudalog_map *shared, const cudalog_field *field, const char *at,
                           bool even_blank) {
    const char *text = at;
    uint32_t xyz[3];
    double real;
    json_t *inner;
    switch (field->kind) {
    case CUDALOG_FIELD_TEXT:
        text = cudalog_or_empty(pointer_at(at));
        __attribute__((fallthrough));
    case CUDALOG_FIELD_CHARACTERS:
        return text[0] != '\0' || even_blank ? write_text(text) : NULL;
    case CUDALOG_FIELD_REAL:
        memcpy(&real, at, sizeof real);
        return real >= 0 ? json_real(real) : NULL;
    case CUDALOG_FIELD_TRIPLE:
        memcpy(xyz, at, sizeof xyz);
        return (xyz[0] | xyz[1] | xyz[2]) != 0 || even_blank
                   ? json_pack("[III]", (json_int_t)xyz[0], (json_int_t)xyz[1], (json_int_t)xyz[2])
                   : NULL;
    case CUDALOG_FIELD_OBJECT:
        return pointer_at(at) != NULL
                   ? write_struct(shared, field->shape, pointer_at(at), json_object())
                   : NULL;
    case CUDALOG_FIELD_INNER:
        inner = write_struct(shared, field->shape, at, json_object());
        if (json_object_size(inner) == 0 && !even_blank) {
            json_decref(inner);
            return NULL;
        }
        return inner;
    default:
        return write_number(field, load(field, at), even_blank);
    }
}

/* Frames and ranks are in many lists, so equal items share one value. */
static json_t *write_item(cudalog_map *shared, const cudalog_field *field, const char *at) {
    if (field->kind == CUDALOG_FIELD_INNER) {
        return write_value(shared, field, at, true);
    }
    const uint64_t key[] = {(uintptr_t)field->shape + field->kind, load(field, at)};
    struct {
        uint64_t key[2];
        json_t *value;
    } *const known = cudalog_map_get(shared, key, sizeof key, sizeof *known);
    return known->value != NULL ? json_incref(known->value)
                                : (known->value = write_value(shared, field, at, true));
}

static json_t *write_list(cudalog_map *shared, const cudalog_field *field, const char *at) {
    any_list list;
    memcpy(&list, at, sizeof list);
    if (list.count == 0 && !field->always &&
        (list.items == NULL || field->kind == CUDALOG_FIELD_INNER)) {
        return NULL;
    }
    json_t *const all = cudalog_must(field->is_map ? json_object() : json_array());
    for (size_t i = 0; i < list.count; i++) {
        const char *const item = list.items + i * field->size;
        if (field->is_map) {
            const cudalog_field *const second = &field->shape()->fields[1];
            json_object_set_new(
                all, pointer_at(pointer_at(item)),
                write_value(shared, second, pointer_at(item) + second->offset, true));
        } else {
            json_array_append_new(all, write_item(shared, field, item));
        }
    }
    return all;
}

static json_t *write_struct(cudalog_map *shared, cudalog_shape_of *shape, const char *value,
                            json_t *object) {
    const cudalog_shape *const table = shape();
    for (const cudalog_field *field = table->fields; field != table->fields + table->count;
         field++) {
        const char *const at = value + field->offset;
        if (field->kind == CUDALOG_FIELD_WITHIN) {
            write_struct(shared, field->shape, at, object);
        } else if (field->condition == 0 || value[field->condition - 1]) {
            /* Jansson sets nothing if the value is NULL. */
            json_object_set_new_nocheck(
                object, key_of(field),
                field->is_list
                    ? write_list(shared, field, at)
                    : write_value(shared, field, at, field->always || field->condition != 0));
        }
    }
    return cudalog_must(object);
}

static bool read_number(const cudalog_field *field, const json_t *given, uint64_t *out) {
    const char *text = cudalog_or_empty(json_string_value(given));
    const int64_t most = field->most != 0                 ? field->most
                         : field->size == sizeof(int64_t) ? INT64_MAX
                         : field->size == 1               ? UINT8_MAX
                                                          : INT32_MAX;
    switch (field->kind) {
    case CUDALOG_FIELD_FLAG:
        *out = !json_is_false(given) && !json_is_null(given);
        return true;
    case CUDALOG_FIELD_HEX:
        cudalog_scan_literal(&text, "0x");
        return cudalog_scan_hex(&text, out);
    case CUDALOG_FIELD_TIME:
        return cudalog_scan_time(&text, out);
    case CUDALOG_FIELD_WORD:
        for (*out = 0; *out < MOST_WORDS && strcmp(field->word((unsigned)*out), text) != 0;) {
            ++*out;
        }
        return *out < MOST_WORDS;
    default:
        *out = (uint64_t)cudalog_number_from(given, most, CUDALOG_UNKNOWN);
        return *out <= INT64_MAX;
    }
}

/* False if it is left as it was. */
static bool read_value(const json_t *given, bool borrows, const cudalog_field *field, char *at) {
    const char *const text = json_string_value(given);
    uint64_t number;
    switch (field->kind) {
    case CUDALOG_FIELD_TEXT:
    case CUDALOG_FIELD_CHARACTERS:
        if (text != NULL && field->kind == CUDALOG_FIELD_TEXT) {
            store(field, at, (uintptr_t)(borrows ? text : cudalog_keep(text)));
        } else if (text != NULL) {
            cudalog_copy_string(at, field->size, text);
        }
        return text != NULL;
    case CUDALOG_FIELD_REAL:
        memcpy(at,
               &(const double){json_is_number(given) ? json_number_value(given) : CUDALOG_UNKNOWN},
               sizeof(double));
        return true;
    case CUDALOG_FIELD_TRIPLE:
        for (size_t i = 0; i < 3; i++) {
            const uint32_t part =
                (uint32_t)cudalog_number_from(json_array_get(given, i), UINT32_MAX, 0);
            memcpy(at + i * sizeof part, &part, sizeof part);
        }
        return true;
    case CUDALOG_FIELD_OBJECT:
        if (json_is_object(given)) {
            void *const inner = cudalog_new_blank(field->shape);
            cudalog_take_fields(given, borrows, field->shape, inner);
            store(field, at, (uintptr_t)inner);
        }
        return json_is_object(given);
    case CUDALOG_FIELD_INNER: /* an array takes only items of its own kind */
        return json_is_object(given) && cudalog_take_fields(given, borrows, field->shape,
                                                            cudalog_make_blank(field->shape, at));
    default:
        if (!read_number(field, given, &number)) {
            return false;
        }
        store(field, at, number);
        return true;
    }
}

static void read_list(json_t *given, bool borrows, const cudalog_field *field, char *at) {
    any_list list;
    memcpy(&list, at, sizeof list);
    const size_t most = field->most != 0 ? field->most : MOST_ITEMS;
    if (field->is_map ? json_is_object(given) : json_is_array(given)) {
        list.count = field->is_map ? 0 : list.count;
        CUDALOG_OPEN(list);
    }
    bool has_room = false; /* which an item that was passed over leaves for the next */
    for (size_t i = 0; !field->is_map && i < json_array_size(given) && list.count < most; i++) {
        if (!has_room) {
            list.items = cudalog_lengthen(list.items, list.count, field->size);
        }
        has_room = !read_value(json_array_get(given, i), borrows, field,
                               list.items + list.count * field->size);
        list.count += !has_room;
    }
    for (void *each = field->is_map ? json_object_iter(given) : NULL;
         each != NULL && list.count < most; each = json_object_iter_next(given, each)) {
        const cudalog_field *const both = field->shape()->fields;
        char *const pair = cudalog_new_blank(field->shape);
        store(both, pair, (uintptr_t)cudalog_keep(json_object_iter_key(each)));
        read_value(json_object_iter_value(each), borrows, &both[1], pair + both[1].offset);
        list.items = cudalog_lengthen(list.items, list.count, field->size);
        store(field, list.items + list.count++ * field->size, (uintptr_t)pair);
    }
    memcpy(at, &list, sizeof list);
}

bool cudalog_take_fields(const json_t *object, bool borrows, cudalog_shape_of *shape, void *value) {
    const cudalog_shape *const table = shape();
    bool has_any = false;
    for (const cudalog_field *field = table->fields; field != table->fields + table->count;
         field++) {
        char *const at = (char *)value + field->offset;
        json_t *const given = json_object_get(object, key_of(field));
        has_any |= given != NULL;
        if (field->kind == CUDALOG_FIELD_WITHIN) {
            has_any |= cudalog_take_fields(object, borrows, field->shape, at);
        } else if (given != NULL && field->is_list) {
            read_list(given, borrows, field, at);
        } else if (given != NULL && read_value(given, borrows, field, at) &&
                   field->condition != 0) {
            ((char *)value)[field->condition - 1] = true;
        }
    }
    return has_any;
}

// NOLINTEND(misc-no-recursion)

static json_t *to_json(cudalog_shape_of *shape, const void *value) {
    cudalog_map shared = {0};
    json_t *const object = write_struct(&shared, shape, value, json_object());
    cudalog_map_free(&shared);
    return object;
}

const char *cudalog_spell(cudalog_shape_of *shape, const void *value) {
    json_t *const object = to_json(shape, value);
    char *const text =
        cudalog_must(json_dumps(object, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_SORT_KEYS));
    const char *const kept = cudalog_keep(text);
    free(text);
    json_decref(object);
    return kept;
}

void cudalog_print_json(FILE *stream, cudalog_shape_of *shape, const void *value) {
    json_t *const object = to_json(shape, value);
    json_dumpf(object, stream, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(12));
    (void)fputc('\n', stream);
    json_decref(object);
}

bool cudalog_read_fields(const char *text, size_t length, cudalog_shape_of *shape, void *value) {
    json_t *const object = json_loadb(text, length, JSON_ALLOW_NUL, NULL);
    const bool is_object = json_is_object(object);
    cudalog_take_fields(object, false, shape, value);
    json_decref(object);
    return is_object;
}

void *cudalog_from_spelling(cudalog_shape_of *shape, const char *spelling) {
    void *const value = cudalog_new_blank(shape);
    cudalog_read_fields(spelling, strlen(spelling), shape, value);
    return value;
}

void *cudalog_copy(cudalog_shape_of *shape, const void *value) {
    return cudalog_from_spelling(shape, cudalog_spell(shape, value));
}

const char *cudalog_string_of(const json_t *object, const char *key) {
    return cudalog_or_empty(json_string_value(json_object_get(object, key)));
}

int64_t cudalog_number_from(const json_t *value, int64_t most, int64_t otherwise) {
    if (json_is_integer(value)) {
        const int64_t exact = json_integer_value(value);
        return exact >= 0 && exact <= most ? exact : otherwise;
    }
    const char *text = json_string_value(value);
    uint64_t digits;
    const double number = text != NULL && cudalog_scan_number(&text, &digits) ? (double)digits
                          : json_is_real(value) ? json_real_value(value)
                                                : -1;
    return number < 0 || number > (double)most ? otherwise
           : number < (double)most             ? (int64_t)number
                                               : most;
}
