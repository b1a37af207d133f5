// Copies blocks by RDMA WRITE over the first device, and goes on over the next when that one fails.
// Both ends of a rail are in this process, so that it needs no peer.
//
//   cc -g -o failover failover.c -libverbs
//   roce run --devices 2 --fault port-down,device=rxe0,at=500ms -- ./failover
#include <errno.h>
#include <infiniband/verbs.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BLOCK = 4096, PAUSE_MICROS = 10000 };

static struct { char source[BLOCK], target[BLOCK]; } memory;

struct rail {
    struct ibv_context *context;
    struct ibv_pd *pd;
    struct ibv_cq *cq;
    struct ibv_mr *mr;
    struct ibv_qp *qp[2];
};

static int last_error(void) {
    int error = errno;
    return error ? error : EIO;
}

// Returns 0 or an errno, as the functions below do.
static int connect_qp(struct ibv_qp *qp, uint32_t peer) {
    struct ibv_qp_attr a = {
        .qp_state = IBV_QPS_INIT,
        .port_num = 1,
        .qp_access_flags = IBV_ACCESS_REMOTE_WRITE,
        .path_mtu = IBV_MTU_1024,
        .dest_qp_num = peer,
        .timeout = 18,
        .retry_cnt = 7,
        .ah_attr = {.is_global = 1, .port_num = 1, .grh = {.sgid_index = 1, .hop_limit = 64}}};
    if (ibv_query_gid(qp->context, 1, 1, &a.ah_attr.grh.dgid))
        return last_error();
    int error =
        ibv_modify_qp(qp, &a, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
    a.qp_state = IBV_QPS_RTR;
    if (!error)
        error = ibv_modify_qp(qp, &a,
                              IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
                                  IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
    a.qp_state = IBV_QPS_RTS;
    if (!error)
        error = ibv_modify_qp(qp, &a,
                              IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
                                  IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC);
    return error;
}

static int open_rail(struct rail *rail, struct ibv_device *device) {
    if (!(rail->context = ibv_open_device(device)) || !(rail->pd = ibv_alloc_pd(rail->context)) ||
        !(rail->cq = ibv_create_cq(rail->context, 1, NULL, NULL, 0)) ||
        !(rail->mr = ibv_reg_mr(rail->pd, &memory, sizeof memory,
                                IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE)))
        return last_error();
    struct ibv_qp_init_attr init = {
        .send_cq = rail->cq, .recv_cq = rail->cq, .cap = {1, 1, 1, 1, 0}, .qp_type = IBV_QPT_RC};
    if (!(rail->qp[0] = ibv_create_qp(rail->pd, &init)) ||
        !(rail->qp[1] = ibv_create_qp(rail->pd, &init)))
        return last_error();
    int error = connect_qp(rail->qp[0], rail->qp[1]->qp_num);
    return error ? error : connect_qp(rail->qp[1], rail->qp[0]->qp_num);
}

// The queue pairs go first, since a request may still use the region.
static void close_rail(struct rail *rail) {
    for (int i = 0; i < 2; i++)
        if (rail->qp[i])
            ibv_destroy_qp(rail->qp[i]);
    if (rail->mr)
        ibv_dereg_mr(rail->mr);
    if (rail->cq)
        ibv_destroy_cq(rail->cq);
    if (rail->pd)
        ibv_dealloc_pd(rail->pd);
    if (rail->context)
        ibv_close_device(rail->context);
}

// The event comes at once. The retries would take seconds to run out.
static int has_failed(struct ibv_context *context) {
    struct ibv_async_event event;
    if (poll(&(struct pollfd){context->async_fd, POLLIN, 0}, 1, 0) != 1 ||
        ibv_get_async_event(context, &event))
        return 0;
    printf("%s: %s\n", context->device->name, ibv_event_type_str(event.event_type));
    ibv_ack_async_event(&event);
    return event.event_type == IBV_EVENT_PORT_ERR || event.event_type == IBV_EVENT_DEVICE_FATAL;
}

static int copy_block(struct rail *rail, int number) {
    memset(memory.source, number + 1, BLOCK);
    struct ibv_sge sge = {(uintptr_t)memory.source, BLOCK, rail->mr->lkey};
    struct ibv_send_wr *bad, wr = {.sg_list = &sge,
                                   .num_sge = 1,
                                   .opcode = IBV_WR_RDMA_WRITE,
                                   .send_flags = IBV_SEND_SIGNALED,
                                   .wr.rdma = {(uintptr_t)memory.target, rail->mr->rkey}};
    int error = ibv_post_send(rail->qp[0], &wr, &bad), count;
    if (error)
        return error;
    struct ibv_wc wc;
    while ((count = ibv_poll_cq(rail->cq, 1, &wc)) == 0)
        if (has_failed(rail->context))
            return ENETDOWN;
    return count == 1 && wc.status == IBV_WC_SUCCESS && !memcmp(memory.source, memory.target, BLOCK)
               ? 0
               : EIO;
}

int main(int argc, char **argv) {
    int blocks = argc > 1 ? atoi(argv[1]) : 200, copied = 0;
    setlinebuf(stdout);
    struct ibv_device **devices = ibv_get_device_list(NULL);
    for (int i = 0; devices && devices[i] && copied < blocks; i++) {
        struct rail rail = {0};
        int error = open_rail(&rail, devices[i]);
        if (!error)
            printf("%s: from block %d\n", devices[i]->name, copied);
        while (!error && copied < blocks && !(error = copy_block(&rail, copied))) {
            copied++;
            usleep(PAUSE_MICROS);
        }
        if (error)
            printf("%s: giving up: %s\n", devices[i]->name, strerror(error));
        close_rail(&rail);
    }
    if (devices)
        ibv_free_device_list(devices);
    printf("%d of %d blocks copied\n", copied, blocks);
    return copied < blocks;
}
