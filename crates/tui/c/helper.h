/* ---- Starting the helper, and getting a connection to it for one call. */

#ifndef TENSOR_TUI_DISABLE
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __cplusplus
extern "C" {
#endif
extern char **environ;

/* How many visits to a tag the helper has not been told of. It lives as long as the program. */
typedef struct tt_detail_tag {
    struct tt_detail_tag *next;
    char *text;
    uint64_t untold;
    int is_skipped;
} tt_detail_tag;

/* What the helper last said. Above these bits it counts its answers, so that an old one never wins. */
enum {
    TT_DETAIL_NO_PLAIN = 1, TT_DETAIL_NO_CONDITIONAL = 2,
    /* Such as while it compares every visit with a reference. */
    TT_DETAIL_WANTS_CLEAN = 4,
    TT_DETAIL_HAS_SAID = 8
};

typedef struct tt_detail_state {
    uint64_t wishes;
    tt_detail_tag *tags[64];
    int has_fork_hook;
    /* The rest is guarded by the lock. A descriptor is 0 where there is none. */
    int socket, has_failed;
    ino_t socket_inode;
    /* Copies of standard output and standard error, while those are held back. */
    int held[2];
} tt_detail_state;

/* Weak, so that all translation units share one. The 1 changes whenever the layout does. */
#define TT_DETAIL_SHARED __attribute__((weak, visibility("default")))
extern tt_detail_state tt_detail_state_1;
extern pthread_mutex_t tt_detail_lock_1;
TT_DETAIL_SHARED tt_detail_state tt_detail_state_1 = {0, {NULL}, 0, 0, 0, 0, {0, 0}};
TT_DETAIL_SHARED pthread_mutex_t tt_detail_lock_1 = PTHREAD_MUTEX_INITIALIZER;
#ifdef __cplusplus
}
#endif

#ifdef MSG_NOSIGNAL
#define TT_DETAIL_NO_SIGPIPE MSG_NOSIGNAL
#else
#define TT_DETAIL_NO_SIGPIPE 0
#endif

/* Takes a descriptor and gives one that is closed by `exec`, and that cannot pass for a standard
 * stream which the program has closed. -1 if it fails. */
static inline int tt_detail_set_apart(int descriptor) {
    if (descriptor >= 0 && descriptor <= STDERR_FILENO) {
        const int moved = fcntl(descriptor, F_DUPFD, STDERR_FILENO + 1);
        close(descriptor);
        descriptor = moved;
    }
    if (descriptor >= 0) fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    return descriptor;
}

static inline int tt_detail_socket_pair(int ends[2]) {
#ifdef SOCK_CLOEXEC
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) return 0;
#else
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends)) return 0;
#endif
    for (int end = 0; end < 2; end++) ends[end] = tt_detail_set_apart(ends[end]);
    if (ends[0] < 0 || ends[1] < 0) {
        close(ends[0] < 0 ? ends[1] : ends[0]);
        return 0;
    }
#ifdef SO_NOSIGPIPE
    const int yes = 1;
    setsockopt(ends[0], SOL_SOCKET, SO_NOSIGPIPE, &yes, sizeof yes);
#endif
    return 1;
}

/* One byte, and a descriptor with it. */
typedef struct tt_detail_parcel {
    struct msghdr message;
    struct iovec data;
    char byte;
    /* In words, so that it is aligned as a header must be. */
    size_t room[CMSG_SPACE(sizeof(int)) / sizeof(size_t) + 1];
} tt_detail_parcel;

static inline void tt_detail_prepare(tt_detail_parcel *parcel) {
    memset(parcel, 0, sizeof *parcel);
    parcel->data.iov_base = &parcel->byte;
    parcel->data.iov_len = 1;
    parcel->message.msg_iov = &parcel->data;
    parcel->message.msg_iovlen = 1;
    parcel->message.msg_control = parcel->room;
    parcel->message.msg_controllen = CMSG_SPACE(sizeof(int));
}

static inline int tt_detail_send_descriptor(int socket, int descriptor) {
    tt_detail_parcel parcel;
    tt_detail_prepare(&parcel);
    struct cmsghdr *header = (struct cmsghdr *)parcel.message.msg_control;
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    header->cmsg_len = CMSG_LEN(sizeof descriptor);
    memcpy(CMSG_DATA(header), &descriptor, sizeof descriptor);
    while (sendmsg(socket, &parcel.message, TT_DETAIL_NO_SIGPIPE) < 0) {
        if (errno != EINTR) return 0;
    }
    return 1;
}

/* -1 if none came. */
static inline int tt_detail_receive_descriptor(int socket) {
    tt_detail_parcel parcel;
    tt_detail_prepare(&parcel);
    while (recvmsg(socket, &parcel.message, 0) < 0) {
        if (errno != EINTR) return -1;
    }
    int descriptor = -1;
    struct cmsghdr *header = (struct cmsghdr *)parcel.message.msg_control;
    if (header->cmsg_type == SCM_RIGHTS) memcpy(&descriptor, CMSG_DATA(header), sizeof descriptor);
    return descriptor;
}

/* Sends what is written to the terminal into this file instead, or with -1 ends that.
 * The caller holds the lock. */
static inline void tt_detail_hold_output(int file) {
    for (int nth = 0; nth < 2; nth++) {
        const int stream = STDOUT_FILENO + nth;
        int *held = &tt_detail_state_1.held[nth];
        if (file < 0 && *held) {
            dup2(*held, stream);
            close(*held);
            *held = 0;
        } else if (file >= 0 && !*held && isatty(stream)) {
            const int copy = tt_detail_set_apart(dup(stream));
            if (copy >= 0 && dup2(file, stream) >= 0) *held = copy;
        }
    }
}

/* A program may close every descriptor, and then get the same number for something else. */
static inline int tt_detail_has_helper(void) {
    struct stat found;
    const tt_detail_state *state = &tt_detail_state_1;
    return state->socket && !fstat(state->socket, &found) && found.st_ino == state->socket_inode;
}

/* The caller holds the lock. */
static inline void tt_detail_forget_helper(void) {
    if (tt_detail_has_helper()) close(tt_detail_state_1.socket);
    tt_detail_state_1.socket = 0;
    tt_detail_hold_output(-1);
    __atomic_store_n(&tt_detail_state_1.wishes, 0, __ATOMIC_RELAXED);
}

static inline void tt_detail_lock(void) { pthread_mutex_lock(&tt_detail_lock_1); }
static inline void tt_detail_unlock(void) { pthread_mutex_unlock(&tt_detail_lock_1); }

/* A child gets a helper of its own when it needs one. What the user has skipped stays skipped. */
static inline void tt_detail_after_fork(void) {
    const uint64_t wishes = __atomic_load_n(&tt_detail_state_1.wishes, __ATOMIC_RELAXED);
    tt_detail_forget_helper();
    __atomic_store_n(&tt_detail_state_1.wishes, wishes & (TT_DETAIL_NO_PLAIN | TT_DETAIL_NO_CONDITIONAL), __ATOMIC_RELAXED);
    tt_detail_unlock();
}

__attribute__((constructor)) static void tt_detail_at_start(void) {
    if (!__atomic_exchange_n(&tt_detail_state_1.has_fork_hook, 1, __ATOMIC_RELAXED)) {
        pthread_atfork(tt_detail_lock, tt_detail_unlock, tt_detail_after_fork);
    }
}

/* Said once. After that, every call does nothing. The caller holds the lock. */
static inline void tt_detail_give_up(const char *why) {
    tt_detail_forget_helper();
    __atomic_store_n(&tt_detail_state_1.wishes, TT_DETAIL_NO_PLAIN | TT_DETAIL_NO_CONDITIONAL, __ATOMIC_RELAXED);
    if (tt_detail_state_1.has_failed) return;
    tt_detail_state_1.has_failed = 1;
    /* A write to a pipe with no reader would raise SIGPIPE. */
    struct pollfd stream = {STDERR_FILENO, POLLOUT, 0};
    if (poll(&stream, 1, 0) > 0 && (stream.revents & (POLLERR | POLLHUP))) return;
    char line[200];
    snprintf(line, sizeof line, "tensor-tui: %s, so nothing is checked, dumped or shown\n", why);
    if (write(STDERR_FILENO, line, strlen(line)) < 0) return;
}

/* The process that is started ends at once and leaves the helper behind, so that the program's own
 * `wait` never meets it. Its standard output is our socket. The caller holds the lock. */
static inline void tt_detail_start_helper(void) {
    char program[] = "tensor-tui", command[] = "c-header", flag[32];
    char *arguments[] = {program, command, flag, NULL};
    snprintf(flag, sizeof flag, "--help-program=%ld", (long)getpid());
    int ends[2];
    posix_spawn_file_actions_t actions;
    if (!tt_detail_socket_pair(ends)) {
        tt_detail_give_up("no socket could be opened");
        return;
    }
    pid_t child = 0;
    int error = posix_spawn_file_actions_init(&actions);
    if (!error) {
        error = posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
        if (!error) error = posix_spawnp(&child, program, &actions, NULL, arguments, environ);
        posix_spawn_file_actions_destroy(&actions);
    }
    close(ends[1]);
    struct stat socket;
    if (error || fstat(ends[0], &socket)) {
        close(ends[0]);
        tt_detail_give_up(error == ENOENT ? "`tensor-tui` is not on the PATH" : "`tensor-tui` could not be started");
        return;
    }
    while (waitpid(child, NULL, 0) < 0 && errno == EINTR) continue;
    tt_detail_state_1.socket = ends[0];
    tt_detail_state_1.socket_inode = socket.st_ino;
}

/* A socket for one call, so that a paused thread holds no other up. -1 if there is no helper. */
static inline int tt_detail_connect(int may_start) {
    int ends[2], connection = -1;
    tt_detail_lock();
    if (may_start && !tt_detail_state_1.has_failed && !tt_detail_has_helper()) tt_detail_start_helper();
    if (tt_detail_has_helper() && tt_detail_socket_pair(ends)) {
        if (tt_detail_send_descriptor(tt_detail_state_1.socket, ends[1])) {
            connection = ends[0];
        } else {
            close(ends[0]);
            if (may_start) tt_detail_give_up("the helper has ended, or the installed `tensor-tui` is too old");
        }
        close(ends[1]);
    }
    tt_detail_unlock();
    return connection;
}

/* Null if memory has run out. It takes no lock, since a hot loop on many threads comes here. */
static inline tt_detail_tag *tt_detail_find_tag(const char *text) {
    size_t hash = 0, length = 0;
    for (; text[length]; length++) hash = (hash * 31 + (unsigned char)text[length]) % 65521;
    tt_detail_tag **list = &tt_detail_state_1.tags[hash % (sizeof tt_detail_state_1.tags / sizeof *list)];
    tt_detail_tag *first = __atomic_load_n(list, __ATOMIC_ACQUIRE);
    for (;;) {
        for (tt_detail_tag *tag = first; tag; tag = tag->next) {
            if (!strcmp(tag->text, text)) return tag;
        }
        tt_detail_tag *added = (tt_detail_tag *)calloc(1, sizeof *added + length + 1);
        if (!added) return NULL;
        added->next = first;
        added->text = (char *)memcpy(added + 1, text, length + 1);
        if (__atomic_compare_exchange_n(list, &first, added, 0, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) return added;
        free(added);
    }
}
#endif
