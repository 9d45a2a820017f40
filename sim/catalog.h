// What a stream's events refer to by index: types, shapes, thread names and allocation sites.
// Entries are only ever appended, so an index stays good. A zeroed catalog is empty.
#pragma once

#include <stdint.h>

#include "sim/base/array.h"
#include "sim/base/error.h"
#include "sim/base/idmap.h"

// No superclass, no site; also what the functions below return when they fail.
#define HS_NONE UINT32_MAX

#define HS_MAX_OBJECT_BYTES (UINT64_C(1) << 40)
enum {
    HS_MAX_NAME_BYTES = 65535,
    HS_MAX_CATALOG_ENTRIES = 1 << 24, // Of each kind.
    HS_MAX_FIELDS = 65535,            // Of each width in one class.
};

typedef enum {
    HS_WIDTH_REFERENCE,
    HS_WIDTH_8,
    HS_WIDTH_4,
    HS_WIDTH_2,
    HS_WIDTH_1,
    HS_WIDTH_COUNT
} hs_width;

typedef struct {
    const char *name; // As in Java source: java.lang.String, byte[][].
    bool is_array;
    bool is_opaque;   // Its fields or length are unknown: the recorded size stands in every layout.
    bool is_external; // Bitmap pixels, which some Android versions keep outside the heap.
    hs_width element; // Of an array.
    uint32_t superclass;             // Of an instance: an earlier type, or HS_NONE.
    uint32_t fields[HS_WIDTH_COUNT]; // Of an instance: how many it declares itself, by width.
} hs_type;

// All that an allocation says about its object.
typedef struct {
    uint32_t type;
    uint32_t site;   // Or HS_NONE.
    uint64_t length; // Of an array; 0 otherwise, and when unknown.
    uint64_t bytes;  // The recorded size, header included.
} hs_shape;

// Names without duplicates.
typedef struct {
    HS_ARRAY(char *) names;
    hs_idmap by_hash;
} hs_names;

typedef struct {
    HS_ARRAY(hs_type) types;
    HS_ARRAY(hs_shape) shapes;
    HS_ARRAY(char *) threads; // Thread 0 allocates until an event names another; it may be unnamed.
    hs_names sites;
    hs_idmap shapes_by_hash;
    hs_idmap opaque_types_by_hash;
} hs_catalog;

// These copy the name and always append: two classes or threads can share a name.
uint32_t hs_catalog_add_type(hs_catalog *catalog, const hs_type *type, hs_error *error);
uint32_t hs_catalog_add_thread(hs_catalog *catalog, const char *name, hs_error *error);

// These return the entry that is already there, if there is one.
uint32_t hs_catalog_shape(hs_catalog *catalog, hs_shape shape, hs_error *error);
uint32_t hs_catalog_site(hs_catalog *catalog, const char *name, hs_error *error);
// A type known only by name. One that ends in [] is an array.
uint32_t hs_catalog_opaque_type(hs_catalog *catalog, const char *name, hs_error *error);

void hs_catalog_free(hs_catalog *catalog);

// The type that a name alone implies: an array with its element width, or an opaque instance.
hs_type hs_type_named(const char *name);

// The source form of a JVM name or signature: [[B is byte[][], Ljava/lang/String; and
// java/lang/String are java.lang.String. The caller frees it.
char *hs_type_source_name(const char *jvm_name);

// The name's index, adding a copy if it is new.
uint32_t hs_names_intern(hs_names *names, const char *name);
void hs_names_free(hs_names *names);
