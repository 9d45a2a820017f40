#include "replay/cli/suggest.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "sim/base/arithmetic.h"

enum { MAX_NAME_LENGTH = 40, MAX_TYPOS = 2 };

static size_t edit_distance(const char *a, const char *b) {
    size_t row[MAX_NAME_LENGTH + 1], length = strlen(b);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (size_t i = 0; a[i]; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < length; j++) {
            size_t replaced = diagonal + (tolower((unsigned char)a[i]) != b[j]);
            diagonal = row[j + 1];
            row[j + 1] = hs_min(replaced, hs_min(row[j], row[j + 1]) + 1);
        }
    }
    return row[length];
}

void suggestion_offer(suggestion *guess, const char *name) {
    if (strlen(name) > MAX_NAME_LENGTH || strlen(guess->typed) < 2)
        return;
    // Part of a name, such as "g1" of "hotspot-g1", counts as one slip.
    size_t distance = strcasestr(name, guess->typed) ? 1 : edit_distance(guess->typed, name);
    if (distance <= MAX_TYPOS && (!guess->best || distance < guess->distance)) {
        guess->best = name;
        guess->distance = distance;
    }
}

const char *suggestion_question(suggestion *guess) {
    if (guess->best)
        snprintf(guess->question, sizeof guess->question, "; did you mean '%s%s'?",
                 guess->prefix ? guess->prefix : "", guess->best);
    return guess->question;
}
