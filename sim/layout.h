// A layout turns an object's shape into bytes, so that one stream replays on many runtimes.
// The layouts of real runtimes are defined in policies/.
#pragma once

#include "sim/catalog.h"

typedef enum {
    // Fields fill every gap, those in superclasses too.
    HS_FIELDS_PACKED,
    // Widest first, references last; each class's part is padded to the width of a reference.
    HS_FIELDS_PADDED,
    // References first, then widest first; narrow fields fill gaps within the same class.
    HS_FIELDS_REFERENCES_FIRST,
    HS_FIELD_RULE_COUNT
} hs_field_rule;

// All zero is the layout of no runtime: recorded sizes stand as they are.
typedef struct {
    uint32_t header_bytes;
    uint32_t reference_bytes;
    uint32_t array_base_bytes;      // Where the elements start.
    uint32_t wide_array_base_bytes; // The same for 8-byte elements.
    uint32_t alignment_bytes;       // 1 where the allocator does the rounding.
    uint32_t narrowest_field_bytes; // 4 where a boolean field takes a whole word.
    hs_field_rule field_rule;
    bool external_is_native; // Bitmap pixels leave only an empty array in the heap.
} hs_layout;

// 64-bit with compressed pointers. Sizes a stream that gives shapes and names no layout.
extern const hs_layout hs_default_layout;

bool hs_layout_equal(const hs_layout *a, const hs_layout *b);

// For a layout that comes from a file or a plug-in.
bool hs_layout_check(const hs_layout *layout, hs_error *error);

uint64_t hs_layout_array_bytes(const hs_layout *layout, hs_width element, uint64_t length);

// Where a class's own fields end, not yet aligned. `start_bytes` is the same figure for its
// superclass, or the header size.
uint64_t hs_layout_fields_end(const hs_layout *layout, uint64_t start_bytes,
                              const uint32_t fields[HS_WIDTH_COUNT]);

// Sizes the shapes of one catalog under one layout. Set `layout` and `recorded`; zero the rest.
typedef struct {
    hs_layout layout;
    hs_layout recorded; // The layout that gave the recorded sizes.
    HS_ARRAY(uint64_t) fields_ends, recorded_fields_ends; // By type.
} hs_sizer;

// What the type and length alone give. The type must not be opaque.
uint64_t hs_sizer_computed_bytes(hs_sizer *sizer, const hs_catalog *catalog, uint32_t type,
                                 uint64_t length);

// The same, plus whatever the recorded size holds beyond its own layout's rule: hidden fields,
// padding against false sharing, the static fields of a class object.
uint64_t hs_sizer_bytes(hs_sizer *sizer, const hs_catalog *catalog, const hs_shape *shape);

void hs_sizer_free(hs_sizer *sizer);
