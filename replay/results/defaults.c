#include "replay/results/defaults.h"

#include "policies/own.h"
#include "replay/cli/console.h"
#include "replay/results/calibration.h"

static bool is_for_script(const arguments *given) {
    return option_is_given(given, "json") || option_is_given(given, "csv") ||
           option_is_given(given, "fail-on-oom") || option_is_given(given, "fail-on-growth");
}

model_choice study_models(study *subject, defaults wanted, uint64_t heap_bytes) {
    const arguments *given = subject->given;
    hs_text own = {0};
    if (!option_is_given(given, "policy") &&
        !(wanted == DEFAULTS_FOR_TEXT && is_for_script(given))) {
        hs_stream stream = {0};
        hs_error error;
        if (!hs_source_skim(study_source(subject), false, &stream, &error))
            exit_failure(&error);
        bool is_android =
            stream.origin.runtime == HS_RUNTIME_ART || stream.origin.runtime == HS_RUNTIME_DALVIK;
        if (option_is_given(given, "device") && !is_android)
            hs_text_printf(&own, "art");
        else if (wanted == DEFAULTS_ALL_OWN && stream.origin.runtime == HS_RUNTIME_UNKNOWN)
            stream.origin.runtime = HS_RUNTIME_HOTSPOT;
        if (!own.count)
            hs_own_policies(&stream, wanted == DEFAULTS_ALL_OWN, &own);
        hs_stream_free(&stream);
    }
    model_choice choice =
        models_choose(given, own.count ? own.items : DEFAULT_POLICIES, heap_bytes);
    hs_array_free(&own);
    calibrate_models(subject, &choice);
    return choice;
}
