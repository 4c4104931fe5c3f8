/* The search of a graph for kernels whose memory has gone, in a made-up history. */
#include "harness.h"

#include "library/track/suspects.h"

#include <time.h>

#define BLOCK (UINT64_C(1) << 40)
#define GONE_BLOCK (UINT64_C(1) << 41)

enum {
    KERNELS = 20000,
    POINTERS = 8
};

static cudalog_track_history history;

static cudalog_caller no_caller(const cudalog_track_history *unused, cudalog_track_site site) {
    (void)unused, (void)site;
    return (cudalog_caller){0};
}

static cudalog_allocation block(uint64_t address, uint64_t made, uint64_t released) {
    return (cudalog_allocation){.address = address,
                                .bytes = 1 << 30,
                                .made = made,
                                .number = released != 0 ? released : made,
                                .kind = CUDALOG_MEMORY_PLAIN,
                                .released = released != 0 ? CUDALOG_RELEASED_BY_FREE
                                                          : CUDALOG_NOT_RELEASED};
}

/* PyTorch empties its cache before a capture, so a graph's memory lies where freed blocks did. */
TEST(standin, a_large_graph_in_addresses_that_were_used_before_is_searched_quickly) {
    history.allocations[0] = block(BLOCK - 4096, 1, 2);
    history.allocations[CUDALOG_TRACK_ALLOCATIONS - 1] = block(BLOCK, 3, 0);
    history.allocations[1] = block(GONE_BLOCK, 4, 6);
    for (uint32_t i = 0; i < KERNELS; i++) {
        history.captured[history.captured_count++] =
            (cudalog_operation){.number = 5,
                                .work = CUDALOG_WORK_CAPTURED,
                                .parts = {history.captured_word_count, POINTERS},
                                .grid_dim = {i}};
        for (size_t j = 0; j < POINTERS; j++) {
            history.captured_words[history.captured_word_count++] = BLOCK + j;
        }
    }
    history.captured_words[(size_t)POINTERS * 777] = GONE_BLOCK;
    const cudalog_operation replay = {
        .number = 7, .work = CUDALOG_WORK_GRAPH, .parts = {0, KERNELS}};
    const cudalog_running suspects = {.unknown = "", .count = 1, .operations = {&replay}};
    static cudalog_inquiry inquiry = {.history = &history, .caller_at = no_caller};
    static cudalog_tracked_room room;

    const clock_t began = clock();
    cudalog_describe_suspects(&inquiry, &suspects, true, &room, NULL);
    assert_between(clock() - began, 0, 2 * CLOCKS_PER_SEC);
    assert_int_equal(room.tracked.launch_count, 2);
    assert_int_equal(room.launches[1].grid_dim[0], 777);
}
