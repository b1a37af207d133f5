// queues NAME: queue pairs, completions and events.
#include "harness.h"

#include <dlfcn.h>
#include <poll.h>
#include <sys/epoll.h>

static void events(void) {
    struct pair p = make_pair(context, 1);
    int epoll = epoll_create1(0);
    struct epoll_event ready = {.events = EPOLLIN, .data.fd = p.channel->fd};
    CHECK(!epoll_ctl(epoll, EPOLL_CTL_ADD, p.channel->fd, &ready));
    for (uint64_t id = 1; id <= 3; id++)
        post_receive(&p, id);
    CHECK(
        !ibv_modify_srq(p.srq, &(struct ibv_srq_attr){100, 1, 2}, IBV_SRQ_MAX_WR | IBV_SRQ_LIMIT));
    CHECK(!ibv_req_notify_cq(p.receive_cq, 1));

    struct pollfd async = {context->async_fd, POLLIN, 0};
    CHECK(perform(&p, IBV_WR_SEND, NULL, 1) == IBV_WC_SUCCESS);
    CHECK(epoll_wait(epoll, &ready, 1, 0) == 0 && poll(&async, 1, 0) == 0);
    post(&p, IBV_WR_SEND, NULL, 2, IBV_SEND_SOLICITED);
    CHECK(epoll_wait(epoll, &ready, 1, -1) == 1 && poll(&async, 1, -1) == 1);
    struct ibv_async_event event;
    CHECK(!ibv_get_async_event(context, &event));
    CHECK(event.event_type == IBV_EVENT_SRQ_LIMIT_REACHED && event.element.srq == p.srq);
    ibv_ack_async_event(&event);

    CHECK(!ibv_resize_cq(p.receive_cq, 2));
    for (uint64_t id = 1; id <= 2; id++)
        CHECK(await(p.receive_cq).wr_id == id);
    // The completion event was never read, so it goes with its queue and needs no acknowledgement.
    CHECK(!ibv_destroy_qp(p.from) && !ibv_destroy_qp(p.to) && !ibv_destroy_cq(p.receive_cq));
    CHECK(epoll_wait(epoll, &ready, 1, 0) == 0);
}

// Programs drain a queue pair by posting markers in ERR.
static void drains(void) {
    struct pair p = make_pair(context, 0);
    post(&p, IBV_WR_RDMA_WRITE, p.target, 1, 0);
    post(&p, IBV_WR_TSO, p.target, 2, 0);
    post(&p, IBV_WR_RDMA_WRITE, p.target, 3, 0);
    struct ibv_wc wc = await(p.send_cq);
    CHECK(wc.wr_id == 2 && wc.status == IBV_WC_LOC_QP_OP_ERR);
    wc = await(p.send_cq);
    CHECK(wc.wr_id == 3 && wc.status == IBV_WC_WR_FLUSH_ERR);
    CHECK(!ibv_modify_qp(p.to, &(struct ibv_qp_attr){.qp_state = IBV_QPS_ERR}, IBV_QP_STATE));
    post_receive(&p, 4);
    // No time may be needed: the completion is there when the post returns.
    CHECK(ibv_poll_cq(p.receive_cq, 1, &wc) == 1 && wc.wr_id == 4 &&
          wc.status == IBV_WC_WR_FLUSH_ERR);
}

// As NCCL opens a device, past the preloaded ibv_open_device.
static void drains_by_dlsym(void) {
    __typeof__(&ibv_open_device) open_device =
        (__typeof__(&ibv_open_device))dlsym(dlopen("libibverbs.so.1", RTLD_NOW), "ibv_open_device");
    CHECK(open_device && (context = open_device(ibv_get_device_list(NULL)[0])));
    drains();
}

static int poll_extended(struct ibv_cq_ex *cq) {
    int count = 0;
    if (ibv_start_poll(cq, &(struct ibv_poll_cq_attr){0}))
        return 0;
    do {
        CHECK(cq->status == IBV_WC_SUCCESS && ibv_wc_read_opcode(cq) == IBV_WC_RDMA_WRITE);
        CHECK(ibv_wc_read_byte_len(cq) == cq->wr_id);
        count++;
    } while (!ibv_next_poll(cq));
    ibv_end_poll(cq);
    return count;
}

static void polls_extended(void) {
    struct pair p = make_pair(context, 0);
    struct ibv_cq_ex *cq = ibv_create_cq_ex(
        context, &(struct ibv_cq_init_attr_ex){.cqe = 100, .wc_flags = IBV_WC_EX_WITH_BYTE_LEN});
    struct ibv_qp_init_attr init = {.send_cq = ibv_cq_ex_to_cq(cq),
                                    .recv_cq = p.receive_cq,
                                    .cap = {DEPTH, DEPTH, 1, 1, 0},
                                    .qp_type = IBV_QPT_RC};
    CHECK(cq && (p.from = ibv_create_qp(p.pd, &init)));
    connect_qp(p.from, p.to->qp_num);
    connect_qp(p.to, p.from->qp_num);
    int count = 0;
    for (uint32_t length = 1; length <= 4; length++)
        post(&p, IBV_WR_RDMA_WRITE, p.target, length, IBV_SEND_SIGNALED);
    while (count < 4)
        count += poll_extended(cq);
    CHECK(count == 4 && poll_extended(cq) == 0);

    CHECK(!move(p.from, IBV_QPS_ERR));
    post(&p, IBV_WR_RDMA_WRITE, p.target, 5, IBV_SEND_SIGNALED);
    CHECK(!move(p.from, IBV_QPS_RESET) && poll_extended(cq) == 0);
}

static void transitions(void) {
    struct pair p = make_pair(context, 0);
    struct ibv_qp_attr a = {.qp_state = IBV_QPS_RTS, .cur_qp_state = IBV_QPS_RTS, .port_num = 1};
    CHECK(ibv_modify_qp(p.to, &a, IBV_QP_STATE | IBV_QP_PKEY_INDEX) == EINVAL);
    CHECK(ibv_modify_qp(p.to, &a, IBV_QP_STATE | IBV_QP_PORT) == EINVAL);
    CHECK(!ibv_modify_qp(p.to, &a, IBV_QP_STATE | IBV_QP_CUR_STATE));
    CHECK(!move(p.to, IBV_QPS_RESET) && move(p.to, IBV_QPS_ERR) == EINVAL);

    // Nothing answers now, so the WRITE stays unfinished for a second.
    post(&p, IBV_WR_RDMA_WRITE, p.target, 1, 0);
    CHECK(!move(p.from, IBV_QPS_SQD) && query(p.from).sq_draining &&
          move(p.from, IBV_QPS_RTS) == EINVAL);
    CHECK(!move(bystander.from, IBV_QPS_SQD) && !query(bystander.from).sq_draining &&
          !move(bystander.from, IBV_QPS_RTS));
}

static void statuses(void) {
    struct pair p = make_pair(context, 0);
    p.mr->lkey++;
    post_receive(&p, 1);
    p.mr->lkey--;
    CHECK(perform(&p, IBV_WR_SEND, NULL, 1) == IBV_WC_REM_OP_ERR &&
          await(p.receive_cq).status == IBV_WC_LOC_PROT_ERR);

    p = make_pair(context, 0);
    post_receive(&p, 1);
    CHECK(perform(&p, IBV_WR_RDMA_WRITE_WITH_IMM, p.target + PAGE, 1) == IBV_WC_REM_ACCESS_ERR);
    CHECK(await(p.receive_cq).status == IBV_WC_LOC_ACCESS_ERR);

    p.mr->handle ^= 1 << 20;
    CHECK(ibv_dereg_mr(p.mr) == ENOENT);
}

static void unreliable(void) {
    enum { MESSAGES = 1000, LONGEST = 32 << 20 };
    struct pair p = make_pair(context, 0);
    CHECK((p.receive_cq = ibv_create_cq(context, MESSAGES, NULL, NULL, 0)));
    struct ibv_qp_init_attr init = {.send_cq = p.send_cq,
                                    .recv_cq = p.receive_cq,
                                    .cap = {MESSAGES, MESSAGES, 1, 1, 0},
                                    .qp_type = IBV_QPT_UC};
    CHECK((p.from = ibv_create_qp(p.pd, &init)) && (p.to = ibv_create_qp(p.pd, &init)));
    connect_qp(p.from, p.to->qp_num);
    connect_qp(p.to, p.from->qp_num);
    for (int i = 0; i < MESSAGES; i++)
        post_receive(&p, 1);
    for (int i = 0; i < MESSAGES; i++)
        post(&p, IBV_WR_SEND, NULL, PAGE, 0);
    for (int i = 0; i < MESSAGES; i++)
        CHECK(await(p.receive_cq).byte_len == PAGE);

    CHECK((p.source = malloc(2 * LONGEST)) &&
          (p.mr = ibv_reg_mr(p.pd, p.source, 2 * LONGEST, RIGHTS)));
    memset(p.source, 7, LONGEST);
    post_receive(&p, 2);
    post(&p, IBV_WR_RDMA_WRITE_WITH_IMM, p.source + LONGEST, LONGEST, 0);
    CHECK(await(p.receive_cq).byte_len == LONGEST &&
          !memcmp(p.source, p.source + LONGEST, LONGEST));
}

int main(int argc, char **argv) {
    static const struct scenario all[] = {{"events", events},
                                          {"drains", drains},
                                          {"drains-by-dlsym", drains_by_dlsym},
                                          {"polls-extended", polls_extended},
                                          {"transitions", transitions},
                                          {"statuses", statuses},
                                          {"unreliable", unreliable},
                                          {NULL, NULL}};
    return play(all, argc, argv);
}
