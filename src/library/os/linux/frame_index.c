#include "library/os/linux/frame_index.h"

#include "library/base/hash.h"
#include "library/os/pages.h"

#include <stdatomic.h>

/* The form in which linkers write the index. Offsets are from its start. */
static const uint8_t USUAL_FORM[] = {1, 0x1b, 0x03, 0x3b};
typedef struct {
    uint8_t form[sizeof USUAL_FORM];
    int32_t section;
    uint32_t count;
    struct {
        int32_t code;
        int32_t entry;
    } functions[]; /* in the order of their code */
} function_index;

enum {
    RULE_WORDS = (sizeof(cudalog_frame_rules) + sizeof(uint64_t) - 1) / sizeof(uint64_t),
    ANSWERS = 4096
};

/* Programs pass through the same calls over and over, so the latest answers are kept. There is no
 * lock, and no notice of dlclose. Instead, nothing here is trusted until it has been checked. */
struct answer {
    _Atomic uint64_t function; /* checked against the index */
    _Atomic uint64_t rules[RULE_WORDS];
    _Atomic uint64_t checksum; /* of the rules, and of what they were read from */
};
static cudalog_pages pages;

#define LOAD(word) atomic_load_explicit(&(word), memory_order_relaxed)
#define STORE(word, value) atomic_store_explicit(&(word), (value), memory_order_relaxed)

/* The last function that starts at or before this offset, or else the first. */
static inline uint64_t search(const function_index *index, int64_t code, struct answer *answer) {
    uint64_t low = LOAD(answer->function);
    if (low + 1 < index->count && index->functions[low].code <= code &&
        code < index->functions[low + 1].code) {
        return low;
    }
    low = 0;
    for (uint64_t high = index->count; high - low > 1;) {
        const uint64_t middle = (low + high) / 2;
        *(index->functions[middle].code <= code ? &low : &high) = middle;
    }
    STORE(answer->function, low);
    return low;
}

static bool is_usable(const function_index *index) {
    return index != NULL && memcmp(index->form, USUAL_FORM, sizeof USUAL_FORM) == 0 &&
           index->count != 0;
}

bool cudalog_find_function(const void *index, size_t size, int64_t code, int64_t bounds[2]) {
    const function_index *const table = index;
    if (size < sizeof *table || !is_usable(table) ||
        table->count > (size - sizeof *table) / sizeof *table->functions) {
        return false;
    }
    const uint64_t function = search(table, code, &(struct answer){0});
    bounds[0] = table->functions[function].code;
    bounds[1] = function + 1 < table->count ? table->functions[function + 1].code : code + 1;
    return bounds[0] <= code && code < bounds[1];
}

/* An entry opens with the length of its rest. */
static inline uint64_t hash_of_entry(const uint8_t *entry, int64_t distance) {
    uint32_t length;
    memcpy(&length, entry, sizeof length);
    return cudalog_hash_bytes((uint64_t)distance << 32, (const char *)entry + sizeof length,
                              length);
}

static inline uint64_t checksum_of_rules(uint64_t hash, const uint64_t rules[RULE_WORDS]) {
    for (size_t i = 0; i < RULE_WORDS; i++) {
        hash = cudalog_hash_word(hash, rules[i]);
    }
    return hash;
}

bool cudalog_find_frame_rules(const void *index, uintptr_t address, cudalog_frame_rules *out) {
    const function_index *const table = index;
    struct answer *const answers = cudalog_pages_of(&pages, ANSWERS * sizeof *answers);
    if (!is_usable(table)) {
        return false;
    }
    struct answer *const answer =
        answers != NULL ? &answers[cudalog_hash_word(0, address) % ANSWERS] : &(struct answer){0};
    const int64_t code = (int64_t)(address - (uintptr_t)table);
    const uint64_t function = search(table, code, answer);
    const uint8_t *const entry = (const uint8_t *)index + table->functions[function].entry;
    const int64_t distance = code - table->functions[function].code;
    const uint64_t source = hash_of_entry(entry, distance);

    uint64_t rules[RULE_WORDS];
    for (size_t i = 0; i < RULE_WORDS; i++) {
        rules[i] = LOAD(answer->rules[i]);
    }
    if (LOAD(answer->checksum) == checksum_of_rules(source, rules)) {
        memcpy(out, rules, sizeof *out);
        return true;
    }
    if (!cudalog_read_frame_rules(entry, distance, out)) {
        return false;
    }
    memcpy(rules, out, sizeof *out);
    for (size_t i = 0; i < RULE_WORDS; i++) {
        STORE(answer->rules[i], rules[i]);
    }
    STORE(answer->checksum, checksum_of_rules(source, rules));
    return true;
}
