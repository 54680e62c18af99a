#include "cuda/compiler/source.h"

#include <stdio.h>
#include <stdlib.h>

#include "engine/algebra/expression/expression.h"

/* A kernel's unrolled loops would copy a longer function dozens of times. */
enum { MOST_INLINED_INSTRUCTIONS = 64 };

#define TEMPLATE_ROW(constant, header, instance, part) {header, instance, part},
static const struct {
    const char *header;
    const char *instance;
    RingPart part;
} TEMPLATES[TEMPLATE_COUNT] = {TEMPLATE_LIST(TEMPLATE_ROW)};

const char *template_instance(KernelTemplate kernel) {
    return TEMPLATES[kernel].instance;
}

bool template_is_compiled_in(KernelTemplate kernel, const Signature *signature) {
    return TEMPLATES[kernel].part == TAKES_SUMS ? signature->semiring.monoid != MONOID_OWN
                                                : signature_has_generic_ring(*signature);
}

Signature map_signature(const Function *function) {
    Semiring semiring = {MONOID_ANY, MULTIPLY_OWN, NULL, function, false};
    return (Signature){semiring, function->x.type, function->y.type, function->output.type};
}

static bool print_code(FILE *source, const char *name, const Function *function) {
    char usual[4096];
    size_t length = function_print(function, usual, sizeof usual);
    char *longer = length < sizeof usual ? NULL : malloc(length + 1);
    if (longer) {
        function_print(function, longer, length + 1);
    }
    fprintf(source,
            "struct %s {\n"
            "using Output = ValueOf<Type(%d)>;\n"
            "static __device__ %s Output evaluate(ValueOf<Type(%d)> x, ValueOf<Type(%d)> y, "
            "Position at, const RecordBytes *arguments) {\n%s}\n};\n",
            name, function->output.type,
            function->length > MOST_INLINED_INSTRUCTIONS ? "NEVER_INLINE" : "ALWAYS_INLINE",
            function->x.type, function->y.type, longer ? longer : usual);
    bool is_whole = longer || length < sizeof usual;
    free(longer);
    return is_whole;
}

/* Built-in operators alone are read at run time, so that one kernel serves all of a type's. Beside
 * an operator that needs a kernel for itself anyway, they are fixed. */
static bool print_sums(FILE *source, const Signature *signature) {
    Semiring semiring = signature->semiring;
    if (semiring.monoid == MONOID_OWN) {
        bool printed = print_code(source, "Plus", &semiring.own_monoid->plus);
        fputs("using RingSums = OwnSums<Plus>;\n", source);
        return printed;
    }
    fprintf(source, "using RingSums = BuiltInSums<Type(%d), Monoid(%d)>;\n", signature->output,
            semiring_needs_own_kernel(semiring) ? semiring.monoid : MONOID_COUNT);
    return true;
}

static bool print_products(FILE *source, const Signature *signature) {
    Semiring semiring = signature->semiring;
    const char *positions = semiring_reads(semiring) & READS_POSITION ? "true" : "false";
    if (semiring.multiply == MULTIPLY_OWN) {
        bool printed = print_code(source, "Times", semiring.own_multiply);
        fprintf(source,
                "using RingProducts = OwnProducts<Type(%d), Type(%d), Type(%d), Times, %s, %s>;\n",
                signature->first, signature->second, signature->output,
                semiring.is_flipped ? "true" : "false", positions);
        return printed;
    }
    if (signature->first == TYPE_RECORD) {
        fprintf(source, "using RingProducts = RecordProducts<Multiply(%d)>;\n", semiring.multiply);
    } else {
        fprintf(
            source, "using RingProducts = BuiltInProducts<Type(%d), Type(%d), Multiply(%d), %s>;\n",
            signature->first, signature->output,
            semiring_needs_own_kernel(semiring) ? semiring.multiply : MULTIPLY_COUNT, positions);
    }
    return true;
}

char *kernel_source(KernelTemplate kernel, const Signature *signature) {
    static const char *const RINGS[] = {[TAKES_RING] = "KernelRing<RingSums, RingProducts>",
                                        [TAKES_SUMS] = "RingSums",
                                        [TAKES_PRODUCTS] = "RingProducts"};
    char *text = NULL;
    size_t length = 0;
    FILE *source = open_memstream(&text, &length);
    if (!source) {
        return NULL;
    }
    RingPart part = TEMPLATES[kernel].part;
    fprintf(source, "// %s\n#include \"cuda/kernels/%s.cuh\"\n#include \"cuda/kernels/own.cuh\"\n",
            TEMPLATES[kernel].instance, TEMPLATES[kernel].header);
    bool printed = (part == TAKES_PRODUCTS || print_sums(source, signature)) &&
                   (part == TAKES_SUMS || print_products(source, signature));
    fprintf(source, "using R = %s;\n", RINGS[part]);
    printed = printed && !ferror(source);
    if (fclose(source) != 0 || !printed) {
        free(text);
        return NULL;
    }
    return text;
}
