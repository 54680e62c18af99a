/* How the processes on one machine share it. For this folder alone. */
#pragma once

#include "daemon/process/node.h"

/* Unless told otherwise, Open MPI binds each process to one core or one socket, which suits
 * programs with no threads. This takes back the launcher's own cores. A binding that the user asked
 * for stands. */
void undo_default_binding(void);

/* Collective. It also refuses processes of different releases. */
bool neighbours_find(const Config *config, Neighbours *neighbours, Error *error);
