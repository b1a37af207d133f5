// The verbs that the rxe provider cannot be left to do alone.
#include "abi.h"
#include "preload.h"

#include <errno.h>
#include <unistd.h>

enum { CHANGE_TRANSLATION = 1, CHANGE_PD = 2, CHANGE_ACCESS = 4 };
enum { REREG_BAD_INPUT = -1, REREG_COMMAND_FAILED = -4 };

static post_recv_function *provider_post_recv;

// The provider rings no doorbell for a receive, but one that is posted in ERR must be flushed.
static int post_recv(struct ibv_qp *qp, void *requests, void **bad) {
    int error = __atomic_load_n(&provider_post_recv, __ATOMIC_ACQUIRE)(qp, requests, bad);
    announce_receives(qp->context->cmd_fd, qp->handle);
    return error;
}

static void adopt(struct ibv_context *context) {
    if (context && *device_directory()) {
        wrap_polling(context);
        WRAP(context->post_recv, provider_post_recv, post_recv);
    }
}

void adopt_context_of(void *cq) { adopt(((struct ibv_cq *)cq)->context); }

EXPORT struct ibv_context *ibv_open_device(void *device) {
    // RTLD_NEXT would miss a libibverbs that a plug-in has loaded.
    void *library = dlopen("libibverbs.so.1", RTLD_LAZY | RTLD_NOLOAD);
    __typeof__(&ibv_open_device) open_context =
        library ? (__typeof__(&ibv_open_device))dlsym(library, "ibv_open_device")
                : NEXT(ibv_open_device);
    struct ibv_context *context = open_context(device);
    adopt(context);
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
