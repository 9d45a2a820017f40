// The files of plots/scripts/, built into the library.
#pragma once

typedef struct {
    const char *name;
    const char *content;
} hs_embedded_file;

// Ends with a row whose name is NULL.
extern const hs_embedded_file hs_embedded_files[];

// Of the file called stem + ending; empty if there is none.
const char *hs_embedded_content(const char *stem, const char *ending);
