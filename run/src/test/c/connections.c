// connections NAME: librdmacm's calls and events.
#include "harness.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>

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

static int listen_at(struct rdma_event_channel *channel, int family, int only,
                     struct rdma_cm_id **id) {
    struct sockaddr_in6 any = {.sin6_family = (sa_family_t)family, .sin6_port = htons(7471)};
    CHECK(!rdma_create_id(channel, id, NULL, RDMA_PS_TCP));
    CHECK(only < 0 ||
          !rdma_set_option(*id, RDMA_OPTION_ID, RDMA_OPTION_ID_AFONLY, &only, sizeof only));
    return rdma_bind_addr(*id, (struct sockaddr *)&any) || rdma_listen(*id, 1) ? errno : 0;
}

// As tgtd and Valkey listen.
static void two_families(void) {
    struct rdma_event_channel *channel = rdma_create_event_channel();
    struct rdma_cm_id *six, *four;
    struct rdma_cm_event *event;
    CHECK(!listen_at(channel, AF_INET6, -1, &six));
    CHECK(listen_at(channel, AF_INET, -1, &four) == EADDRNOTAVAIL && !rdma_destroy_id(six));
    CHECK(!listen_at(channel, AF_INET6, 1, &six));
    CHECK(next_event(ask_to_connect()) == RDMA_CM_EVENT_REJECTED);
    CHECK(!listen_at(channel, AF_INET, -1, &four));
    ask_to_connect();
    CHECK(!rdma_get_cm_event(channel, &event) && event->listen_id == four);
}

static void create_qp(struct rdma_cm_id *id) {
    struct ibv_qp_init_attr init = {.cap = {1, 1, 1, 1, 0}, .qp_type = IBV_QPT_RC};
    CHECK(!rdma_create_qp(id, NULL, &init));
}

static void timeout_and_disconnect(void) {
    struct rdma_event_channel *server = rdma_create_event_channel(),
                              *client = rdma_create_event_channel();
    struct rdma_cm_id *listener, *caller = start_resolving(client);
    struct rdma_cm_event *event;
    uint8_t timeout = 14;
    CHECK(!listen_on(server, &listener) && next_event(client) == RDMA_CM_EVENT_ADDR_RESOLVED);
    CHECK(!rdma_set_option(caller, RDMA_OPTION_ID, RDMA_OPTION_ID_ACK_TIMEOUT, &timeout, 1));
    CHECK(!rdma_resolve_route(caller, 1000) && next_event(client) == RDMA_CM_EVENT_ROUTE_RESOLVED);
    create_qp(caller);
    CHECK(!rdma_connect(caller, NULL) && !rdma_get_cm_event(server, &event));
    struct rdma_cm_id *callee = event->id;
    rdma_ack_cm_event(event);
    timeout = 9;
    CHECK(!rdma_set_option(callee, RDMA_OPTION_ID, RDMA_OPTION_ID_ACK_TIMEOUT, &timeout, 1));
    create_qp(callee);
    CHECK(!rdma_accept(callee, NULL) && next_event(client) == RDMA_CM_EVENT_ESTABLISHED);
    CHECK(next_event(server) == RDMA_CM_EVENT_ESTABLISHED);
    CHECK(query(caller->qp).timeout == 14 && query(callee->qp).timeout == 9);

    CHECK(!rdma_disconnect(caller) && next_event(server) == RDMA_CM_EVENT_DISCONNECTED);
    CHECK(poll(&(struct pollfd){client->fd, POLLIN, 0}, 1, 300) == 0);
    CHECK(!rdma_disconnect(callee) && next_event(client) == RDMA_CM_EVENT_DISCONNECTED);
    CHECK(next_event(client) == RDMA_CM_EVENT_TIMEWAIT_EXIT &&
          next_event(server) == RDMA_CM_EVENT_TIMEWAIT_EXIT);
}

int main(int argc, char **argv) {
    static const struct scenario all[] = {{"late-listener", late_listener},
                                          {"destroys-during-event", destroys_during_event},
                                          {"two-families", two_families},
                                          {"timeout-and-disconnect", timeout_and_disconnect},
                                          {NULL, NULL}};
    return play(all, argc, argv);
}
