#include "engine/io/loader/follow.h"

#include "engine/device/memory.h"
#include "engine/io/loader/build.h"
#include "engine/io/loader/shares.h"

struct Hand {
    Hand *next;
    uint64_t key;
    LoadOptions options;
    Loader loader;
    Ids *row_ids;
    Ids *col_ids;
};

static Hand *hand_create(Run *run, const Dealer *dealer, uint64_t key) {
    Hand *hand = memory_zeroed(run, 1, sizeof *hand);
    if (hand) {
        hand->key = key;
        hand->options = load_defaults();
        hand->options.dealer = dealer;
        hand->loader.options = &hand->options;
    }
    return hand;
}

static void hand_remove(Hand **link) {
    Hand *hand = *link;
    *link = hand->next;
    loader_free(&hand->loader);
    ids_release(hand->row_ids);
    ids_release(hand->col_ids);
    memory_free(hand);
}

void deal_follow(Run *run, const Dealer *dealer, const DealRequest *request, Hand **hands) {
    Hand **link = hands;
    while (*link && (*link)->key != request->key) {
        link = &(*link)->next;
    }
    if (!*link && request->step != DEAL_DROP) {
        *link = hand_create(run, dealer, request->key);
    }
    Hand *hand = *link;
    if (!hand) {
        return;
    }
    Loader *loader = &hand->loader;
    loader->run = run;
    switch (request->step) {
    case DEAL_GIVE:
    case DEAL_LEND:
    case DEAL_PEEK:
        deal_follow_batch(run, request, &loader->batches);
        break;
    case DEAL_READ:
        loader_follow_reading(loader);
        break;
    case DEAL_RESOLVE:
        loader_follow_resolving(loader, &hand->row_ids, &hand->col_ids);
        break;
    case DEAL_BUILD:
        loader_follow_build(loader, hand->row_ids, hand->col_ids);
        hand_remove(link);
        break;
    case DEAL_DROP:
        hand_remove(link);
        break;
    }
}
