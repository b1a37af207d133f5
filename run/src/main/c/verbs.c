// The two verbs that the rxe provider cannot be left to do.
#include "preload.h"

#include <errno.h>
#include <poll.h>
#include <rdma/ib_user_verbs.h>
#include <sched.h>
#include <unistd.h>

// The parts of libibverbs' stable ABI that we touch, so that building needs none of its headers.
struct ibv_cq {
    struct ibv_context *context;
};

typedef int poll_cq_function(struct ibv_cq *cq, int most, struct ib_uverbs_wc *completions);

struct ibv_context {
    void *device;
    void *ops_before[11];
    poll_cq_function *poll_cq;
    void *ops_after[20];
    int cmd_fd;
    int async_fd;
};

struct ibv_pd {
    struct ibv_context *context;
    uint32_t handle;
};

struct ibv_mr {
    struct ibv_context *context;
    struct ibv_pd *pd;
    void *addr;
    size_t length;
    uint32_t handle;
    uint32_t lkey;
    uint32_t rkey;
};

enum { CHANGE_TRANSLATION = 1, CHANGE_PD = 2, CHANGE_ACCESS = 4 };
enum { REREG_BAD_INPUT = -1, REREG_COMMAND_FAILED = -4 };
enum { WITHDRAWN = 1 };
enum { EMPTY_POLLS_A_YIELD = 64, EMPTY_POLLS_A_CHECK = 4096 };

static poll_cq_function *provider_poll_cq;

static bool device_has_died(const struct ibv_context *context) {
    struct pollfd events = {.fd = context->async_fd};
    return poll(&events, 1, 0) > 0 && (events.revents & POLLHUP);
}

// The device marks the completions of a QP that was reset. ibv_wc is laid out as the kernel's.
static int poll_valid(struct ibv_cq *cq, int most, struct ib_uverbs_wc *completions) {
    poll_cq_function *poll_ring = __atomic_load_n(&provider_poll_cq, __ATOMIC_RELAXED);
    int count, kept = 0;
    while (kept == 0 && (count = poll_ring(cq, most, completions)) > 0)
        for (int i = 0; i < count; i++)
            if (completions[i].vendor_err != WITHDRAWN)
                completions[kept++] = completions[i];
    return kept;
}

// A polling program must leave the device a processor, and must learn of its death.
static int poll_cq(struct ibv_cq *cq, int most, struct ib_uverbs_wc *completions) {
    static _Thread_local __attribute__((tls_model("initial-exec"))) unsigned empty_polls;
    int count = poll_valid(cq, most, completions);
    if (count != 0 || ++empty_polls % EMPTY_POLLS_A_YIELD != 0)
        return count;
    if (empty_polls % EMPTY_POLLS_A_CHECK == 0 && device_has_died(cq->context)) {
        errno = EIO;
        return -EIO;
    }
    sched_yield();
    return 0;
}

EXPORT struct ibv_context *ibv_open_device(void *device) {
    // RTLD_NEXT would miss a libibverbs that a plug-in has loaded.
    void *library = dlopen("libibverbs.so.1", RTLD_LAZY | RTLD_NOLOAD);
    __typeof__(&ibv_open_device) open_context =
        library ? (__typeof__(&ibv_open_device))dlsym(library, "ibv_open_device")
                : NEXT(ibv_open_device);
    struct ibv_context *context = open_context(device);
    if (context && *device_directory()) {
        __atomic_store_n(&provider_poll_cq, context->poll_cq, __ATOMIC_RELAXED);
        context->poll_cq = poll_cq;
    }
    return context;
}

EXPORT int ibv_rereg_mr(struct ibv_mr *mr, int flags, struct ibv_pd *pd, void *addr, size_t length,
                        int access) {
    if ((flags & ~(CHANGE_TRANSLATION | CHANGE_PD | CHANGE_ACCESS)) ||
        ((flags & CHANGE_TRANSLATION) && (!addr || !length)) || ((flags & CHANGE_PD) && !pd) ||
        (access && !(flags & CHANGE_ACCESS))) {
        errno = EINVAL;
        return REREG_BAD_INPUT;
    }
    struct ib_uverbs_rereg_mr_resp response = {0};
    __extension__ struct {
        struct ib_uverbs_cmd_hdr header;
        struct ib_uverbs_rereg_mr body;
    } command = {{IB_USER_VERBS_CMD_REREG_MR, sizeof command / 4, sizeof response / 4},
                 {.response = (uintptr_t)&response,
                  .mr_handle = mr->handle,
                  .flags = (uint32_t)flags,
                  .start = (uintptr_t)addr,
                  .length = length,
                  .hca_va = (uintptr_t)addr,
                  .pd_handle = flags & CHANGE_PD ? pd->handle : 0,
                  .access_flags = (uint32_t)access}};
    if (write(mr->context->cmd_fd, &command, sizeof command) < 0)
        return REREG_COMMAND_FAILED;
    mr->lkey = response.lkey;
    mr->rkey = response.rkey;
    if (flags & CHANGE_PD)
        mr->pd = pd;
    if (flags & CHANGE_TRANSLATION) {
        mr->addr = addr;
        mr->length = length;
    }
    return 0;
}
