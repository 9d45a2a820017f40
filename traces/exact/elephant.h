// What the generations of Elephant Tracks have in common: a capital letter, then numbers.
#pragma once

#include "traces/records.h"

static inline bool hs_elephant_recognises(hs_bytes head) {
    return hs_head_mostly_matches(
        head, "^[NAIPVDUMEXTHRCW][ \\t]+(?:0x)?[0-9a-fA-F]+(?:[ \\t]+[0-9a-fA-Fx]+\\b|[ \\t]*$)",
        '#');
}

// Takes the letter of a record. Gives '#' for a comment, and NUL for a line that is neither.
static inline char hs_elephant_letter(hs_fields *fields) {
    hs_fields_left(fields);
    char letter = *fields->next++;
    if (letter == '#' || hs_is_blank(*fields->next))
        return letter;
    return '\0';
}

// These say nothing about births and deaths.
static inline bool hs_elephant_check_other(char letter, const char *line, hs_error *error) {
    switch (letter) {
    case '#':
    case 'U':
    case 'M':
    case 'E':
    case 'X':
    case 'T':
    case 'H':
    case 'R':
    case 'C':
    case 'W':
        return true;
    default:
        return hs_fail(error, "'%.20s' is no Elephant Tracks record; start a comment with #", line);
    }
}
