/* The communicator of a cluster's processes. */
#pragma once

#include "engine/comm/comm.h"

/* Collective. Makes the run a rank among all the processes. Device memory travels by the back end's
 * own transport where that opens, and else by MPI. Call comm_end whether or not the run fails. */
void channel_begin(Run *run, Comm *comm);
