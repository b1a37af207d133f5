// The process's one connection to the device.
#include "preload.h"

#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

struct request_header {
    uint32_t length;
    uint16_t kind;
    uint16_t frames;
    uint64_t key;
    uint64_t serial;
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
static uint64_t requests;
static pid_t device_pid;
static bool checking;

enum { MOST_FRAMES = 32 };

// The serial of the first command within a destroy call, or 1 before it has made one, or else 0.
static THREAD_LOCAL uint64_t destroying;

// They tell this address space from any other that has, or will have, the same PID.
static uint64_t token;
static void *sentinel;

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

// Where Yama lets only ancestors trace, this lets the device copy by its fastest means.
static void trust_device(void) {
    int saved = errno;
    if (device_pid > 0)
        prctl(PR_SET_PTRACER, device_pid);
    errno = saved;
}

// A child has other memory than its parent, so it introduces itself anew.
static void after_fork(void) {
    pthread_mutex_init(&lock, NULL);
    disconnect();
    token = 0;
    watch_memory(false);
    trust_device();
}

static void read_environment(void) {
    const char *value = getenv("ROCE_RUN_DIRECTORY");
    snprintf(directory, sizeof directory, "%s", value ? value : "");
    value = getenv("ROCE_RUN_PID");
    device_pid = value ? (pid_t)strtol(value, NULL, 10) : 0;
    value = getenv("ROCE_RUN_CHECK");
    checking = *directory && value && *value == '1';
    trust_device();
    pthread_atfork(NULL, NULL, after_fork);
}

const char *device_directory(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_environment);
    return directory;
}

// Before the program can clear its environment.
__attribute__((constructor)) static void start(void) { device_directory(); }

bool is_checking(void) { return checking; }

static bool send_request(struct request_header header, const void *body, void **stack, int fd) {
    struct iovec parts[] = {{&header, sizeof header},
                            {(void *)body, header.length},
                            {stack, header.frames * sizeof *stack}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 3};
    union one_descriptor control = {0};
    if (fd >= 0) {
        control.header = (struct cmsghdr){
            .cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
        message.msg_control = &control;
        message.msg_controllen = sizeof control;
    }
    return TEMP_FAILURE_RETRY(sendmsg(connection, &message, MSG_NOSIGNAL)) ==
           (ssize_t)(sizeof header + header.length + parts[2].iov_len);
}

// Maps the page that the device touches first in every copy. Its address is random, and children
// lack it.
static void choose_identity(void) {
    enum { LOWEST = 44, RANDOM_BITS = 43, PAGE_BITS = 16 };
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (getrandom(&token, sizeof token, GRND_NONBLOCK) != sizeof token)
        token = (uint64_t)getpid() << 32 ^ (uint64_t)now.tv_nsec;
    token |= 1;
    uintptr_t place = 1UL << LOWEST | token >> (64 - RANDOM_BITS + PAGE_BITS) << PAGE_BITS;
    sentinel =
        NEXT(mmap)((void *)place, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    NEXT(madvise)(sentinel, 1, MADV_DONTFORK);
}

// The process hands over its own memory, which the device can use with no right to trace it.
static int introduce(void) {
    if (!token)
        choose_identity();
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s/device", device_directory());
    struct stat status;
    connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connection < 0 || fstat(connection, &status))
        return errno;
    connection_inode = status.st_ino;
    if (TEMP_FAILURE_RETRY(connect(connection, (struct sockaddr *)&address, sizeof address)))
        return errno == EACCES ? EACCES : EIO;
    int memory = open("/proc/thread-self/mem", O_RDWR | O_CLOEXEC);
    bool sent = send_request((struct request_header){sizeof sentinel, HELLO, 0, token, 0},
                             &sentinel, NULL, memory);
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

uint64_t last_request(void) { return __atomic_load_n(&requests, __ATOMIC_ACQUIRE); }

int request(enum request_kind kind, uint64_t key, const void *body, size_t length, int *fd) {
    // A signal handler that unmaps memory may have interrupted a request.
    static THREAD_LOCAL bool inside;
    if (inside)
        return EDEADLK;
    inside = true;
    void *stack[MOST_FRAMES];
    int frames = checking ? backtrace(stack, MOST_FRAMES) : 0;
    if (destroying == 1 && kind == COMMAND)
        kind = WATCHED_COMMAND;
    int cancel_state, received = -1;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_mutex_lock(&lock);
    struct request_header header = {(uint32_t)length, kind, (uint16_t)frames, key,
                                    __atomic_add_fetch(&requests, 1, __ATOMIC_SEQ_CST)};
    if (kind == WATCHED_COMMAND)
        destroying = header.serial;
    int error = is_connected() ? 0 : introduce();
    if (error)
        disconnect();
    else if (!send_request(header, body, stack, -1))
        error = -1;
    else if (kind != DOORBELL)
        error = receive_reply(&received);
    if (error < 0) {
        disconnect();
        error = EIO;
    }
    pthread_mutex_unlock(&lock);
    pthread_setcancelstate(cancel_state, NULL);
    inside = false;
    if (fd)
        *fd = received;
    return error;
}

void enter_destroy(void) { destroying = checking; }

void leave_destroy(void) {
    uint64_t serial = destroying;
    int saved = errno;
    destroying = 0;
    if (serial > 1)
        request(RETURNED, serial, NULL, 0, NULL);
    errno = saved;
}
