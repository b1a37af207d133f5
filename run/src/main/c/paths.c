// Shows the device's files in place of the kernel's, and hides the kernel's own RDMA devices.
#include "preload.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <linux/netlink.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { LONGEST_PATH = 512 };

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static bool is_ours(const char *path) {
    return path &&
           (starts_with(path, "/sys/class/infiniband") ||
            starts_with(path, "/sys/class/misc/rdma_cm") || starts_with(path, "/dev/infiniband")) &&
           *device_directory();
}

static const char *move(const char *path, char *moved) {
    bool fits = is_ours(path) &&
                snprintf(moved, LONGEST_PATH, "%s%s", device_directory(), path) < LONGEST_PATH;
    int saved = errno;
    if (fits && strstr(path, "counters"))
        request(READ_COUNTERS, 0, NULL, 0, NULL);
    errno = saved;
    return fits ? moved : path;
}

// Defines a function that takes a path, to use the device's file where there is one.
#define REDIRECT(type, name, parameters, ...)                                                      \
    EXPORT type name parameters {                                                                  \
        char moved[LONGEST_PATH];                                                                  \
        path = move(path, moved);                                                                  \
        return NEXT(name)(__VA_ARGS__);                                                            \
    }

// clang-format off
REDIRECT(int, access, (const char *path, int mode), path, mode)
REDIRECT(int, chdir, (const char *path), path)
REDIRECT(int, eaccess, (const char *path, int mode), path, mode)
REDIRECT(int, euidaccess, (const char *path, int mode), path, mode)
REDIRECT(int, faccessat, (int at, const char *path, int mode, int flags), at, path, mode, flags)
REDIRECT(FILE *, fopen, (const char *path, const char *mode), path, mode)
REDIRECT(FILE *, fopen64, (const char *path, const char *mode), path, mode)
REDIRECT(DIR *, opendir, (const char *path), path)
REDIRECT(int, scandir, (const char *path, struct dirent ***list, int (*pick)(const struct dirent *),
    int (*order)(const struct dirent **, const struct dirent **)), path, list, pick, order)
REDIRECT(int, scandir64, (const char *path, struct dirent64 ***list, int (*pick)(const struct dirent64 *),
    int (*order)(const struct dirent64 **, const struct dirent64 **)), path, list, pick, order)
REDIRECT(ssize_t, readlinkat, (int at, const char *path, char *link, size_t size), at, path, link, size)
REDIRECT(char *, __realpath_chk, (const char *path, char *real, size_t size), path, real, size)
REDIRECT(char *, realpath, (const char *path, char *real), path, real)
REDIRECT(ssize_t, readlink, (const char *path, char *link, size_t size), path, link, size)
REDIRECT(ssize_t, getxattr, (const char *path, const char *name, void *value, size_t size), path, name, value, size)
REDIRECT(ssize_t, lgetxattr, (const char *path, const char *name, void *value, size_t size), path, name, value, size)
REDIRECT(int, statx, (int at, const char *path, int flags, unsigned mask, struct statx *status), at, path, flags, mask, status)
#if __GLIBC_PREREQ(2, 33)
REDIRECT(int, stat, (const char *path, struct stat *status), path, status)
REDIRECT(int, stat64, (const char *path, struct stat64 *status), path, status)
REDIRECT(int, lstat, (const char *path, struct stat *status), path, status)
REDIRECT(int, lstat64, (const char *path, struct stat64 *status), path, status)
REDIRECT(int, fstatat, (int at, const char *path, struct stat *status, int flags), at, path, status, flags)
REDIRECT(int, fstatat64, (int at, const char *path, struct stat64 *status, int flags), at, path, status, flags)
#endif
// clang-format on

// Before glibc 2.33, and in programs built against it, stat is __xstat.
EXPORT int __xstat(int version, const char *path, struct stat *status) {
    (void)version;
    char moved[LONGEST_PATH];
    return (int)syscall(SYS_newfstatat, AT_FDCWD, move(path, moved), status, 0);
}

EXPORT int __xstat64(int version, const char *path, struct stat *status)
    __attribute__((alias("__xstat")));

static int open_ours(const char *path, int flags) {
    static const char verbs[] = "/dev/infiniband/uverbs";
    char *end = NULL;
    unsigned long device = starts_with(path, verbs) ? strtoul(path + strlen(verbs), &end, 10) : 0;
    if (end && end > path + strlen(verbs) && !*end)
        return open_verbs((unsigned)device, flags);
    if (strcmp(path, "/dev/infiniband/rdma_cm") == 0)
        return open_cm(flags);
    char moved[LONGEST_PATH];
    return NEXT(open)(move(path, moved), flags & ~O_CREAT);
}

// Defines a form of open, whose mode is there only if the flags need one.
#define OPEN(name, parameters, ...)                                                                \
    EXPORT int name parameters {                                                                   \
        va_list rest;                                                                              \
        va_start(rest, flags);                                                                     \
        mode_t mode = __OPEN_NEEDS_MODE(flags) ? va_arg(rest, mode_t) : 0;                         \
        va_end(rest);                                                                              \
        return is_ours(path) ? open_ours(path, flags) : NEXT(name)(__VA_ARGS__, flags, mode);      \
    }

OPEN(open, (const char *path, int flags, ...), path)
OPEN(open64, (const char *path, int flags, ...), path)
OPEN(openat, (int at, const char *path, int flags, ...), at, path)
OPEN(openat64, (int at, const char *path, int flags, ...), at, path)

EXPORT int __open_2(const char *path, int flags) {
    return is_ours(path) ? open_ours(path, flags) : NEXT(__open_2)(path, flags);
}

EXPORT int __open64_2(const char *path, int flags) __attribute__((alias("__open_2")));

// glob would read directories by calls within glibc.
EXPORT int glob(const char *pattern, int flags, int (*on_error)(const char *, int), glob_t *found) {
    if (is_ours(pattern) && !(flags & GLOB_ALTDIRFUNC)) {
        found->gl_opendir = (void *(*)(const char *))opendir;
        found->gl_readdir = (struct dirent * (*)(void *)) readdir;
        found->gl_closedir = (void (*)(void *))(void (*)(void))closedir;
        found->gl_stat = stat;
        found->gl_lstat = stat;
        flags |= GLOB_ALTDIRFUNC;
    }
    return NEXT(glob)(pattern, flags, on_error, found);
}

// libibverbs and librdmacm ask RDMA netlink first, and read sysfs only where there is none.
EXPORT int socket(int domain, int type, int protocol) {
    if (domain == AF_NETLINK && protocol == NETLINK_RDMA && *device_directory()) {
        errno = EPROTONOSUPPORT;
        return -1;
    }
    return NEXT(socket)(domain, type, protocol);
}
