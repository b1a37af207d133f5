// What a program sees of the faults that it asks for with roce fault.
#include "harness.h"
#include <time.h>

static void inject(const char *fault) {
    pid_t child = fork();
    if (!child) {
        execlp("roce", "roce", "fault", fault, NULL);
        _exit(127);
    }
    await_success(child);
}

static struct ibv_async_event await_event(enum ibv_event_type type) {
    struct ibv_async_event event;
    CHECK(!ibv_get_async_event(context, &event) && event.event_type == type);
    ibv_ack_async_event(&event);
    return event;
}

static enum ibv_port_state port_state(void) {
    struct ibv_port_attr port;
    CHECK(!ibv_query_port(context, 1, &port));
    return port.state;
}

static void port_down(void) {
    struct pair p = make_pair(context, 0);
    inject("port-down");
    CHECK(await_event(IBV_EVENT_PORT_ERR).element.port_num == 1 && port_state() == IBV_PORT_DOWN);
    CHECK(perform(&p, IBV_WR_RDMA_WRITE, p.target, 8) == IBV_WC_RETRY_EXC_ERR);
    inject("port-up");
    await_event(IBV_EVENT_PORT_ACTIVE);
    CHECK(port_state() == IBV_PORT_ACTIVE);
    inject("port-down,for=10ms");
    await_event(IBV_EVENT_PORT_ERR);
    await_event(IBV_EVENT_PORT_ACTIVE);
}

static void qp_error(void) {
    struct pair p = make_pair(context, 0);
    char fault[40];
    post_receive(&p, 5);
    snprintf(fault, sizeof fault, "qp-error,qp=%u", p.to->qp_num);
    inject(fault);
    CHECK(await_event(IBV_EVENT_QP_FATAL).element.qp == p.to);
    struct ibv_wc wc = await(p.receive_cq);
    CHECK(wc.wr_id == 5 && wc.status == IBV_WC_WR_FLUSH_ERR);
    CHECK(query(p.to).qp_state == IBV_QPS_ERR && query(p.from).qp_state == IBV_QPS_RTS);
}

static void device_fatal(void) {
    post_receive(&bystander, 5);
    inject("device-fatal");
    await_event(IBV_EVENT_DEVICE_FATAL);
    CHECK(await(bystander.receive_cq).status == IBV_WC_WR_FLUSH_ERR);
    CHECK(!ibv_alloc_pd(context) && errno == EIO);
    CHECK(!ibv_destroy_qp(bystander.from));
    exit(0);
}

static void verb_fails(void) {
    struct pair p = make_pair(context, 0);
    inject("verb-fails,verb=ibv_reg_mr,nth=2,errno=EFAULT");
    for (int call = 1; call <= 3; call++)
        CHECK(ibv_reg_mr(p.pd, p.source, PAGE, 0) ? call != 2 : call == 2 && errno == EFAULT);
    inject("verb-fails,verb=ibv_post_send,nth=1");
    struct ibv_send_wr *bad = NULL, wr = {.opcode = IBV_WR_SEND};
    CHECK(ibv_post_send(p.from, &wr, &bad) == ENOMEM && bad == &wr);
    inject("verb-fails,verb=ibv_poll_cq,nth=1");
    CHECK(ibv_poll_cq(p.send_cq, 1, &(struct ibv_wc){0}) < 0);
    inject("verb-fails,verb=rdma_listen,nth=1,errno=EADDRINUSE");
    struct rdma_cm_id *id;
    CHECK(listen_on(rdma_create_event_channel(), &id) == EADDRINUSE);
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

// The filter picks WRITE Only, and the bystander's SEND passes.
static void picked_packets(void) {
    struct pair p = make_pair(context, 0);
    inject("delay,by=100ms,filter=infiniband.bth.opcode == 10");
    double start = seconds();
    CHECK(perform(&p, IBV_WR_RDMA_WRITE, p.target, 8) == IBV_WC_SUCCESS &&
          seconds() - start >= 0.1);
    inject("drop,filter=infiniband.bth.opcode == 10");
    CHECK(perform(&p, IBV_WR_RDMA_WRITE, p.target, 8) == IBV_WC_RETRY_EXC_ERR);
}

// Whatever befalls the packets, the data arrive whole.
static void survives(void) {
    struct pair p = make_pair(context, 0);
    for (int round = 0; round < 20; round++) {
        memset(p.source, round + 1, PAGE);
        CHECK(perform(&p, IBV_WR_RDMA_WRITE, p.target, PAGE) == IBV_WC_SUCCESS);
        CHECK(!memcmp(p.source, p.target, PAGE));
    }
}

int main(int argc, char **argv) {
    return play((struct scenario[]){{"port-down", port_down},
                                    {"qp-error", qp_error},
                                    {"device-fatal", device_fatal},
                                    {"verb-fails", verb_fails},
                                    {"picked-packets", picked_packets},
                                    {"survives", survives},
                                    {0}},
                argc, argv);
}
