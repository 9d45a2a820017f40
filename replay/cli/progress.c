#include "replay/cli/progress.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "sim/base/clock.h"
#include "sim/base/units.h"

enum { DELAY_MILLISECONDS = 500, PERIOD_MILLISECONDS = 100 };

static struct {
    bool is_shown;
    int64_t next_milliseconds, pass_milliseconds;
    const char *activity;
    unsigned pass;
    uint64_t done;
} meter;

hs_text progress_line(const char *activity, unsigned pass, uint64_t done, uint64_t total,
                      double seconds) {
    hs_text line = {0};
    hs_text_printf(&line, pass > 1 ? "%s, pass %u: " : "%s: ", activity, pass);
    if (!total) {
        hs_text_printf(&line, "%s", hs_size_label(done).text);
        return line;
    }
    double share = fmin((double)done / (double)total, 1);
    hs_text_printf(&line, "%.0f%%", 100 * share);
    double left_seconds = ceil(seconds * (1 - share) / share);
    if (share >= 0.01 && left_seconds > 0)
        hs_text_printf(&line, ", %.0f %s left%s",
                       left_seconds < 120 ? left_seconds : left_seconds / 60,
                       left_seconds < 120 ? "s" : "min", pass > 1 ? " in this pass" : "");
    return line;
}

static void show(void *activity, uint64_t done, uint64_t total) {
    int64_t now = hs_now_milliseconds();
    if (activity != meter.activity || done < meter.done) {
        meter.pass = activity == meter.activity ? meter.pass + 1 : 1;
        meter.pass_milliseconds = now;
    }
    meter.activity = activity;
    meter.done = done;
    if (now < meter.next_milliseconds)
        return;
    meter.next_milliseconds = now + PERIOD_MILLISECONDS;
    meter.is_shown = true;
    hs_text line = progress_line(activity, meter.pass, done, total,
                                 (double)(now - meter.pass_milliseconds) / 1000);
    fprintf(stderr, "\r%s\033[K", line.items);
    hs_array_free(&line);
}

static void ignore(void *activity, uint64_t done, uint64_t total) {
    (void)activity, (void)done, (void)total;
}

hs_progress progress_start(const char *activity) {
    if (!meter.next_milliseconds)
        meter.next_milliseconds = hs_now_milliseconds() + DELAY_MILLISECONDS;
    return (hs_progress){isatty(STDERR_FILENO) ? show : ignore, (void *)activity};
}

void progress_clear(void) {
    if (meter.is_shown)
        fputs("\r\033[K", stderr);
    meter.is_shown = false;
}
