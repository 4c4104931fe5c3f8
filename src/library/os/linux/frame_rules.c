/* A function's entry leads to one that many functions share. Each holds a small program that
 * changes the rules as it steps through the function's code. The Linux Standard Base gives the
 * layout, and DWARF 5 (section 6.4) the instructions. */
#include "library/os/linux/frame_rules.h"

#include "library/base/buffer.h"

/* DWARF's numbers for the registers. */
enum {
#ifdef __aarch64__
    FRAME_POINTER = 29,
    RETURN_ADDRESS = 30,
    STACK_POINTER = 31
#else
    FRAME_POINTER = 6,
    STACK_POINTER = 7,
    RETURN_ADDRESS = 16
#endif
};

/* The instructions. The last three have an operand in their low six bits. */
enum {
    NOP = 0x00,
    ADVANCE_LOC1 = 0x02,
    ADVANCE_LOC2 = 0x03,
    ADVANCE_LOC4 = 0x04,
    OFFSET_EXTENDED = 0x05,
    RESTORE_EXTENDED = 0x06,
    UNDEFINED = 0x07,
    SAME_VALUE = 0x08,
    REGISTER = 0x09,
    REMEMBER_STATE = 0x0a,
    RESTORE_STATE = 0x0b,
    DEF_CFA = 0x0c,
    DEF_CFA_REGISTER = 0x0d,
    DEF_CFA_OFFSET = 0x0e,
    DEF_CFA_EXPRESSION = 0x0f,
    EXPRESSION = 0x10,
    OFFSET_EXTENDED_SF = 0x11,
    DEF_CFA_SF = 0x12,
    DEF_CFA_OFFSET_SF = 0x13,
    AARCH64_NEGATE_RA_STATE = 0x2d,
    GNU_ARGS_SIZE = 0x2e,
    ADVANCE_LOC = 0x40,
    OFFSET = 0x80,
    RESTORE = 0xc0
};

typedef const uint8_t *cursor;

/* A little-endian number of a fixed size. */
static uint64_t read_fixed(cursor *at, size_t size) {
    uint64_t value = 0;
    memcpy(&value, *at, size);
    *at += size;
    return value;
}

/* LEB128: seven bits in each byte, lowest first. The top bit says that more follow. */
static int64_t read_varying(cursor *at, bool is_signed) {
    uint64_t value = 0;
    unsigned shift = 0;
    uint8_t byte;
    do {
        byte = *(*at)++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        shift += 7;
    } while ((byte & 0x80) != 0 && shift < 63);
    return (int64_t)(is_signed && (byte & 0x40) != 0 ? value | UINT64_MAX << shift : value);
}

static int64_t read_unsigned(cursor *at) {
    return read_varying(at, false);
}

static int64_t read_signed(cursor *at) {
    return read_varying(at, true);
}

/* Linkers write addresses in 4 or 8 bytes. This tells which from an encoding's number. */
static uint64_t read_encoded(cursor *at, uint8_t encoding) {
    return (encoding & 7) == 3 ? read_fixed(at, 4) : read_fixed(at, 8);
}

/* The entry that functions share: DWARF's "CIE". */
typedef struct {
    int64_t code_unit;
    int64_t data_unit;
    uint8_t address_encoding;
    bool has_extras;           /* as does each function's entry then */
    cudalog_frame_rules rules; /* at a function's first instruction */
} shared_entry;

static cudalog_value_rule from_register(int64_t number, int64_t offset) {
    return (cudalog_value_rule){.offset = (int32_t)offset,
                                .base = number == STACK_POINTER   ? CUDALOG_BASE_STACK_POINTER
                                        : number == FRAME_POINTER ? CUDALOG_BASE_FRAME_POINTER
                                                                  : CUDALOG_BASE_UNKNOWN};
}

/* Functions that align their stack, and returns from signal handlers, need expressions. Those are
 * a register plus an offset, and perhaps a read from there. A register's expression gives the place
 * where it is `stored`. */
static cudalog_value_rule read_expression(cursor *at, bool stored) {
    enum {
        DEREF = 0x06,
        BREG0 = 0x70
    };
    const int64_t length = read_unsigned(at);
    cursor next = *at;
    *at += length;
    const int64_t number = *next++ - BREG0;
    cudalog_value_rule rule = from_register(number, read_signed(&next));
    const bool reads = !stored && next < *at && *next == DEREF;
    rule.stored = stored || reads;
    return next + reads == *at ? rule : (cudalog_value_rule){0};
}

static void set_rule(cudalog_frame_rules *rules, int64_t number, cudalog_value_rule rule) {
    if (number == FRAME_POINTER) {
        rules->frame_pointer = rule;
    } else if (number == RETURN_ADDRESS) {
        rules->return_address = rule;
    }
}

static cudalog_value_rule saved_at(int64_t offset) {
    return (cudalog_value_rule){(int32_t)offset, CUDALOG_BASE_CALLERS_STACK_POINTER, true};
}

/* Runs a program until it has stepped over `distance` bytes of code. Fails at an instruction that
 * it does not know. */
static bool run(cursor at, cursor end, const shared_entry *shared, int64_t distance,
                cudalog_frame_rules *rules) {
    cudalog_frame_rules remembered[4];
    size_t depth = 0;
    while (at < end && distance >= 0) {
        const uint8_t byte = *at++;
        const uint8_t instruction = byte >= ADVANCE_LOC ? byte & 0xc0 : byte;
        int64_t operand = byte & 0x3f;
        switch (instruction) {
        case ADVANCE_LOC:
            distance -= operand * shared->code_unit;
            break;
        case ADVANCE_LOC1:
            distance -= (int64_t)read_fixed(&at, 1) * shared->code_unit;
            break;
        case ADVANCE_LOC2:
            distance -= (int64_t)read_fixed(&at, 2) * shared->code_unit;
            break;
        case ADVANCE_LOC4:
            distance -= (int64_t)read_fixed(&at, 4) * shared->code_unit;
            break;
        case DEF_CFA:
            operand = read_unsigned(&at);
            rules->stack_pointer = from_register(operand, read_unsigned(&at));
            break;
        case DEF_CFA_SF:
            operand = read_unsigned(&at);
            rules->stack_pointer = from_register(operand, read_signed(&at) * shared->data_unit);
            break;
        case DEF_CFA_REGISTER:
            rules->stack_pointer = from_register(read_unsigned(&at), rules->stack_pointer.offset);
            break;
        case DEF_CFA_OFFSET:
            rules->stack_pointer.offset = (int32_t)read_unsigned(&at);
            break;
        case DEF_CFA_OFFSET_SF:
            rules->stack_pointer.offset = (int32_t)(read_signed(&at) * shared->data_unit);
            break;
        case DEF_CFA_EXPRESSION:
            rules->stack_pointer = read_expression(&at, false);
            break;
        case OFFSET:
            set_rule(rules, operand, saved_at(read_unsigned(&at) * shared->data_unit));
            break;
        case OFFSET_EXTENDED:
        case OFFSET_EXTENDED_SF:
            operand = read_unsigned(&at);
            set_rule(rules, operand,
                     saved_at(read_varying(&at, byte == OFFSET_EXTENDED_SF) * shared->data_unit));
            break;
        case EXPRESSION:
            operand = read_unsigned(&at);
            set_rule(rules, operand, read_expression(&at, true));
            break;
        case REGISTER:
            operand = read_unsigned(&at);
            set_rule(rules, operand, from_register(read_unsigned(&at), 0));
            break;
        case SAME_VALUE:
            operand = read_unsigned(&at);
            set_rule(rules, operand, from_register(operand, 0));
            break;
        case UNDEFINED:
            set_rule(rules, read_unsigned(&at), (cudalog_value_rule){0});
            break;
        case RESTORE:
        case RESTORE_EXTENDED:
            operand = instruction == RESTORE ? operand : read_unsigned(&at);
            set_rule(rules, operand,
                     operand == FRAME_POINTER ? shared->rules.frame_pointer
                                              : shared->rules.return_address);
            break;
        case REMEMBER_STATE:
            if (depth == CUDALOG_COUNT_OF(remembered)) {
                return false;
            }
            remembered[depth++] = *rules;
            break;
        case RESTORE_STATE:
            if (depth == 0) {
                return false;
            }
            *rules = remembered[--depth];
            break;
        case GNU_ARGS_SIZE:
            read_unsigned(&at);
            break;
        case NOP:
        case AARCH64_NEGATE_RA_STATE: /* the walk strips the signature of every address */
            break;
        default:
            return false;
        }
    }
    return true;
}

/* Every entry opens with its length. */
static cursor read_end(cursor *at) {
    const uint64_t length = read_fixed(at, 4);
    return *at + length;
}

static bool read_shared_entry(cursor at, shared_entry *out) {
    const cursor end = read_end(&at);
    at += 5; /* a mark and a version */
    /* Each letter after a 'z' names one of the extras. */
    const char *letter = (const char *)at;
    while (*at++ != '\0') {
    }
    *out = (shared_entry){.has_extras = *letter == 'z',
                          .rules.frame_pointer = from_register(FRAME_POINTER, 0)};
    out->code_unit = read_unsigned(&at);
    out->data_unit = read_signed(&at);
    if (*at++ != RETURN_ADDRESS || (!out->has_extras && *letter != '\0')) {
        return false;
    }
    const int64_t extras_length = out->has_extras ? read_unsigned(&at) : 0;
    for (cursor extra = at; *letter != '\0'; letter++) {
        if (*letter == 'R') {
            out->address_encoding = *extra++;
        } else if (*letter == 'P') { /* 'P' and 'L' serve exceptions */
            const uint8_t encoding = *extra++;
            read_encoded(&extra, encoding);
        } else if (*letter == 'L') {
            extra++;
        } else if (*letter == 'S') {
            out->rules.after_signal = true;
        }
    }
    return run(at + extras_length, end, out, 0, &out->rules);
}

bool cudalog_read_frame_rules(const uint8_t *entry, int64_t distance, cudalog_frame_rules *out) {
    cursor at = entry;
    const cursor end = read_end(&at);
    const cursor link = at; /* it holds how far back the shared entry is */
    shared_entry shared;
    if (!read_shared_entry(link - read_fixed(&at, 4), &shared)) {
        return false;
    }
    read_encoded(&at, shared.address_encoding); /* the function's start; its length follows */
    if ((uint64_t)distance >= read_encoded(&at, shared.address_encoding)) {
        return false;
    }
    const int64_t extras_length = shared.has_extras ? read_unsigned(&at) : 0;
    *out = shared.rules;
    return run(at + extras_length, end, &shared, distance, out);
}
