// Tells the device when pages go away, so that a key to them cannot reach what comes in their
// place. Where the range is known, the device hears of it before it goes.
#include "memory.h"

#include <errno.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>

#include <unistd.h>

enum { DONTNEED_LOCKED = 24, GUARD_INSTALL = 102 };

static bool watching;

void watch_memory(bool watched) { __atomic_store_n(&watching, watched, __ATOMIC_SEQ_CST); }

EARLY bool is_watching(void) { return __atomic_load_n(&watching, __ATOMIC_RELAXED); }

static uintptr_t page_size(void) { return (uintptr_t)getpagesize(); }

static uintptr_t page_after(uintptr_t address) {
    return (address + page_size() - 1) & -page_size();
}

void report(enum release how, uintptr_t start, uintptr_t end, uint64_t serial) {
    uint64_t body[] = {page_after(start), page_after(end), serial};
    int saved = errno;
    if (body[0] < body[1] && is_watching() && request(RELEASE, how, body, sizeof body, NULL) == EIO)
        watch_memory(false);
    errno = saved;
}

// The kernel refuses an address within a page.
static void foretell(enum release how, const void *start, size_t length) {
    if (is_watching() && (uintptr_t)start % page_size() == 0)
        report(how, (uintptr_t)start, (uintptr_t)start + length, last_request());
}

static void before_mmap(void *start, size_t length, long flags) {
    if ((flags & MAP_FIXED) && !(flags & MAP_FIXED_NOREPLACE))
        foretell(UNMAPPED, start, length);
}

static void before_madvise(void *start, size_t length, long advice) {
    if (advice == MADV_DONTNEED || advice == DONTNEED_LOCKED)
        foretell(DISCARDED, start, length);
    else if (advice == MADV_REMOVE || advice == GUARD_INSTALL)
        foretell(UNMAPPED, start, length);
}

// Returns whether it has already grown the mapping in place, which keeps its pages.
static bool before_mremap(char *old, size_t old_size, size_t size, long flags, void *target) {
    if (!is_watching())
        return false;
    bool moves = flags & ~MREMAP_MAYMOVE;
    if (flags == MREMAP_MAYMOVE && size > old_size && old_size > 0) {
        int saved = errno;
        if (NEXT(mremap)(old, old_size, size, 0) == old)
            return true;
        errno = saved;
        moves = true;
    }
    if (flags & MREMAP_FIXED)
        foretell(UNMAPPED, target, size);
    size_t kept = moves ? 0 : page_after(size);
    if (kept < old_size && size > 0)
        foretell(UNMAPPED, old + kept, old_size - kept);
    return false;
}

static void before_brk(uintptr_t end) {
    if (end && is_watching())
        report(UNMAPPED, end, (uintptr_t)NEXT(syscall)(SYS_brk, 0), last_request());
}

static void before_shmat(long id, const void *start, long flags) {
    struct shmid_ds segment;
    if ((flags & SHM_REMAP) && shmctl((int)id, IPC_STAT, &segment) == 0)
        foretell(UNMAPPED, (const void *)((uintptr_t)start & -page_size()), segment.shm_segsz);
}

// For calls that do not say how much they unmap.
static long after_unknown(long result, uint64_t serial) {
    report(UNKNOWN, 0, INTPTR_MAX / 2, serial);
    return result;
}

EXPORT int munmap(void *start, size_t length) {
    foretell(UNMAPPED, start, length);
    return NEXT(munmap)(start, length);
}

EXPORT void *mmap(void *start, size_t length, int protection, int flags, int fd, off_t offset) {
    before_mmap(start, length, flags);
    return NEXT(mmap)(start, length, protection, flags, fd, offset);
}

EXPORT void *mmap64(void *start, size_t length, int protection, int flags, int fd, off_t offset)
    __attribute__((alias("mmap")));

EXPORT int madvise(void *start, size_t length, int advice) {
    before_madvise(start, length, advice);
    return NEXT(madvise)(start, length, advice);
}

EXPORT void *mremap(void *old, size_t old_size, size_t size, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    void *target = flags & ~MREMAP_MAYMOVE ? va_arg(rest, void *) : NULL;
    va_end(rest);
    return before_mremap(old, old_size, size, flags, target)
               ? old
               : NEXT(mremap)(old, old_size, size, flags, target);
}

EXPORT int brk(void *end) {
    before_brk((uintptr_t)end);
    return NEXT(brk)(end);
}

EXPORT void *sbrk(intptr_t change) {
    if (change < 0)
        before_brk((uintptr_t)NEXT(sbrk)(0) + (uintptr_t)change);
    return NEXT(sbrk)(change);
}

EXPORT void *shmat(int id, const void *start, int flags) {
    before_shmat(id, start, flags);
    return NEXT(shmat)(id, start, flags);
}

EXPORT int shmdt(const void *start) {
    uint64_t serial = last_request();
    return (int)after_unknown(NEXT(shmdt)(start), serial);
}

EXPORT int dlclose(void *library) {
    uint64_t serial = last_request();
    return (int)after_unknown(NEXT(dlclose)(library), serial);
}

// Allocators use this, and so do the hooks that UCX, libfabric and Open MPI patch into glibc.
EARLY EXPORT long syscall(long number, ...) {
    enum { ARGUMENTS = 6 };
    long a[ARGUMENTS];
    va_list rest;
    va_start(rest, number);
    for (int i = 0; i < ARGUMENTS; i++)
        a[i] = va_arg(rest, long);
    va_end(rest);
    void *start = (void *)a[0];
    uint64_t serial = last_request();
    if (number == SYS_munmap)
        foretell(UNMAPPED, start, (size_t)a[1]);
    else if (number == SYS_mmap)
        before_mmap(start, (size_t)a[1], (int)a[3]);
    else if (number == SYS_madvise)
        before_madvise(start, (size_t)a[1], (int)a[2]);
    else if (number == SYS_brk)
        before_brk((uintptr_t)start);
    else if (number == SYS_shmat)
        before_shmat(a[0], (void *)a[1], (int)a[2]);
    else if (number == SYS_mremap &&
             before_mremap(start, (size_t)a[1], (size_t)a[2], (int)a[3], (void *)a[4]))
        return a[0];
    long result = NEXT(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
    return number == SYS_shmdt ? after_unknown(result, serial) : result;
}
