#include "inject/tracking.h"

#include "inject/answers.h"
#include "inject/calls.h"
#include "inject/crashes.h"
#include "inject/news.h"
#include "inject/protocol.h"
#include "library/lifecycle/settings.h"
#include "library/lifecycle/tracking.h"
#include "library/sources/driver.h"

static void hand_over(int fd) {
    if (fd >= 0) {
        cudalog_send_news(&(cudalog_news){.topic = CUDALOG_NEWS_HISTORY}, fd);
        if (cudalog_is_set(CUDALOG_RUN_FOLDERS) &&
            cudalog_settings_read_choice(CUDALOG_TRACK_VARIABLE) == CUDALOG_ON) {
            cudalog_catch_crashes();
        }
    } else {
        cudalog_note_or_say(
            CUDALOG_NOTE_TRACK,
            "--track is off. Its history needs a descriptor, and 48 MB of ulimit -f and -v");
    }
}

void cudalog_injected_tracking_start(void) {
    if (cudalog_settings_read_choice(CUDALOG_TRACK_VARIABLE) != CUDALOG_ON) {
        return;
    }
    char problem[CUDALOG_LONGEST_COMPLAINT];
    cudalog_buffer out = cudalog_buffer_over(problem, sizeof problem);
    cudalog_put(&out, "--track is off. ");
    if (cudalog_track_here(cudalog_listen_to_calls, hand_over, &out) != CUDALOG_OK) {
        cudalog_buffer_end(&out);
        cudalog_note_or_say(CUDALOG_NOTE_TRACK, problem);
    }
}

static cudalog_status start_for_linked_copy(void) {
    const cudalog_status status = cudalog_driver_load();
    return status != CUDALOG_OK
               ? status
               : cudalog_track_here(cudalog_listen_to_calls, hand_over, &(cudalog_buffer){0});
}

__attribute__((visibility("default")))
const cudalog_injected_tracking cudalog_injected_tracking_2 = {&cudalog_own_tracker,
                                                               start_for_linked_copy};
