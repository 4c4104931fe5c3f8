#include "command/live/nccl.h"

#include "command/common/errand.h"
#include "command/common/terminal.h"
#include "command/common/text.h"
#include "command/live/nccl_status.h"
#include "command/live/process.h"
#include "command/machine/task.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef union any_address {
    struct sockaddr_in6 v6;
    struct sockaddr_in v4; /* both have the port in one place */
    struct sockaddr any;
} any_address;

typedef struct tcp_socket {
    any_address address;
    uint16_t peer_port;
    int state; /* such as TCP_LISTEN */
    uint64_t inode;
} tcp_socket;

typedef CUDALOG_LIST_OF(tcp_socket) tcp_sockets;

/* An address is one or four words in hexadecimal, as they lie in memory. */
static any_address address_of(const char *digits, uint16_t port) {
    uint32_t words[4] = {0};
    // NOLINTNEXTLINE(cert-err34-c): eight digits fit
    const int count = sscanf(digits, "%8x%8x%8x%8x", &words[0], &words[1], &words[2], &words[3]);
    any_address address = {.v6 = {.sin6_family = AF_INET6, .sin6_port = htons(port)}};
    if (count == 1) {
        address.v4 = (struct sockaddr_in){AF_INET, htons(port), {words[0]}, {0}};
    } else {
        memcpy(&address.v6.sin6_addr, words, sizeof words);
    }
    return address;
}

/* Those that have this port, in our own network namespace. */
static tcp_sockets list_sockets(uint16_t port) {
    static const char *const TABLES[] = {"tcp", "tcp6"};
    tcp_sockets list = {0};
    for (size_t i = 0; i < CUDALOG_COUNT_OF(TABLES); i++) {
        char *const text = cudalog_read_text("/proc/self/net/%s", TABLES[i]);
        for (char *rest = text; rest != NULL;) {
            char address[33];
            unsigned own_port;
            unsigned peer_port;
            unsigned state;
            unsigned long long inode;
            // NOLINTNEXTLINE(cert-err34-c): Linux wrote these numbers, and they fit
            if (sscanf(strsep(&rest, "\n"),
                       "%*s %32[0-9A-F]:%x %*[0-9A-F]:%x %x %*s %*s %*s %*s %*s %llu", address,
                       &own_port, &peer_port, &state, &inode) == 5 &&
                own_port == port) {
                *CUDALOG_PUSH(list) =
                    (tcp_socket){address_of(address, port), (uint16_t)peer_port, (int)state, inode};
            }
        }
        free(text);
    }
    return list;
}

/* Asked while a communicator is being made, 2.26 follows a null pointer (NCCL's issue 1669). From
 * 2.27.3 it then answers with a communicator that is all zeros, which can crash it too (issue
 * 2346). That code is unchanged in 2.32.3. */
#define FIRST_WITH_FAULT "2.26"
#define FIRST_WITHOUT_KNOWN_FAULT "2.33"

const char *cudalog_find_risky_nccl(cudalog_texts versions) {
    CUDALOG_EACH(version, versions) {
        if (version[0] == '\0' || (strverscmp(version, FIRST_WITH_FAULT) >= 0 &&
                                   strverscmp(version, FIRST_WITHOUT_KNOWN_FAULT) < 0)) {
            return version;
        }
    }
    return versions.count != 0 ? NULL : "";
}

/* The first line limits how long NCCL waits for ranks that do not answer, in seconds. */
#define QUESTION "timeout 2\nverbose status\n"

enum {
    MOST_CONNECTIONS = 32,
    MS_TO_BE_ACCEPTED = 300,
    LONGEST_ANSWER = 1 << 24
};

static bool is_jobs(const cudalog_nccl_order *order, uint64_t inode) {
    const char *const pattern = cudalog_sprint("socket:[[]%lu]", inode);
    bool found = false;
    for (size_t i = 0; i < order->pids.count && !found; i++) {
        found = cudalog_has_open(order->pids.items[i], pattern);
    }
    return found;
}

/* The other end has no inode until it is accepted, which a stopped process never does. */
static bool is_accepted_by_job(const cudalog_nccl_order *order, int fd) {
    any_address own = {0};
    getsockname(fd, &own.any, &(socklen_t){sizeof own});
    const cudalog_deadline deadline = cudalog_deadline_in(MS_TO_BE_ACCEPTED * CUDALOG_MS);
    uint64_t inode = 0;
    while (inode == 0 && cudalog_time_left(deadline) != 0) {
        usleep(1000);
        const tcp_sockets sockets = list_sockets(order->port);
        CUDALOG_EACH(each, sockets) {
            if (each.state == TCP_ESTABLISHED && each.peer_port == ntohs(own.v4.sin_port)) {
                inode = each.inode;
            }
        }
    }
    return inode != 0 && is_jobs(order, inode);
}

static void tell(cudalog_collectives collectives) {
    cudalog_sighting *const part = CUDALOG_NEW(cudalog_sighting);
    part->collectives = collectives;
    cudalog_answer(CUDALOG_AS(cudalog_sighting, part));
}

static void ask(int fd, cudalog_deadline deadline) {
    char *const text = cudalog_must(calloc(LONGEST_ANSWER + 1, 1));
    size_t length = 0;
    ssize_t more = send(fd, QUESTION, strlen(QUESTION), MSG_NOSIGNAL);
    while (more > 0 && cudalog_time_left(deadline) != 0 &&
           poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1,
                (int)(cudalog_time_left(deadline) / CUDALOG_MS)) > 0) {
        more = recv(fd, text + length, LONGEST_ANSWER - length, 0);
        length += more > 0 ? (size_t)more : 0;
    }
    tell(cudalog_read_nccl_status(text));
    free(text);
}

/* Linux hands each connection to any one of the processes that listen. */
void cudalog_ask_nccl(const void *context) {
    const cudalog_nccl_order *const order = context;
    const cudalog_deadline deadline = cudalog_deadline_in(CUDALOG_NCCL_LIMIT_MS * CUDALOG_MS);
    const tcp_sockets sockets = list_sockets(order->port);
    const tcp_socket *ours = NULL;
    size_t listeners = 0;
    CUDALOG_EACH(each, sockets) {
        listeners += each.state == TCP_LISTEN;
        if (ours == NULL && each.state == TCP_LISTEN && is_jobs(order, each.inode)) {
            ours = at_each;
        }
    }
    if (ours != NULL && order->risky_version != NULL) {
        cudalog_collective *unasked = CUDALOG_NEW(cudalog_collective);
        unasked->not_asked = true;
        unasked->version = order->risky_version;
        tell((cudalog_collectives){&unasked, 1});
        ours = NULL;
    }
    for (int i = 0; ours != NULL && i < MOST_CONNECTIONS && cudalog_time_left(deadline) != 0; i++) {
        const int fd = socket(ours->address.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
        if (fd < 0 || connect(fd, &ours->address.any, sizeof ours->address) != 0) {
            ours = NULL;
        } else if (listeners == 1 || is_accepted_by_job(order, fd)) {
            ask(fd, deadline);
            ours = NULL;
        }
        if (fd >= 0) {
            close(fd);
        }
    }
}
