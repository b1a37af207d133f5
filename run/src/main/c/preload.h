// The preloaded library stands where the kernel's RDMA interface would. It decides nothing: it
// carries commands to the device's process and brings the answers back.
#pragma once

#include <dlfcn.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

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

// The order is that of Client.Kind on the other side.
enum request_kind { HELLO, OPEN_CM, FIRST_COMMAND, COMMAND, DOORBELL };

// Returns the directory that holds the device's socket and its sysfs tree, or "" outside roce run.
const char *device_directory(void);

// Sends a request about the open device file with this key, and stores the response where the
// request says. *fd is a descriptor to send along, or -1, and becomes the one that came back.
// Returns an errno. A DOORBELL gets no answer.
int request(enum request_kind kind, uint64_t key, const void *body, size_t length, int *fd);

// These open the two device files, like open(2).
int open_verbs(int flags);
int open_cm(int flags);
