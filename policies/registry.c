#include "policies/registry.h"

#include <strings.h>

static const struct {
    const hs_policy *policy;
    const char *alias;
} POLICIES[] = {
    {&hs_dalvik_4_4, "dalvik"},
    {&hs_dalvik_4_0, NULL},
    {&hs_dalvik_2_3, NULL},
    {&hs_art_cc, "art"},
    {&hs_art_cms, NULL},
    {&hs_art_cmc, NULL},
    {&hs_hotspot_serial, "hotspot"},
    {&hs_hotspot_parallel, NULL},
    {&hs_hotspot_g1, NULL},
    {&hs_hotspot_cms, NULL},
    {&hs_ideal, NULL},
    {&hs_dlmalloc, NULL},
    {&hs_rosalloc, NULL},
};

const hs_policy *hs_policy_at(size_t index) {
    return index < HS_LENGTH(POLICIES) ? POLICIES[index].policy : NULL;
}

const char *hs_policy_alias(const hs_policy *policy) {
    for (size_t i = 0; i < HS_LENGTH(POLICIES); i++)
        if (POLICIES[i].policy == policy)
            return POLICIES[i].alias;
    return NULL;
}

const hs_policy *hs_policy_named(const char *name) {
    const hs_policy *policy;
    for (size_t i = 0; (policy = hs_policy_at(i)); i++) {
        const char *alias = hs_policy_alias(policy);
        if (strcasecmp(name, policy->name) == 0 || (alias && strcasecmp(name, alias) == 0))
            return policy;
    }
    return NULL;
}
