// The built-in policies.
#pragma once

#include "sim/policy.h"

extern const hs_policy hs_dalvik_4_4, hs_dalvik_4_0, hs_dalvik_2_3;
extern const hs_policy hs_art_cc, hs_art_cms, hs_art_cmc;
extern const hs_policy hs_hotspot_serial, hs_hotspot_parallel, hs_hotspot_g1, hs_hotspot_cms;
extern const hs_policy hs_ideal, hs_dlmalloc, hs_rosalloc;

// NULL past the last.
const hs_policy *hs_policy_at(size_t index);
// The short name that also selects it, or NULL.
const char *hs_policy_alias(const hs_policy *policy);
// By name or alias, in any letter case. NULL if there is none.
const hs_policy *hs_policy_named(const char *name);
