// heapsim generate: a stream from a described workload.
#include "replay/cli/stream_output.h"
#include "traces/described/generator.h"

static const option_spec OPTIONS[] = {
    {"seed", "N", "picks the random sizes and lifetimes; 1 by default", 0},
    {0},
};

static int run(const arguments *given) {
    hs_description description = {.seed = option_count(given, "seed", 1)};
    hs_error error;
    if (!hs_description_parse(given->operands, &description, &error)) {
        hs_description_free(&description);
        exit_bad_usage(given, "%s", error.message);
    }
    write_stream(given, hs_description_source(&description));
    hs_description_free(&description);
    return EXIT_SUCCESS;
}

const command generate_command = {
    .name = "generate",
    .summary = "Make a stream from a described workload: kept objects, churn, a leak, a cache",
    .synopsis = "STEP [KEY=VALUE]... [[then] STEP [KEY=VALUE]...]... -o OUT",
    .description =
        "Steps run side by side; 'then' starts the next phase.\n"
        "\n"
        "  keep, leak  objects that stay\n"
        "  churn       objects that die: lifetime=4m (bytes allocated), 1s..5s, mean-lifetime=1m\n"
        "  cache       lookups in an LRU cache: budget=16m, and optionally keys=1000 skew=1\n"
        "  free        what an earlier step kept: name=NAME, and optionally every=2\n"
        "  wait for=10s, gc, background, foreground\n"
        "\n"
        "A step that allocates takes:\n"
        "\n"
        "  how much    count=200, total=1g or rate=10m/s; for=10min gives its phase a duration\n"
        "  how large   size=4m (header included) or length=4m (array elements); also a range\n"
        "              16..4k (with spread=log), or weighted choices 24@90/1k..8k@10\n"
        "  optionally  type=int[] name=NAME thread=NAME soft=yes external=yes (bitmap pixels)\n",
    .example = "heapsim generate keep count=200 length=4m -o buffers.hst\n"
               "heapsim generate churn rate=5m/s size=16..512 lifetime=2m for=1min \\\n"
               "    and leak rate=100k/s size=1k -o leak.hst",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = {OPTIONS, stream_output_options},
    .run = run,
};
