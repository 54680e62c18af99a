/* Each process tells every other how it is, several times a second and from a thread of its own.
 * That is how a process that hangs is noticed, which MPI does not do, and how word reaches one that
 * is busy. Any thread may call these. */
#pragma once

#include "daemon/cluster/nodes.h"
#include "daemon/process/log.h"
#include "engine/device/run.h"

/* A process that is silent for `patience_ms` breaks the world. A process whose world is broken
 * exits some seconds later, if it has not stopped by then. */
bool pulse_start(double patience_ms, const Log *log, Error *error);

/* It may be called twice. */
void pulse_stop(void);

double pulse_patience_ms(void);

/* From now on the pulses describe this engine, which must last until they stop. */
void pulse_describe(const Engine *engine);

/* Sends a pulse now, and takes in those that have come. */
void pulse_now(void);

/* Of another process, from its last pulse. False until it has described its engine. */
bool pulse_node(int process, NodeState *state);

/* All processes count the tasks alike. A follower gives the control that cancels its part. */
void pulse_begin_task(RunControl *control);

/* For the leader: cancels the followers' parts of the task. */
void pulse_cancel_task(void);

/* CommChannel's flag. Any process may raise it, and all lower it together. */
void pulse_set_fault(bool has_fault);
bool pulse_has_fault(void);

/* Passes a follower's SIGTERM or SIGINT to the leader. */
void pulse_ask_to_stop(void);
bool pulse_is_asked_to_stop(void);
