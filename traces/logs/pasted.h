// Undoes what terminals, web pages, mail and containers do to the lines of a log.
#pragma once

#include <stddef.h>

// Text without any of these bytes is clean already.
#define HS_UNCLEAN_BYTES "\r\x1b\xc2&\\"

// In place: drops colour codes, unwraps Docker's JSON records, decodes HTML entities and no-break
// spaces, and makes line feeds of lone carriage returns. Returns the new length.
size_t hs_log_clean_text(char *text, size_t length);

// The length of what quoting, `grep -n`, syslog, Compose or Kubernetes put before a line.
size_t hs_log_margin_length(const char *line);
