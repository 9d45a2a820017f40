// Ids, which are any text, to numbers. Memory follows the ids now held. A zeroed table is empty.
#pragma once

#include "sim/base/idmap.h"

typedef struct {
    hs_idmap by_number; // Most ids are numbers, and need no copy.
    hs_idmap by_hash;   // To a list of those with that hash.
} hs_csv_ids;

// False if the id is already there.
bool hs_csv_ids_add(hs_csv_ids *ids, const char *id, uint64_t value);
// Both return HS_ABSENT for an unknown id.
uint64_t hs_csv_ids_get(const hs_csv_ids *ids, const char *id);
uint64_t hs_csv_ids_remove(hs_csv_ids *ids, const char *id);
void hs_csv_ids_free(hs_csv_ids *ids);
