#include "policies/own.h"

#include "policies/android/recorded_device.h"
#include "policies/registry.h"

static const struct {
    hs_runtime runtime;
    const char *policy;
    uint32_t first_version, last_version; // As in hs_origin; 0 is open.
    bool is_usual;                        // Then it also serves where the version is unknown.
} OFFERS[] = {
    {HS_RUNTIME_HOTSPOT, "hotspot-g1", 0, 0, true},
    {HS_RUNTIME_HOTSPOT, "hotspot-parallel", 0, 0, true},
    {HS_RUNTIME_HOTSPOT, "hotspot-serial", 0, 0, true},
    {HS_RUNTIME_HOTSPOT, "hotspot-zgc", 17, 0, false},
    {HS_RUNTIME_HOTSPOT, "hotspot-shenandoah", 17, 0, false},
    {HS_RUNTIME_ART, "art-cc", 26, 0, true},
    {HS_RUNTIME_ART, "art-cmc", 33, 0, true},
    {HS_RUNTIME_ART, "art-cms", 21, 25, true},
    {HS_RUNTIME_DALVIK, "dalvik-4.4", 17, 0, true},
    {HS_RUNTIME_DALVIK, "dalvik-4.0", 11, 16, false},
    {HS_RUNTIME_DALVIK, "dalvik-2.3", 1, 10, false},
};

static bool is_offered(size_t row, const hs_origin *origin, bool wants_all) {
    const hs_policy *policy = hs_policy_named(OFFERS[row].policy);
    // Nothing models OpenJ9, and HotSpot is the nearest.
    hs_runtime runtime =
        origin->runtime == HS_RUNTIME_OPENJ9 ? HS_RUNTIME_HOTSPOT : origin->runtime;
    if (OFFERS[row].runtime != runtime || (policy->cautious_parameters && !wants_all))
        return false;
    if (!origin->version)
        return OFFERS[row].is_usual || policy->cautious_parameters;
    return origin->version >= OFFERS[row].first_version &&
           (!OFFERS[row].last_version || origin->version <= OFFERS[row].last_version);
}

const char *hs_policy_of_collector(const char *collector) {
    static const char *const POLICIES[][2] = {
        {"G1", "hotspot-g1"},
        {"Parallel", "hotspot-parallel"},
        {"Serial", "hotspot-serial"},
        {"Serial or CMS", "hotspot-serial"},
        {"ZGC", "hotspot-zgc"},
        {"Shenandoah", "hotspot-shenandoah"},
        {"concurrent copying", "art-cc"},
        {"concurrent mark-sweep", "art-cms"},
        {"concurrent mark-compact", "art-cmc"},
    };
    for (size_t i = 0; collector && i < HS_LENGTH(POLICIES); i++)
        if (strcmp(collector, POLICIES[i][0]) == 0)
            return POLICIES[i][1];
    return NULL;
}

// NULL where the input does not show which collector the program really runs with.
static const char *own_policy_name(const hs_stream *stream) {
    const char *flags = hs_stream_property(stream, "flags");
    if (flags && strstr(flags, HS_RECORDER_HEAP_FLAG " " HS_RECORDER_COLLECTOR_FLAG))
        return NULL;
    const char *name = hs_recorded_device_policy(stream);
    name = name ? name : hs_stream_property(stream, HS_CHECKED_POLICY);
    return name ? name : hs_policy_of_collector(hs_stream_property(stream, "collector"));
}

void hs_own_policies(const hs_stream *stream, bool wants_all, hs_text *list) {
    const char *name = own_policy_name(stream);
    const hs_policy *own = name ? hs_policy_named(strndupa(name, strcspn(name, ":"))) : NULL;
    hs_text_printf(list, "%s", own ? own->name : "");
    // An app cannot choose its collector.
    if (own && own->runtime != HS_RUNTIME_HOTSPOT)
        return;
    for (size_t row = 0; row < HS_LENGTH(OFFERS); row++)
        if (is_offered(row, &stream->origin, wants_all) &&
            hs_policy_named(OFFERS[row].policy) != own)
            hs_text_printf(list, "%s%s", list->count ? "," : "", OFFERS[row].policy);
}
