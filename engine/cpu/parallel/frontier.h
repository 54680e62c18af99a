// Runs a walk on the CPU: small phases on one thread, and the others on all of them.
#pragma once

#include <memory>

#include "engine/cpu/parallel/phase.h"

inline namespace openmp {

template <class Walk> class WalkDriver {
  public:
    using State = typename Walk::State;

    Run *const run;

    WalkDriver(Run *of_run, const Walk &walk, uint64_t size)
        : run(of_run), walk_(walk), is_large_(size >= LARGE_GRAPH),
          shared_from_(least_shared_steps()) {
    }

    FLATTEN void proceed(State &given, Pace pace) {
        constexpr int PHASES_PER_SLICE = 256;
        // Copies that the walk's stores cannot alias, so that their fields stay in registers.
        const Walk walk = walk_;
        State state = given;
        for (int left = pace == Pace::PHASE ? 1 : PHASES_PER_SLICE;
             left > 0 && !state.is_done && ok(run); left--) {
            SoloPhase phase(run, state, shared_from_);
            phase.misses_cache = is_large_;
            walk.work(state, phase);
            if (phase.has_declined) {
                given = state;
                work_as_team(given);
                return;
            }
            state.phases++;
            walk.advance(state, phase.notes);
        }
        given = state;
    }

  private:
    static constexpr uint64_t LARGE_GRAPH = 1 << 21;

    struct Member {
        Outbox outboxes[DESTINATION_COUNT];
        PhaseNotes notes;
    };

    // A large graph keeps the threads awake from phase to phase, and its steps miss the cache, so
    // much less is worth sharing.
    uint64_t least_shared_steps() const {
        if (run->threads <= 1 || omp_in_parallel()) {
            return UINT64_MAX;
        }
        return is_large_ ? 1 << 11 : 1 << 16;
    }

    Member *members() {
        size_t bytes = (run->threads + 1) * sizeof(Member); // With room to align them.
        if (!memory_.data()) {
            memory_ = Array<char>::zeroed(run, bytes);
        }
        void *start = memory_.data();
        return start ? static_cast<Member *>(
                           std::align(alignof(Member), bytes - sizeof(Member), start, bytes))
                     : nullptr;
    }

    FLATTEN NEVER_INLINE void work_as_member(const State &given, PhaseTeam &team,
                                             Member &member) const {
        const Walk walk = walk_;
        const State state = given;
        TeamPhase phase(run, state, team, member.outboxes);
        phase.misses_cache = is_large_;
        walk.work(state, phase);
        member.notes = phase.notes;
    }

    // What is left in the outboxes is delivered in the threads' order.
    __attribute__((noinline)) void work_as_team(State &state) {
        Member *all = members();
        if (!all) {
            return;
        }
        PhaseTeam team = {{state.sent[NEXT].size, state.sent[ASIDE].size}, 0};
#pragma omp parallel num_threads(run->threads)
        work_as_member(state, team, all[omp_get_thread_num()]);

        PhaseNotes notes = {};
        for (Member *member = all; member < all + run->threads; member++) {
            member->outboxes[NEXT].deliver(state.sent[NEXT], team.ends[NEXT]);
            member->outboxes[ASIDE].deliver(state.sent[ASIDE], team.ends[ASIDE]);
            notes.sum += member->notes.sum;
            notes.bits |= member->notes.bits;
            notes.note_least(member->notes.least());
            member->notes = {};
        }
        state.sent[NEXT].size = team.ends[NEXT];
        state.sent[ASIDE].size = team.ends[ASIDE];
        state.phases++;
        walk_.advance(state, notes);
    }

    Walk walk_;
    bool is_large_;
    uint64_t shared_from_;
    Array<char> memory_;
};

} // namespace openmp
