// A configuration in the words of its runtime, to paste where it is set.
#pragma once

#include "sim/policy.h"

// Appends JVM flags or an Android system property; nothing for a policy that models no runtime.
void hs_advise_flags(const hs_policy *policy, const hs_config *config, hs_text *flags);
