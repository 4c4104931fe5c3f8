/* A struct that is logged, sent or printed as JSON has a *shape*: one table of its fields, which
 * stands beside it and serves both reading and writing. Nothing else knows their names.
 *
 * A field that is unknown is *blank*, and is left out of the JSON:
 *
 *     a text               "", and never NULL
 *     a signed number      -1, which is CUDALOG_UNKNOWN; 0 with `.from_one` or IF
 *     a list               not opened (pool.h)
 *     any other            0, false or NULL
 *
 * So make such a struct with CUDALOG_NEW or CUDALOG_BLANK, and never with braces. */
#ifndef CUDALOG_COMMON_FIELDS_H
#define CUDALOG_COMMON_FIELDS_H

#include "command/common/pool.h"
#include "library/base/buffer.h"

typedef enum cudalog_field_kind {
    CUDALOG_FIELD_FLAG,
    CUDALOG_FIELD_UNSIGNED,
    CUDALOG_FIELD_SIGNED,
    CUDALOG_FIELD_REAL,
    CUDALOG_FIELD_TEXT,
    CUDALOG_FIELD_CHARACTERS, /* a text in an array */
    CUDALOG_FIELD_TRIPLE,
    CUDALOG_FIELD_HEX, /* "0x1f0", because many readers of JSON round large numbers */
    CUDALOG_FIELD_TIME,
    CUDALOG_FIELD_WORD,
    CUDALOG_FIELD_OBJECT,
    CUDALOG_FIELD_INNER,
    CUDALOG_FIELD_WITHIN
} cudalog_field_kind;

typedef const struct cudalog_shape *cudalog_shape_of(void);

typedef struct cudalog_field {
    const char *name;
    const char *key; /* in JSON, where that is not its name */
    cudalog_shape_of *shape;
    const char *(*word)(unsigned value);
    uint32_t most; /* the largest number or the longest list that is read, or 0 */
    uint16_t offset;
    uint16_t size;
    uint16_t condition; /* see IF: the flag's offset, plus one */
    uint8_t kind;       /* these two are of each item, in a list */
    bool is_list;
    bool is_map; /* a list of structs of two fields, which JSON has as keys and values */
    bool always; /* it is written even when it is 0, false or empty */
    bool from_one;
} cudalog_field;

typedef struct cudalog_shape {
    size_t size;
    const cudalog_field *fields;
    size_t count;
} cudalog_shape;

/* Defines TYPE_shape, from rows of the kinds below. Any but WITHIN may end in more members of a
 * cudalog_field: FIELD(of_switch, .key = "switch"). */
#define CUDALOG_SHAPE(type, ...)                                                             \
    static inline const cudalog_shape *type##_shape(void) {                                  \
        typedef type shaped;                                                                 \
        static const cudalog_field FIELDS[] = {__VA_ARGS__};                                 \
        static const cudalog_shape SHAPE = {sizeof(type), FIELDS, CUDALOG_COUNT_OF(FIELDS)}; \
        return &SHAPE;                                                                       \
    }                                                                                        \
    struct cudalog_shape

/* Defines the function that names an enum's values, for WORD. That of 0 is "". */
#define CUDALOG_WORDS(function, ...)                               \
    static inline const char *function(unsigned value) {           \
        static const char *const WORDS[] = {"", __VA_ARGS__};      \
        return WORDS[value < CUDALOG_COUNT_OF(WORDS) ? value : 0]; \
    }                                                              \
    struct cudalog_shape

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses): they take types and members, and give designators
/* A flag, a number, a text or a uint32_t[3], by its type; or a list of numbers or of texts. */
#define FIELD(...)  CUDALOG_PLAIN_ROW(__VA_ARGS__, )
#define ALWAYS(...) CUDALOG_PLAIN_ROW(__VA_ARGS__, .always = true)
#define VALUES(...) CUDALOG_VALUES_ROW(__VA_ARGS__, )
#define HEX(name, ...) CUDALOG_ROW(name, name, CUDALOG_FIELD_HEX, __VA_ARGS__)
#define TIME(name, ...) CUDALOG_ROW(name, name, CUDALOG_FIELD_TIME, __VA_ARGS__)
#define WORD(name, ...) CUDALOG_ROW(name, name, CUDALOG_FIELD_WORD, .word = __VA_ARGS__)
/* These name a struct's type next: a pointer to one, and a list of such pointers; */
#define OBJECT(name, ...) CUDALOG_STRUCT_ROW(name, name, OBJECT, __VA_ARGS__, )
#define LIST(name, ...) CUDALOG_STRUCT_ROW(name, name.items[0], OBJECT, __VA_ARGS__, .is_list = true)
/* one that is a member, and a pointer to an array of them, which a size_t count follows; */
#define INNER(name, ...) CUDALOG_STRUCT_ROW(name, name, INNER, __VA_ARGS__, )
#define ARRAY(name, ...) CUDALOG_STRUCT_ROW(name, name[0], INNER, __VA_ARGS__, .is_list = true)
/* and a member whose fields stand among those of the struct around it. */
#define WITHIN(name, type) CUDALOG_STRUCT_ROW(name, name, WITHIN, type, )
/* The field is known just when that bool is set. */
#define IF(flag) .condition = offsetof(shaped, flag) + 1

#define CUDALOG_MEMBER(name) (((shaped *)NULL)->name)
#define CUDALOG_KIND_OF(name) _Generic(CUDALOG_MEMBER(name), \
    bool: CUDALOG_FIELD_FLAG, double: CUDALOG_FIELD_REAL, uint8_t: CUDALOG_FIELD_UNSIGNED, \
    uint32_t: CUDALOG_FIELD_UNSIGNED, uint64_t: CUDALOG_FIELD_UNSIGNED, \
    int32_t: CUDALOG_FIELD_SIGNED, int64_t: CUDALOG_FIELD_SIGNED, const char *: CUDALOG_FIELD_TEXT, \
    char *: CUDALOG_FIELD_CHARACTERS, uint32_t *: CUDALOG_FIELD_TRIPLE)
#define CUDALOG_ROW(member, item, how, ...) {.name = #member, .offset = offsetof(shaped, member), \
    .size = sizeof(__typeof__(CUDALOG_MEMBER(item))), .kind = (how), __VA_ARGS__}
#define CUDALOG_PLAIN_ROW(name, ...) CUDALOG_ROW(name, name, CUDALOG_KIND_OF(name), __VA_ARGS__)
#define CUDALOG_VALUES_ROW(name, ...) \
    CUDALOG_ROW(name, name.items[0], CUDALOG_KIND_OF(name.items[0]), .is_list = true, __VA_ARGS__)
#define CUDALOG_STRUCT_ROW(name, item, how, type, ...) CUDALOG_ROW(name, item, \
    _Generic(CUDALOG_MEMBER(item), type: CUDALOG_FIELD_##how, type *: CUDALOG_FIELD_##how, \
             const type *: CUDALOG_FIELD_##how), .shape = type##_shape, __VA_ARGS__)

/* The two arguments that the functions here take for a struct. */
#define CUDALOG_AS(type, pointer) \
    type##_shape, _Generic((pointer), type *: (pointer), const type *: (pointer))
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

/* Returns `value`. */
void *cudalog_make_blank(cudalog_shape_of *shape, void *value);

static inline void *cudalog_new_blank(cudalog_shape_of *shape) {
    return cudalog_make_blank(shape, cudalog_allocate(shape()->size));
}

#define CUDALOG_NEW(type) ((type *)cudalog_new_blank(type##_shape))
#define CUDALOG_BLANK(type) (*(type *)cudalog_make_blank(type##_shape, &(type){0}))

/* Adds a new one to a list of pointers, and gives it. */
#define CUDALOG_ADD(type, list) (*CUDALOG_PUSH(list) = CUDALOG_NEW(type))

/* Its compact JSON, in the pool. Structs are equal if these are. */
const char *cudalog_spell(cudalog_shape_of *shape, const void *value);

/* The struct that was spelled so, in the pool. */
void *cudalog_from_spelling(cudalog_shape_of *shape, const char *spelling);

/* A copy in the pool, with all that it points to. */
void *cudalog_copy(cudalog_shape_of *shape, const void *value);

/* Indented, for people too. */
void cudalog_print_json(FILE *stream, cudalog_shape_of *shape, const void *value);

/* Lays the JSON object over the struct: a list grows, and any other field that the object has is
 * replaced. What makes no sense is passed over. False if the text is no object. */
bool cudalog_read_fields(const char *text, size_t length, cudalog_shape_of *shape, void *value);

#endif
