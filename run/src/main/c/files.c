// The open device files. Each is a real descriptor with the sticky bit set, so that dup, fork,
// poll, mmap and close need no help. A write to it fails, and only then do we look at a descriptor.
#include "preload.h"

#include <errno.h>
#include <fcntl.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/rdma_user_cm.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum { LONGEST_COMMAND = 4096, KNOWN_QPS = 256 };

enum { DEVICE_MODE = S_ISVTX | S_IRUSR | S_IWUSR };

// Only addresses: a page takes memory once a ring uses it.
static const off_t RING_SPACE = (off_t)1 << 56;

// QPs that took their last doorbell, and so will take the next: we need not wait to hear it.
static uint32_t sending_qps[KNOWN_QPS];

static bool is_device(const struct stat *status) {
    return status->st_mode == (S_IFIFO | DEVICE_MODE) ||
           (status->st_mode == (S_IFREG | DEVICE_MODE) && status->st_size == RING_SPACE);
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

// A file in memory that cannot grow, so a write at its end fails. The device lays the rings in it.
int open_verbs(int flags) {
    int fd = memfd_create("roce-rings", MFD_ALLOW_SEALING | (flags & O_CLOEXEC ? MFD_CLOEXEC : 0));
    if (fd >= 0 && (ftruncate(fd, RING_SPACE) || fcntl(fd, F_SETFL, O_APPEND) ||
                    fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) ||
                    fchmod(fd, DEVICE_MODE))) {
        close(fd);
        return fail(ENOMEM);
    }
    return fd;
}

// The reading end of a pipe, which holds a byte for each event.
int open_cm(int flags) {
    int fd = -1;
    int error = request(OPEN_CM, 0, NULL, 0, &fd);
    if (error)
        return fail(error);
    fchmod(fd, DEVICE_MODE);
    fcntl(fd, F_SETFD, flags & O_CLOEXEC ? FD_CLOEXEC : 0);
    fcntl(fd, F_SETFL, flags & O_NONBLOCK);
    return fd;
}

static int verbs_command(int file, uint64_t key, const char *bytes, size_t length) {
    struct ib_uverbs_cmd_hdr header;
    uint32_t qp;
    int fd = -1;
    size_t qp_at = sizeof header + offsetof(struct ib_uverbs_post_send, qp_handle);
    memcpy(&header, bytes, sizeof header);
    if (header.command == IB_USER_VERBS_CMD_GET_CONTEXT)
        return request(FIRST_COMMAND, key, bytes, length, &file);
    if (header.command == IB_USER_VERBS_CMD_POST_SEND && length >= qp_at + sizeof qp) {
        memcpy(&qp, bytes + qp_at, sizeof qp);
        uint32_t *known = &sending_qps[qp % KNOWN_QPS];
        bool sending = __atomic_load_n(known, __ATOMIC_RELAXED) == qp;
        int error = request(sending ? DOORBELL : COMMAND, key, bytes, length, &fd);
        __atomic_store_n(known, error ? 0 : qp, __ATOMIC_RELAXED);
        return error;
    }
    if ((header.command & IB_USER_VERBS_CMD_COMMAND_MASK) == IB_USER_VERBS_CMD_MODIFY_QP)
        for (int i = 0; i < KNOWN_QPS; i++)
            __atomic_store_n(&sending_qps[i], 0, __ATOMIC_RELAXED);
    return request(COMMAND, key, bytes, length, &fd);
}

// Reading an event's byte waits just as the kernel's command would, and makes the event ours.
static int cm_command(int file, uint64_t key, const char *bytes, size_t length) {
    struct rdma_ucm_cmd_hdr header;
    int fd = -1;
    memcpy(&header, bytes, sizeof header);
    if (header.cmd == RDMA_USER_CM_CMD_GET_EVENT) {
        char token;
        ssize_t count = read(file, &token, 1);
        if (count <= 0)
            return count ? errno : EIO;
    }
    return request(COMMAND, key, bytes, length, &fd);
}

EXPORT ssize_t write(int fd, const void *bytes, size_t length) {
    int saved = errno;
    ssize_t result = NEXT(write)(fd, bytes, length);
    struct stat status;
    if (result >= 0 || (errno != EBADF && errno != EPERM) || !find_device(fd, &status))
        return result;
    if (length < sizeof(struct ib_uverbs_cmd_hdr) || length > LONGEST_COMMAND)
        return fail(EINVAL);
    // Pipes and files in memory count their inodes apart.
    int error = S_ISFIFO(status.st_mode) ? cm_command(fd, status.st_ino, bytes, length)
                                         : verbs_command(fd, ~status.st_ino, bytes, length);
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
