// The preloaded library stands where the kernel's RDMA interface would. It decides nothing: it
// carries commands to the device's process and brings the answers back.
#pragma once

#include <dlfcn.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Commands of our own, beside those of enum ib_uverbs_write_cmds.
enum { ASK = 0x100, MISSING_OPERATION };

#define EXPORT __attribute__((visibility("default")))

// The function of this name that the program would have called without us.
#define NEXT(name)                                                                                 \
    __extension__({                                                                                \
        static __typeof__(&name) cached;                                                           \
        __typeof__(&name) next = __atomic_load_n(&cached, __ATOMIC_RELAXED);                       \
        if (!next) {                                                                               \
            next = (__typeof__(&name))dlsym(RTLD_NEXT, #name);                                     \
            __atomic_store_n(&cached, next, __ATOMIC_RELAXED);                                     \
        }                                                                                          \
        next;                                                                                      \
    })

#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

// The order is that of Client.Kind on the other side.
enum request_kind {
    HELLO,
    OPEN_VERBS,
    OPEN_CM,
    COMMAND,
    DOORBELL,
    RELEASE,
    READ_COUNTERS,
    WATCHED_COMMAND,
    RETURNED
};

// Returns the directory that holds the device's socket and its sysfs tree, or "" outside roce run.
const char *device_directory(void);

// Sends a request, and stores the response where the request says. For a command, the key names
// the open device file. *fd, if given, gets the descriptor that came back, or -1. Returns an errno.
// A DOORBELL gets no answer.
int request(enum request_kind kind, uint64_t key, const void *body, size_t length, int *fd);

// Returns the number of the process's last request.
uint64_t last_request(void);

// These open the device files, like open(2).
int open_verbs(unsigned device, int flags);
int open_cm(int flags);

// Tells whether the run has --check. Requests then carry their stacks.
bool is_checking(void);

// Between these, a thread is in a call that may wait for events to be acknowledged.
void enter_destroy(void);
void leave_destroy(void);

// Tells the device of something that happened in the rings, or asks it. Returns an errno.
int tell(int fd, uint32_t command, uint32_t first, uint32_t second);

// Returns the errno with which a fault fails this post or poll, or 0.
int ask(int fd, uint32_t command);

// Tells whether the device must hear of a queue pair's new receives.
bool wants_receives(int fd, uint32_t qp_handle);

// Notes a range that is about to be registered.
void note_registered(uintptr_t start, size_t length);

// Starts or stops the reports of memory that goes away.
void watch_memory(bool watched);

// Puts our wrappers into the libibverbs context of a new completion queue.
void adopt_context_of(void *cq);
