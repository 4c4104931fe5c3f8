#include "command/dump/instruction.h"
#include "command/facts/addresses.h"

#include <stdlib.h>
#include <string.h>

/* More fields, of sm_90. */
#define FORM 9, 3
#define GUARD 12, 3 /* the predicate that a thread needs to run it */
#define GUARD_IS_NEGATED 15, 1
#define TARGET 16, 8
#define OFFSET 40, 24
#define LOADS_OTHER_GUARD 64, 4
#define WIDTH 73, 3
#define IS_BACKWARD 81, 1 /* of a branch */
#define FIRST_PREDICATE_TARGET 81, 3
#define SECOND_PREDICATE_TARGET 84, 3
#define BARRIER_SET 110, 3
#define BARRIERS_AWAITED 116, 6

enum {
    LD = 0x180,
    LDG = 0x181,
    ST = 0x185,
    STG = 0x186,
    BRA = 0x147,
    BRX = 0x149,
    PLAIN_FORM = 4,
    PLAIN_ADDRESS = 1 << 8 | 1 << 12 | 3 << 26, /* in `high`: a pair of registers and an offset */
    ALWAYS_TRUE = 7,
    FARTHEST_RUN = 16, /* in instructions */
    MOST_REGISTERS = 255
};

static bool is_load(instruction code) {
    return bits(code, OPERATION) == LD || bits(code, OPERATION) == LDG;
}

static bool is_store(instruction code) {
    return bits(code, OPERATION) == ST || bits(code, OPERATION) == STG;
}

static uint32_t bytes_of(instruction code) {
    static const uint8_t BYTES[] = {1, 1, 2, 2, 4, 8, 16, 0};
    return BYTES[bits(code, WIDTH)];
}

/* How many registers it sets, from its target on. -1 unless it is known to go on to the next. */
static int registers_set(instruction code) {
    switch (bits(code, OPERATION)) {
    case 0x00b: /* FSETP */
    case 0x00c: /* ISETP */
    case 0x082: /* UMOV */
    case 0x090: /* UIADD3 */
    case 0x0b9: /* ULDC */
    case 0x118: /* NOP */
    case 0x192: /* MEMBAR */
    case ST:
    case STG:
        return 0;
    case 0x002: /* MOV */
    case 0x007: /* SEL */
    case 0x010: /* IADD3 */
    case 0x011: /* LEA */
    case 0x012: /* LOP3 */
    case 0x016: /* PRMT */
    case 0x019: /* SHF */
    case 0x020: /* FMUL */
    case 0x021: /* FADD */
    case 0x023: /* FFMA */
    case 0x024: /* IMAD */
    case 0x030: /* HADD2 */
    case 0x035: /* HFMA2 */
    case 0x036: /* VIADD */
    case 0x119: /* S2R */
        return 1;
    case 0x025: /* IMAD.WIDE */
    case 0x182: /* LDC */
        return 2;
    case LD:
    case LDG:
        return bytes_of(code) != 0 ? (int)(bytes_of(code) + 3) / 4 : -1;
    default:
        return -1;
    }
}

/* The warp ran on for some instructions. None may have changed the first one's base or guard. */
static bool kept_its_operands(const cudalog_code_at *code, size_t ran) {
    const uint32_t base = bits(instruction_at(code, 0), BASE);
    const uint32_t guard = bits(instruction_at(code, 0), GUARD);
    for (size_t i = 0; i < ran; i++) {
        const instruction one = instruction_at(code, i);
        const int set = registers_set(one);
        const uint32_t target = bits(one, TARGET);
        const bool may_set_guard = guard != ALWAYS_TRUE && !is_store(one) &&
                                   (bits(one, FIRST_PREDICATE_TARGET) == guard ||
                                    (!is_load(one) && bits(one, SECOND_PREDICATE_TARGET) == guard));
        if (set < 0 || may_set_guard ||
            (set != 0 && target < base + 2 && base < target + (uint32_t)set)) {
            return false;
        }
    }
    return true;
}

/* An illegal address is noticed late. Unless the warp had to wait for that load, it may have gone
 * round a loop meanwhile. Each function ends with a branch to itself, which is none. */
static bool may_have_come_round(const cudalog_code_at *code, size_t ran) {
    static const uint64_t TO_ITSELF = 0xfffffffc00fc7947;
    const instruction first = instruction_at(code, 0);
    if (is_load(first) &&
        (bits(instruction_at(code, ran), BARRIERS_AWAITED) >> bits(first, BARRIER_SET) & 1) != 0) {
        return false;
    }
    for (size_t i = ran; i < code->size / sizeof first; i++) {
        const instruction one = instruction_at(code, i);
        if (bits(one, OPERATION) == BRX ||
            (bits(one, OPERATION) == BRA && bits(one, IS_BACKWARD) != 0 && one.low != TO_ITSELF)) {
            return true;
        }
    }
    return code->function != code->kernel;
}

/* Of a thread's registers or predicates. False if the dump lacks them. */
static bool read_words(cudalog_dump_file *file, cudalog_section_kind kind,
                       const cudalog_fault *fault, size_t thread, size_t first, size_t count,
                       uint32_t *out) {
    const cudalog_dump_table table =
        cudalog_read_table(file, kind, fault->thread_table, thread, sizeof *out);
    const bool has_them = first + count <= table.count && first + count <= MOST_REGISTERS;
    if (has_them) {
        memcpy(out, (const uint32_t *)table.rows + first, count * sizeof *out);
    }
    free(table.rows);
    return has_them;
}

static void add_suspect(cudalog_access *access, uint64_t address, bool is_misaligned) {
    bool is_new = !is_misaligned || (access->suspects.count == 0 && address % access->bytes != 0);
    CUDALOG_EACH(known, access->suspects) {
        is_new &= known->address / CUDALOG_GPU_PAGE != address / CUDALOG_GPU_PAGE;
    }
    if (is_new) {
        CUDALOG_ADD(cudalog_suspect_address, access->suspects)->address = address;
    }
}

/* False if a thread that may have run it is not known to stand with the others. */
static bool find_suspects(cudalog_dump_file *file, const cudalog_fault *fault, instruction code,
                          cudalog_access *access) {
    const cudalog_dump_table table =
        cudalog_read_rows(file, fault->thread_table, sizeof(cudalog_thread_row));
    const cudalog_thread_row *const threads = table.rows;
    const int64_t offset = ((int64_t)bits(code, OFFSET) ^ 1 << 23) - (1 << 23);
    bool is_whole = table.count <= CUDALOG_WARP_SIZE;
    for (size_t i = 0; is_whole && i < table.count; i++) {
        uint32_t base[2];
        uint32_t guard = 1;
        is_whole =
            threads[i].next_instruction == fault->first_thread.next_instruction &&
            read_words(file, CUDALOG_DUMP_REGISTERS, fault, i, bits(code, BASE), 2, base) &&
            (bits(code, GUARD) == ALWAYS_TRUE ||
             read_words(file, CUDALOG_DUMP_PREDICATES, fault, i, bits(code, GUARD), 1, &guard));
        if (is_whole && (guard != 0) != (bits(code, GUARD_IS_NEGATED) != 0)) {
            add_suspect(access, ((uint64_t)base[1] << 32 | base[0]) + (uint64_t)offset,
                        fault->exception == CUDALOG_MISALIGNED);
        }
    }
    free(table.rows);
    return is_whole;
}

const cudalog_access *cudalog_describe_access(const cudalog_dump_device *device,
                                              const cudalog_fault *fault,
                                              const char *architecture) {
    const cudalog_code_at code = cudalog_find_code(device->images, fault->address);
    const instruction first = instruction_at(&code, 0);
    const bool is_misaligned = fault->exception == CUDALOG_MISALIGNED;
    if (strcmp(architecture, "sm_90") != 0 || fault->past_address ||
        !(is_misaligned || fault->exception == CUDALOG_UNMAPPED) ||
        !(is_load(first) || is_store(first)) || bytes_of(first) == 0) {
        return NULL;
    }
    cudalog_access *const access = CUDALOG_NEW(cudalog_access);
    access->kind = is_load(first) ? CUDALOG_ACCESS_READ : CUDALOG_ACCESS_WRITE;
    access->bytes = bytes_of(first);
    const uint64_t ran = (fault->first_thread.next_instruction - fault->address) / sizeof first;
    const bool is_plain = bits(first, FORM) == PLAIN_FORM &&
                          (first.high & PLAIN_ADDRESS) == PLAIN_ADDRESS &&
                          (is_store(first) || bits(first, LOADS_OTHER_GUARD) == 0);
    if (fault->thread_count != 0 && is_plain && ran != 0 && ran <= FARTHEST_RUN &&
        kept_its_operands(&code, ran) && (is_misaligned || !may_have_come_round(&code, ran)) &&
        !find_suspects(device->images->file, fault, first, access)) {
        access->suspects.count = 0;
    }
    return access;
}
