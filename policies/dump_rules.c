#include "policies/dump_rules.h"

const hs_dump_rules hs_builtin_dump_rules = {{
    [HS_RUNTIME_HOTSPOT] = &hs_hotspot_dump_rules,
    [HS_RUNTIME_DALVIK] = &hs_dalvik_dump_rules,
    [HS_RUNTIME_ART] = &hs_art_dump_rules,
    [HS_RUNTIME_OPENJ9] = &hs_openj9_dump_rules,
}};
