// A row of equal units, such as pages or regions, handed out lowest address first. It keeps a bit
// for each unit up to the highest ever taken.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "sim/base/array.h"

#define HS_NO_FIT UINT64_MAX

enum { HS_FIRST_FIT_HINTS = 32 };

// Set `unit_count` and zero the rest.
typedef struct {
    uint64_t unit_count;
    uint64_t taken_count;
    HS_ARRAY(uint64_t) taken;
    uint64_t hints[HS_FIRST_FIT_HINTS]; // No run of i + 1 free units starts below hints[i].
} hs_first_fit;

// Returns the first of `count` units, which must not be 0, or HS_NO_FIT.
uint64_t hs_first_fit_take(hs_first_fit *row, uint64_t count);
// False if any of them is taken or past the end.
bool hs_first_fit_take_at(hs_first_fit *row, uint64_t first, uint64_t count);
void hs_first_fit_give_back(hs_first_fit *row, uint64_t first, uint64_t count);

// The longest run of free units, or `enough` if there is one that long.
uint64_t hs_first_fit_longest_run(const hs_first_fit *row, uint64_t enough);

void hs_first_fit_free(hs_first_fit *row);
