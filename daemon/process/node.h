/* Sizing the engine to this machine. */
#pragma once

#include "daemon/process/config.h"
#include "daemon/process/log.h"

/* A cluster's other processes on this machine. All zeros for a daemon of one process. */
typedef struct {
    int count;
    int on_same_cores;
    int on_same_cards; /* They see the same cards, and have the same --devices. */
    int earlier_on_cards;
} Neighbours;

/* An engine with the configured devices. By default it leaves each neighbour an equal share. */
Engine *node_open_engine(const Config *config, Neighbours neighbours, const Log *log, Error *error);
