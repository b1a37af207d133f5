// glibc's allocator gives pages back by calls that no library can wrap, so we look at what it does.
// A large block is a mapping of its own. Others lie in the heap below the break, or in a thread's
// heap, and those shrink from their end. Freeing alone keeps the pages, as registration caches
// expect.
#include "memory.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

extern void *__curbrk;
extern void __libc_free(void *block);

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

// Under --check, a freed block that is still registered is kept from being used again for a while.
// Any access to it is then a mistake, even where a registration cache would reuse its key.
enum { GRANULE_BITS = 12, GRANULES = 1 << 20, KEPT_BLOCKS = 4096, KEPT_BYTES = 256 << 20 };

// Set for every address that was ever registered, and for others that share its byte.
static bool registered[GRANULES];

static struct {
    bool busy;
    void *blocks[KEPT_BLOCKS];
    size_t first, count, bytes;
} kept;

void note_registered(uintptr_t start, size_t length) {
    watch_memory(true);
    // More than that is on-demand registration of everything, which pins nothing.
    for (uintptr_t at = start >> GRANULE_BITS; is_checking() && length >> GRANULE_BITS < GRANULES &&
                                               at <= (start + length) >> GRANULE_BITS;
         at++)
        __atomic_store_n(&registered[at % GRANULES], true, __ATOMIC_RELAXED);
}

static bool announce_block(enum release how, void *block) {
    uint64_t body[] = {(uintptr_t)block, (uintptr_t)block + malloc_usable_size(block),
                       last_request()};
    bool suspected = how == REUSED;
    for (uint64_t at = body[0] >> GRANULE_BITS; !suspected && at <= body[1] >> GRANULE_BITS; at++)
        suspected = __atomic_load_n(&registered[at % GRANULES], __ATOMIC_RELAXED);
    int saved = errno;
    bool is_registered = suspected && request(RELEASE, how, body, sizeof body, NULL) == 0;
    errno = saved;
    return is_registered;
}

// Returns the block to free in place of this one: itself, an older one, or none.
static void *exchange(void *block) {
    if (__atomic_test_and_set(&kept.busy, __ATOMIC_ACQUIRE))
        return block;
    void *freed = block;
    if (announce_block(FREED, block)) {
        freed = NULL;
        if (kept.count == KEPT_BLOCKS || kept.bytes > KEPT_BYTES) {
            freed = kept.blocks[kept.first++ % KEPT_BLOCKS];
            kept.count--;
            kept.bytes -= malloc_usable_size(freed);
            announce_block(REUSED, freed);
        }
        kept.blocks[(kept.first + kept.count++) % KEPT_BLOCKS] = block;
        kept.bytes += malloc_usable_size(block);
    }
    __atomic_clear(&kept.busy, __ATOMIC_RELEASE);
    return freed;
}

EARLY EXPORT void free(void *block) {
    struct extent before = extent_of(block);
    if (before.kind > MAPPING && is_checking()) {
        block = exchange(block);
        before = extent_of(block);
    }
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
