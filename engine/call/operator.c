#include "engine/call/operator.h"

int binary_reads(WrittenBinary binary) {
    return binary.expression ? expression_reads(binary.expression)
                             : multiply_traits(binary.name).reads;
}

int unary_reads(WrittenUnary unary) {
    if (unary.expression) {
        return expression_reads(unary.expression);
    }
    return unary.name == UNARY_ONE ? READS_NOTHING : READS_X;
}

const char *binary_title(WrittenBinary binary) {
    return binary.expression ? "an expression" : MULTIPLY_NAMES[binary.name];
}

const char *monoid_title(WrittenMonoid monoid) {
    if (!monoid.own) {
        return MONOID_NAMES[monoid.name];
    }
    if (monoid.own->expression) {
        return "an expression";
    }
    return monoid.own->takes_greatest ? "max_by" : "min_by";
}
