// Prints the microseconds that ibv_reg_mr takes with few mappings, and with 10,000 more below its
// buffer.
#include <infiniband/verbs.h>
#include <stdio.h>
#include <sys/mman.h>
#include <time.h>

enum { SIZE = 1 << 16, MAPPINGS = 10000, ROUNDS = 20000 };

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static double measure(struct ibv_pd *pd, void *buffer) {
    double spent = 0;
    for (int i = 0; i < ROUNDS; i++) {
        double start = seconds();
        struct ibv_mr *mr = ibv_reg_mr(pd, buffer, SIZE, IBV_ACCESS_LOCAL_WRITE);
        spent += seconds() - start;
        if (!mr || ibv_dereg_mr(mr))
            return -1;
    }
    return spent / ROUNDS * 1e6;
}

int main(void) {
    struct ibv_pd *pd = ibv_alloc_pd(ibv_open_device(ibv_get_device_list(NULL)[0]));
    void *buffer = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    measure(pd, buffer);
    double few = measure(pd, buffer);
    // Neighbours with the same rights would become one mapping.
    for (int i = 0; i < MAPPINGS; i++)
        if (mmap(NULL, 1, i % 2 ? PROT_READ : PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) ==
            MAP_FAILED)
            return 1;
    printf("%.1f %.1f\n", few, measure(pd, buffer));
    return 0;
}
