// Reads the parameters that the HotSpot collectors share.
#include "policies/hotspot/shared/settings.h"

#include <string.h>

#include "sim/base/units.h"
#include "sim/engine/world.h"

enum {
    DEFAULT_JDK = 17,
    OLDEST_JDK = 8,
    FIRST_JDK_WITH_COMPACT_STRINGS = 9, // JEP 254
    // Also the first to keep class pointers compressed when references are not.
    FIRST_JDK_WITH_PACKED_FIELDS = 15,
    FIRST_JDK_WITH_COMPACT_HEADERS = 24,
    FIRST_JDK_COMPACT_BY_DEFAULT = 27, // JEP 534
    NEWEST_MODELLED_JDK = 25,
    DEFAULT_MAX_TENURING = 15,
};

uint32_t hs_jvm_version(const hs_config *config, const hs_origin *origin) {
    if (hs_config_is_given(config, "jdk"))
        return (uint32_t)hs_config_integer(config, "jdk");
    if (origin->runtime == HS_RUNTIME_HOTSPOT && origin->version)
        return (uint32_t)hs_max(origin->version, OLDEST_JDK);
    return DEFAULT_JDK;
}

bool hs_jvm_is_asked_to_collect(const hs_jvm_settings *settings, const hs_world *world,
                                hs_event_kind event) {
    return event == HS_EVENT_EXPLICIT_GC && (settings->obeys_explicit_gc || world->is_forcing);
}

void hs_jvm_note_release(hs_world *world, uint32_t jdk) {
    if (jdk > NEWEST_MODELLED_JDK)
        hs_assume(
            world,
            "JDK %u is newer than this model, which follows and was checked against JDK %d at "
            "the latest. Confirm the result with a real run.",
            jdk, NEWEST_MODELLED_JDK);
    const hs_origin *origin = hs_world_origin(world);
    if (jdk < FIRST_JDK_WITH_COMPACT_STRINGS && origin->runtime == HS_RUNTIME_HOTSPOT &&
        origin->version >= FIRST_JDK_WITH_COMPACT_STRINGS && origin->basis != HS_BASIS_INFERRED)
        hs_assume(world,
                  "JDK %u keeps text in two bytes a character, and JDK %u mostly in one. Unless "
                  "the input ran with -XX:-CompactStrings, a program with much text needs more.",
                  jdk, origin->version);
}

static uint64_t young_bound(const hs_config *config, const char *name) {
    return hs_config_integer(config, hs_config_is_given(config, "young") ? "young" : name);
}

bool hs_jvm_settings_read(hs_jvm_settings *settings, const hs_config *config,
                          const hs_origin *origin, hs_error *error) {
    uint64_t initial_bytes =
        config->initial_heap_bytes ? config->initial_heap_bytes : config->heap_bytes;
    *settings = (hs_jvm_settings){
        .jdk = hs_jvm_version(config, origin),
        .heap_bytes = hs_round_up(config->heap_bytes, HS_JVM_HEAP_STEP_BYTES),
        // A search may try heaps below the initial size.
        .initial_heap_bytes =
            hs_round_up(hs_min(initial_bytes, config->heap_bytes), HS_JVM_HEAP_STEP_BYTES),
        .use_tlabs = hs_config_integer(config, "tlab"),
        .obeys_explicit_gc = hs_config_integer(config, "explicit-gc"),
        .gc_threads = (uint32_t)hs_config_integer(config, "gc-threads"),
        .least_young_bytes = young_bound(config, "min-young"),
        .most_young_bytes = young_bound(config, "max-young"),
        .new_ratio = hs_config_integer(config, "new-ratio"),
        .survivor_ratio = hs_config_integer(config, "survivor-ratio"),
        .is_new_ratio_given = hs_config_is_given(config, "new-ratio"),
        .is_survivor_ratio_given = hs_config_is_given(config, "survivor-ratio"),
        .max_tenuring = hs_config_is_given(config, "max-tenuring")
                            ? (uint32_t)hs_config_integer(config, "max-tenuring")
                            : DEFAULT_MAX_TENURING,
        .target_survivor_percent = (uint32_t)hs_config_integer(config, "target-survivor"),
        .startup_bytes = hs_round_up(hs_config_integer(config, "startup"), sizeof(uint64_t)),
    };
    if (hs_config_integer(config, "compact-headers") &&
        settings->jdk < FIRST_JDK_WITH_COMPACT_HEADERS)
        return hs_fail(error, "JDK %u has no compact headers: add jdk=25", settings->jdk);
    if (settings->startup_bytes >= settings->heap_bytes)
        return hs_fail(error, "startup=%s leaves no room in a heap of %s",
                       hs_size_flag_label(settings->startup_bytes).text,
                       hs_size_label(settings->heap_bytes).text);
    return true;
}

static bool switch_or(const hs_config *config, const char *name, bool otherwise) {
    return hs_config_is_given(config, name) ? hs_config_integer(config, name) != 0 : otherwise;
}

static hs_layout layout_of(uint32_t jdk, bool has_compressed_oops, bool has_compact_headers) {
    hs_layout layout = hs_default_layout;
    layout.reference_bytes = has_compressed_oops ? 4 : 8;
    if (has_compact_headers) {
        layout.header_bytes = 8;
        layout.array_base_bytes = 12;
    }
    if (jdk < FIRST_JDK_WITH_PACKED_FIELDS) {
        layout.field_rule = HS_FIELDS_PADDED;
        if (!has_compressed_oops) {
            layout.header_bytes = 16;
            layout.array_base_bytes = layout.wide_array_base_bytes = 24;
        }
    }
    return layout;
}

bool hs_origin_is_zgc(const hs_origin *origin) {
    return origin->collector && strcmp(origin->collector, "ZGC") == 0;
}

static hs_layout layout_within(const hs_config *config, const hs_origin *origin, bool can_compress,
                               uint64_t heap_alignment_bytes) {
    bool is_own = origin->runtime == HS_RUNTIME_HOTSPOT && origin->layout.header_bytes;
    const hs_layout *recorded = is_own ? &origin->layout : &hs_default_layout;
    bool had_compressed_oops = recorded->reference_bytes == 4;
    bool had_compact_headers = recorded->header_bytes == 8;

    // A compressed reference counts 2^32 steps of the object alignment.
    uint64_t edge_bytes = 4 * HS_GIB * recorded->alignment_bytes - heap_alignment_bytes;
    uint32_t jdk = hs_jvm_version(config, origin);
    bool is_other_jdk = hs_config_is_given(config, "jdk") && jdk != origin->version;
    // Wide references under ZGC were not the user's choice.
    bool wants_compressed_oops = had_compressed_oops || hs_origin_is_zgc(origin);
    bool has_compressed_oops = can_compress &&
                               switch_or(config, "compressed-oops", wants_compressed_oops) &&
                               config->heap_bytes <= edge_bytes;
    bool is_compact_by_default = jdk >= FIRST_JDK_COMPACT_BY_DEFAULT && (is_other_jdk || !is_own);
    bool has_compact_headers =
        switch_or(config, "compact-headers", had_compact_headers || is_compact_by_default) &&
        (!is_other_jdk || jdk >= FIRST_JDK_WITH_COMPACT_HEADERS);
    if (is_own && !is_other_jdk && has_compressed_oops == had_compressed_oops &&
        has_compact_headers == had_compact_headers)
        return *recorded;

    hs_layout layout = layout_of(jdk, has_compressed_oops, has_compact_headers);
    layout.alignment_bytes = recorded->alignment_bytes;
    return layout;
}

hs_layout hs_jvm_layout(const hs_config *config, const hs_origin *origin,
                        uint64_t heap_alignment_bytes) {
    return layout_within(config, origin, true, heap_alignment_bytes);
}

hs_layout hs_jvm_usual_layout(const hs_config *config, const hs_origin *origin) {
    return hs_jvm_layout(config, origin, HS_JVM_HEAP_STEP_BYTES);
}

hs_layout hs_jvm_wide_layout(const hs_config *config, const hs_origin *origin) {
    return layout_within(config, origin, false, 0);
}
