// processes NAME [SEED]: threads, forks, and programs or devices that misbehave or die.
#include "harness.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <poll.h>
#include <pthread.h>
#include <rdma/rdma_cma.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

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
        if (strstr(line, "roce-rings") && strstr(line, " rw") &&
            sscanf(line, "%lx-%lx", &start, &end) == 2) {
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
        execl("/proc/self/exe", "processes", "threads", NULL);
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
    CHECK(listen_on(rdma_create_event_channel(), &id) == EADDRNOTAVAIL);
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
    struct ibv_cq_ex *extended = ibv_create_cq_ex(context, &(struct ibv_cq_init_attr_ex){.cqe = 1});
    pthread_t killer;
    CHECK(channel && extended && !pthread_create(&killer, NULL, kill_device, NULL));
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
    int error;
    while ((error = ibv_start_poll(extended, &(struct ibv_poll_cq_attr){0})) == ENOENT) {
    }
    CHECK(error == EIO);
    usleep(300000);
    _exit(0);
}

static void *outlive_main(void *main_thread) {
    CHECK(!pthread_join(*(pthread_t *)main_thread, NULL));
    usleep(100000);
    check_works(&bystander, 1);
    context = open_context();
    work(NULL);
    _exit(0);
}

static void main_ends(void) {
    static pthread_t main_thread, other;
    main_thread = pthread_self();
    CHECK(!pthread_create(&other, NULL, outlive_main, &main_thread));
    pthread_exit(NULL);
}

// Queues come and go many times within the limit, which the checks set around the run too.
static void small_files(void) {
    CHECK(!setrlimit(RLIMIT_FSIZE, &(struct rlimit){4096, 4096}));
    context = open_context();
    work(NULL);
    for (int i = 0; i < 1000; i++) {
        struct ibv_cq *cq = ibv_create_cq(context, 1000, NULL, NULL, 0);
        CHECK(cq && !ibv_destroy_cq(cq));
    }
}

int main(int argc, char **argv) {
    static const struct scenario all[] = {{"threads", threads},
                                          {"forks", forks},
                                          {"closes-descriptors", closes_descriptors},
                                          {"main-ends", main_ends},
                                          {"small-files", small_files},
                                          {"scribbles", scribbles},
                                          {"nonsense", nonsense},
                                          {"dies", dies},
                                          {"device-dies", device_dies},
                                          {NULL, NULL}};
    return play(all, argc, argv);
}
