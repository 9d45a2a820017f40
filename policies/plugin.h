// Policies built outside the tree. See docs/plugins.md.
#pragma once

#include "sim/policy.h"

// Loads a shared object and checks its version and its table. It stays loaded. NULL on failure.
const hs_policy *hs_plugin_load(const char *path, hs_error *error);
