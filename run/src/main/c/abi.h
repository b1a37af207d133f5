// The parts of libibverbs' stable ABI that we touch, so that building needs none of its headers.
#pragma once

#include <pthread.h>
#include <rdma/ib_user_verbs.h>
#include <stddef.h>
#include <stdint.h>

struct ibv_cq {
    struct ibv_context *context;
    void *channel, *cq_context;
    uint32_t handle;
};

struct ibv_srq {
    struct ibv_context *context;
    void *srq_context, *pd;
    uint32_t handle;
};

struct ibv_qp {
    struct ibv_context *context;
    void *qp_context, *pd, *send_cq, *recv_cq, *srq;
    uint32_t handle, qp_num;
};

typedef void wr_function(struct ibv_qp *qp);

struct ibv_qp_ex {
    struct ibv_qp qp;
    uint32_t state, qp_type;
    pthread_mutex_t mutex;
    pthread_cond_t cond;
    uint32_t events_completed;
    uint64_t comp_mask, wr_id;
    unsigned wr_flags;
    wr_function *operations[11];
    void *others[9];
    // As many of these as the release has. A small number follows them.
    wr_function *later_operations[2];
};

// ibv_wc is laid out as the kernel's.
typedef int poll_cq_function(struct ibv_cq *cq, int most, struct ib_uverbs_wc *completions);
typedef int post_function(struct ibv_qp *qp, void *requests, void **bad);
typedef int post_srq_function(struct ibv_srq *srq, void *requests, void **bad);
typedef struct ibv_cq_ex *create_cq_ex_function(struct ibv_context *context, void *attributes);

struct ibv_context {
    void *device;
    void *ops_before[11];
    poll_cq_function *poll_cq;
    void *cq_ops[8];
    post_srq_function *post_srq_recv;
    void *qp_ops[4];
    post_function *post_send;
    post_function *post_recv;
    void *ops_after[5];
    int cmd_fd;
    int async_fd;
};

// The end of it: later releases add fields at the start.
struct verbs_context {
    create_cq_ex_function *create_cq_ex;
    void *others[14];
    struct ibv_context context;
};

struct ibv_cq_ex {
    struct ibv_context *context;
    void *channel, *cq_context;
    uint32_t handle;
    int cqe;
    pthread_mutex_t mutex;
    pthread_cond_t cond;
    uint32_t comp_events_completed, async_events_completed, comp_mask, status;
    uint64_t wr_id;
    int (*start_poll)(struct ibv_cq_ex *cq, void *attributes);
    int (*next_poll)(struct ibv_cq_ex *cq);
    void (*end_poll)(struct ibv_cq_ex *cq);
    uint32_t (*read_opcode)(struct ibv_cq_ex *cq);
    uint32_t (*read_vendor_err)(struct ibv_cq_ex *cq);
    uint32_t (*read_byte_len)(struct ibv_cq_ex *cq);
    uint32_t (*read_imm_data)(struct ibv_cq_ex *cq);
    uint32_t (*read_qp_num)(struct ibv_cq_ex *cq);
    uint32_t (*read_src_qp)(struct ibv_cq_ex *cq);
    uint32_t (*read_wc_flags)(struct ibv_cq_ex *cq);
    uint32_t (*read_slid)(struct ibv_cq_ex *cq);
    uint8_t (*read_sl)(struct ibv_cq_ex *cq);
    uint8_t (*read_dlid_path_bits)(struct ibv_cq_ex *cq);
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

static inline struct verbs_context *extended(struct ibv_context *context) {
    return (struct verbs_context *)((char *)context - offsetof(struct verbs_context, context));
}

// Keeps the provider's function, and puts ours in its place. All contexts have the same provider.
#define WRAP(slot, provider, ours)                                                                 \
    do {                                                                                           \
        if ((slot) && (slot) != (ours)) {                                                          \
            __atomic_store_n(&(provider), slot, __ATOMIC_RELEASE);                                 \
            __atomic_store_n(&(slot), ours, __ATOMIC_RELEASE);                                     \
        }                                                                                          \
    } while (0)

// Wraps both ways of polling a completion queue.
void wrap_polling(struct ibv_context *context);
