// The open device files. Each is a real descriptor with the sticky bit set, so that dup, fork,
// poll, mmap and close need no help. A write to it fails, and only then do we look at a descriptor,
// unless the write is a doorbell.
#include "preload.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/rdma_user_cm.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum { LONGEST_COMMAND = 4096, MOST_DESCRIPTORS = 1 << 16, MOST_QPS = 1 << 14 };

enum { DEVICE_MODE = S_ISVTX | S_IRUSR | S_IWUSR };

// What the device writes for each queue pair at the start of a verbs file. See Doorbell there.
enum doorbell { TAKES_SENDS = 1, POLLED = 2, FLUSHES_RECEIVES = 4 };

// One more byte after those has a bit for each verb that a fault may fail. See VerbFaults there.
enum asking { ASKS_TO_SEND = 1, ASKS_TO_RECEIVE = 2, ASKS_TO_SHARE = 4, ASKS_TO_POLL = 8 };

// Those bytes, by descriptor. Once a context is closed they are all zero.
static const uint8_t *doorbells[MOST_DESCRIPTORS];

static bool is_device(const struct stat *status) {
    return status->st_mode == (S_IFIFO | DEVICE_MODE) ||
           (status->st_mode == (S_IFREG | DEVICE_MODE) && status->st_nlink == 0);
}

static bool find_device(int fd, struct stat *status) {
    int saved = errno;
    bool found = syscall(SYS_fstat, fd, status) == 0 && is_device(status);
    errno = saved;
    return found;
}

static int fail(int error) {
    errno = error;
    return -1;
}

static int open_device(enum request_kind kind, unsigned device, int flags) {
    int fd = -1;
    int error = request(kind, device, NULL, 0, &fd);
    if (error)
        return fail(error);
    fchmod(fd, DEVICE_MODE);
    fcntl(fd, F_SETFD, flags & O_CLOEXEC ? FD_CLOEXEC : 0);
    fcntl(fd, F_SETFL, flags & O_NONBLOCK);
    return fd;
}

// A file in memory, in which the device lays the rings. At the last offset of all, a write to it
// fails before ulimit -f is looked at.
int open_verbs(unsigned device, int flags) {
    int fd = open_device(OPEN_VERBS, device, flags);
    if (fd >= 0)
        lseek(fd, LLONG_MAX, SEEK_SET);
    if (fd >= 0 && fd < MOST_DESCRIPTORS) {
        void *old = (void *)doorbells[fd];
        void *table =
            NEXT(mmap)(old, MOST_QPS + 1, PROT_READ, MAP_SHARED | (old ? MAP_FIXED : 0), fd, 0);
        __atomic_store_n(&doorbells[fd], table == MAP_FAILED ? NULL : table, __ATOMIC_RELEASE);
    }
    return fd;
}

// The reading end of a pipe, which holds a byte for each event.
int open_cm(int flags) { return open_device(OPEN_CM, 0, flags); }

static const uint8_t *doorbells_of(int fd) {
    return fd >= 0 && fd < MOST_DESCRIPTORS ? __atomic_load_n(&doorbells[fd], __ATOMIC_ACQUIRE)
                                            : NULL;
}

// The fence keeps what was posted ahead of this read.
static unsigned read_doorbell(const uint8_t *table, uint32_t qp_handle) {
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    return __atomic_load_n(&table[qp_handle % MOST_QPS], __ATOMIC_RELAXED);
}

struct post_command {
    struct ib_uverbs_cmd_hdr header;
    uint64_t response;
    uint32_t qp_handle, wr_count, sge_count, wqe_size;
};

// Returns the queue pair's byte if the write is the provider's doorbell, and else 0.
static unsigned doorbell_for(int fd, const void *bytes, size_t length) {
    struct post_command post;
    const uint8_t *table = length == sizeof post ? doorbells_of(fd) : NULL;
    if (!table)
        return 0;
    memcpy(&post, bytes, sizeof post);
    bool rings = post.header.command == IB_USER_VERBS_CMD_POST_SEND &&
                 post.header.in_words == sizeof post / 4;
    return rings ? read_doorbell(table, post.qp_handle) : 0;
}

int tell(int fd, uint32_t command, uint32_t first, uint32_t second) {
    struct post_command post = {
        {command, sizeof post / 4, 0}, .qp_handle = first, .wr_count = second};
    int saved = errno;
    int error = write(fd, &post, sizeof post) < 0 ? errno : 0;
    errno = saved;
    return error;
}

int ask(int fd, uint32_t command) {
    const uint8_t *table = doorbells_of(fd);
    unsigned bit = command == IB_USER_VERBS_CMD_POST_SEND       ? ASKS_TO_SEND
                   : command == IB_USER_VERBS_CMD_POST_RECV     ? ASKS_TO_RECEIVE
                   : command == IB_USER_VERBS_CMD_POST_SRQ_RECV ? ASKS_TO_SHARE
                                                                : ASKS_TO_POLL;
    return table && __atomic_load_n(&table[MOST_QPS], __ATOMIC_RELAXED) & bit
               ? tell(fd, ASK, command, 0)
               : 0;
}

bool wants_receives(int fd, uint32_t qp_handle) {
    const uint8_t *table = doorbells_of(fd);
    return is_checking() || !table || read_doorbell(table, qp_handle) & FLUSHES_RECEIVES;
}

static bool is_in_libibverbs(const void *code) {
    Dl_info place;
    return dladdr(code, &place) && strstr(place.dli_fname, "libibverbs");
}

static int verbs_command(int fd, uint64_t key, const char *bytes, size_t length,
                         const void *caller) {
    struct ib_uverbs_cmd_hdr header;
    size_t cq_at = sizeof header + offsetof(struct ib_uverbs_create_cq, user_handle);
    void *cq;
    memcpy(&header, bytes, sizeof header);
    size_t range_at = sizeof header + (header.command == IB_USER_VERBS_CMD_REG_MR
                                           ? offsetof(struct ib_uverbs_reg_mr, start)
                                           : offsetof(struct ib_uverbs_rereg_mr, start));
    uint64_t range[2];
    if ((header.command == IB_USER_VERBS_CMD_REG_MR ||
         header.command == IB_USER_VERBS_CMD_REREG_MR) &&
        length >= range_at + sizeof range) {
        memcpy(range, bytes + range_at, sizeof range);
        note_registered(range[0], range[1]);
    }
    // A program that finds ibv_open_device by dlsym has gone past ours.
    if (header.command == IB_USER_VERBS_CMD_CREATE_CQ && is_in_libibverbs(caller)) {
        memcpy(&cq, bytes + cq_at, sizeof cq);
        adopt_context_of(cq);
    }
    return request(doorbell_for(fd, bytes, length) & TAKES_SENDS ? DOORBELL : COMMAND, key, bytes,
                   length, NULL);
}

// Reading an event's byte waits just as the kernel's command would, and makes the event ours.
static int cm_command(int file, uint64_t key, const char *bytes, size_t length) {
    struct rdma_ucm_cmd_hdr header;
    memcpy(&header, bytes, sizeof header);
    if (header.cmd == RDMA_USER_CM_CMD_GET_EVENT) {
        char token;
        ssize_t count = read(file, &token, 1);
        if (count <= 0)
            return count ? errno : EIO;
    }
    return request(COMMAND, key, bytes, length, NULL);
}

EXPORT ssize_t write(int fd, const void *bytes, size_t length) {
    if (doorbell_for(fd, bytes, length) & POLLED)
        return (ssize_t)length;
    int saved = errno;
    ssize_t result = NEXT(write)(fd, bytes, length);
    struct stat status;
    if (result >= 0 || (errno != EBADF && errno != EINVAL) || !find_device(fd, &status))
        return result;
    if (length < sizeof(struct ib_uverbs_cmd_hdr) || length > LONGEST_COMMAND)
        return fail(EINVAL);
    // Pipes and files in memory count their inodes apart.
    int error = S_ISFIFO(status.st_mode)
                    ? cm_command(fd, status.st_ino, bytes, length)
                    : verbs_command(fd, ~status.st_ino, bytes, length, __builtin_return_address(0));
    errno = saved;
    return error ? fail(error) : (ssize_t)length;
}

// libibverbs wants a character device with the number that sysfs gives, which is /dev/null's.
static int disguise(long result, struct stat *status) {
    if (result == 0 && is_device(status)) {
        status->st_mode = S_IFCHR | S_IRUSR | S_IWUSR;
        status->st_rdev = makedev(1, 3);
    }
    return (int)result;
}

// Before glibc 2.33, and in programs built against it, fstat is __fxstat.
EXPORT int __fxstat(int version, int fd, struct stat *status) {
    (void)version;
    return disguise(syscall(SYS_fstat, fd, status), status);
}

#if __GLIBC_PREREQ(2, 33)
EXPORT int fstat(int fd, struct stat *status) { return disguise(NEXT(fstat)(fd, status), status); }

EXPORT int fstat64(int fd, struct stat64 *status) { return fstat(fd, (struct stat *)status); }
#endif
