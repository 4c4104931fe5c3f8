/* *News* is what a watched process tells the command at once, through a socket in its folder. Each
 * piece has a connection of its own, so the process keeps no descriptor, and never waits. */
#ifndef CUDALOG_INJECT_NEWS_H
#define CUDALOG_INJECT_NEWS_H

#include "inject/circumstances.h"
#include "library/base/buffer.h"
#include "library/os/origin.h"

#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

typedef enum cudalog_news_topic {
    CUDALOG_NEWS_PRELOADED, /* it is watched, and may never use CUDA */
    CUDALOG_NEWS_CUDA_STARTS,
    CUDALOG_NEWS_HISTORY, /* with its descriptor: so it outlives the process, and is in no file */
    /* The machine may explain a call that failed. With a copy of the process's /proc/self/maps. */
    CUDALOG_NEWS_FAILURE
} cudalog_news_topic;

typedef struct cudalog_news {
    cudalog_news_topic topic;
    int32_t code; /* these two are of a failure */
    bool is_sticky;
    int32_t pid; /* cudalog_send_news fills in the rest */
    int32_t driver_version;
    cudalog_origin origin;
    cudalog_circumstances circumstances;
} cudalog_news;

/* To each command that this process runs under. `fd` goes with it, unless it is -1. After
 * false, errno says why one was not told. */
bool cudalog_send_news(cudalog_news *news, int fd);

/* From now on, the command gets news of each different failure that the machine may explain, so
 * that it can look while the evidence is there. */
void cudalog_tell_of_failures(void);

/* Binds the socket, or else connects it. An address is too short for the folder's own path. */
static inline bool cudalog_at_news_socket(const char *folder, int fd, bool binding) {
    const int folder_fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder_fd < 0) {
        return false;
    }
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    cudalog_buffer out = cudalog_buffer_over(address.sun_path, sizeof address.sun_path);
    cudalog_put(&out, "/proc/thread-self/fd/");
    cudalog_put_signed(&out, folder_fd);
    cudalog_put(&out, "/news");
    cudalog_buffer_end(&out);
    const struct sockaddr *const any = (const struct sockaddr *)&address;
    const bool done =
        (binding ? bind(fd, any, sizeof address) : connect(fd, any, sizeof address)) == 0;
    close(folder_fd);
    return done;
}

typedef struct cudalog_news_message {
    struct msghdr header;
    struct iovec text;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
} cudalog_news_message;

static inline void cudalog_news_message_init(cudalog_news_message *message, cudalog_news *news,
                                             int fd) {
    *message = (cudalog_news_message){.header = {.msg_iov = &message->text,
                                                 .msg_iovlen = 1,
                                                 .msg_control = message->control,
                                                 .msg_controllen = sizeof message->control},
                                      .text = {news, sizeof *news}};
    struct cmsghdr *const control = CMSG_FIRSTHDR(&message->header);
    control->cmsg_len = CMSG_LEN(sizeof fd);
    control->cmsg_level = SOL_SOCKET;
    control->cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(control), &fd, sizeof fd);
}

#endif
