// Tells the device when pages go away, so that a key to them cannot reach what comes in their
// place. Where the range is known, the device hears of it before it goes.
#include "preload.h"

#include <errno.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

// The order is that of ProcessMemory.Release on the other side.
enum release { UNMAPPED, DISCARDED, UNKNOWN };

enum { DONTNEED_LOCKED = 24, GUARD_INSTALL = 102 };

// AddressSanitizer frees while it starts, before it can check anything.
#define EARLY __attribute__((no_sanitize("address")))

extern void *__curbrk;
extern void __libc_free(void *block);

static bool watching;

void watch_memory(bool watched) { __atomic_store_n(&watching, watched, __ATOMIC_SEQ_CST); }

EARLY static bool is_watching(void) { return __atomic_load_n(&watching, __ATOMIC_RELAXED); }

static uintptr_t page_size(void) { return (uintptr_t)getpagesize(); }

static uintptr_t page_after(uintptr_t address) {
    return (address + page_size() - 1) & -page_size();
}

// Only what was registered by the request with this serial, or before, had those pages.
static void report(enum release how, uintptr_t start, uintptr_t end, uint64_t serial) {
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

// glibc's allocator gives pages back by calls that no library can wrap, so we look at what it does.
// A large block is a mapping of its own. Others lie in the heap below the break, or in a thread's
// heap, and those shrink from their end. Freeing alone keeps the pages, as registration caches
// expect.
enum { OWN_MAPPING = 2, IN_THREAD_HEAP = 4, SIZE_FLAGS = 7, THREAD_HEAP_SIZE = 64 << 20 };

struct chunk {
    size_t offset_in_mapping;
    size_t size_and_flags;
};

struct thread_heap {
    void *arena;
    struct thread_heap *previous;
    size_t size;
};

// Where a block's mapping or heap ended before a call.
struct extent {
    uint64_t serial;
    uintptr_t start, end;
    enum { FOREIGN, MAPPING, MAIN_HEAP, FIRST_THREAD_HEAP, LATER_THREAD_HEAP } kind;
};

// They have another size, so a block does not tell where its heap starts.
static bool huge_thread_heaps;

typedef void free_function(void *block);

// dlsym may free, and that block is then left.
EARLY static free_function *next_free(void) {
    static THREAD_LOCAL bool looking;
    static free_function *found;
    if (!__atomic_load_n(&found, __ATOMIC_RELAXED) && !looking) {
        looking = true;
        __atomic_store_n(&found, NEXT(free), __ATOMIC_RELAXED);
        looking = false;
    }
    return __atomic_load_n(&found, __ATOMIC_RELAXED);
}

// Now, since dlsym would clear a message that dlerror has yet to give.
__attribute__((constructor)) static void find_allocator(void) {
    (void)next_free();
    (void)NEXT(realloc);
    const char *tunables = getenv("GLIBC_TUNABLES");
    huge_thread_heaps = tunables && strstr(tunables, "hugetlb");
}

static uintptr_t current_break(void) {
    return (uintptr_t)__atomic_load_n(&__curbrk, __ATOMIC_RELAXED);
}

EARLY static struct extent extent_of(void *block) {
    if (!block || !is_watching() || next_free() != __libc_free)
        return (struct extent){.kind = FOREIGN};
    uint64_t serial = last_request();
    const struct chunk *chunk = (const struct chunk *)block - 1;
    uintptr_t at = (uintptr_t)chunk;
    if (chunk->size_and_flags & OWN_MAPPING)
        return (struct extent){serial, at - chunk->offset_in_mapping,
                               at + (chunk->size_and_flags & ~(size_t)SIZE_FLAGS), MAPPING};
    if (!(chunk->size_and_flags & IN_THREAD_HEAP))
        return (struct extent){serial, 0, current_break(), MAIN_HEAP};
    if (huge_thread_heaps)
        return (struct extent){.kind = FOREIGN};
    const struct thread_heap *heap =
        (const struct thread_heap *)(at & -(uintptr_t)THREAD_HEAP_SIZE);
    return (struct extent){serial, (uintptr_t)heap, (uintptr_t)heap + heap->size,
                           heap->previous ? LATER_THREAD_HEAP : FIRST_THREAD_HEAP};
}

// A thread's later heaps are unmapped when they are empty, so the kernel reads their size for us.
static size_t size_of_heap(struct extent heap) {
    const size_t *field = &((const struct thread_heap *)heap.start)->size;
    if (heap.kind == FIRST_THREAD_HEAP)
        return __atomic_load_n(field, __ATOMIC_RELAXED);
    size_t size = heap.end - heap.start;
    int saved = errno;
    if (process_vm_readv(getpid(), &(struct iovec){&size, sizeof size}, 1,
                         &(struct iovec){(void *)field, sizeof size}, 1, 0) < 0)
        size = msync((void *)heap.start, 1, MS_ASYNC) ? 0 : size;
    errno = saved;
    return size;
}

EARLY static void report_shrinking(struct extent heap) {
    if (heap.kind == FOREIGN || heap.kind == MAPPING)
        return;
    uintptr_t end = heap.kind == MAIN_HEAP ? current_break() : heap.start + size_of_heap(heap);
    if (end < heap.end)
        report(UNMAPPED, end, heap.end, heap.serial);
}

EARLY EXPORT void free(void *block) {
    struct extent before = extent_of(block);
    free_function *release = next_free();
    if (before.kind == MAPPING)
        report(UNMAPPED, before.start, before.end, before.serial);
    if (release)
        release(block);
    report_shrinking(before);
}

EXPORT void *realloc(void *block, size_t size) {
    struct extent before = extent_of(block);
    uintptr_t old = (uintptr_t)block;
    void *resized = NEXT(realloc)(block, size);
    if (before.kind == MAPPING && (resized || size == 0))
        report(UNMAPPED, (uintptr_t)resized == old ? extent_of(resized).end : before.start,
               before.end, before.serial);
    report_shrinking(before);
    return resized;
}

EXPORT int malloc_trim(size_t pad) {
    struct extent before = {last_request(), 0, current_break(), MAIN_HEAP};
    int released = NEXT(malloc_trim)(pad);
    report_shrinking(before);
    return released;
}
