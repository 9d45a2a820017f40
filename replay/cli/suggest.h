// "Did you mean ...?" for a mistyped name.
#pragma once

#include <stddef.h>

// Set `typed`, zero the rest, and offer every name that would have been right.
typedef struct {
    const char *typed;
    const char *prefix; // Optional: shown before the name.
    const char *best;   // NULL while nothing is close.
    size_t distance;
    char question[128];
} suggestion;

void suggestion_offer(suggestion *guess, const char *name);
// "; did you mean 'NAME'?", or "" if nothing was close.
const char *suggestion_question(suggestion *guess);
