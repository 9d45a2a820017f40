// heapsim check: runs a policy over random streams and reports the first rule that it breaks.
#include <inttypes.h>

#include "replay/cli/console.h"
#include "replay/cli/models.h"
#include "replay/cli/table.h"
#include "sim/base/arithmetic.h"
#include "sim/base/units.h"
#include "sim/check/conformance.h"

// A stream allocates several heaps, and every collection walks the whole of one.
#define LARGEST_HEAP_BYTES (256 * HS_MIB)

static const option_spec check_options[] = {
    {"heap", "SIZE", "the heap to check with, 1m to 256m (default: 8m, if the policy allows)", 0},
    {"seed", "N", "the first seed (default: 1)", 0},
    {"rounds", "N", "how many seeds to try on each kind of stream (default: 3)", 0},
    {0},
};

typedef struct {
    const arguments *given;
    hs_trial trial;
    uint64_t heap_bytes, first_seed, rounds;
} plan;

static plan read_plan(const arguments *given) {
    plan chosen = {.given = given, .trial = trial_named(given, given->operands[0])};
    chosen.heap_bytes = option_size(given, "heap", hs_conformance_heap_bytes(chosen.trial.policy));
    chosen.first_seed = option_count(given, "seed", 1);
    chosen.rounds = option_count(given, "rounds", 3);
    if (option_is_given(given, "heap") &&
        (chosen.heap_bytes < HS_MIB || chosen.heap_bytes > LARGEST_HEAP_BYTES))
        exit_bad_usage(given, "--heap must be from 1m to 256m");
    if (chosen.rounds == 0)
        exit_bad_usage(given, "--rounds must be at least 1");
    return chosen;
}

static hs_conformance_counts check_once(const plan *chosen, hs_stress stress) {
    hs_conformance_counts counts;
    hs_error error;
    if (hs_conforms(chosen->trial.policy, &chosen->trial.config, stress, &counts, &error) &&
        (counts.refusals < counts.allocations || hs_fail(&error, "it refuses every allocation")))
        return counts;
    if (!counts.did_not_start)
        hs_fail_within(&error, "%s fails on the stream '%s' with --heap %s --seed %" PRIu64,
                       chosen->given->operands[0], stress.profile->name,
                       hs_size_flag_label(stress.heap_bytes).text, stress.seed);
    exit_failure(&error);
}

// Returns the count of collections.
static uint64_t check_profile(const plan *chosen, const hs_stress_profile *profile, table *rows) {
    hs_conformance_counts total = {0};
    for (uint64_t round = 0; round < chosen->rounds; round++) {
        hs_conformance_counts counts = check_once(
            chosen, (hs_stress){profile, chosen->heap_bytes, chosen->first_seed + round});
        total.allocations += counts.allocations;
        total.collections += counts.collections;
        total.refusals += counts.refusals;
    }
    table_add(rows, "%s", profile->name);
    table_add(rows, "%s", hs_count_label(total.allocations).text);
    table_add(rows, "%s", hs_count_label(total.collections).text);
    table_add(rows, "%s", hs_count_label(total.refusals).text);
    return total.collections;
}

static int run_check(const arguments *given) {
    static const char *const headings[] = {"stream", ">allocations", ">collections",
                                           ">failed allocations", NULL};
    plan chosen = read_plan(given);
    table rows = table_start(headings);
    const hs_stress_profile *profile;
    uint64_t collections = 0;
    for (size_t i = 0; (profile = hs_stress_profile_at(i)); i++)
        collections += check_profile(&chosen, profile, &rows);
    say("%s passes: it keeps every invariant in a heap of %s.", chosen.trial.policy->name,
        hs_size_label(chosen.heap_bytes).text);
    if (!collections)
        say("It reported no collection. Unless it is a bare allocator, it should call "
            "hs_collected.");
    say_table(rows);
    return 0;
}

const command check_command = {
    .name = "check",
    .summary = "Test a policy or plug-in against the invariants, on random streams",
    .synopsis = "POLICY [OPTION]...",
    .description = "Exits with status 1 at the first rule broken, and names the stream and seed.\n",
    .example = "heapsim check dalvik-2.3 --rounds 10\nheapsim check ./mark_sweep.so:fit=best",
    .min_operands = 1,
    .max_operands = 1,
    .options = {check_options},
    .run = run_check,
};
