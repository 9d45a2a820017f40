// Printing a document of results in the style that the command line asks for.
#pragma once

#include "replay/cli/command.h"
#include "replay/cli/json.h"

extern const option_spec gate_options[]; // --fail-on-oom

typedef struct {
    void (*print_text)(const json_t *document); // The caveats follow it.
    void (*print_csv)(const json_t *results);
} presentation;

// Warnings go to standard error.
void present(const arguments *given, json_t *document, presentation how);
int exit_status_of(const arguments *given, const json_t *document);

// Parts of the text.
void say_paragraphs(hs_notes *sentences); // Releases them.
void say_what_fills_heap(const json_t *oom);
void say_minima(const json_t *document);
