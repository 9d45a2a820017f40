// The output of the hprof agent (JDK 8 and older), shared by the readers of its two forms.
#pragma once

#include "traces/profiles/profile.h"

typedef struct {
    const hs_reading *reading;
    hs_profile sites;
    double listed_share; // Of the live bytes, in the rows of the chosen report.
    hs_names frames;
    hs_idmap frames_by_trace; // The one that is the trace's site.
} hs_agent_output;

// Give the frames of a stack trace innermost first.
void hs_agent_add_frame(hs_agent_output *output, uint64_t trace, const char *frame);
// Sets the type and the site of a row.
bool hs_agent_label(hs_agent_output *output, hs_profile_row *row, const char *jvm_name,
                    uint64_t trace, hs_error *error);
bool hs_agent_add_site(hs_agent_output *output, hs_profile_row row, const char *jvm_name,
                       uint64_t trace, hs_error *error);
bool hs_agent_play_sites(const hs_agent_output *output, hs_error *error);
void hs_agent_output_free(hs_agent_output *output);

bool hs_agent_is_text(hs_bytes head);
// Reads SITES; the heap dump if there are none, or if `wants_dump`.
bool hs_agent_read_text(const hs_reading *reading, bool wants_dump, hs_error *error);

bool hs_agent_is_binary(hs_bytes head);
// Whether a binary file holds allocation sites and no heap dump.
bool hs_agent_has_only_sites(hs_input *input);
bool hs_agent_read_binary(const hs_reading *reading, hs_error *error);
