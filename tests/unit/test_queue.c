/* Which task starts next, on a host and three devices with a short worker each, and one long
 * worker or four. */
#include <math.h>

#include "daemon/work/queue.h"
#include "tests/unit/support/fixture.h"

enum { DEVICES = 3, BUDGET = 800 };

typedef struct {
    Engine engine;
    TaskQueue queue;
    Task tasks[16];
    int task_count;
    double now_ms;
} Scene;

static int open_scene(void **state) {
    static Scene scene;
    scene = (Scene){.engine = {.device_count = DEVICES}};
    scene.engine.host = (Device){.position = HOST_POSITION, .budget = UINT64_MAX};
    for (int i = 0; i < DEVICES; i++) {
        scene.engine.devices[i] = (Device){.position = i, .budget = BUDGET};
    }
    queue_init(&scene.queue, &scene.engine);
    for (int i = 0; i <= DEVICES; i++) {
        queue_add_worker(&scene.queue, scene.queue.resources[i].device, true);
        queue_add_worker(&scene.queue, scene.queue.resources[i].device, false);
    }
    *state = &scene;
    return 0;
}

static int open_scene_with_turns(void **state) {
    open_scene(state);
    Scene *scene = *state;
    for (int i = 0; i < 3 * DEVICES; i++) {
        queue_add_worker(&scene->queue, &scene->engine.devices[i % DEVICES], true);
    }
    return 0;
}

static void start_all(Scene *scene) {
    Task *task = NULL;
    while ((task = queue_start_next(&scene->queue, scene->now_ms))) {
        if (task->is_parked) {
            queue_resume(&scene->queue, task, scene->now_ms);
        }
    }
}

static Task *submit(Scene *scene, int position, Task description) {
    Task *task = &scene->tasks[scene->task_count++];
    *task = description;
    task->device = &scene->engine.devices[position];
    queue_add(&scene->queue, task);
    start_all(scene);
    return task;
}

static void end(Scene *scene, Task *task) {
    assert_false(task->is_queued);
    queue_end(&scene->queue, task, scene->now_ms);
    for (int i = 0; i <= DEVICES; i++) {
        if (task_uses(task, i)) {
            queue_offer_worker(&scene->queue, scene->queue.resources[i].device, task->is_long);
        }
    }
    start_all(scene);
}

static void a_task_on_several_devices_takes_all_at_once_and_is_not_starved(void **state) {
    Scene *scene = *state;
    Task *first = submit(scene, 1, (Task){.is_long = true});
    Task *both = submit(scene, 0, (Task){.is_long = true, .partners = 1U << 1});
    Task *later = submit(scene, 0, (Task){.is_long = true});
    assert_true(both->is_queued && later->is_queued);
    assert_false(submit(scene, 0, (Task){0})->is_queued);
    assert_false(submit(scene, 2, (Task){.is_long = true})->is_queued);
    end(scene, first);
    assert_true(!both->is_queued && later->is_queued);
    assert_int_equal(queue_occupancy(&scene->queue, &scene->engine.devices[1]).running, 1);
    assert_true(submit(scene, 1, (Task){.is_long = true})->is_queued);
    end(scene, both);
    assert_int_equal(scene->queue.waiting_count, 0);
}

static void a_task_waits_for_memory_and_small_ones_pass_it(void **state) {
    Scene *scene = *state;
    Task *running = submit(scene, 0, (Task){.is_long = true, .claim_bytes = 500});
    Task *large = submit(scene, 0, (Task){.claim_bytes = 400});
    Task *small = submit(scene, 0, (Task){.claim_bytes = 300});
    Task *next_long = submit(scene, 0, (Task){.is_long = true, .claim_bytes = 500});
    assert_true(large->is_queued && !small->is_queued);
    end(scene, small);
    end(scene, running);
    assert_true(!large->is_queued && next_long->is_queued);
}

static void a_waiting_tasks_memory_is_not_given_to_a_later_one(void **state) {
    Scene *scene = *state;
    Task *running = submit(scene, 0, (Task){.claim_bytes = 300});
    Task *large = submit(scene, 0, (Task){.is_long = true, .claim_bytes = 600});
    Task *later = submit(scene, 0, (Task){.is_long = true, .claim_bytes = 300});
    assert_true(large->is_queued && later->is_queued);
    end(scene, running);
    assert_false(large->is_queued);
}

static void an_estimate_beyond_the_budget_still_runs_and_leaves_room_for_small_ones(void **state) {
    Scene *scene = *state;
    assert_false(submit(scene, 0, (Task){.is_long = true, .claim_bytes = UINT64_MAX})->is_queued);
    assert_true(submit(scene, 0, (Task){.claim_bytes = BUDGET / 8 + 1})->is_queued);
    assert_false(submit(scene, 0, (Task){.claim_bytes = BUDGET / 8})->is_queued);
}

static void a_task_that_runs_alone_stops_short_work_only_at_the_last(void **state) {
    Scene *scene = *state;
    Task *running = submit(scene, 0, (Task){.is_long = true});
    Task *alone = submit(scene, 0, (Task){.is_long = true, .runs_alone = true});
    Task *passer = submit(scene, 0, (Task){0});
    Task *urgent = submit(scene, 0, (Task){.priority = 9});
    assert_true(!passer->is_queued && running->ran_concurrently && passer->ran_concurrently);
    end(scene, running);
    assert_true(alone->is_queued);
    end(scene, passer);
    assert_true(!alone->is_queued && !alone->ran_concurrently && urgent->is_queued);
    assert_false(submit(scene, 1, (Task){0})->is_queued);
    end(scene, alone);
    assert_false(urgent->is_queued);
}

static void in_unified_mode_alone_means_on_all_devices(void **state) {
    Scene *scene = *state;
    scene->engine.unified_device = &scene->engine.devices[0];
    Task *elsewhere = submit(scene, 1, (Task){0});
    Task *alone = submit(scene, 0, (Task){.is_long = true, .runs_alone = true});
    assert_true(alone->is_queued && submit(scene, 2, (Task){0})->is_queued);
    end(scene, elsewhere);
    assert_false(alone->is_queued);
}

static void the_backlog_is_what_is_left_of_the_work_ahead(void **state) {
    Scene *scene = *state;
    submit(scene, 0, (Task){.is_long = true, .estimate_ms = 100});
    submit(scene, 0, (Task){.is_long = true, .estimate_ms = 7});
    submit(scene, 0, (Task){.is_long = true, .is_warmup = true});
    Backlog backlog = queue_backlog(&scene->queue, 0, INFINITY, 30);
    assert_float_equal(backlog.devices[0].long_ms, 77, 0);
    assert_float_equal(backlog.devices[0].short_ms + backlog.devices[1].long_ms, 0, 0);
    assert_float_equal(queue_backlog(&scene->queue, 1, INFINITY, 30).devices[0].long_ms, 70, 0);
    assert_float_equal(queue_backlog(&scene->queue, 1, INFINITY, 1000).devices[0].long_ms, 500, 0);
    assert_float_equal(queue_backlog(&scene->queue, 0, 20, 30).devices[0].long_ms, 27, 0);
    assert_int_equal(scene->queue.waiting_count, 1);
}

static const Task ENDLESS = {.is_long = true, .estimate_ms = 1e9};
static const Task BRIEF = {.is_long = true, .estimate_ms = 25};

static Task of_team(Task task, const char *team, int64_t priority) {
    task.team = team;
    task.priority = priority;
    return task;
}

static bool has_turn(const Task *task) {
    return !task->is_queued && !task->is_parked;
}

/* The task's turn has been asked for, and it runs to the end of it. */
static void use_turn(Scene *scene, Task *task) {
    assert_true(has_turn(task) && task->turn.ends_ms > 0);
    scene->now_ms = task->turn.ends_ms;
    queue_park(&scene->queue, task, scene->now_ms);
    start_all(scene);
}

static void equals_take_turns_in_order_of_arrival_and_parked_time_is_not_used(void **state) {
    Scene *scene = *state;
    Task *first = submit(scene, 0, ENDLESS);
    assert_true(first->turn.ends_ms == 0);
    Task *second = submit(scene, 0, ENDLESS);
    Task *brief = submit(scene, 0, BRIEF);
    Task *order[] = {first, second, brief, first, second};
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        use_turn(scene, order[i]);
    }
    assert_float_equal(first->used_ms, 2 * LENGTHY_TURN_MS, 0);
    assert_float_equal(first->turn.parked_ms, LENGTHY_TURN_MS + BRIEF_TURN_MS, 0);
    assert_int_equal(scene->queue.waiting_count, 0);
    end(scene, brief);
    assert_true(has_turn(first) && second->is_parked);
}

static void priority_holds_within_a_team_and_teams_alternate(void **state) {
    Scene *scene = *state;
    const char *ours = "ours";
    Task *low = submit(scene, 0, of_team(ENDLESS, ours, 0));
    scene->now_ms = 1;
    Task *high = submit(scene, 0, of_team(ENDLESS, ours, 1));
    use_turn(scene, low);
    assert_true(scene->now_ms == 1 && has_turn(high) && high->turn.ends_ms == 0);
    Task *theirs = submit(scene, 0, of_team(ENDLESS, "theirs", -5));
    for (int round = 0; round < 3; round++) {
        use_turn(scene, high);
        use_turn(scene, theirs);
    }
    end(scene, high);
    use_turn(scene, low);
    assert_true(has_turn(theirs));
}

static void lengthy_tasks_leave_workers_for_other_teams_and_for_brief_tasks(void **state) {
    Scene *scene = *state;
    Task *first = submit(scene, 0, ENDLESS);
    Task *second = submit(scene, 0, ENDLESS);
    use_turn(scene, first);
    Task *past_share = submit(scene, 0, ENDLESS);
    Task *theirs = submit(scene, 0, of_team(ENDLESS, "theirs", 0));
    Task *one_too_many = submit(scene, 0, of_team(ENDLESS, "others", 0));
    Task *brief = submit(scene, 0, BRIEF);
    for (int turn = 0; turn < 8; turn++) {
        for (Task *task = first; task <= brief; task++) {
            if (has_turn(task)) {
                use_turn(scene, task);
                break;
            }
        }
    }
    assert_false(second->is_queued || theirs->is_queued || brief->is_queued);
    assert_true(past_share->is_queued && one_too_many->is_queued);
}

static void a_task_that_waits_for_a_lengthy_ones_memory_holds_up_no_brief_one(void **state) {
    Scene *scene = *state;
    Task *endless =
        submit(scene, 0, (Task){.is_long = true, .estimate_ms = 1e9, .claim_bytes = 300});
    Task *large = submit(scene, 0, (Task){.is_long = true, .claim_bytes = 600});
    Task *alone = submit(scene, 0, (Task){.is_long = true, .runs_alone = true});
    assert_true(endless->turn.ends_ms == 0);
    Task *brief = submit(scene, 0, (Task){.is_long = true, .claim_bytes = 400});
    use_turn(scene, endless);
    end(scene, brief);
    assert_true(has_turn(endless) && large->is_queued && alone->is_queued);
}

static void a_task_that_runs_alone_lets_others_in_after_a_while(void **state) {
    Scene *scene = *state;
    Task *alone = submit(scene, 0, (Task){.is_long = true, .runs_alone = true, .used_ms = 500});
    Task *other = submit(scene, 0, (Task){0});
    for (int late = 0; late < 2; late++) {
        queue_end_solitude(&scene->queue, 2 * 500 + LENGTHY_MS - 1 + late);
        start_all(scene);
        assert_true(other->is_queued == !late && alone->ran_concurrently == late);
    }
}

static void a_task_on_several_devices_has_all_of_their_turns_or_none(void **state) {
    Scene *scene = *state;
    Task shared = {.is_long = true, .estimate_ms = 1e9, .partners = 1U << 1};
    Task *left = submit(scene, 0, ENDLESS);
    Task *right = submit(scene, 1, ENDLESS);
    Task *both = submit(scene, 0, shared);
    Task *rival = submit(scene, 1, (Task){.is_long = true, .partners = 1U << 2});
    for (int round = 0; round < 2; round++) {
        use_turn(scene, left);
        assert_false(has_turn(left) || has_turn(both));
        use_turn(scene, right);
        use_turn(scene, both);
    }
    assert_true(rival->is_queued && queue_has_lengthy_sharer(&scene->queue, rival));
}

#define SCENE(test) cmocka_unit_test_setup(test, open_scene)
#define TURNS(test) cmocka_unit_test_setup(test, open_scene_with_turns)

int main(void) {
    const struct CMUnitTest tests[] = {
        SCENE(a_task_on_several_devices_takes_all_at_once_and_is_not_starved),
        SCENE(a_task_waits_for_memory_and_small_ones_pass_it),
        SCENE(a_waiting_tasks_memory_is_not_given_to_a_later_one),
        SCENE(an_estimate_beyond_the_budget_still_runs_and_leaves_room_for_small_ones),
        SCENE(a_task_that_runs_alone_stops_short_work_only_at_the_last),
        SCENE(in_unified_mode_alone_means_on_all_devices),
        SCENE(the_backlog_is_what_is_left_of_the_work_ahead),
        TURNS(equals_take_turns_in_order_of_arrival_and_parked_time_is_not_used),
        TURNS(priority_holds_within_a_team_and_teams_alternate),
        TURNS(lengthy_tasks_leave_workers_for_other_teams_and_for_brief_tasks),
        TURNS(a_task_that_waits_for_a_lengthy_ones_memory_holds_up_no_brief_one),
        TURNS(a_task_that_runs_alone_lets_others_in_after_a_while),
        TURNS(a_task_on_several_devices_has_all_of_their_turns_or_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
