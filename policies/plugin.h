// Policies built outside the tree. See docs/plugins.md.
#pragma once

#include "sim/policy.h"

// Whether a policy's name means a file: it has a slash, or ends in .so.
bool hs_is_plugin_path(const char *name);

// Loads a shared object and checks its version and its table. It stays loaded. NULL on failure.
// Not for two threads at once.
const hs_policy *hs_plugin_load(const char *path, hs_error *error);
