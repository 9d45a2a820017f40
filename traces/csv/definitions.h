// The rows that are not events (origin, types, threads), and what an allocation's cells refer to.
#pragma once

#include "traces/csv/ids.h"
#include "traces/csv/rows.h"

// Set `stream`; zero the rest.
typedef struct {
    hs_stream *stream;
    hs_csv_ids types_by_id, threads_by_id;
    hs_csv_ids types_by_name, threads_by_name; // The first of each name.
    hs_csv_ids implied_types[2][2];            // By name, for each is_opaque and is_external.
    hs_sizer sizer;
} hs_csv_definitions;

// The errors give only the cause.
bool hs_csv_define_origin(hs_csv_definitions *known, hs_csv_rows *row, hs_error *error);
bool hs_csv_define_type(hs_csv_definitions *known, hs_csv_rows *row, hs_error *error);
bool hs_csv_define_thread(hs_csv_definitions *known, hs_csv_rows *row, hs_error *error);

// Both add to the catalog as needed, and return HS_NONE on failure.
uint32_t hs_csv_shape_of(hs_csv_definitions *known, hs_csv_rows *row, hs_error *error);
// The row must name a thread.
uint32_t hs_csv_thread_of(hs_csv_definitions *known, hs_csv_rows *row, hs_error *error);

void hs_csv_definitions_free(hs_csv_definitions *known);
