// Two RC queue pairs of one context, connected to each other, for the scenarios to play with.
#pragma once

#include <errno.h>
#include <infiniband/verbs.h>
#include <rdma/rdma_cma.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "line %d: %s (errno %d)\n", __LINE__, #condition, errno);              \
            _exit(1);                                                                              \
        }                                                                                          \
    } while (0)

// The region is the first two of three pages: a source, a target, and one that no peer may reach.
enum { PAGE = 1 << 16, DEPTH = 16 };
enum { RIGHTS = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ };

struct pair {
    struct ibv_pd *pd;
    struct ibv_comp_channel *channel;
    struct ibv_cq *send_cq, *receive_cq;
    struct ibv_srq *srq;
    struct ibv_qp *from, *to;
    struct ibv_mr *mr;
    char *source, *target;
};

static inline struct ibv_context *open_context(void) {
    struct ibv_device **list = ibv_get_device_list(NULL);
    CHECK(list && list[0] && !list[1]);
    struct ibv_context *context = ibv_open_device(list[0]);
    CHECK(context);
    ibv_free_device_list(list);
    return context;
}

static struct ibv_qp_attr terms_for(struct ibv_qp *qp, uint32_t peer) {
    struct ibv_qp_attr a = {.qp_state = IBV_QPS_RESET,
                            .port_num = 1,
                            .qp_access_flags = RIGHTS,
                            .path_mtu = IBV_MTU_1024,
                            .dest_qp_num = peer,
                            .max_dest_rd_atomic = 1,
                            .max_rd_atomic = 1,
                            .min_rnr_timer = 1,
                            .timeout = 15,
                            .retry_cnt = 6,
                            .ah_attr = {.is_global = 1, .port_num = 1, .grh.sgid_index = 1}};
    CHECK(!ibv_query_gid(qp->context, 1, 1, &a.ah_attr.grh.dgid));
    return a;
}

static void connect_on(struct ibv_qp *qp, struct ibv_qp_attr a) {
    CHECK(!ibv_modify_qp(qp, &a, IBV_QP_STATE));
    a.qp_state = IBV_QPS_INIT;
    CHECK(!ibv_modify_qp(qp, &a,
                         IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS));
    int reliable = qp->qp_type == IBV_QPT_RC ? ~0 : 0;
    a.qp_state = IBV_QPS_RTR;
    CHECK(!ibv_modify_qp(qp, &a,
                         IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
                             IBV_QP_RQ_PSN |
                             (reliable & (IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER))));
    a.qp_state = IBV_QPS_RTS;
    CHECK(!ibv_modify_qp(qp, &a,
                         IBV_QP_STATE | IBV_QP_SQ_PSN |
                             (reliable & (IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
                                          IBV_QP_MAX_QP_RD_ATOMIC))));
}

static void connect_qp(struct ibv_qp *qp, uint32_t peer) { connect_on(qp, terms_for(qp, peer)); }

static inline struct ibv_qp_attr query(struct ibv_qp *qp) {
    struct ibv_qp_attr now;
    CHECK(!ibv_query_qp(qp, &now, IBV_QP_STATE, &(struct ibv_qp_init_attr){0}));
    return now;
}

static inline int move(struct ibv_qp *qp, enum ibv_qp_state state) {
    return ibv_modify_qp(qp, &(struct ibv_qp_attr){.qp_state = state}, IBV_QP_STATE);
}

static struct pair make_pair(struct ibv_context *context, int with_srq) {
    struct pair p = {.pd = ibv_alloc_pd(context), .channel = ibv_create_comp_channel(context)};
    CHECK(p.pd && p.channel);
    CHECK((p.send_cq = ibv_create_cq(context, 4 * DEPTH, NULL, NULL, 0)));
    CHECK((p.receive_cq = ibv_create_cq(context, 4 * DEPTH, NULL, p.channel, 0)));
    if (with_srq)
        CHECK((p.srq = ibv_create_srq(p.pd, &(struct ibv_srq_init_attr){.attr = {3, 1, 0}})));
    struct ibv_qp_init_attr init = {.send_cq = p.send_cq,
                                    .recv_cq = p.receive_cq,
                                    .srq = p.srq,
                                    .cap = {DEPTH, DEPTH, 1, 1, 0},
                                    .qp_type = IBV_QPT_RC};
    CHECK((p.from = ibv_create_qp(p.pd, &init)) && (p.to = ibv_create_qp(p.pd, &init)));
    connect_qp(p.from, p.to->qp_num);
    connect_qp(p.to, p.from->qp_num);
    p.source = mmap(NULL, 3 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    p.target = p.source + PAGE;
    CHECK((p.mr = ibv_reg_mr(p.pd, p.source, 2 * PAGE, RIGHTS)));
    return p;
}

static struct ibv_wc await(struct ibv_cq *cq) {
    struct ibv_wc wc;
    int count;
    while ((count = ibv_poll_cq(cq, 1, &wc)) == 0) {
    }
    CHECK(count == 1);
    return wc;
}

static void post(struct pair *p, enum ibv_wr_opcode opcode, char *target, uint32_t length,
                 unsigned flags) {
    struct ibv_sge sge = {(uintptr_t)p->source, length, p->mr->lkey};
    struct ibv_send_wr *bad, wr = {.wr_id = length,
                                   .sg_list = &sge,
                                   .num_sge = 1,
                                   .opcode = opcode,
                                   .send_flags = flags,
                                   .wr.rdma = {(uintptr_t)target, p->mr->rkey}};
    CHECK(!ibv_post_send(p->from, &wr, &bad));
}

// Returns the status.
static int perform(struct pair *p, enum ibv_wr_opcode opcode, char *target, uint32_t length) {
    post(p, opcode, target, length, IBV_SEND_SIGNALED);
    return (int)await(p->send_cq).status;
}

static void post_receive(struct pair *p, uint64_t id) {
    struct ibv_sge sge = {(uintptr_t)p->target, PAGE, p->mr->lkey};
    struct ibv_recv_wr *bad, wr = {.wr_id = id, .sg_list = &sge, .num_sge = 1};
    CHECK(!(p->srq ? ibv_post_srq_recv(p->srq, &wr, &bad) : ibv_post_recv(p->to, &wr, &bad)));
}

// The receive is posted only just before the send, which may not draw an RNR NAK.
static void check_works(struct pair *p, int fill) {
    memset(p->source, fill, PAGE);
    post_receive(p, 7);
    CHECK(perform(p, IBV_WR_SEND, NULL, 5000) == IBV_WC_SUCCESS);
    struct ibv_wc wc = await(p->receive_cq);
    CHECK(wc.wr_id == 7 && wc.byte_len == 5000 && !memcmp(p->source, p->target, 5000));
}

static struct ibv_context *context;
static struct pair bystander;

static inline void await_success(pid_t child) {
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static inline int listen_on(struct rdma_event_channel *channel, struct rdma_cm_id **id) {
    struct sockaddr_in any = {.sin_family = AF_INET, .sin_port = htons(7471)};
    CHECK(channel && !rdma_create_id(channel, id, NULL, RDMA_PS_TCP));
    return rdma_bind_addr(*id, (struct sockaddr *)&any) || rdma_listen(*id, 1) ? errno : 0;
}

struct scenario {
    const char *name;
    void (*play)(void);
};

// Plays the scenario that the first argument names. A pair that had no part in it must still work.
static inline int play(const struct scenario *all, int argc, char **argv) {
    CHECK(argc > 1);
    alarm(120);
    srand(argc > 2 ? (unsigned)atoi(argv[2]) : 1);
    context = open_context();
    bystander = make_pair(context, 0);
    for (; all->name; all++)
        if (!strcmp(all->name, argv[1])) {
            all->play();
            check_works(&bystander, 42);
            return 0;
        }
    return 2;
}
