// The process's one connection to the device.
#include "preload.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

struct request_header {
    uint32_t length;
    uint32_t kind;
    uint64_t key;
};

struct reply_header {
    int32_t error;
    uint32_t length;
    uint64_t address;
};

union one_descriptor {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof(int))];
};

static char directory[sizeof(((struct sockaddr_un *)0)->sun_path) - sizeof "/device"];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int connection = -1;
static ino_t connection_inode;

// The program may have closed our descriptor, and used its number again.
static bool is_connected(void) {
    struct stat status;
    return connection >= 0 && fstat(connection, &status) == 0 && S_ISSOCK(status.st_mode) &&
           status.st_ino == connection_inode;
}

static void disconnect(void) {
    if (is_connected())
        close(connection);
    connection = -1;
}

// A child has other memory than its parent, so it introduces itself anew.
static void after_fork(void) {
    pthread_mutex_init(&lock, NULL);
    disconnect();
}

static void read_environment(void) {
    const char *value = getenv("ROCE_RUN_DIRECTORY");
    snprintf(directory, sizeof directory, "%s", value ? value : "");
    pthread_atfork(NULL, NULL, after_fork);
}

const char *device_directory(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_environment);
    return directory;
}

// Before the program can clear its environment.
__attribute__((constructor)) static void start(void) { device_directory(); }

static bool send_request(struct request_header header, const void *body, int fd) {
    struct iovec parts[] = {{&header, sizeof header}, {(void *)body, header.length}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};
    union one_descriptor control = {0};
    if (fd >= 0) {
        control.header = (struct cmsghdr){
            .cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
        message.msg_control = &control;
        message.msg_controllen = sizeof control;
    }
    return TEMP_FAILURE_RETRY(sendmsg(connection, &message, MSG_NOSIGNAL)) ==
           (ssize_t)(sizeof header + header.length);
}

// The process hands over its own memory. That needs no right to trace it, and can never come to
// mean another process, as a PID can.
static int introduce(void) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s/device", device_directory());
    struct stat status;
    connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connection < 0 || fstat(connection, &status))
        return errno;
    connection_inode = status.st_ino;
    if (TEMP_FAILURE_RETRY(connect(connection, (struct sockaddr *)&address, sizeof address)))
        return errno == EACCES ? EACCES : EIO;
    int memory = open("/proc/self/mem", O_RDWR | O_CLOEXEC);
    bool sent = send_request((struct request_header){.kind = HELLO}, NULL, memory);
    if (memory >= 0)
        close(memory);
    return sent ? 0 : EIO;
}

// Returns the device's errno, or -1 if the connection broke.
static int receive_reply(int *fd) {
    struct reply_header header;
    union one_descriptor control = {0};
    struct iovec part = {&header, sizeof header};
    struct msghdr message = {.msg_iov = &part,
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    if (TEMP_FAILURE_RETRY(recvmsg(connection, &message, MSG_CMSG_CLOEXEC)) != sizeof header)
        return -1;
    if (control.header.cmsg_type == SCM_RIGHTS)
        memcpy(fd, CMSG_DATA(&control.header), sizeof *fd);
    void *response = (void *)(uintptr_t)header.address;
    if (header.length &&
        TEMP_FAILURE_RETRY(recv(connection, response, header.length, 0)) != header.length)
        return -1;
    // Both responses that bring a descriptor begin with its number.
    if (*fd >= 0 && header.length >= sizeof *fd)
        memcpy(response, fd, sizeof *fd);
    return message.msg_flags & MSG_CTRUNC ? EMFILE : header.error;
}

int request(enum request_kind kind, uint64_t key, const void *body, size_t length, int *fd) {
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_mutex_lock(&lock);
    int to_send = *fd;
    *fd = -1;
    int error = is_connected() ? 0 : introduce();
    if (error)
        disconnect();
    else if (!send_request((struct request_header){(uint32_t)length, kind, key}, body, to_send))
        error = -1;
    else if (kind != DOORBELL)
        error = receive_reply(fd);
    if (error < 0) {
        disconnect();
        error = EIO;
    }
    pthread_mutex_unlock(&lock);
    pthread_setcancelstate(cancel_state, NULL);
    return error;
}
