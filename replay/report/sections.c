// Each kind of input in one order: the verdict, the input's own data, the simulations, and the
// assumptions. The details are the commands' own text, which the console turns into HTML.
#include "replay/report/sections.h"

#include "plots/statistics.h"
#include "replay/cli/console.h"
#include "replay/cli/output.h"
#include "replay/dumps/views.h"
#include "replay/holders/views.h"
#include "replay/info/views.h"
#include "replay/logs/analysis.h"
#include "replay/logs/explanation.h"
#include "replay/report/what_if.h"
#include "sim/gclog/cohorts.h"

// A log has lifetimes only by inference, so it gets just the types and sites that it sampled.
static void add_allocations(study *subject, bool is_log, hs_page *page) {
    hs_stream stream = {0};
    hs_statistics statistics = {0};
    hs_error error;
    if (!hs_statistics_read(study_source(subject), &stream, &statistics, &error))
        exit_failure(&error);
    stream_info info = {
        subject->given->operands[0], subject->format, &stream, &statistics, FULL_TOP_COUNT, NULL};
    hs_page_heading(page, 2, is_log ? "What allocates" : "What fills the heap");
    if (is_log) {
        info_print_allocators(&info);
    } else {
        add_figure(page, hs_plot_statistics(&statistics, ""),
                   "Who allocates, what is live at the peak, and how long objects live.");
        info_print_text(&info);
    }
    hs_statistics_free(&statistics);
    hs_stream_free(&stream);
}

static void report_on_stream(study *subject, hs_page *page) {
    what_if answers = what_if_run(subject, what_if_models(subject), false);
    what_if_add_verdict(&answers, true, page);
    add_allocations(subject, false, page);
    what_if_add_sections(&answers, page);
    what_if_free(&answers);
}

static void report_on_dump(study *subject, hs_page *page) {
    dump_question question = {.depth = HS_DEPTH_TRACED,
                              .heap_bytes = option_size(subject->given, "heap", 0),
                              .request_bytes = option_size(subject->given, "request", 0),
                              .top_count = FULL_TOP_COUNT};
    dump_findings *findings = dump_examine(&subject->files, question);
    model_choice models = what_if_models(subject);
    holders_findings holders;
    holders_examine(&holders, findings, (holders_question){.top_count = FULL_TOP_COUNT}, &models);
    bool leaks = holders.components.leaks.count;
    hs_page_open_box(page, leaks ? "failure" : "verdict");
    if (question.request_bytes)
        dump_frag_print_verdict(findings);
    holders_print_verdict(&holders);
    if (!question.request_bytes)
        dump_frag_print_verdict(findings);
    hs_page_close_box(page);
    what_if answers = what_if_run(subject, models, leaks);
    what_if_add_verdict(&answers, true, page);
    hs_page_heading(page, 2, "Who holds the heap");
    holders_print_text(&holders);
    add_figure(page, holders_plot(&holders), "What each holder retains, and through what.");
    hs_page_heading(page, 2, "What fills the heap");
    add_figure(page, dump_heap_map(findings), "The real heap, as it was dumped.");
    dump_frag_print_text(findings);
    what_if_add_sections(&answers, page);
    holders_findings_free(&holders);
    what_if_free(&answers);
    dump_findings_free(findings);
}

static void add_failures(const arguments *given, uint64_t limit_bytes, hs_page *page) {
    for (size_t i = 0, told = 0; i < given->operand_count; i++) {
        if (!is_regular_file(given->operands[i]))
            continue;
        hs_explanation found = explain_file(given->operands[i], limit_bytes);
        if (found.failures.count && !told++)
            hs_page_heading(page, 2, "Why it ran out of memory");
        if (found.failures.count)
            explanation_print_text(&found);
        hs_explanation_free(&found);
    }
}

static void report_on_log(study *subject, hs_page *page) {
    const arguments *given = subject->given;
    uint64_t limit_bytes = option_size(given, "heap", 0);
    const hs_gclog *log = &subject->replayed.log;
    log_analysis analysis = log_analyse(given->operands[0], log, limit_bytes);
    bool has_failed = log->failures.count || analysis.outlook.has_failed;
    hs_page_open_box(page, log_shows_trouble(&analysis) ? "failure" : "verdict");
    log_print_verdict(&analysis);
    hs_page_close_box(page);
    hs_error error;
    what_if answers = {0};
    bool is_replayed = hs_gclog_is_replayable(log, &error);
    if (is_replayed) {
        answers = what_if_run(subject, what_if_models(subject), false);
        what_if_add_verdict(&answers, false, page);
    } else {
        hs_page_paragraph(page, "warning", error.message);
    }
    if (has_failed)
        add_failures(given, limit_bytes, page);
    hs_page_heading(page, 2, "The log");
    if (analysis.live.points.count || log->pauses.count)
        add_figure(page, log_plot(&analysis), "The real heap and its pauses, as logged.");
    log_print_text(&analysis);
    if (is_replayed && log->allocations.count)
        add_allocations(subject, true, page);
    if (is_replayed)
        what_if_add_sections(&answers, page);
    what_if_free(&answers);
    log_analysis_free(&analysis);
}

void report_on(const arguments *given, hs_page *page) {
    study subject;
    study_open(&subject, given, true);
    hs_page_heading(page, 1, basename(given->operands[0]));
    if (subject.format->families & HS_FAMILY_DUMP)
        report_on_dump(&subject, page);
    else if (subject.format->families & HS_FAMILY_LOG)
        report_on_log(&subject, page);
    else
        report_on_stream(&subject, page);
    study_close(&subject);
}
