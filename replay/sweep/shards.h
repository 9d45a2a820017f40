// Puts the JSON files of a sweep's shards together again.
#pragma once

#include "replay/cli/json.h"

// The document that the whole sweep would have given. Exits if a shard is missing, is there twice,
// or belongs to another sweep.
json_t *shards_merge(char *const *paths, size_t count);
