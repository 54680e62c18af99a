/* How fast this node is, for the scheduler. Time is far from proportional to size: small work is
 * all latency, threads join in at some point, and caches run out. So each rate is a curve. */
#pragma once

#include <stdbool.h>

enum { MAX_DEVICES = 8, MAX_CURVE_POINTS = 12 };

typedef struct {
    int count;
    double amounts[MAX_CURVE_POINTS]; /* Ascending. */
    double ms[MAX_CURVE_POINTS];
} Curve;

typedef enum {
    WORKLOAD_SPMV,
    WORKLOAD_DEGREES, /* An SpMV whose products are all equal: the CPU reads only the offsets. */
    WORKLOAD_MXM,
    WORKLOAD_COUNT,
} Workload;

/* One side's times, by a job's effort. */
typedef struct {
    Curve running[WORKLOAD_COUNT];
    Curve planning[WORKLOAD_COUNT]; /* What a graph's first job pays on top. */
} Speed;

typedef struct {
    Speed speed;
    Curve moving; /* One component to the device, by its bytes. */
} DeviceRates;

typedef struct {
    Speed cpu;
    DeviceRates devices[MAX_DEVICES];
} Rates;

/* A straight line from `latency_ms` at an amount of 0. */
Curve curve_line(double latency_ms, double ms_per_amount);

/* Passes over a point that is not beyond the last, or that there is no room for. */
void curve_add(Curve *curve, double amount, double ms);

/* Level before the first point, straight between points, and 0 if there are none. */
double curve_at(const Curve *curve, double amount);

/* Whether two devices differ by no more than measurements of one might. */
bool rates_are_alike(const DeviceRates *one, const DeviceRates *other);

/* For what has not been measured. They make a device look no better than the CPU. */
Rates typical_rates(int threads);
