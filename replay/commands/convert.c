// heapsim convert: any input to a stream.
#include "replay/cli/inputs.h"
#include "replay/cli/stream_output.h"

static int run(const arguments *given) {
    hs_files files = input_files(given);
    write_stream(given, hs_files_source(&files));
    hs_files_close(&files);
    return EXIT_SUCCESS;
}

const command convert_command = {
    .name = "convert",
    .summary = "Turn a trace, dump or log into a .hst stream, or a stream into CSV",
    .synopsis = "INPUT... -o OUT",
    .description =
        "Every command reads every format, so converting is never needed. It saves time\n"
        "where a large trace or dump is replayed often, and the text form can be edited.\n",
    .example = "heapsim convert app.hprof -o app.hst\n"
               "heapsim convert app.hst -o - | less",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = {stream_output_options, input_options},
    .run = run,
};
