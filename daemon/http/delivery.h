/* How far the system has got with what was written to a socket. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t acknowledged_bytes; /* Since the connection began. */
    bool has_more;
} Delivery;

/* Zeroed if the system does not say. */
Delivery socket_delivery(int descriptor);
