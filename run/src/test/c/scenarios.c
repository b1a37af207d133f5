// scenarios NAME [SEED]: what stock programs do not show of roce run. It exits with 0 if all held.
#include "harness.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <poll.h>
#include <pthread.h>
#include <rdma/rdma_cma.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

static struct ibv_context *context;
static struct pair bystander;

static void await_success(pid_t child) {
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static pid_t device_pid(void) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s/device", getenv("ROCE_RUN_DIRECTORY"));
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    struct ucred peer = {0};
    CHECK(!connect(fd, (struct sockaddr *)&address, sizeof address));
    CHECK(!getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}));
    close(fd);
    return peer.pid;
}

// Calls visit for each ring that a process has mapped, and returns their number.
static int for_rings(pid_t pid, void (*visit)(unsigned char *start, size_t size)) {
    char line[512];
    int count = 0;
    snprintf(line, sizeof line, "/proc/%d/maps", pid);
    FILE *maps = fopen(line, "r");
    CHECK(maps);
    for (unsigned long start, end; fgets(line, sizeof line, maps);)
        if (strstr(line, "roce-rings") && sscanf(line, "%lx-%lx", &start, &end) == 2) {
            count++;
            if (visit)
                visit((unsigned char *)start, end - start);
        }
    fclose(maps);
    return count;
}

// Counts the pipes, ring files and memories of programs that the device has open.
static int held_files(pid_t device) {
    char path[64], link[128];
    int count = 0;
    snprintf(path, sizeof path, "/proc/%d/fd", device);
    DIR *fds = opendir(path);
    CHECK(fds);
    for (struct dirent *entry; (entry = readdir(fds));) {
        memset(link, 0, sizeof link);
        if (readlinkat(dirfd(fds), entry->d_name, link, sizeof link - 1) > 0)
            count += !fnmatch("pipe:*", link, 0) || !fnmatch("/memfd:*", link, 0) ||
                     !fnmatch("/proc/*/mem", link, 0);
    }
    closedir(fds);
    return count;
}

static int listen_on(struct rdma_event_channel *channel, struct rdma_cm_id **id) {
    struct sockaddr_in any = {.sin_family = AF_INET, .sin_port = htons(7471)};
    CHECK(channel && !rdma_create_id(channel, id, NULL, RDMA_PS_TCP));
    return rdma_bind_addr(*id, (struct sockaddr *)&any) || rdma_listen(*id, 1) ? errno : 0;
}

static enum rdma_cm_event_type next_event(struct rdma_event_channel *channel) {
    struct rdma_cm_event *event;
    CHECK(!rdma_get_cm_event(channel, &event));
    enum rdma_cm_event_type type = event->event;
    rdma_ack_cm_event(event);
    return type;
}

static struct rdma_cm_id *start_resolving(struct rdma_event_channel *channel) {
    struct sockaddr_in self = {.sin_family = AF_INET, .sin_port = htons(7471)};
    struct rdma_cm_id *id;
    CHECK(channel && !rdma_create_id(channel, &id, NULL, RDMA_PS_TCP));
    CHECK(!rdma_resolve_addr(id, NULL, (struct sockaddr *)&self, 1000));
    return id;
}

static struct rdma_event_channel *ask_to_connect(void) {
    struct rdma_event_channel *channel = rdma_create_event_channel();
    struct rdma_cm_id *id = start_resolving(channel);
    CHECK(next_event(channel) == RDMA_CM_EVENT_ADDR_RESOLVED && !rdma_resolve_route(id, 1000));
    CHECK(next_event(channel) == RDMA_CM_EVENT_ROUTE_RESOLVED);
    CHECK(!rdma_connect(id, &(struct rdma_conn_param){.qp_num = bystander.from->qp_num}));
    return channel;
}

// With no listener a request is refused, but one that is a moment late still gets it.
static void late_listener(void) {
    CHECK(next_event(ask_to_connect()) == RDMA_CM_EVENT_REJECTED);
    struct rdma_event_channel *server = rdma_create_event_channel(), *client = ask_to_connect();
    struct rdma_cm_id *id;
    usleep(10000);
    CHECK(!listen_on(server, &id));
    struct pollfd either[] = {{server->fd, POLLIN, 0}, {client->fd, POLLIN, 0}};
    CHECK(poll(either, 2, -1) == 1 && either[0].revents);
    CHECK(next_event(server) == RDMA_CM_EVENT_CONNECT_REQUEST);
}

static void *destroy_id(void *id) {
    CHECK(!rdma_destroy_id(id));
    return NULL;
}

// One thread is half way through rdma_get_cm_event while another destroys the id, as in rping.
// Reading the event's byte stands for the first half, and putting it back lets the call finish.
static void destroys_during_event(void) {
    struct rdma_event_channel *channel = rdma_create_event_channel();
    struct rdma_cm_id *id = start_resolving(channel);
    struct rdma_cm_event *event;
    char token, path[64];
    pthread_t destroyer;
    CHECK(read(channel->fd, &token, 1) == 1 && !pthread_create(&destroyer, NULL, destroy_id, id));
    usleep(100000);
    CHECK(pthread_tryjoin_np(destroyer, NULL) == EBUSY);
    snprintf(path, sizeof path, "/proc/self/fd/%d", channel->fd);
    CHECK(write(open(path, O_WRONLY), &token, 1) == 1);
    CHECK(!rdma_get_cm_event(channel, &event) && event->id == id);
    CHECK(!rdma_ack_cm_event(event) && !pthread_join(destroyer, NULL));

    // An event that nobody has begun to fetch goes with its id.
    id = start_resolving(channel);
    struct pollfd ready = {channel->fd, POLLIN, 0};
    CHECK(poll(&ready, 1, -1) == 1 && !rdma_destroy_id(id) && poll(&ready, 1, 0) == 0);
}

static void *work(void *unused) {
    struct pair p = make_pair(context, 0);
    for (int i = 0; i < 200; i++)
        check_works(&p, i);
    return unused;
}

static void threads(void) {
    pthread_t workers[4];
    for (int i = 0; i < 4; i++)
        CHECK(!pthread_create(&workers[i], NULL, work, NULL));
    for (int i = 0; i < 4; i++)
        CHECK(!pthread_join(workers[i], NULL));
}

// A child may use its parent's context for memory of its own, and its end costs the parent nothing.
static void forks(void) {
    pid_t child = fork();
    if (child == 0) {
        work(NULL);
        execl("/proc/self/exe", "scenarios", "events", NULL);
        _exit(1);
    }
    work(NULL);
    await_success(child);
}

// As a daemon does, with the connection of the preloaded library among them.
static void closes_descriptors(void) {
    pid_t child = fork();
    if (child == 0) {
        work(NULL);
        for (int fd = 3; fd < 256; fd++)
            close(fd);
        context = open_context();
        work(NULL);
        _exit(0);
    }
    await_success(child);
}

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
    wc = await(p.receive_cq);
    CHECK(wc.wr_id == 4 && wc.status == IBV_WC_WR_FLUSH_ERR);
}

static void out_of_range(void) {
    struct pair p = make_pair(context, 0);
    memset(p.source, 1, PAGE);
    CHECK(perform(&p, IBV_WR_RDMA_WRITE, p.target, PAGE) == IBV_WC_SUCCESS);
    CHECK(perform(&p, IBV_WR_RDMA_WRITE, p.target + 1, PAGE) == IBV_WC_REM_ACCESS_ERR);
    CHECK(p.target[PAGE - 1] == 1 && p.target[PAGE] == 0);
}

static void unmaps(void) {
    enum ibv_wr_opcode opcodes[] = {IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ};
    for (int i = 0; i < 4; i++) {
        struct pair p = make_pair(context, 0);
        char *gone = i < 2 ? p.target : p.source;
        CHECK(!munmap(gone, PAGE));
        CHECK(perform(&p, opcodes[i % 2], p.target, PAGE) ==
              (i < 2 ? IBV_WC_REM_OP_ERR : IBV_WC_LOC_PROT_ERR));
        CHECK(!ibv_reg_mr(p.pd, gone, PAGE, 0) && errno == EFAULT);
    }
    static const char constant[] = "read-only";
    CHECK(!ibv_reg_mr(bystander.pd, (void *)constant, 1, RIGHTS) && errno == EFAULT);
}

static void undumpable(void) {
    pid_t child = fork();
    if (child == 0) {
        CHECK(!prctl(PR_SET_DUMPABLE, 0));
        CHECK(!ibv_reg_mr(bystander.pd, bystander.source, PAGE, 0) && errno == EACCES);
        _exit(0);
    }
    await_success(child);
}

static void unmap(unsigned char *start, size_t size) { munmap(start, size); }

// Mostly small numbers, which get past more checks than random ones.
static void scribble(unsigned char *start, size_t size) {
    for (size_t at = 0; at + sizeof(int) <= size; at += sizeof(int)) {
        int word = rand() % 8 ? rand() % (rand() % 2 ? 2 : 16) : rand() - RAND_MAX / 2;
        memcpy(start + at, &word, sizeof word);
    }
}

// Writes a command whose header and response are in order, and whose body is the caller's.
static void write_command(int fd, uint32_t command, uint32_t handle, int scribbled) {
    static char response[1024];
    struct {
        uint32_t command;
        uint16_t in, out;
        void *response;
        uint32_t body[96];
    } bytes = {command, sizeof bytes / 4, 128, response, {handle}};
    if (scribbled)
        scribble((unsigned char *)(bytes.body + 1), sizeof bytes.body - sizeof(uint32_t));
    ssize_t written =
        write(fd, &bytes, scribbled ? 16 + (size_t)rand() % sizeof bytes.body : sizeof bytes);
    CHECK(written > 0 || errno != EIO);
}

// Runs a program's worth of mischief in a child, and checks that the device then frees all of it.
static void in_doomed_child(void (*mischief)(void)) {
    pid_t device = device_pid();
    int rings = for_rings(device, NULL), files = held_files(device), status;
    pid_t child = fork();
    if (child == 0) {
        for_rings(getpid(), unmap);
        context = open_context();
        mischief();
        raise(SIGKILL);
    }
    CHECK(waitpid(child, &status, 0) == child && WIFSIGNALED(status) &&
          WTERMSIG(status) == SIGKILL);
    for (int looks = 0; for_rings(device, NULL) != rings || held_files(device) != files; looks++) {
        CHECK(looks < 3000);
        usleep(10000);
    }
}

static void scribble_on_rings(void) {
    enum { POST_SEND = 28 };
    for (int round = 0; round < 30; round++) {
        struct pair p = make_pair(context, round % 2);
        post(&p, IBV_WR_SEND, NULL, 1, 0);
        for_rings(getpid(), scribble);
        write_command(context->cmd_fd, POST_SEND, p.from->handle, 0);
        write_command(context->cmd_fd, POST_SEND, p.to->handle, 0);
    }
}

static void scribbles(void) { in_doomed_child(scribble_on_rings); }

static void write_nonsense(void) {
    enum { MODIFY_SRQ = 33, CM_GET_EVENT = 12 };
    struct pair p = make_pair(context, 1);
    struct rdma_event_channel *channel = rdma_create_event_channel();
    struct rdma_cm_id *id;
    CHECK(!listen_on(channel, &id));
    for (int round = 0; round < 5000; round++) {
        // These two would write where the nonsense says, and wait.
        uint32_t verb = (uint32_t)rand() % 45, cm = 1 + (uint32_t)rand() % 24;
        if (verb != MODIFY_SRQ)
            write_command(context->cmd_fd, verb, p.pd->handle + (uint32_t)rand() % 9, 1);
        if (cm != CM_GET_EVENT)
            write_command(channel->fd, cm, (uint32_t)rand() % 3, 1);
    }
}

static void nonsense(void) { in_doomed_child(write_nonsense); }

static void hold_things(void) {
    struct pair p = make_pair(context, 1);
    struct rdma_cm_id *id;
    CHECK(!listen_on(rdma_create_event_channel(), &id));
    CHECK(listen_on(rdma_create_event_channel(), &id) == EADDRINUSE);
    post_receive(&p, 1);
    for (int i = 0; i < DEPTH; i++)
        post(&p, IBV_WR_RDMA_WRITE, p.target, PAGE, 0);
}

static void dies(void) {
    in_doomed_child(hold_things);
    in_doomed_child(hold_things);
}

static void *kill_device(void *unused) {
    usleep(100000);
    CHECK(!kill(device_pid(), SIGKILL));
    return unused;
}

static void device_dies(void) {
    struct rdma_event_channel *channel = rdma_create_event_channel();
    pthread_t killer;
    CHECK(channel && !pthread_create(&killer, NULL, kill_device, NULL));
    struct ibv_cq *cq;
    void *cq_context;
    struct ibv_async_event async;
    struct rdma_cm_event *event;
    struct ibv_wc wc;
    CHECK(ibv_get_cq_event(bystander.channel, &cq, &cq_context));
    CHECK(ibv_get_async_event(context, &async) && rdma_get_cm_event(channel, &event));
    CHECK(!ibv_alloc_pd(context) && errno == EIO);
    while (ibv_poll_cq(bystander.send_cq, 1, &wc) == 0) {
    }
    usleep(300000);
    _exit(0);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*play)(void);
    } scenarios[] = {{"threads", threads},
                     {"forks", forks},
                     {"closes-descriptors", closes_descriptors},
                     {"events", events},
                     {"drains", drains},
                     {"late-listener", late_listener},
                     {"destroys-during-event", destroys_during_event},
                     {"out-of-range", out_of_range},
                     {"unmaps", unmaps},
                     {"undumpable", undumpable},
                     {"scribbles", scribbles},
                     {"nonsense", nonsense},
                     {"dies", dies},
                     {"device-dies", device_dies}};
    CHECK(argc > 1);
    alarm(120);
    srand(argc > 2 ? (unsigned)atoi(argv[2]) : 1);
    context = open_context();
    bystander = make_pair(context, 0);
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++)
        if (!strcmp(scenarios[i].name, argv[1])) {
            scenarios[i].play();
            check_works(&bystander, 42);
            return 0;
        }
    return 2;
}
