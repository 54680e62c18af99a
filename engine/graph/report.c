/* Filling in a LoadReport. What does not fit is left out. */
#include <stdarg.h>
#include <stdio.h>

#include "engine/graph/graph.h"

/* A fact that is reported again replaces the earlier one. */
static void set_fact(LoadReport *report, const char *name, LoadFact fact) {
    const LoadFact *earlier = report_find(report, name);
    int position = earlier ? (int)(earlier - report->facts) : report->fact_count;
    if (position == MAX_LOAD_FACTS) {
        return;
    }
    snprintf(fact.name, sizeof fact.name, "%s", name);
    report->facts[position] = fact;
    report->fact_count += position == report->fact_count;
}

const LoadFact *report_find(const LoadReport *report, const char *name) {
    for (const LoadFact *fact = report->facts; fact < report->facts + report->fact_count; fact++) {
        if (strcmp(fact->name, name) == 0) {
            return fact;
        }
    }
    return NULL;
}

bool report_has_flag(const LoadReport *report, const char *name) {
    const LoadFact *fact = report_find(report, name);
    return fact && fact->number != 0;
}

void report_text(LoadReport *report, const char *name, const char *text) {
    LoadFact fact = {.kind = LOAD_FACT_TEXT};
    snprintf(fact.text, sizeof fact.text, "%s", text);
    set_fact(report, name, fact);
}

void report_number(LoadReport *report, const char *name, int64_t number) {
    set_fact(report, name, (LoadFact){.kind = LOAD_FACT_NUMBER, .number = number});
}

void report_flag(LoadReport *report, const char *name, bool flag) {
    set_fact(report, name, (LoadFact){.kind = LOAD_FACT_FLAG, .number = flag});
}

void report_warning(LoadReport *report, const char *format, ...) {
    if (report->warning_count == MAX_LOAD_WARNINGS) {
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(report->warnings[report->warning_count++], sizeof report->warnings[0], format,
              arguments);
    va_end(arguments);
}
