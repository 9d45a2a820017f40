#include "replay/watch/jvm_list.h"

#include <glob.h>

#include "replay/cli/console.h"
#include "replay/results/tables.h"
#include "traces/live/probe.h"

static json_t *jvm_record(pid_t pid, const hs_vitals *vitals) {
    return json_pack("{si so so so so so so}", "pid", pid, "program", json_text(vitals->program),
                     "jdk", json_bytes(vitals->version), "collector", json_text(vitals->collector),
                     "uptime_seconds", json_number(vitals->uptime_seconds), "used_bytes",
                     json_bytes(hs_vitals_used_bytes(vitals)), "heap_bytes",
                     json_bytes(vitals->limit_bytes));
}

static void add_row(table *rows, pid_t pid, const hs_vitals *vitals) {
    table_add(rows, "%d", pid);
    table_add(rows, "%u", (unsigned)vitals->version);
    table_add(rows, "%s", vitals->collector);
    table_add(rows, "%s", hs_duration_label(vitals->uptime_seconds).text);
    table_add(rows, "%s", hs_size_label(hs_vitals_used_bytes(vitals)).text);
    table_add(rows, "%s", hs_size_label(vitals->limit_bytes).text);
    table_add(rows, "%s", vitals->program);
}

static void say_list(table *rows) {
    say("'heapsim watch PID' follows one of these JVMs, and 'heapsim record --pid PID' samples "
        "it.");
    say_blank_line();
    table_print(rows);
}

void print_jvm_list(output_style style) {
    static const char *const headings[] = {">PID",    ">JDK",   "collector", ">uptime",
                                           ">in use", ">limit", "program",   NULL};
    table rows = table_start(headings);
    json_t *document = json_document(NULL, NULL, &(hs_notes){0}), *jvms = json_array();
    json_object_set_new(document, "jvms", jvms);
    glob_t processes = {0};
    glob("/proc/[1-9]*", 0, NULL, &processes);
    for (size_t i = 0; i < processes.gl_pathc; i++) {
        pid_t pid = (pid_t)strtol(basename(processes.gl_pathv[i]), NULL, 10);
        hs_error ignored;
        hs_probe *probe = hs_probe_local(pid, &ignored);
        if (probe && probe->poll(probe, &ignored) == HS_FLOW_MORE) {
            json_array_append_new(jvms, jvm_record(pid, &probe->vitals));
            add_row(&rows, pid, &probe->vitals);
        }
        if (probe)
            probe->close(probe);
    }
    globfree(&processes);
    if (style == STYLE_JSON)
        json_print(json_incref(document));
    else if (style == STYLE_CSV)
        print_records_csv(jvms, "pid jdk collector uptime_seconds used_bytes heap_bytes program");
    else if (json_array_size(jvms))
        say_list(&rows);
    else
        say("No JVM was found. Only root sees those of other users, and -XX:-UsePerfData hides "
            "one.");
    table_free(&rows);
    json_decref(document);
}
