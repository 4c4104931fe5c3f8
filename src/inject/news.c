#include "inject/news.h"

#include "inject/answers.h"
#include "inject/protocol.h"
#include "library/incident/codes.h"
#include "library/os/process.h"
#include "library/sources/driver.h"

#include <errno.h>
#include <sys/mman.h>

enum {
    MOST_TOLD = 64 /* apart from faults, of which a context has one */
};

typedef struct {
    cudalog_news_message message;
    int error;
} sending;

/* The socket keeps the message, and its descriptor, until the command takes them. */
static void send_to(const char *folder, void *context) {
    sending *const self = context;
    const int sender = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (sender < 0 || !cudalog_at_news_socket(folder, sender, false) ||
        sendmsg(sender, &self->message.header, MSG_NOSIGNAL) < 0) {
        self->error = errno;
    }
    if (sender >= 0) {
        close(sender);
    }
}

bool cudalog_send_news(cudalog_news *news, int fd) {
    news->pid = cudalog_pid();
    news->driver_version = cudalog_driver_version();
    news->origin = *cudalog_origin_now();
    cudalog_note_circumstances(&news->circumstances);
    sending self = {.error = 0};
    cudalog_news_message_init(&self.message, news, fd);
    self.message.header.msg_controllen = fd >= 0 ? self.message.header.msg_controllen : 0;
    cudalog_each_run_folder(send_to, &self);
    errno = self.error;
    return self.error == 0;
}

static bool machine_may_explain(const cudalog_record *incident) {
    static const int32_t CODES[] = {
        CUDALOG_CUDA_ERROR_OUT_OF_MEMORY, CUDALOG_CUDA_ERROR_DEVICE_UNAVAILABLE,
        CUDALOG_CUDA_ERROR_INVALID_DEVICE, CUDALOG_CUDA_ERROR_OPERATING_SYSTEM,
        CUDALOG_CUDA_ERROR_UNKNOWN};
    /* Parts of the statuses that cuBLAS and cuDNN give when their files do not belong together. */
    static const char *const STATUSES[] = {"VERSION_MISMATCH", "LOADING_FAILED", "NOT_INITIALIZED"};
    bool may = incident->blame == CUDALOG_BLAME_SETUP ||
               (strcmp(incident->api, "cuInit") == 0 && incident->blame != CUDALOG_BLAME_PROGRAM);
    for (size_t i = 0; i < CUDALOG_COUNT_OF(CODES); i++) {
        may |= incident->code == CODES[i];
    }
    for (size_t i = 0; i < CUDALOG_COUNT_OF(STATUSES); i++) {
        may |= incident->code == 0 && strstr(incident->code_name, STATUSES[i]) != NULL;
    }
    return may;
}

/* -1 if there is none. Under a limit on the size of files, writing one could raise SIGXFSZ. */
static int copy_maps(void) {
    static char part[1 << 14]; /* a sink is never called twice at once */
    const int maps = cudalog_soft_limit(RLIMIT_FSIZE) == RLIM_INFINITY
                         ? open("/proc/self/maps", O_RDONLY | O_CLOEXEC)
                         : -1;
    if (maps < 0) {
        return -1;
    }
    const int copy = memfd_create("cudalog-maps", MFD_CLOEXEC);
    for (ssize_t length; copy >= 0 && (length = read(maps, part, sizeof part)) > 0;) {
        (void)!write(copy, part, (size_t)length);
    }
    close(maps);
    return copy;
}

static int tell(void *state, const cudalog_record *record) {
    static uint32_t told;
    static cudalog_news news;
    (void)state;
    const bool is_sticky = cudalog_is_sticky(record);
    if (record->kind != CUDALOG_KIND_INCIDENT || record->role != CUDALOG_ROLE_PRIMARY) {
        return 0;
    }
    if (record->source == CUDALOG_SOURCE_DRIVER) {
        cudalog_say_if_shut_out();
    }
    if (!is_sticky && (told >= MOST_TOLD || !machine_may_explain(record))) {
        return 0;
    }
    told++;
    news =
        (cudalog_news){.topic = CUDALOG_NEWS_FAILURE, .code = record->code, .is_sticky = is_sticky};
    const int maps = copy_maps();
    if (!cudalog_send_news(&news, maps) && errno == EMFILE) {
        char code[16];
        cudalog_buffer out = cudalog_buffer_over(code, sizeof code);
        cudalog_put_signed(&out, record->code);
        cudalog_buffer_end(&out);
        cudalog_leave_numbered_note(0, CUDALOG_NOTE_NO_DESCRIPTOR, code);
    }
    if (maps >= 0) {
        close(maps);
    }
    return 0;
}

void cudalog_tell_of_failures(void) {
    static const cudalog_route ROUTE = {.size = sizeof ROUTE,
                                        .min_severity = CUDALOG_SEVERITY_ERROR,
                                        .kinds = CUDALOG_KIND_INCIDENT,
                                        .call_sites = true, /* which tell failures apart */
                                        .repeat_limit = 1,
                                        .repeat_interval_ms = UINT32_MAX,
                                        .passive = true};
    if (cudalog_is_set(CUDALOG_RUN_FOLDERS)) {
        cudalog_add_own_sink(tell, &ROUTE);
    }
}
