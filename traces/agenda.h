// A priority queue of things that fall due, such as deaths. A zeroed one is empty.
//
// Entries that are added in order, as objects of one lifetime are, bypass the binary heap and cost
// constant time.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "sim/base/array.h"

typedef struct {
    uint64_t due, value;
} hs_appointment;

typedef struct {
    HS_ARRAY(hs_appointment) line, heap;
    size_t line_start;
} hs_agenda;

// Earliest first, then lowest value first.
static inline bool hs_appointment_precedes(hs_appointment a, hs_appointment b) {
    return a.due < b.due || (a.due == b.due && a.value < b.value);
}

void hs_agenda_add(hs_agenda *agenda, uint64_t due, uint64_t value);
// Removes the first entry, unless it is due later than `now`.
bool hs_agenda_take(hs_agenda *agenda, uint64_t now, hs_appointment *first);
void hs_agenda_free(hs_agenda *agenda);
