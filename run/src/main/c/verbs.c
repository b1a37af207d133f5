// The verbs that the rxe provider cannot be left to do alone.
#include "abi.h"
#include "preload.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { CHANGE_TRANSLATION = 1, CHANGE_PD = 2, CHANGE_ACCESS = 4 };
enum { REREG_BAD_INPUT = -1, REREG_COMMAND_FAILED = -4 };

static post_function *provider_post_send, *provider_post_recv;
static post_srq_function *provider_post_srq_recv;

// RTLD_NEXT would miss a library that a plug-in has loaded.
static void *find(const char *library, const char *name) {
    void *loaded = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
    return dlsym(loaded ? loaded : RTLD_NEXT, name);
}

#define REAL(library, name)                                                                        \
    __extension__({                                                                                \
        static __typeof__(&name) cached;                                                           \
        if (!__atomic_load_n(&cached, __ATOMIC_RELAXED))                                           \
            __atomic_store_n(&cached, (__typeof__(&name))find(library, #name), __ATOMIC_RELAXED);  \
        __atomic_load_n(&cached, __ATOMIC_RELAXED);                                                \
    })

static const char VERBS[] = "libibverbs.so.1";

static int refuse(int error, void *requests, void **bad) {
    *bad = requests;
    return errno = error;
}

static int post_send(struct ibv_qp *qp, void *requests, void **bad) {
    int error = ask(qp->context->cmd_fd, IB_USER_VERBS_CMD_POST_SEND);
    return error ? refuse(error, requests, bad)
                 : __atomic_load_n(&provider_post_send, __ATOMIC_ACQUIRE)(qp, requests, bad);
}

// The provider rings no doorbell for a receive, but one that is posted in ERR must be flushed.
static int post_recv(struct ibv_qp *qp, void *requests, void **bad) {
    int fd = qp->context->cmd_fd, error = ask(fd, IB_USER_VERBS_CMD_POST_RECV);
    if (error)
        return refuse(error, requests, bad);
    error = __atomic_load_n(&provider_post_recv, __ATOMIC_ACQUIRE)(qp, requests, bad);
    if (wants_receives(fd, qp->handle))
        tell(fd, IB_USER_VERBS_CMD_POST_RECV, qp->handle, 0);
    return error;
}

static int post_srq_recv(struct ibv_srq *srq, void *requests, void **bad) {
    int fd = srq->context->cmd_fd, error = ask(fd, IB_USER_VERBS_CMD_POST_SRQ_RECV);
    if (error)
        return refuse(error, requests, bad);
    error = __atomic_load_n(&provider_post_srq_recv, __ATOMIC_ACQUIRE)(srq, requests, bad);
    if (is_checking())
        tell(fd, IB_USER_VERBS_CMD_POST_SRQ_RECV, srq->handle, 0);
    return error;
}

static void adopt(struct ibv_context *context) {
    if (context && *device_directory()) {
        wrap_polling(context);
        WRAP(context->post_send, provider_post_send, post_send);
        WRAP(context->post_recv, provider_post_recv, post_recv);
        WRAP(context->post_srq_recv, provider_post_srq_recv, post_srq_recv);
    }
}

void adopt_context_of(void *cq) { adopt(((struct ibv_cq *)cq)->context); }

EXPORT struct ibv_context *ibv_open_device(void *device) {
    struct ibv_context *context = REAL(VERBS, ibv_open_device)(device);
    adopt(context);
    return context;
}

// The provider leaves an operation unset that the queue pair was created without. These say so, and
// then crash as the call would have.
static void missing(struct ibv_qp *qp, uint32_t operation) {
    tell(qp->context->cmd_fd, MISSING_OPERATION, qp->handle, operation);
    raise(SIGSEGV);
    abort();
}

// clang-format off
#define MISSING(n) static void missing_##n(struct ibv_qp *qp) { missing(qp, n); }
MISSING(0) MISSING(1) MISSING(2) MISSING(3) MISSING(4) MISSING(5) MISSING(6)
MISSING(7) MISSING(8) MISSING(9) MISSING(10) MISSING(11) MISSING(12)

static wr_function *const stand_ins[] = {missing_0, missing_1, missing_2, missing_3, missing_4,
    missing_5, missing_6, missing_7, missing_8, missing_9, missing_10, missing_11, missing_12};
// clang-format on

EXPORT struct ibv_qp_ex *ibv_qp_to_qp_ex(struct ibv_qp *qp) {
    enum { SMALL = 4096, FIRST_LATER = 11 };
    struct ibv_qp_ex *extended_qp = REAL(VERBS, ibv_qp_to_qp_ex)(qp);
    for (size_t i = 0;
         extended_qp && *device_directory() && i < sizeof stand_ins / sizeof *stand_ins; i++) {
        wr_function **slot = i < FIRST_LATER ? &extended_qp->operations[i]
                                             : &extended_qp->later_operations[i - FIRST_LATER];
        if (!*slot)
            *slot = stand_ins[i];
        else if ((uintptr_t)*slot < SMALL)
            break;
    }
    return extended_qp;
}

#define DESTROY(library, name)                                                                     \
    EXPORT int name(void *object) {                                                                \
        enter_destroy();                                                                           \
        int result = REAL(library, name)(object);                                                  \
        leave_destroy();                                                                           \
        return result;                                                                             \
    }

DESTROY(VERBS, ibv_destroy_cq)
DESTROY(VERBS, ibv_destroy_qp)
DESTROY(VERBS, ibv_destroy_srq)
DESTROY("librdmacm.so.1", rdma_destroy_id)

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
