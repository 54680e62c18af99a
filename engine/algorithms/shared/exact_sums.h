// For steps: sums of numbers that are not negative, which come out the same whatever the order of
// their terms. A sum has several parts, and each takes so few of a term's bits that it never
// rounds.
#pragma once

#include <float.h>

#include <parallel/loops.h>

struct SumFormat {
    double first_unit; // A part holds whole multiples of its unit.
    double step;       // From one part's unit to the next's.
    uint32_t parts;

    // For totals up to `greatest`, of up to `terms` each. What a term has below `finest` may be
    // lost.
    static SumFormat holding(double greatest, double finest, uint64_t terms) {
        finest = fmax(finest, 4 * DBL_MIN);
        greatest = fmin(fmax(greatest, finest), DBL_MAX);
        int first = ilogb(greatest) + 2 - DBL_MANT_DIG; // The exponent of its unit.
        int bits_of_part = DBL_MANT_DIG - bits_for(max_u64(terms, 2));
        int bits_below = first > ilogb(finest) ? first - ilogb(finest) : 0;
        return {ldexp(1, first), ldexp(1, -bits_of_part),
                static_cast<uint32_t>(1 + divide_up(bits_below, bits_of_part))};
    }
};

struct ExactSums {
    SumFormat format;
    double *parts; // Zero at first.

    // A term that is not finite leaves a total that is not.
    template <class Phase> DEVICE void add(Phase &phase, uint64_t sum, double term) const {
        double unit = format.first_unit;
        for (uint32_t part = 0; part < format.parts && term != 0; part++) {
            double units = term / unit;
            double taken = units < 0x1p62 ? unit * static_cast<int64_t>(units) : term;
            if (taken != 0) {
                phase.add(parts + sum * format.parts + part, taken);
            }
            term -= taken;
            unit *= format.step;
        }
    }

    DEVICE double total(uint64_t sum) const {
        double total = 0;
        for (uint32_t part = format.parts; part > 0; part--) {
            total += parts[sum * format.parts + part - 1];
        }
        return total;
    }
};
