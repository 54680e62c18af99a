/* SIGTERM, SIGINT and SIGHUP. Every thread blocks them and one waits for them, since a handler is
 * not safe from libraries: while NVRTC first compiles, it puts in one that exits. */
#pragma once

#include <stdbool.h>

/* Before any other thread starts. Until there is a listener, the first two end the process. */
bool signals_start(void);

typedef void SignalListener(void *context, int number);

/* It is called on the signals' own thread. After NULL, they are ignored, and no call is under way.
 */
void signals_listen(SignalListener *listener, void *context);
