// Polling a completion queue, plain and extended.
#include "abi.h"
#include "preload.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>

enum { WITHDRAWN = 1 };
enum { EMPTY_POLLS_A_YIELD = 64, EMPTY_POLLS_A_CHECK = 4096 };

// How many queues one thread may have between ibv_start_poll and ibv_end_poll.
enum { OPEN_POLLS = 8 };

static poll_cq_function *provider_poll_cq;
static create_cq_ex_function *provider_create_cq_ex;

static THREAD_LOCAL struct open_poll {
    struct ibv_cq_ex *cq;
    struct ib_uverbs_wc current;
} open_polls[OPEN_POLLS];

static bool device_has_died(const struct ibv_context *context) {
    struct pollfd events = {.fd = context->async_fd};
    return poll(&events, 1, 0) > 0 && (events.revents & POLLHUP);
}

// The device marks the completions of a QP that was reset.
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
    static THREAD_LOCAL unsigned empty_polls;
    int error = ask(cq->context->cmd_fd, IB_USER_VERBS_CMD_POLL_CQ);
    if (error > 0) {
        errno = error;
        return -error;
    }
    int count = poll_valid(cq, most, completions);
    if (count > 0 && is_checking())
        tell(cq->context->cmd_fd, IB_USER_VERBS_CMD_POLL_CQ, cq->handle, 0);
    if (count != 0 || ++empty_polls % EMPTY_POLLS_A_YIELD != 0)
        return count;
    if (empty_polls % EMPTY_POLLS_A_CHECK == 0 && device_has_died(cq->context)) {
        errno = EIO;
        return -EIO;
    }
    sched_yield();
    return 0;
}

// Returns the queue's entry, or else a free one, or else the last.
static struct open_poll *poll_of(const struct ibv_cq_ex *cq) {
    struct open_poll *vacant = &open_polls[OPEN_POLLS - 1];
    for (int i = 0; i < OPEN_POLLS; i++) {
        if (open_polls[i].cq == cq)
            return &open_polls[i];
        if (!open_polls[i].cq && vacant->cq)
            vacant = &open_polls[i];
    }
    return vacant;
}

// The extended calls are made of the plain one. The provider's own lose their place in the ring,
// in rdma-core 44, when ibv_end_poll follows an ibv_next_poll that found nothing.
static int next_poll(struct ibv_cq_ex *cq) {
    struct ib_uverbs_wc completion = {0};
    int count = poll_cq((struct ibv_cq *)cq, 1, &completion);
    if (count <= 0)
        return errno = count ? -count : ENOENT;
    *poll_of(cq) = (struct open_poll){cq, completion};
    cq->status = completion.status;
    cq->wr_id = completion.wr_id;
    return 0;
}

static int start_poll(struct ibv_cq_ex *cq, void *attributes) {
    (void)attributes;
    return next_poll(cq);
}

static void end_poll(struct ibv_cq_ex *cq) { poll_of(cq)->cq = NULL; }

#define READER(type, name, field)                                                                  \
    static type name(struct ibv_cq_ex *cq) { return poll_of(cq)->current.field; }

READER(uint32_t, read_opcode, opcode)
READER(uint32_t, read_vendor_err, vendor_err)
READER(uint32_t, read_byte_len, byte_len)
READER(uint32_t, read_imm_data, ex.imm_data)
READER(uint32_t, read_qp_num, qp_num)
READER(uint32_t, read_src_qp, src_qp)
READER(uint32_t, read_wc_flags, wc_flags)
READER(uint32_t, read_slid, slid)
READER(uint8_t, read_sl, sl)
READER(uint8_t, read_dlid_path_bits, dlid_path_bits)

static struct ibv_cq_ex *create_cq_ex(struct ibv_context *context, void *attributes) {
    struct ibv_cq_ex *cq =
        __atomic_load_n(&provider_create_cq_ex, __ATOMIC_ACQUIRE)(context, attributes);
    if (cq) {
        cq->start_poll = start_poll;
        cq->next_poll = next_poll;
        cq->end_poll = end_poll;
        cq->read_opcode = read_opcode;
        cq->read_vendor_err = read_vendor_err;
        cq->read_byte_len = read_byte_len;
        cq->read_imm_data = read_imm_data;
        cq->read_qp_num = read_qp_num;
        cq->read_src_qp = read_src_qp;
        cq->read_wc_flags = read_wc_flags;
        cq->read_slid = read_slid;
        cq->read_sl = read_sl;
        cq->read_dlid_path_bits = read_dlid_path_bits;
    }
    return cq;
}

void wrap_polling(struct ibv_context *context) {
    WRAP(context->poll_cq, provider_poll_cq, poll_cq);
    WRAP(extended(context)->create_cq_ex, provider_create_cq_ex, create_cq_ex);
}
