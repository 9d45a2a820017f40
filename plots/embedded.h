// The files of plots/scripts/, built into the library.
#pragma once

typedef struct {
    const char *name;
    const char *content;
} hs_embedded_file;

// Ends with a row whose name is NULL.
extern const hs_embedded_file hs_embedded_files[];
