// mistakes RULE [near]: breaks one rule of roce run --check, or comes as near to that as is right.
#include "harness.h"

static int wrong;
static struct pair p;

static int submit(struct ibv_send_wr wr, struct ibv_sge sge) {
    struct ibv_send_wr *bad;
    wr.sg_list = &sge;
    wr.num_sge = sge.length > 0;
    wr.send_flags = IBV_SEND_SIGNALED;
    CHECK(!ibv_post_send(p.from, &wr, &bad));
    return (int)await(p.send_cq).status;
}

static int write_with(uint32_t lkey, char *target, uint32_t rkey) {
    return submit(
        (struct ibv_send_wr){.opcode = IBV_WR_RDMA_WRITE, .wr.rdma = {(uintptr_t)target, rkey}},
        (struct ibv_sge){(uintptr_t)p.source, 64, lkey});
}

static void fails_if_wrong(int status) { CHECK((status != IBV_WC_SUCCESS) == wrong); }

static struct ibv_mr *region(struct ibv_pd *pd, void *start, size_t length, unsigned rights) {
    struct ibv_mr *mr = ibv_reg_mr(pd, start, length, rights);
    CHECK(mr);
    return mr;
}

static int bind_window(unsigned rights, size_t length, int from_region) {
    struct ibv_mr *mr = region(p.pd, p.target, PAGE, rights);
    struct ibv_mw *mw = ibv_alloc_mw(p.pd, IBV_MW_TYPE_2);
    CHECK(mw);
    struct ibv_send_wr wr = {.opcode = IBV_WR_BIND_MW};
    wr.bind_mw.mw = mw;
    wr.bind_mw.rkey = ibv_inc_rkey(from_region ? mr->rkey : mw->rkey);
    wr.bind_mw.bind_info =
        (struct ibv_mw_bind_info){mr, (uintptr_t)p.target, length, IBV_ACCESS_REMOTE_WRITE};
    return submit(wr, (struct ibv_sge){0});
}

static void stale_completions(void) {
    post_receive(&p, 1);
    CHECK(!move(p.to, IBV_QPS_ERR));
    if (!wrong)
        await(p.receive_cq);
    connect_qp(p.to, p.from->qp_num);
    post_receive(&p, 2);
}

static void window_bind_right(void) {
    fails_if_wrong(bind_window(wrong ? RIGHTS : RIGHTS | IBV_ACCESS_MW_BIND, PAGE, 0));
}

static void window_bind_refused(void) {
    fails_if_wrong(bind_window(RIGHTS | IBV_ACCESS_MW_BIND, PAGE + (size_t)wrong, 0));
}

static void window_key_derived(void) { bind_window(RIGHTS | IBV_ACCESS_MW_BIND, PAGE, wrong); }

static void send_op_not_enabled(void) {
    struct ibv_qp_init_attr_ex init = {
        .send_cq = p.send_cq,
        .recv_cq = p.receive_cq,
        .cap = {DEPTH, DEPTH, 1, 1, 0},
        .qp_type = IBV_QPT_RC,
        .comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
        .pd = p.pd,
        .send_ops_flags = wrong ? IBV_QP_EX_WITH_SEND : IBV_QP_EX_WITH_RDMA_WRITE};
    struct ibv_qp *qp = ibv_create_qp_ex(context, &init);
    CHECK(qp);
    connect_qp(qp, qp->qp_num);
    struct ibv_qp_ex *extended = ibv_qp_to_qp_ex(qp);
    ibv_wr_start(extended);
    extended->wr_flags = IBV_SEND_SIGNALED;
    ibv_wr_rdma_write(extended, p.mr->rkey, (uintptr_t)p.target);
    ibv_wr_set_sge(extended, p.mr->lkey, (uintptr_t)p.source, 8);
    CHECK(!ibv_wr_complete(extended) && await(p.send_cq).status == IBV_WC_SUCCESS);
}

static void send_buffer_changed(void) {
    post(&p, IBV_WR_RDMA_WRITE, p.target, 100, IBV_SEND_SIGNALED);
    p.source[wrong ? 99 : 100] = 1;
    await(p.send_cq);
}

static void deregistered_in_use(void) {
    post(&p, IBV_WR_RDMA_WRITE, p.target, 100, IBV_SEND_SIGNALED);
    if (!wrong)
        await(p.send_cq);
    CHECK(!ibv_dereg_mr(p.mr));
}

static void deregistered_under_receives(void) {
    post_receive(&p, 1);
    CHECK(wrong || !move(p.to, IBV_QPS_ERR));
    CHECK(!ibv_dereg_mr(p.mr));
}

static void reach_after(char *block, size_t length, void (*release)(void *)) {
    struct ibv_mr *mr = region(p.pd, block, length, RIGHTS);
    if (!wrong)
        write_with(p.mr->lkey, mr->addr, mr->rkey);
    release(block);
    if (wrong)
        write_with(p.mr->lkey, mr->addr, mr->rkey);
}

static void unmap(void *block) { CHECK(!munmap(block, PAGE)); }
static void key_after_free(void) { reach_after(malloc(200), 200, free); }
static void key_after_unmap(void) { reach_after(p.target + PAGE, PAGE, unmap); }

static void never_signaled(void) {
    for (int i = 1; i <= 4 * DEPTH; i++) {
        int signaled = i % (DEPTH + wrong) == 0;
        usleep(5000);
        post(&p, IBV_WR_RDMA_WRITE, p.target, 8, signaled ? IBV_SEND_SIGNALED : 0);
        if (signaled)
            await(p.send_cq);
    }
}

static void never_polled(void) {
    for (int i = 0; i < DEPTH + wrong; i++) {
        usleep(5000);
        post(&p, IBV_WR_RDMA_WRITE, p.target, 8, IBV_SEND_SIGNALED);
    }
}

static void cq_overflow(void) {
    for (int i = 0; i < p.receive_cq->cqe + wrong; i++) {
        post_receive(&p, 1);
        perform(&p, IBV_WR_SEND, NULL, 8);
    }
}

static void lkey_unknown(void) {
    fails_if_wrong(write_with(p.mr->lkey ^ (unsigned)wrong, p.target, p.mr->rkey));
}

static void rkey_deregistered(void) {
    struct ibv_mr *mr = region(p.pd, p.target, PAGE, RIGHTS);
    uint32_t rkey = mr->rkey;
    CHECK(!wrong || !ibv_dereg_mr(mr));
    fails_if_wrong(write_with(p.mr->lkey, p.target, rkey));
}

static void key_range(void) {
    fails_if_wrong(write_with(p.mr->lkey, p.target + PAGE - 64 + wrong, p.mr->rkey));
}

static void key_right(void) {
    struct ibv_mr *mr = region(p.pd, p.target, PAGE, wrong ? IBV_ACCESS_LOCAL_WRITE : RIGHTS);
    fails_if_wrong(write_with(p.mr->lkey, p.target, mr->rkey));
}

static void key_domain(void) {
    struct ibv_mr *mr = region(wrong ? ibv_alloc_pd(context) : p.pd, p.source, PAGE, 0);
    fails_if_wrong(write_with(mr->lkey, p.target, p.mr->rkey));
}

static void receive_too_small(void) {
    post_receive(&p, 1);
    fails_if_wrong(perform(&p, IBV_WR_SEND, NULL, PAGE + (uint32_t)wrong));
}

// Connects the target anew, on other terms.
static void reach_on(struct ibv_qp_attr terms, enum ibv_wr_opcode opcode) {
    connect_on(p.to, terms);
    perform(&p, opcode, p.target, 8);
}

static void peer_qp_mismatch(void) {
    connect_qp(p.from, p.to->qp_num + 100 * (unsigned)wrong);
    fails_if_wrong(perform(&p, IBV_WR_RDMA_WRITE, p.target, 8));
}

static void peer_psn_mismatch(void) {
    struct ibv_qp_attr own = terms_for(p.from, p.to->qp_num),
                       other = terms_for(p.to, p.from->qp_num);
    own.sq_psn = 500;
    *(wrong ? &other.sq_psn : &other.rq_psn) = 500;
    connect_on(p.from, own);
    reach_on(other, IBV_WR_RDMA_WRITE);
}

static void peer_mtu_mismatch(void) {
    struct ibv_qp_attr terms = terms_for(p.to, p.from->qp_num);
    terms.path_mtu = wrong ? IBV_MTU_512 : IBV_MTU_1024;
    reach_on(terms, IBV_WR_RDMA_WRITE);
}

static void peer_read_depth_mismatch(void) {
    struct ibv_qp_attr terms = terms_for(p.from, p.to->qp_num);
    terms.max_rd_atomic = 4;
    connect_on(p.from, terms);
    terms = terms_for(p.to, p.from->qp_num);
    terms.max_dest_rd_atomic = wrong ? 2 : 4;
    reach_on(terms, IBV_WR_RDMA_READ);
}

static void peer_not_ready(void) {
    CHECK(!move(p.to, IBV_QPS_RESET));
    post(&p, IBV_WR_RDMA_WRITE, p.target, 8, IBV_SEND_SIGNALED);
    if (!wrong)
        connect_qp(p.to, p.from->qp_num);
    fails_if_wrong((int)await(p.send_cq).status);
}

static void peer_gone(void) {
    CHECK(!wrong || !ibv_destroy_qp(p.to));
    fails_if_wrong(perform(&p, IBV_WR_RDMA_WRITE, p.target, 8));
}

// It would wait for ever, so the program gives up.
static void no_receive(void) {
    struct ibv_qp_attr terms = terms_for(p.from, p.to->qp_num);
    terms.rnr_retry = 7;
    connect_on(p.from, terms);
    post(&p, IBV_WR_SEND, NULL, 8, IBV_SEND_SIGNALED);
    usleep(500000);
    if (!wrong) {
        post_receive(&p, 1);
        await(p.send_cq);
    }
}

// It would wait for ever, so an alarm ends it.
static void unacknowledged_events(void) {
    struct ibv_cq *cq;
    void *ignored;
    CHECK(!ibv_req_notify_cq(p.receive_cq, 0));
    check_works(&p, 1);
    CHECK(!ibv_get_cq_event(p.channel, &cq, &ignored));
    ibv_ack_cq_events(cq, !wrong);
    alarm(3);
    CHECK(!ibv_destroy_qp(p.from) && !ibv_destroy_qp(p.to) && !ibv_destroy_cq(cq));
}

static void objects_left(void) {
    CHECK(!ibv_destroy_qp(p.from) && !ibv_destroy_qp(p.to));
    CHECK(!ibv_destroy_cq(p.send_cq) && !ibv_destroy_cq(p.receive_cq));
    CHECK(wrong || (!ibv_dereg_mr(p.mr) && !ibv_dealloc_pd(p.pd)));
}

// A rule's id, and after a colon one of several ways to break it.
static const struct scenario all[] = {
    {"stale-completions", stale_completions},
    {"window-bind-right", window_bind_right},
    {"window-bind-refused", window_bind_refused},
    {"window-key-derived", window_key_derived},
    {"send-op-not-enabled", send_op_not_enabled},
    {"send-buffer-changed", send_buffer_changed},
    {"deregistered-in-use", deregistered_in_use},
    {"deregistered-under-receives", deregistered_under_receives},
    {"key-after-free", key_after_free},
    {"key-after-free:unmapped", key_after_unmap},
    {"send-queue-overflow:unsignaled", never_signaled},
    {"send-queue-overflow:unpolled", never_polled},
    {"cq-overflow", cq_overflow},
    {"key-unknown", lkey_unknown},
    {"key-unknown:deregistered", rkey_deregistered},
    {"key-range", key_range},
    {"key-right", key_right},
    {"key-domain", key_domain},
    {"receive-too-small", receive_too_small},
    {"peer-qp-mismatch", peer_qp_mismatch},
    {"peer-psn-mismatch", peer_psn_mismatch},
    {"peer-mtu-mismatch", peer_mtu_mismatch},
    {"peer-read-depth-mismatch", peer_read_depth_mismatch},
    {"peer-not-ready", peer_not_ready},
    {"peer-gone", peer_gone},
    {"no-receive", no_receive},
    {"unacknowledged-events", unacknowledged_events},
    {"objects-left", objects_left},
    {0},
};

// Without arguments, it lists the scenarios.
int main(int argc, char **argv) {
    wrong = argc == 2;
    for (const struct scenario *one = all; one->name; one++)
        if (argc == 1) {
            puts(one->name);
        } else if (!strcmp(one->name, argv[1])) {
            alarm(60);
            context = open_context();
            p = make_pair(context, 0);
            one->play();
            return 0;
        }
    return argc == 1 ? 0 : 2;
}
