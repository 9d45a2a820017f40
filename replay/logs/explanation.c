#include "replay/logs/explanation.h"

#include "replay/cli/console.h"
#include "replay/cli/json.h"
#include "sim/base/arithmetic.h"
#include "sim/base/units.h"
#include "traces/logs/paste.h"

enum { MOST_FAILURES_SHOWN = 10, BRIEF_FAILURE_COUNT = 2, BRIEF_COLLECTION_COUNT = 3 };

hs_explanation explain_file(const char *path, uint64_t limit_bytes) {
    hs_error error;
    hs_paste *paste = hs_paste_open(path, &error);
    if (!paste)
        exit_failure(&error);
    hs_explanation found = hs_explain_paste(paste, limit_bytes);
    hs_paste_close(paste);
    return found;
}

static json_t *json_sentences(const hs_text *text) {
    return text->count ? json_text(text->items) : json_null();
}

static json_t *json_failure(const hs_explained_failure *failure) {
    const hs_diagnosis *diagnosis = &failure->diagnosis;
    return json_pack(
        "{so ss so ss so so so so sb ss ss?}", "line", json_bytes(failure->line), "runtime",
        hs_runtime_names[failure->runtime], "request_bytes", json_bytes(diagnosis->request_bytes),
        "cause", hs_verdict_name(hs_verdict_of(diagnosis)), "reasoning",
        json_sentences(&diagnosis->reasoning), "limit_bytes",
        json_bytes(diagnosis->limit_bytes ? diagnosis->limit_bytes : HS_UNKNOWN), "remedy",
        json_sentences(&diagnosis->remedy), "next_step", json_sentences(&diagnosis->next_step),
        "thrown", failure->is_thrown, "reporter", failure->reporter, "setting", failure->setting);
}

static json_t *json_observations(const hs_observations *observations) {
    json_t *list = json_array();
    for (size_t i = 0; i < observations->count; i++) {
        const hs_observation *seen = &observations->items[i];
        json_array_append_new(list,
                              json_pack("{so so ss*}", "line", json_bytes(seen->line), "text",
                                        json_sentences(&seen->text), "next_step", seen->next_step));
    }
    return list;
}

json_t *explanation_document(const char *path, const hs_explanation *found) {
    json_t *document = json_document(path, found->format, &found->warnings);
    json_t *failures = json_array();
    for (size_t i = 0; i < found->failures.count; i++)
        json_array_append_new(failures, json_failure(&found->failures.items[i]));
    json_object_set_new(document, "failures", failures);
    json_object_set_new(document, "observations", json_observations(&found->observations));
    json_object_set_new(document, "collections", json_observations(&found->collections));
    return document;
}

static void print_headline(const hs_explained_failure *failure) {
    static const char *const HEADLINES[] = {
        [HS_CAUSE_FULL] = "The heap is full.",
        [HS_CAUSE_FRAGMENTATION] =
            "Fragmentation: enough memory is free, but no block is large enough.",
        [HS_CAUSE_SIZING_RULE] = "The heap has room, but a sizing rule denies the request.",
        [HS_CAUSE_OVERHEAD_LIMIT] =
            "GC overhead limit: collections freed too little for their time.",
        [HS_VERDICT_NOT_HEAP] = "This is not about the Java heap.",
        [HS_VERDICT_UNKNOWN] = "The cause cannot be told from this input.",
    };
    say_wrapped("", "%s (%s, line %s)", HEADLINES[hs_verdict_of(&failure->diagnosis)],
                failure->reporter, hs_count_label(failure->line).text);
}

static void print_failure(const hs_explained_failure *failure) {
    const hs_diagnosis *diagnosis = &failure->diagnosis;
    print_headline(failure);
    if (diagnosis->remedy.count)
        say_wrapped("  Remedy  ", "%s", diagnosis->remedy.items);
    if (failure->setting)
        say_wrapped("  Where   ", "%s", failure->setting);
    say_wrapped("  Why     ", "%s%s",
                failure->is_thrown ? ""
                                   : "The error itself is not in the text, but the steps that "
                                     "lead to it are. ",
                hs_text_string(&diagnosis->reasoning));
    if (diagnosis->limit_bytes)
        say_wrapped("  Limit   ", "%s, from %s", hs_size_label(diagnosis->limit_bytes).text,
                    diagnosis->limit_source);
    say_wrapped("  Next    ", "%s", hs_text_string(&diagnosis->next_step));
}

static void print_observations(const hs_observations *observations, size_t first) {
    for (size_t i = first; i < observations->count; i++) {
        const hs_observation *seen = &observations->items[i];
        hs_text lead = {0};
        hs_text_printf(&lead, "Line %s: ", hs_count_label(seen->line).text);
        say_blank_line();
        say_wrapped(lead.items, "%s%s%s", seen->text.items, seen->next_step ? " Next: " : "",
                    seen->next_step ? seen->next_step : "");
        hs_array_free(&lead);
    }
}

static void print_failures(const hs_explanation *found) {
    size_t count = found->failures.count;
    size_t explained = console_is_verbose() || count <= BRIEF_FAILURE_COUNT ? count : 1;
    for (size_t i = 0; i < count && i < MOST_FAILURES_SHOWN; i++) {
        if (i && i <= explained)
            say_blank_line();
        (i < explained ? print_failure : print_headline)(&found->failures.items[i]);
    }
    if (count > explained)
        say_what_verbose_adds("the reasons for these");
    if (count > MOST_FAILURES_SHOWN) {
        say_blank_line();
        say("%zu more follow; --json lists them.", count - MOST_FAILURES_SHOWN);
    }
}

void explanation_print_text(const hs_explanation *found) {
    // Of a whole log, the last few collections are enough.
    size_t skipped = found->collections.count < found->collection_count && !console_is_verbose()
                         ? hs_minus(found->collections.count, BRIEF_COLLECTION_COUNT)
                         : 0;
    if (found->failures.count)
        print_failures(found);
    else if (found->collections.count < found->collection_count)
        say("No failure. These are the last %zu of %s collections; 'heapsim gclog' sums up all.",
            found->collections.count - skipped, hs_count_label(found->collection_count).text);
    else if (found->collections.count || found->observations.count)
        say("No failure is reported here.");
    else
        say_wrapped("",
                    "This holds no OutOfMemoryError and no collection that heapsim knows. Paste "
                    "the error with its message, a crash report, or GC lines of HotSpot, "
                    "OpenJ9, Dalvik or ART.");
    print_observations(&found->observations, 0);
    if (!found->failures.count)
        print_observations(&found->collections, skipped);
}
