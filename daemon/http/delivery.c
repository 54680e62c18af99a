/* Apart, since the kernel's tcp_info clashes with the older one that libuv's header brings. */
#include "daemon/http/delivery.h"

#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/socket.h>

Delivery socket_delivery(int descriptor) {
    struct tcp_info info = {0};
    socklen_t length = sizeof info;
    getsockopt(descriptor, IPPROTO_TCP, TCP_INFO, &info, &length);
    return (Delivery){info.tcpi_bytes_acked, info.tcpi_notsent_bytes > 0 || info.tcpi_unacked > 0};
}
