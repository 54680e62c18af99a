/* The distributed graphs of which this process has a part, by their keys. For this folder alone:
 * graphs.h is the way in. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* In the leader, `notify` is called on any thread whenever a distributed graph has been freed. */
void parts_open(void (*notify)(void));

/* In a follower, releases all the parts. */
void parts_close(void);

/* In the leader: up to `most` keys of the graphs that have been freed, each only once. */
size_t parts_take_freed(uint64_t *keys, size_t most);

/* In a follower: releases those parts. */
void parts_forget(const uint64_t *keys, size_t count);
