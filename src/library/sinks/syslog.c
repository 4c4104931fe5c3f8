/* Speaks to the socket itself: syslog() would share the host's openlog settings, and reaches only
 * /dev/log. The format is RFC 3164, since rsyslog's Unix socket mangles RFC 5424 by default. */
#include "library/base/path.h"
#include "library/base/sized.h"
#include "library/os/clock.h"
#include "library/os/process.h"
#include "library/os/thread.h"
#include "library/record/status.h"
#include "library/record/text.h"
#include "library/routing/sink.h"
#include "library/sinks/file_name.h"

#include <cudalog/sinks.h>

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <syslog.h>
#include <unistd.h>

enum {
    DEFAULT_QUEUE_LENGTH = 1024,
    LONGEST_MESSAGE = 8000 /* rsyslog's default limit is 8 KB */
};

typedef struct {
    struct sockaddr_un address;
    int32_t facility;
    int64_t utc_offset; /* read once: localtime takes a lock that a fork could leave held */
    char ident[33];
    char message[LONGEST_MESSAGE];
} syslog_sink;

/* Each record has a socket of its own. That costs only the worker's time, and leaves no descriptor
 * for the host to close or for a restart of the daemon to break. Returns -1 with errno set. */
static int connect_to(const struct sockaddr_un *address) {
    const int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    const struct timeval patience = {.tv_sec = 1};
    if (fd >= 0 && (setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) != 0 ||
                    connect(fd, (const struct sockaddr *)address, sizeof *address) != 0)) {
        const int error = errno;
        close(fd);
        errno = error;
        return -1;
    }
    return fd;
}

/* "Mmm dd hh:mm:ss", from the fields of "YYYY-MM-DDThh:mm:ss". */
static void put_timestamp(cudalog_buffer *out, uint64_t time_ns) {
    char iso[32];
    cudalog_buffer fields = cudalog_buffer_over(iso, sizeof iso);
    cudalog_put_time(&fields, time_ns, 1);
    const size_t month = (size_t)((iso[5] - '0') * 10 + iso[6] - '1');
    cudalog_put_bytes(out, &"Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec "[4 * month], 4);
    cudalog_put_bytes(out, iso[8] == '0' ? " " : &iso[8], 1);
    cudalog_put_char(out, iso[9]);
    cudalog_put_char(out, ' ');
    cudalog_put_bytes(out, iso + 11, 8);
}

static int write_record(void *state, const cudalog_record *record) {
    syslog_sink *const sink = state;
    const int level = record->severity >= CUDALOG_SEVERITY_ERROR ? LOG_ERR : LOG_WARNING;
    cudalog_buffer out = cudalog_buffer_over(sink->message, sizeof sink->message);
    cudalog_put_char(&out, '<');
    cudalog_put_signed(&out, sink->facility | level);
    cudalog_put_char(&out, '>');
    put_timestamp(&out, record->time_ns + (uint64_t)sink->utc_offset * CUDALOG_SECOND);
    cudalog_put_char(&out, ' ');
    cudalog_put(&out, sink->ident);
    cudalog_put_char(&out, '[');
    cudalog_put_signed(&out, record->pid);
    cudalog_put(&out, "]: ");
    cudalog_put_text_record(&out, record, cudalog_origin_now(), false);

    const int fd = connect_to(&sink->address);
    if (fd < 0) {
        return errno;
    }
    const int error = send(fd, out.data, cudalog_buffer_end(&out), MSG_NOSIGNAL) < 0 ? errno : 0;
    close(fd);
    return error;
}

/* A space, a colon or a bracket would end the tag early. */
static void set_ident(syslog_sink *sink, const char *ident) {
    cudalog_copy_string(sink->ident, sizeof sink->ident, ident[0] != '\0' ? ident : "cudalog");
    for (char *at = sink->ident; *at != '\0'; at++) {
        if ((unsigned char)*at <= ' ' || (unsigned char)*at > '~' || strchr(":[]", *at) != NULL) {
            *at = '_';
        }
    }
}

static int set_up(syslog_sink *sink, const cudalog_syslog_options *options) {
    sink->utc_offset = cudalog_utc_offset();
    sink->facility = options->facility != 0 ? options->facility : LOG_USER;
    set_ident(sink, options->ident != NULL ? options->ident : cudalog_origin_now()->program);

    const char *const path = options->socket_path != NULL ? options->socket_path : "/dev/log";
    sink->address = (struct sockaddr_un){.sun_family = AF_UNIX};
    cudalog_buffer name =
        cudalog_buffer_over(sink->address.sun_path, sizeof sink->address.sun_path);
    const char *const directory = getcwd(sink->message, sizeof sink->message);
    cudalog_put_joined_path(&name, directory != NULL ? directory : "", path);
    if (!cudalog_buffer_fits(&name)) {
        return ENAMETOOLONG;
    }
    const int fd = connect_to(&sink->address);
    return fd >= 0 ? close(fd) : errno;
}

cudalog_status cudalog_syslog_sink_create(const cudalog_syslog_options *options,
                                          cudalog_sink **out) {
    static const cudalog_route ROUTE = {.size = sizeof ROUTE, .queue_length = DEFAULT_QUEUE_LENGTH};
    static const cudalog_sink_vtable VTABLE = {sizeof VTABLE, write_record, NULL, free, &ROUTE};
    cudalog_syslog_options ours;
    if (!cudalog_builtin_begin(out) ||
        cudalog_is_wrong(!cudalog_sized_read_pointers(&ours, sizeof ours, options),
                         CUDALOG_BAD_SIZE("options")) ||
        cudalog_is_wrong(ours.facility < 0 || ours.facility > LOG_LOCAL7 ||
                             LOG_PRI(ours.facility) != 0,
                         "options.facility is none of those in syslog.h.")) {
        return CUDALOG_ERR_BAD_ARGUMENT;
    }
    syslog_sink *const sink = malloc(sizeof *sink);
    if (sink == NULL) {
        return CUDALOG_ERR_NO_MEMORY;
    }
    const int cancel_state = cudalog_hold_cancel();
    const int error = set_up(sink, &ours);
    cudalog_restore_cancel(cancel_state);
    if (error != 0) {
        free(sink);
        return cudalog_io_status(error);
    }
    return cudalog_builtin_create(&VTABLE, sink, 0, out);
}
