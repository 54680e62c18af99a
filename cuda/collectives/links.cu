#include "cuda/collectives/links.cuh"

#include <stdlib.h>

#include "cuda/device/card.cuh"
#include "cuda/device/launch_lock.cuh"

struct Links {
    Link all[LINKS_PER_CARD];
};

// Never held while waiting for NCCL or for the launch lock.
static std::mutex links_lock;

static Links *&links_of(const Device *device) {
    return card_of(device).links;
}

bool write_greeting(Run *run, Greeting *greeting) {
    std::lock_guard lock(links_lock);
    Links *&links = links_of(run->device);
    if (!links && !(links = static_cast<Links *>(calloc(1, sizeof(Links))))) {
        return fail(&run->error, STATUS_NO_MEMORY, "the system refused memory for a device");
    }
    greeting->ordinal = run->device->ordinal;
    for (int i = 0; i < LINKS_PER_CARD; i++) {
        const Link &link = links->all[i];
        bool has_place = link.number == run->comm->rank && link.count == run->comm->size;
        greeting->tags[i] = has_place ? link.tag : 0;
    }
    return true;
}

static bool has_tag(const Greeting &greeting, uint64_t tag) {
    bool found = false;
    for (uint64_t other : greeting.tags) {
        found |= tag != 0 && other == tag;
    }
    return found;
}

Link *link_of_all(Run *run, const Greeting *greetings) {
    std::lock_guard lock(links_lock);
    for (uint64_t tag : greetings[0].tags) {
        bool is_common = true;
        for (int other = 0; other < run->comm->size; other++) {
            is_common &= has_tag(greetings[other], tag);
        }
        for (Link &link : links_of(run->device)->all) {
            if (is_common && link.tag == tag) {
                return &link;
            }
        }
    }
    return nullptr;
}

// Takes the link out of each card's table. Returns how many of its ends are still to be aborted.
static int take_ends(Run *run, uint64_t tag, NcclComm ends[MAX_DEVICES]) {
    std::lock_guard lock(links_lock);
    int count = 0;
    for (int position = 0; position < run->engine->device_count; position++) {
        const Device *device = &run->engine->devices[position];
        Links *links = device->driver == run->device->driver ? links_of(device) : nullptr;
        for (int i = 0; links && i < LINKS_PER_CARD; i++) {
            Link &link = links->all[i];
            if (link.tag != tag) {
                continue;
            }
            if (link.comm) {
                ends[count++] = link.comm;
            }
            link = {};
        }
    }
    return count;
}

// Drops an idle link at every end in this process, since NCCL frees nothing until the last.
static void drop_link(Run *run, uint64_t tag) {
    NcclComm ends[MAX_DEVICES];
    int count = tag != 0 ? take_ends(run, tag, ends) : 0;
    for (int i = 0; i < count; i++) {
        between_collectives([&] { return nccl().abort(ends[i]); });
    }
}

Link *free_link(Run *run) {
    std::unique_lock lock(links_lock);
    Link *stalest = links_of(run->device)->all;
    for (Link &link : links_of(run->device)->all) {
        stalest = link.last_use_ms < stalest->last_use_ms ? &link : stalest;
    }
    uint64_t tag = stalest->tag;
    lock.unlock();
    drop_link(run, tag);
    return stalest;
}

void set_link(Link *link, const Link &value) {
    std::lock_guard lock(links_lock);
    *link = value;
}

void abort_end(Link *link) {
    if (link->comm) {
        nccl().abort(link->comm);
        link->comm = nullptr;
    }
}

void close_links(Links *links) {
    for (int i = 0; links && i < LINKS_PER_CARD; i++) {
        abort_end(&links->all[i]);
    }
    free(links);
}
