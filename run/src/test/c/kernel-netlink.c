// Stands for a kernel with RDMA netlink: preloaded last, it ends any program that gets to ask.
#include <linux/netlink.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

int socket(int domain, int type, int protocol) {
    if (domain == AF_NETLINK && protocol == NETLINK_RDMA)
        _exit(99);
    return (int)syscall(SYS_socket, domain, type, protocol);
}
