/* Talks to the server over its socket, with a time limit so that the program never hangs on it. */
#include "session.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

/* The server enforces the time limit. Only if it is stuck itself does this margin run out. */
#define MARGIN_SECONDS 3

struct session {
    struct sockaddr_un address;
    socklen_t address_size;
    time_t seconds;
    atomic_bool abandoned;
    struct message *_Atomic settings;
};

static struct session *_Atomic attached;
static pid_t program;
static atomic_bool has_built;

struct session *clfixer_session(const char *name, int seconds) {
    struct session *session = calloc(1, sizeof *session);
    if (!session) return NULL;
    session->address.sun_family = AF_UNIX;
    /* An abstract name starts with a NUL, and does not end with one. */
    size_t length = strnlen(name, sizeof session->address.sun_path - 1);
    memcpy(session->address.sun_path + 1, name, length);
    session->address_size = offsetof(struct sockaddr_un, sun_path) + 1 + length;
    session->seconds = (time_t)seconds + MARGIN_SECONDS;
    return session;
}

struct session *clfixer_attach(struct session *session) { return atomic_exchange(&attached, session); }

/* A C++ library may build kernels in its own constructors, before ours has run. */
__attribute__((constructor)) static void attach_from_environment(void) {
    static atomic_bool done;
    if (atomic_exchange(&done, true)) return;
    const char *name = getenv("CLFIXER_SOCKET"), *seconds = getenv("CLFIXER_SOCKET_SECONDS");
    if (name && seconds) attached = clfixer_session(name, atoi(seconds));
    const char *process = getenv("CLFIXER_PROGRAM");
    if (process) program = atoi(process);
}

struct session *attached_session(void) {
    if (!attached) attach_from_environment();
    return attached;
}

void say(const char *text) {
    if (text) dprintf(STDERR_FILENO, "%s", text);
}

static time_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec;
}

/* reach, transfer, send_request and receive_reply return 0 or an error number. */

static int reach(const struct session *session, int connection) {
    struct timeval limit = {.tv_sec = session->seconds};
    setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
    if (TEMP_FAILURE_RETRY(connect(connection, (const void *)&session->address, session->address_size)))
        return errno;
    /* Once the server is gone, another user could make a socket of the same name. */
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size)) return errno;
    return peer.uid == geteuid() ? 0 : EACCES;
}

static int transfer(int connection, short direction, void *data, size_t size, time_t deadline) {
    for (char *at = data, *end = at + size; at < end;) {
        ssize_t moved = direction == POLLOUT ? send(connection, at, end - at, MSG_DONTWAIT | MSG_NOSIGNAL)
                                             : recv(connection, at, end - at, MSG_DONTWAIT);
        if (moved > 0) at += moved;
        else if (moved == 0) return ECONNRESET;
        else if (errno != EAGAIN) return errno;
        else if (now() > deadline) return ETIMEDOUT;
        else poll(&(struct pollfd){connection, direction, 0}, 1, 250);
    }
    return 0;
}

static int send_request(int connection, const struct message *request, time_t seconds) {
    uint64_t size = request->size;
    time_t deadline = now() + seconds;
    int error = request->incomplete ? ENOMEM : transfer(connection, POLLOUT, &size, sizeof size, deadline);
    return error ? error : transfer(connection, POLLOUT, request->bytes, size, deadline);
}

static int receive_reply(int connection, struct message *reply, time_t seconds) {
    uint64_t size;
    time_t deadline;
    do { /* The time limit starts anew while the request waits for a worker. */
        deadline = now() + seconds;
        int error = transfer(connection, POLLIN, &size, sizeof size, deadline);
        if (error) return error;
    } while (size == UINT64_MAX);
    reply->size = size;
    reply->bytes = malloc(size + 1);
    return reply->bytes ? transfer(connection, POLLIN, reply->bytes, size, deadline) : ENOMEM;
}

struct message session_ask(struct session *session, const struct message *request) {
    struct message reply = {0};
    if (!session || session->abandoned) return reply;
    if (message_text(request, "source")) has_built = true;
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    int unreachable = connection < 0 ? errno : reach(session, connection);
    int error = unreachable ? unreachable : send_request(connection, request, session->seconds);
    if (!error) error = receive_reply(connection, &reply, session->seconds);
    if (connection >= 0) close(connection);
    if (!error) return reply;

    message_free(&reply);
    if (!unreachable && error != ETIMEDOUT)
        say("clfixer: the fixer died during a build; the driver gets the original source\n");
    else if (!atomic_exchange(&session->abandoned, true))
        dprintf(STDERR_FILENO,
                "clfixer: the fixer does not answer (%s); from now on the driver gets the original source\n",
                strerror(error));
    return reply;
}

void session_tell(struct session *session, const struct message *request) {
    if (!session || session->abandoned) return;
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connection < 0) return;
    if (!reach(session, connection)) send_request(connection, request, MARGIN_SECONDS);
    close(connection);
}

/* Waits for the server's last lines, so that they come before the shell's next prompt. */
__attribute__((destructor)) static void announce_exit(void) {
    if (program != getpid() || (has_built && !message_text(session_settings(attached), "compare"))) return;
    struct message request = {0};
    message_add_text(&request, "request", "exit");
    struct message reply = session_ask(attached, &request);
    message_free(&request);
    message_free(&reply);
}

const struct message *session_settings(struct session *session) {
    static const struct message none;
    if (!session || (session->abandoned && !session->settings)) return &none;
    if (!session->settings) {
        struct message hello = {0}, *expected = NULL, *reply = malloc(sizeof *reply);
        if (!reply) return &none;
        message_add_text(&hello, "request", "hello");
        *reply = session_ask(session, &hello);
        message_free(&hello);
        if (!reply->size) session->abandoned = true;
        if (!atomic_compare_exchange_strong(&session->settings, &expected, reply)) {
            message_free(reply);
            free(reply);
        }
    }
    return session->settings;
}
