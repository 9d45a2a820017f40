// The part of a report that is about one input: a recording, a log, or a series of dumps.
#pragma once

#include "plots/page.h"
#include "replay/cli/command.h"

// The operands of `given` are that input. Exits on a failure.
void report_on(const arguments *given, hs_page *page);
