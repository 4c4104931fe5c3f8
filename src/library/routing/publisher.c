#include "library/routing/publisher.h"

#include "library/os/clock.h"
#include "library/routing/sink.h"

#define SHORTEST_REST (10 * CUDALOG_MS)
#define LONGEST_REST (260 * CUDALOG_MS)

/* The worker rests four times as long as it worked, so that a flood cannot keep a core busy. */
uint64_t cudalog_publisher_work(void *sink, bool news, bool flush) {
    const uint64_t start = cudalog_clock(CUDALOG_STEADY_CLOCK);
    if (news || flush) {
        cudalog_sink_flush(sink);
    }
    const uint64_t rest = SHORTEST_REST + 4 * (cudalog_clock(CUDALOG_STEADY_CLOCK) - start);
    return !news ? 0 : rest < LONGEST_REST ? rest : LONGEST_REST;
}
