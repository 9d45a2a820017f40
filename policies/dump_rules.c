#include "policies/dump_rules.h"

#include "policies/own.h"

const hs_dump_rules hs_builtin_dump_rules = {{
    [HS_RUNTIME_HOTSPOT] = &hs_hotspot_dump_rules,
    [HS_RUNTIME_DALVIK] = &hs_dalvik_dump_rules,
    [HS_RUNTIME_ART] = &hs_art_dump_rules,
    [HS_RUNTIME_OPENJ9] = &hs_openj9_dump_rules,
}};

const char *hs_policy_of_dump(const hs_graph *graph) {
    enum { FIRST_JDK_WITH_G1_BY_DEFAULT = 9 };
    const char *own = hs_policy_of_collector(graph->collector);
    if (own)
        return own;
    switch (graph->origin.runtime) {
    case HS_RUNTIME_HOTSPOT:
        return graph->origin.version >= FIRST_JDK_WITH_G1_BY_DEFAULT ? "hotspot-g1"
                                                                     : "hotspot-parallel";
    case HS_RUNTIME_DALVIK:
        return "dalvik";
    case HS_RUNTIME_ART:
        return "art";
    default:
        return "ideal";
    }
}
