/* The scheduler's decision, on a node whose rates make the arithmetic plain.
 *
 * The CPU takes 1 ms for each million of work. A GPU takes 0.1 ms and a hundredth of that, so a
 * resident graph breaks even a little above 100,000. Moving takes 1 ms for each megabyte. */
#include "engine/schedule/scheduler.h"
#include "tests/unit/support/fixture.h"

enum { MEGABYTE = 1000 * 1000, BUDGET = 1000 * MEGABYTE };

typedef struct {
    Rates rates;
    Node node;
    Demand demand;
    DeviceConstraint constraint;
} Case;

static void open_case(Case *c, int devices, double work) {
    *c = (Case){
        .node = {.rates = &c->rates, .host_free_bytes = UINT64_MAX, .device_count = devices},
        .demand = {.cost = {.work = work, .cpu_effort = work, .gpu_effort = work, .steps = 1},
                   .uses = 1,
                   .input_components = 1,
                   .input_bytes = MEGABYTE},
    };
    c->rates.cpu.running[WORKLOAD_SPMV] = curve_line(0, 1e-6);
    for (int i = 0; i < devices; i++) {
        c->node.devices[i] = (Capacity){.card = i, .budget = BUDGET};
        c->constraint.allowed[i] = true;
        c->rates.devices[i].moving = curve_line(0, 1.0 / MEGABYTE);
        c->rates.devices[i].speed.running[WORKLOAD_SPMV] = curve_line(0.1, 1e-8);
    }
}

static void make_cold(Case *c, uint64_t bytes) {
    c->demand.input_bytes = bytes;
    for (int i = 0; i < MAX_DEVICES; i++) {
        c->demand.residencies[i].missing_bytes = bytes;
    }
}

static Placement place(const Case *c) {
    Placement placement;
    Error error = {0};
    schedule(&c->node, &c->demand, &c->constraint, &placement, &error);
    assert_string_equal(error.message, "");
    return placement;
}

/* `devices` has a digit for each position, and none for the host. */
static void assert_placed(const Case *c, const char *devices, const char *words) {
    Placement placement = place(c);
    char chosen[MAX_DEVICES + 1] = "";
    for (int i = 0; i < placement.device_count; i++) {
        chosen[i] = (char)('0' + placement.devices[i]);
    }
    if (strcmp(chosen, devices) != 0 || !strstr(placement.reason, words)) {
        fail_msg("expected [%s] and \"%s\", got [%s]: %s", devices, words, chosen,
                 placement.reason);
    }
}

static void assert_refused(const Case *c, Status status, const char *words) {
    Placement placement;
    Run run = {0};
    assert_false(schedule(&c->node, &c->demand, &c->constraint, &placement, &run.error));
    assert_failed_with(&run, status, words);
}

static void a_curve_is_level_then_straight_then_goes_on(void **state) {
    (void)state;
    Curve curve = {0};
    assert_float_equal(curve_at(&curve, 5), 0, 0);
    curve_add(&curve, 10, 1);
    curve_add(&curve, 10, 50);
    curve_add(&curve, 20, 3);
    curve_add(&curve, 40, 4);
    const double expected[][2] = {{0, 1}, {10, 1}, {15, 2}, {30, 3.5}, {40, 4}, {140, 9}};
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_float_equal(curve_at(&curve, expected[i][0]), expected[i][1], 1e-6);
    }
    curve_add(&curve, 50, 2);
    assert_true(curve_at(&curve, 5000) > 10);
}

static void a_resident_graph_goes_to_the_faster_side(void **state) {
    (void)state;
    Case c;
    open_case(&c, 1, 100000);
    assert_placed(&c, "", "too small");
    open_case(&c, 1, 102000);
    assert_placed(&c, "0", "the GPU is faster");
    c.demand.shows_entries = true;
    assert_placed(&c, "", "too small");
    open_case(&c, 1, 1e6);
    c.demand.cost.steps = 10;
    assert_placed(&c, "", "too small");
}

static void the_reason_states_the_figures(void **state) {
    (void)state;
    Case c;
    open_case(&c, 1, 1e7);
    make_cold(&c, 2 * MEGABYTE);
    c.demand.cost.scratch_bytes = 5;
    Placement placement = place(&c);
    assert_string_equal(placement.reason,
                        "the GPU is faster: work 10000000, estimated at 10 ms on "
                        "the CPU and 2.2 ms on the GPU, with 2000000 bytes to move");
    assert_int_equal(placement.memory_bytes, 2 * MEGABYTE + 5);
    assert_false(placement.is_long);
    c.constraint.where = WHERE_CPU;
    assert_true(place(&c).is_long);
    c.constraint.where = WHERE_GPU;
    c.rates.devices[0].speed.running[WORKLOAD_SPMV] = curve_line(10, 1e-8);
    assert_false(place(&c).is_long);
}

static void no_job_pays_for_a_move_that_only_later_ones_gain_from(void **state) {
    (void)state;
    Case c;
    open_case(&c, 2, 1e7); /* Each job on the CPU loses 9.8 ms, and a warmup takes 40.2. */
    make_cold(&c, 40 * MEGABYTE);
    c.node.backlog.devices[0].long_ms = 1;
    for (int uses = 1; uses <= 6; uses++) {
        c.demand.uses = uses;
        assert_placed(&c, "", uses < 5 ? "until the graph is used more" : "has earned its move");
        assert_int_equal(place(&c).earns_prefetch, uses >= 5);
    }
    assert_int_equal(place(&c).earned_device, 1);
    c.constraint.where = WHERE_CPU;
    assert_false(place(&c).earns_prefetch);
}

static void each_card_is_weighed_by_its_own_rates(void **state) {
    (void)state;
    Case c;
    open_case(&c, 2, 1e7);
    DeviceRates *cards = c.rates.devices;
    cards[0].speed.running[WORKLOAD_SPMV] = curve_line(0.1, 1.1e-8);
    assert_true(rates_are_alike(&cards[0], &cards[1]));
    cards[0].speed.running[WORKLOAD_SPMV] = curve_line(0.1, 2e-8);
    assert_false(rates_are_alike(&cards[0], &cards[1]));
    assert_placed(&c, "1", "faster");
    cards[1].moving = curve_line(0, 4.0 / MEGABYTE);
    make_cold(&c, MEGABYTE);
    assert_placed(&c, "0", "faster");
}

static void a_first_job_pays_for_planning_and_a_plan_stands_for_its_graph(void **state) {
    (void)state;
    Case c;
    open_case(&c, 1, 1e6);
    c.rates.devices[0].speed.planning[WORKLOAD_SPMV] = curve_line(2, 0);
    assert_placed(&c, "", "moving and planning");
    c.demand.residencies[0].is_familiar = true;
    assert_placed(&c, "0", "faster");
    make_cold(&c, 8 * MEGABYTE);
    assert_placed(&c, "", "8000000 bytes to move");
    c.demand.residencies[0].derived_bytes = 9 * MEGABYTE;
    assert_placed(&c, "0", "with 0 bytes to move");
}

static void only_the_worker_that_a_job_would_take_counts_as_busy(void **state) {
    (void)state;
    Case c;
    open_case(&c, 1, 1e6);
    c.node.backlog.devices[0].long_ms = 1000;
    assert_placed(&c, "0", "faster");
    c.node.backlog.devices[0].short_ms = 1;
    assert_placed(&c, "", "the GPU is busy");
    open_case(&c, 1, 1000);
    c.node.backlog.host.short_ms = 1;
    assert_placed(&c, "0", "the CPU is busy");
}

static void the_device_with_the_graph_wins_until_it_is_too_busy(void **state) {
    (void)state;
    Case c;
    open_case(&c, 3, 1e7);
    make_cold(&c, 2 * MEGABYTE);
    c.demand.residencies[2].missing_bytes = 0;
    c.node.backlog.devices[2].short_ms = 1.9;
    assert_placed(&c, "2", "faster");
    c.node.backlog.devices[2].short_ms = 2.1;
    assert_placed(&c, "0", "faster");
}

static void the_chunk_gives_the_branch_rule(void **state) {
    (void)state;
    const struct {
        double work;
        const char *devices;
    } expected[] = {{1999999, ""}, {2e6, "0"}, {3999999, "0"}, {6e6, "012"}, {1e12, "0123"}};
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        Case c;
        open_case(&c, 4, expected[i].work);
        c.node.gpu_chunk = 2e6;
        c.demand.sharding = SHARDING_REPLICATED;
        assert_placed(&c, expected[i].devices, "chunk");
        c.constraint.where = WHERE_GPU;
        assert_placed(&c, *expected[i].devices ? expected[i].devices : "0", "asked for a GPU");
        c.demand.sharding = SHARDING_NONE;
        assert_placed(&c, "0", "asked for a GPU");
    }
}

static void by_the_rates_only_long_work_on_separate_cards_is_sharded(void **state) {
    (void)state;
    Case c;
    open_case(&c, 4, 5e7);
    c.demand.sharding = SHARDING_REPLICATED;
    assert_placed(&c, "0", "faster");
    open_case(&c, 4, 1e9);
    c.demand.sharding = SHARDING_REPLICATED;
    assert_placed(&c, "0123", "on 4 GPUs");
    assert_true(place(&c).is_long);
    c.node.devices[2].card = 0;
    assert_placed(&c, "01", "on 2 GPUs");
    c.node.backlog.devices[0].long_ms = 100;
    assert_placed(&c, "1", "on the GPU");
    c.node.backlog.devices[0].long_ms = 0;
    c.demand.cost.shards_only_to_fit = true;
    assert_placed(&c, "0", "on the GPU");
}

static void a_list_means_those_devices_or_the_best_of_them(void **state) {
    (void)state;
    Case c;
    open_case(&c, 4, 10);
    c.constraint = (DeviceConstraint){WHERE_LISTED, {false, true, false, true}};
    c.node.backlog.devices[1].short_ms = 1;
    assert_placed(&c, "3", "named the device");
    c.demand.sharding = SHARDING_SPLIT;
    assert_placed(&c, "13", "named the device");
}

static void a_deterministic_job_ignores_what_changes(void **state) {
    (void)state;
    Case c;
    open_case(&c, 2, 1e9);
    c.demand.cost.deterministic = true;
    c.demand.sharding = SHARDING_SPLIT;
    c.node.backlog.devices[0].long_ms = 1e6;
    c.node.backlog.devices[1].long_ms = 1e7;
    assert_placed(&c, "0", "chunk");
    open_case(&c, 1, 1e6);
    c.demand.cost.deterministic = true;
    assert_placed(&c, "", "chunk");
}

static void what_does_not_fit_is_split_or_sent_elsewhere_or_refused(void **state) {
    (void)state;
    Case c;
    open_case(&c, 4, 1e11);
    make_cold(&c, 2500ULL * MEGABYTE);
    c.demand.cost.shards_only_to_fit = true;
    assert_placed(&c, "", "does not fit a GPU");
    c.constraint.where = WHERE_GPU;
    assert_refused(&c, STATUS_NO_MEMORY,
                   "need 2500000000 bytes on a device, where at most 1000000000");
    c.demand.sharding = SHARDING_REPLICATED;
    assert_refused(&c, STATUS_NO_MEMORY, "need 2500000000 bytes");
    c.demand.sharding = SHARDING_SPLIT;
    assert_placed(&c, "012", "on 3 GPUs");

    open_case(&c, 1, 1e9);
    c.demand.cost.scratch_bytes = BUDGET;
    assert_placed(&c, "", "does not fit a GPU");
    c.constraint.where = WHERE_GPU;
    assert_placed(&c, "0", "asked for a GPU");

    open_case(&c, 1, 10);
    c.demand.cost.scratch_bytes = 100;
    c.node.host_free_bytes = 99;
    assert_placed(&c, "0", "does not fit the host");
}

static void pins_take_room_from_all_but_their_own_jobs(void **state) {
    (void)state;
    Case c;
    open_case(&c, 1, 1e9);
    c.constraint.where = WHERE_GPU;
    c.node.devices[0].pinned_bytes = BUDGET - 7;
    assert_refused(&c, STATUS_NO_MEMORY, "at most 7 are free");
    c.demand.residencies[0].pinned_bytes = MEGABYTE;
    assert_placed(&c, "0", "asked for a GPU");
}

static void a_node_with_no_device_has_only_the_cpu(void **state) {
    (void)state;
    Case c;
    open_case(&c, 0, 1e12);
    assert_placed(&c, "", "there is no GPU");
    assert_true(place(&c).gpu_ms < 0);
    c.constraint.where = WHERE_GPU;
    assert_refused(&c, STATUS_NO_DEVICE, "has none");
}

/* Two and a half times the budget, with vectors of a tenth of it. */
static void open_streamed_case(Case *c, double work, double sweeps) {
    open_case(c, 1, work);
    make_cold(c, 2500ULL * MEGABYTE);
    c->demand.streamed_bytes = c->demand.input_bytes;
    c->demand.cost.panels = (PanelCost){PANELS_OF_ROWS, sweeps, .held_bytes = BUDGET / 10};
}

static void streaming_is_weighed_against_the_cpu(void **state) {
    (void)state;
    Case c;
    open_streamed_case(&c, 1e9, 1);
    assert_placed(&c, "", "the CPU will finish before streaming would");
    open_streamed_case(&c, 1e10, 1);
    assert_placed(&c, "0", "streaming will finish before the CPU would");
    c.demand.cost.deterministic = true;
    assert_placed(&c, "", "a deterministic job streams only if it asks");
    c.demand.cost.panels.held_bytes = BUDGET;
    assert_placed(&c, "", "no room to stream");
}

static void a_streamed_job_claims_its_vectors_and_the_panels_in_flight(void **state) {
    (void)state;
    Case c;
    open_streamed_case(&c, 1e12, 10);
    Placement placement = place(&c);
    uint64_t kept = placement.panels.kept_bytes;
    assert_int_equal(placement.claim_bytes, BUDGET / 10 + 4 * placement.panels.panel_bytes);
    assert_int_equal(placement.claim_bytes + kept, BUDGET);
    assert_int_equal(placement.streamed_bytes, kept + 10 * (c.demand.input_bytes - kept));
    assert_true(placement.panels.pins);
}

static void a_graph_that_fits_goes_in_panels_only_for_a_plan(void **state) {
    (void)state;
    Case c;
    open_streamed_case(&c, 1e12, 10);
    make_cold(&c, BUDGET / 5);
    c.demand.streamed_bytes = BUDGET / 5;
    c.demand.is_symmetric = true;
    assert_int_equal(place(&c).panels.panel_bytes, 0);
    c.demand.planned_panel_bytes = 20ULL * MEGABYTE;
    assert_placed(&c, "0", "plan in panels");
    c.demand.is_symmetric = false;
    assert_int_equal(place(&c).panels.panel_bytes, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(streaming_is_weighed_against_the_cpu),
        cmocka_unit_test(a_streamed_job_claims_its_vectors_and_the_panels_in_flight),
        cmocka_unit_test(a_graph_that_fits_goes_in_panels_only_for_a_plan),
        cmocka_unit_test(a_curve_is_level_then_straight_then_goes_on),
        cmocka_unit_test(a_resident_graph_goes_to_the_faster_side),
        cmocka_unit_test(the_reason_states_the_figures),
        cmocka_unit_test(no_job_pays_for_a_move_that_only_later_ones_gain_from),
        cmocka_unit_test(each_card_is_weighed_by_its_own_rates),
        cmocka_unit_test(a_first_job_pays_for_planning_and_a_plan_stands_for_its_graph),
        cmocka_unit_test(only_the_worker_that_a_job_would_take_counts_as_busy),
        cmocka_unit_test(the_device_with_the_graph_wins_until_it_is_too_busy),
        cmocka_unit_test(the_chunk_gives_the_branch_rule),
        cmocka_unit_test(by_the_rates_only_long_work_on_separate_cards_is_sharded),
        cmocka_unit_test(a_list_means_those_devices_or_the_best_of_them),
        cmocka_unit_test(a_deterministic_job_ignores_what_changes),
        cmocka_unit_test(what_does_not_fit_is_split_or_sent_elsewhere_or_refused),
        cmocka_unit_test(pins_take_room_from_all_but_their_own_jobs),
        cmocka_unit_test(a_node_with_no_device_has_only_the_cpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
