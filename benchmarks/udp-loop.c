/*
 * What the kernel's UDP path can carry: two processes on loopback move the datagrams of 64 KiB
 * WRITEs at MTU 4096, with GSO, GRO and a window of 1 MiB, but with no headers, no CRC and no copy
 * of their own. Prints MB/s of payload.
 *
 * GSO needs packets of one size, of which only the last may be shorter. A WRITE's first packet is
 * longer by its RETH, so a WRITE takes two datagrams: its first two packets, and the other 14.
 *
 *   cc -O2 -D_GNU_SOURCE -o udp-loop udp-loop.c && ./udp-loop [SECONDS]
 */
#include <arpa/inet.h>
#include <netinet/udp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum {
    MTU = 4096,
    PACKET = MTU + 16, /* BTH and ICRC */
    FIRST_PACKET = PACKET + 16,
    PACKETS = 16,
    OPENING = FIRST_PACKET + PACKET,
    REST = (PACKETS - 2) * PACKET,
    WINDOW = 16, /* WRITEs */
    BURST = 4,   /* WRITEs in one system call, and for one ACK */
};

static char datagram[1 << 16];

static void require(int succeeded, const char *call) {
    if (!succeeded) {
        perror(call);
        exit(1);
    }
}

static void set_option(int fd, int level, int name, int value) {
    require(setsockopt(fd, level, name, &value, sizeof value) == 0, "setsockopt");
}

static int open_socket(struct sockaddr_in *address) {
    socklen_t length = sizeof *address;
    int fd = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0);
    require(fd >= 0, "socket");
    set_option(fd, SOL_SOCKET, SO_RCVBUF, 4 << 20);
    set_option(fd, SOL_SOCKET, SO_SNDBUF, 4 << 20);
    set_option(fd, IPPROTO_IP, IP_MTU_DISCOVER, IP_PMTUDISC_DO);
    set_option(fd, IPPROTO_UDP, UDP_GRO, 1);
    *address =
        (struct sockaddr_in){.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    require(bind(fd, (struct sockaddr *)address, length) == 0, "bind");
    require(getsockname(fd, (struct sockaddr *)address, &length) == 0, "getsockname");
    return fd;
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void receive_for_ever(int fd, const struct sockaddr_in *sender) {
    for (uint64_t received = 0;;) {
        if (recv(fd, datagram, sizeof datagram, 0) == REST && ++received % BURST == 0) {
            sendto(fd, &received, sizeof received, 0, (const struct sockaddr *)sender,
                   sizeof *sender);
        }
    }
}

struct shape {
    struct iovec bytes;
    union {
        struct cmsghdr header;
        char space[CMSG_SPACE(sizeof(uint16_t))];
    } control;
};

static struct msghdr describe(struct shape *shape, size_t length, uint16_t segment,
                              struct sockaddr_in *receiver) {
    shape->bytes = (struct iovec){datagram, length};
    shape->control.header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof segment), .cmsg_level = IPPROTO_UDP, .cmsg_type = UDP_SEGMENT};
    memcpy(CMSG_DATA(&shape->control.header), &segment, sizeof segment);
    return (struct msghdr){.msg_name = receiver,
                           .msg_namelen = sizeof *receiver,
                           .msg_iov = &shape->bytes,
                           .msg_iovlen = 1,
                           .msg_control = &shape->control,
                           .msg_controllen = sizeof shape->control};
}

/* Returns the WRITEs that were acknowledged. */
static uint64_t send_for(double seconds, int fd, struct sockaddr_in *receiver) {
    struct shape opening;
    struct shape rest;
    struct mmsghdr burst[2 * BURST];
    for (int i = 0; i < 2 * BURST; i += 2) {
        burst[i].msg_hdr = describe(&opening, OPENING, FIRST_PACKET, receiver);
        burst[i + 1].msg_hdr = describe(&rest, REST, PACKET, receiver);
    }
    uint64_t sent = 0;
    uint64_t acknowledged = 0;
    for (double end = now() + seconds; now() < end;) {
        if (sent - acknowledged == WINDOW) {
            recv(fd, &acknowledged, sizeof acknowledged, 0);
        } else {
            require(sendmmsg(fd, burst, 2 * BURST, 0) == 2 * BURST, "sendmmsg");
            sent += BURST;
        }
    }
    return acknowledged;
}

int main(int argc, char **argv) {
    double seconds = argc > 1 ? strtod(argv[1], NULL) : 2;
    if (!(seconds > 0 && seconds <= 3600)) {
        fputs("usage: udp-loop [SECONDS], at most 3600\n", stderr);
        return 2;
    }
    struct sockaddr_in sender;
    struct sockaddr_in receiver;
    int sending = open_socket(&sender);
    int receiving = open_socket(&receiver);
    pid_t child = fork();
    require(child >= 0, "fork");
    if (child == 0) {
        alarm((unsigned)seconds + 5); /* in case the sender is killed */
        receive_for_ever(receiving, &sender);
    }
    uint64_t writes = send_for(seconds, sending, &receiver);
    kill(child, SIGKILL);
    if (writes <= WINDOW * 100) {
        fputs("udp-loop: datagrams were lost; net.core.rmem_max must be 1 MiB or more\n", stderr);
        return 1;
    }
    printf("%.0f\n", (double)writes * PACKETS * MTU / seconds / 1e6);
    return 0;
}
