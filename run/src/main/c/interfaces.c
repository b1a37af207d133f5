// Lists each device on loopback as an alias of lo without that flag, since libfabric skips
// an interface with that name or flag.
#include "preload.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DEVICES = 64 };

static struct alias {
    struct ifaddrs entry;
    struct sockaddr_in address, netmask;
    char name[IFNAMSIZ];
} aliases[MOST_DEVICES];

static struct ifaddrs *first_alias;

// Before the program can clear its environment.
__attribute__((constructor)) static void make_aliases(void) {
    const char *rest = *device_directory() ? getenv("ROCE_ADDRESSES") : NULL;
    struct ifaddrs **link = &first_alias;
    char word[INET6_ADDRSTRLEN + 1];
    int used;
    for (int i = 0; rest && i < MOST_DEVICES && sscanf(rest, "%46s%n", word, &used) == 1;
         i++, rest += used) {
        struct alias *alias = &aliases[i];
        if (inet_pton(AF_INET, word, &alias->address.sin_addr) != 1 ||
            ntohl(alias->address.sin_addr.s_addr) >> IN_CLASSA_NSHIFT != IN_LOOPBACKNET)
            continue;
        snprintf(alias->name, sizeof alias->name, "lo:rxe%d", i);
        alias->address.sin_family = AF_INET;
        alias->netmask =
            (struct sockaddr_in){.sin_family = AF_INET, .sin_addr = {htonl(IN_CLASSA_NET)}};
        alias->entry = (struct ifaddrs){.ifa_name = alias->name,
                                        .ifa_flags = IFF_UP | IFF_RUNNING,
                                        .ifa_addr = (struct sockaddr *)&alias->address,
                                        .ifa_netmask = (struct sockaddr *)&alias->netmask};
        *link = &alias->entry;
        link = &alias->entry.ifa_next;
    }
}

// glibc's list is one block, so freeifaddrs leaves alone what is added at its end.
EXPORT int getifaddrs(struct ifaddrs **list) {
    int result = NEXT(getifaddrs)(list);
    for (struct ifaddrs *entry = result == 0 ? *list : NULL; entry; entry = entry->ifa_next)
        if (!entry->ifa_next) {
            entry->ifa_next = first_alias;
            break;
        }
    return result;
}
