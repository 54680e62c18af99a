/* Lines on their way to standard error. A thread of its own writes them, so that a reader which
 * has stopped holds nobody up. When the queue is full, lines are dropped and counted. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Fails if the system refuses the thread. */
bool log_queue_start(void);

/* An urgent line is written at once, and has some room kept for it. Others wait for a flush. */
void log_queue_add(const char *line, size_t length, bool is_urgent);
void log_queue_flush(void);

/* Waits for the queue to be written, but no more than a second. */
void log_queue_drain(void);

uint64_t log_queue_dropped(void);

/* The lines dropped since this last gave any. 0 while the queue is still backed up. */
uint64_t log_queue_take_gap(void);
