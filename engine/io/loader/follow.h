/* A follower's side of the loads that the leader deals out. */
#pragma once

#include "engine/io/batch/deal.h"

/* What the process holds of one load, in a list that starts as NULL. */
typedef struct Hand Hand;

/* In the task that Dealer.ask runs. */
void deal_follow(Run *run, const Dealer *dealer, const DealRequest *request, Hand **hands);
