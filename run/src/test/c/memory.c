// memory NAME [SEED]: what a key reaches. It needs glibc's own allocator, so no sanitizer.
#include "harness.h"

#include <malloc.h>
#include <pthread.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <sys/syscall.h>

enum { SIZE = 1 << 20, BOTH = PROT_READ | PROT_WRITE, ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS };

static void out_of_range(void) {
    struct pair p = make_pair(context, 0);
    memset(p.source, 1, PAGE);
    CHECK(perform(&p, IBV_WR_RDMA_WRITE, p.target, PAGE) == IBV_WC_SUCCESS);
    CHECK(perform(&p, IBV_WR_RDMA_WRITE, p.target + 1, PAGE) == IBV_WC_REM_ACCESS_ERR);
    CHECK(p.target[PAGE - 1] == 1 && p.target[PAGE] == 0);
}

static void unmaps(void) {
    enum ibv_wr_opcode opcodes[] = {IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ};
    for (int i = 0; i < 4; i++) {
        struct pair p = make_pair(context, 0);
        char *gone = i < 2 ? p.target : p.source;
        CHECK(!munmap(gone, PAGE));
        CHECK(perform(&p, opcodes[i % 2], p.target, PAGE) ==
              (i < 2 ? IBV_WC_REM_OP_ERR : IBV_WC_LOC_PROT_ERR));
        CHECK(!ibv_reg_mr(p.pd, gone, PAGE, 0) && errno == EFAULT);
    }
    static const char constant[] = "read-only";
    CHECK(!ibv_reg_mr(bystander.pd, (void *)constant, 1, RIGHTS) && errno == EFAULT);
}

static void undumpable(void) {
    pid_t child = fork();
    if (child == 0) {
        CHECK(!prctl(PR_SET_DUMPABLE, 0));
        CHECK(!ibv_reg_mr(bystander.pd, bystander.source, PAGE, 0) && errno == EACCES);
        _exit(0);
    }
    await_success(child);
}

static struct pair peer;

static char *map(void *at, size_t size, int flags) {
    char *start = mmap(at, size, BOTH, flags, -1, 0);
    CHECK(start != MAP_FAILED && (!at || start == at));
    return start;
}

static uint32_t key_to(void *start, size_t size, unsigned flags) {
    struct ibv_mr *mr = ibv_reg_mr(peer.pd, start, size, RIGHTS | flags);
    CHECK(mr);
    return mr->rkey;
}

// The peer moves one byte, and the result is whether that succeeded.
static bool reaches(enum ibv_wr_opcode opcode, uint32_t key, uintptr_t address) {
    uint32_t own = peer.mr->rkey;
    connect_qp(peer.from, peer.to->qp_num);
    connect_qp(peer.to, peer.from->qp_num);
    peer.source[0] = 'p';
    peer.mr->rkey = key;
    int status = perform(&peer, opcode, (char *)address, 1);
    peer.mr->rkey = own;
    return status == IBV_WC_SUCCESS;
}

// New memory has come where the key's was. The old key must miss it, and a new one reach it.
static void check_replaced(uint32_t key, uintptr_t address) {
    char *byte = (char *)address;
    *byte = 'n';
    CHECK(!reaches(IBV_WR_RDMA_READ, key, address) && peer.source[0] == 'p');
    CHECK(!reaches(IBV_WR_RDMA_WRITE, key, address) && *byte == 'n');
    CHECK(reaches(IBV_WR_RDMA_WRITE, key_to(byte, 1, 0), address) && *byte == 'p');
}

static void by_munmap(char *start) {
    CHECK(!munmap(start, PAGE));
    map(start, PAGE, ANONYMOUS | MAP_FIXED_NOREPLACE);
}

static void by_syscall(char *start) {
    CHECK(!syscall(SYS_munmap, start, PAGE));
    map(start, PAGE, ANONYMOUS | MAP_FIXED_NOREPLACE);
}

static void by_file(char *start) {
    int fd = memfd_create("file", 0);
    CHECK(!ftruncate(fd, PAGE) && mmap(start, PAGE, BOTH, MAP_SHARED | MAP_FIXED, fd, 0) == start &&
          !close(fd));
}

static void by_moving_away(char *start) {
    CHECK(mremap(start, PAGE, 2 * PAGE, MREMAP_MAYMOVE) != start);
    map(start, PAGE, ANONYMOUS | MAP_FIXED_NOREPLACE);
}

static void by_moving_over(char *start) {
    CHECK(mremap(map(NULL, PAGE, ANONYMOUS), PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, start) ==
          start);
}

static void by_discarding(char *start) { CHECK(!madvise(start, PAGE, MADV_DONTNEED)); }

static void by_segment(char *start) {
    int id = shmget(IPC_PRIVATE, PAGE, 0600);
    CHECK(shmat(id, start, SHM_REMAP) == start && !shmctl(id, IPC_RMID, NULL));
}

// Any of the pages but the last goes in any way, and the key must keep just the others.
static void replaced(void) {
    enum { PAGES = 8 };
    void (*const ways[])(char *) = {by_munmap,      by_syscall,    by_file,   by_moving_away,
                                    by_moving_over, by_discarding, by_segment};
    peer = make_pair(context, 0);
    for (size_t round = 0; round < 3 * sizeof ways / sizeof *ways; round++) {
        char *start = map(NULL, PAGES * PAGE, ANONYMOUS);
        uint32_t key = key_to(start, PAGES * PAGE, 0);
        unsigned gone = (unsigned)rand() % (1U << (PAGES - 1));
        for (int page = 0; page < PAGES; page++)
            if (gone >> page & 1)
                ways[round % (sizeof ways / sizeof *ways)](start + page * PAGE);
        for (int page = 0; page < PAGES; page++) {
            uintptr_t address = (uintptr_t)(start + page * PAGE + (rand() % 2) * (PAGE - 1));
            if (gone >> page & 1)
                check_replaced(key, address);
            else
                CHECK(reaches(IBV_WR_RDMA_WRITE, key, address));
        }
    }

    char *segment = map(NULL, PAGE, ANONYMOUS);
    by_segment(segment);
    uint32_t key = key_to(segment, PAGE, 0);
    CHECK(!shmdt(segment));
    check_replaced(key, (uintptr_t)map(segment, PAGE, ANONYMOUS | MAP_FIXED_NOREPLACE));
}

static void *free_and_allocate(void *unused) {
    char *block = malloc(SIZE);
    uintptr_t middle = (uintptr_t)block + SIZE / 2;
    uint32_t key = key_to(block, SIZE, 0);
    free(block);
    block = malloc(SIZE);
    CHECK(middle - (uintptr_t)block < SIZE);
    check_replaced(key, middle);
    free(block);
    return unused;
}

// Small blocks that are free take the libraries' records, which would else lie above the large one.
static void *with_room(void *unused) {
    void *volatile room = malloc(PAGE), *volatile fence = malloc(PAGE);
    free(room);
    free_and_allocate(NULL);
    free(fence);
    return unused;
}

static void freed(void) {
    peer = make_pair(context, 0);
    CHECK(mallopt(M_MMAP_THRESHOLD, SIZE / 2));
    free_and_allocate(NULL);

    char *block = malloc(SIZE);
    uintptr_t end = (uintptr_t)block + SIZE - 1;
    uint32_t key = key_to(block, SIZE, 0);
    block = realloc(block, SIZE / 2);
    CHECK(block && reaches(IBV_WR_RDMA_WRITE, key, (uintptr_t)block));
    map((void *)(end & -(uintptr_t)getpagesize()), 1, ANONYMOUS | MAP_FIXED_NOREPLACE);
    check_replaced(key, end);
    free(block);

    // From the heap, which shrinks; and from a thread's.
    pthread_t thread;
    CHECK(mallopt(M_MMAP_THRESHOLD, 4 * SIZE) && mallopt(M_TRIM_THRESHOLD, 0) &&
          mallopt(M_TOP_PAD, 0));
    with_room(NULL);
    CHECK(!pthread_create(&thread, NULL, with_room, NULL) && !pthread_join(thread, NULL));

    char *top = sbrk(SIZE);
    key = key_to(top, SIZE, 0);
    CHECK(sbrk(-SIZE) == top + SIZE && sbrk(SIZE) == top);
    check_replaced(key, (uintptr_t)top + SIZE / 2);
}

// An adapter would still reach these, and registration caches count on it.
static void kept(void) {
    peer = make_pair(context, 0);
    char *block = malloc(PAGE), *above = malloc(PAGE);
    uintptr_t address = (uintptr_t)block + PAGE / 2;
    uint32_t key = key_to(block, PAGE, 0);
    free(block);
    CHECK(above && (block = malloc(PAGE)) && reaches(IBV_WR_RDMA_WRITE, key, address) &&
          block[PAGE / 2] == 'p');

    char *shared = map(NULL, PAGE, MAP_SHARED | MAP_ANONYMOUS);
    key = key_to(shared, PAGE, 0);
    CHECK(!madvise(shared, PAGE, MADV_DONTNEED) &&
          reaches(IBV_WR_RDMA_WRITE, key, (uintptr_t)shared) && *shared == 'p');

    char *grown = map(NULL, 2 * PAGE, ANONYMOUS);
    key = key_to(grown, PAGE, 0);
    CHECK(!munmap(grown + PAGE, PAGE) && mremap(grown, PAGE, 2 * PAGE, MREMAP_MAYMOVE) == grown);
    CHECK(!mprotect(grown, PAGE, PROT_READ) && reaches(IBV_WR_RDMA_WRITE, key, (uintptr_t)grown) &&
          *grown == 'p');
}

static void on_demand(void) {
    peer = make_pair(context, 0);
    char *page = map(NULL, PAGE, ANONYMOUS);
    uint32_t key = key_to(page, PAGE, IBV_ACCESS_ON_DEMAND);
    CHECK(!mprotect(page, PAGE, PROT_READ) && reaches(IBV_WR_RDMA_READ, key, (uintptr_t)page));
    CHECK(!reaches(IBV_WR_RDMA_WRITE, key, (uintptr_t)page) && *page == 0);
    CHECK(!mprotect(page, PAGE, PROT_NONE) && !reaches(IBV_WR_RDMA_READ, key, (uintptr_t)page));
    by_munmap(page);
    CHECK(reaches(IBV_WR_RDMA_WRITE, key, (uintptr_t)page) && *page == 'p');
}

// Small WRITEs that arrive together are placed together, and still each has its own outcome.
static void small_writes(void) {
    enum { LENGTH = 100 };
    for (int round = 0; round < 30; round++) {
        struct pair p = make_pair(context, 0);
        struct ibv_send_wr *bad, requests[DEPTH];
        struct ibv_sge sources[DEPTH];
        char *targets[DEPTH], *hole = p.target + PAGE / 2;
        int failing = rand() % DEPTH, adjacent = rand() % 2;
        CHECK(!munmap(hole, (size_t)getpagesize()));
        for (int i = 0; i < DEPTH; i++) {
            char *source = memset(p.source + (adjacent ? i : DEPTH - i) * LENGTH, i + 1, LENGTH);
            targets[i] = i == failing ? (round % 2 ? hole : p.target + PAGE)
                                      : p.target + i * LENGTH * (adjacent ? 1 : 3);
            sources[i] = (struct ibv_sge){(uintptr_t)source, LENGTH, p.mr->lkey};
            requests[i] = (struct ibv_send_wr){.next = i + 1 < DEPTH ? &requests[i + 1] : NULL,
                                               .sg_list = &sources[i],
                                               .num_sge = 1,
                                               .opcode = IBV_WR_RDMA_WRITE,
                                               .send_flags = IBV_SEND_SIGNALED,
                                               .wr.rdma = {(uintptr_t)targets[i], p.mr->rkey}};
        }
        CHECK(!ibv_post_send(p.from, requests, &bad));
        for (int i = 0; i < DEPTH; i++) {
            enum ibv_wc_status refusal = round % 2 ? IBV_WC_REM_OP_ERR : IBV_WC_REM_ACCESS_ERR;
            CHECK(await(p.send_cq).status == (i < failing    ? IBV_WC_SUCCESS
                                              : i == failing ? refusal
                                                             : IBV_WC_WR_FLUSH_ERR));
            CHECK(i == failing || (targets[i][0] == (i < failing ? i + 1 : 0) &&
                                   targets[i][LENGTH - 1] == targets[i][0]));
        }
    }
}

static void last_byte_last(void) {
    enum { LENGTH = 1000 };
    struct pair p = make_pair(context, 0);
    volatile char *target = p.target;
    for (int round = 1; round < 5000; round++) {
        memset(p.source, round, LENGTH);
        post(&p, IBV_WR_RDMA_WRITE, p.target, LENGTH, IBV_SEND_SIGNALED);
        for (int looks = 1; target[LENGTH - 1] != (char)round; looks++)
            if (looks % 100000 == 0)
                sched_yield();
        for (int at = LENGTH - 1; at >= 0; at -= 32)
            CHECK(target[at] == (char)round);
        CHECK(await(p.send_cq).status == IBV_WC_SUCCESS);
    }
}

int main(int argc, char **argv) {
    static const struct scenario all[] = {{"out-of-range", out_of_range},
                                          {"unmaps", unmaps},
                                          {"undumpable", undumpable},
                                          {"replaced", replaced},
                                          {"freed", freed},
                                          {"kept", kept},
                                          {"on-demand", on_demand},
                                          {"small-writes", small_writes},
                                          {"last-byte-last", last_byte_last},
                                          {NULL, NULL}};
    return play(all, argc, argv);
}
