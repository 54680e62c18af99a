#include "engine/device/rates.h"

#include <math.h>

Curve curve_line(double latency_ms, double ms_per_amount) {
    const double far = 1e12;
    return (Curve){2, {0, far}, {latency_ms, latency_ms + far * ms_per_amount}};
}

void curve_add(Curve *curve, double amount, double ms) {
    int count = curve->count;
    if (count < MAX_CURVE_POINTS && (count == 0 || amount > curve->amounts[count - 1])) {
        curve->amounts[count] = amount;
        curve->ms[count] = ms;
        curve->count++;
    }
}

static double slope_before(const Curve *curve, int point) {
    if (point == 0) {
        return 0;
    }
    return (curve->ms[point] - curve->ms[point - 1]) /
           (curve->amounts[point] - curve->amounts[point - 1]);
}

double curve_at(const Curve *curve, double amount) {
    if (curve->count == 0) {
        return 0;
    }
    int point = 0;
    while (point < curve->count - 1 && curve->amounts[point] < amount) {
        point++;
    }
    double beyond = amount - curve->amounts[point];
    double slope = slope_before(curve, point);
    if (beyond > 0) {
        /* Noise can level the last stretch, and then any work would seem free. */
        slope = fmax(slope, curve->ms[point] / fmax(curve->amounts[point], 1) / 10);
    }
    return curve->ms[point] + beyond * slope;
}

static double last_amount(const Curve *curve) {
    return curve->count > 0 ? curve->amounts[curve->count - 1] : 0;
}

/* At the largest size that both have, where noise counts least. */
static bool curves_are_alike(const Curve *one, const Curve *other) {
    const double noise = 1.15;
    double amount = fmin(last_amount(one), last_amount(other));
    double one_ms = curve_at(one, amount);
    double other_ms = curve_at(other, amount);
    return fmax(one_ms, other_ms) <= noise * fmin(one_ms, other_ms);
}

bool rates_are_alike(const DeviceRates *one, const DeviceRates *other) {
    bool are_alike = curves_are_alike(&one->moving, &other->moving);
    for (int workload = 0; workload < WORKLOAD_COUNT; workload++) {
        are_alike &=
            curves_are_alike(&one->speed.running[workload], &other->speed.running[workload]);
    }
    return are_alike;
}

Rates typical_rates(int threads) {
    const double latency_ms = 0.005;
    const double core_ms_per_effort = 2e-6;
    const double ms_per_byte = 1e-7;
    Rates rates = {0};
    for (int workload = 0; workload < WORKLOAD_COUNT; workload++) {
        rates.cpu.running[workload] = curve_line(latency_ms, core_ms_per_effort / threads);
    }
    for (int device = 0; device < MAX_DEVICES; device++) {
        rates.devices[device] = (DeviceRates){rates.cpu, curve_line(latency_ms, ms_per_byte)};
    }
    return rates;
}
