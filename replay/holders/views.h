// Who holds a dump's heap, gathered for `holders` and `report`, and the ways in which it is shown.
#pragma once

#include "plots/plot.h"
#include "replay/cli/json.h"
#include "replay/cli/models.h"
#include "replay/dumps/findings.h"
#include "sim/holders/branches.h"
#include "sim/holders/components.h"
#include "sim/holders/relief.h"
#include "sim/holders/suspects.h"

typedef struct {
    size_t top_count;
    uint32_t tree_depth; // 0 for no tree.
    bool lists_classes;
    const char *paths_class; // Optional.
} holders_question;

typedef struct {
    holders_question question;
    const dump_findings *dump;
    hs_holdings holdings;
    hs_suspects suspects, shared;
    hs_groups soft, instances;
    hs_branches branches;
    hs_components components;
    hs_relief relief; // Of the first suspect; without models if there is none.
    hs_holder_growths growths;
    hs_answer replays; // Of a series, if the models have a heap size.
    hs_notes assumptions;
} holders_findings;

// Exits on a failure. The dump must be traced, and outlive the findings, as must the models.
void holders_examine(holders_findings *findings, dump_findings *dump, holders_question question,
                     const model_choice *models);
void holders_findings_free(holders_findings *findings);

// What grows, the destroyed components, and the largest holder.
void holders_print_verdict(const holders_findings *findings);
// On a page, which has the verdict at its top, it leaves that out.
void holders_print_text(const holders_findings *findings);
json_t *holders_document(const holders_findings *findings);
void holders_print_growth(const holders_findings *findings);
json_t *holders_json_series(const holders_findings *findings);
void holders_print_csv(const holders_findings *findings);
hs_plot *holders_plot(const holders_findings *findings);
