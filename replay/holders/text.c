// Holders for a person: the largest in sentences, what freeing it would save, and the tables.
#include "replay/cli/console.h"
#include "replay/cli/table.h"
#include "replay/holders/views.h"
#include "replay/results/present.h"
#include "sim/base/arithmetic.h"

// Smaller suspects get only a row of the table.
enum { TOLD_PERCENT = 10, TOLD_SHARED_PERCENT = 20, NOTED_PERCENT = 1 };

static double share_of(const holders_findings *findings, uint64_t bytes) {
    return hs_percent(bytes, findings->holdings.live_bytes);
}

static const char *plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

static void say_path(const hs_path *path) {
    for (size_t i = 0; i < path->count; i++)
        say("     %s%s", i ? "-> " : "", path->items[i]);
}

static void say_path_to(const holders_findings *findings, uint32_t place) {
    hs_path path = {0};
    hs_path_to_place(&findings->holdings, place, &path);
    say_path(&path);
    hs_path_free(&path);
}

static void describe_owner(const holders_findings *findings, const hs_holder *holder,
                           hs_text *text) {
    static const struct {
        const char *lead, *members;
    } WORDS[HS_HOLDER_KIND_COUNT] = {
        [HS_HOLDER_STATIC] = {"The static field ", "copies of the class"},
        [HS_HOLDER_FIELD] = {"The field ", "objects"},
        [HS_HOLDER_THREAD_LOCAL] = {"The ", "values"},
        [HS_HOLDER_LOADER] = {"The ", NULL},
        [HS_HOLDER_ROOT] = {"The ", "such roots"},
        [HS_HOLDER_THREAD] = {"The ", "such threads"},
    };
    hs_text_printf(text, "%s%s retains %s (%.0f%%)", WORDS[holder->kind].lead, holder->name,
                   hs_size_label(holder->retained_bytes).text,
                   share_of(findings, holder->retained_bytes));
    if (holder->members > 1 && WORDS[holder->kind].members)
        hs_text_printf(text, ", over %s %s", hs_count_label(holder->members).text,
                       WORDS[holder->kind].members);
    if (holder->kind == HS_HOLDER_LOADER)
        hs_text_printf(text, ", over %s that seem%s to have been replaced",
                       hs_count_label(holder->loaders).text, holder->loaders == 1 ? "s" : "");
    else if (holder->loaders)
        hs_text_printf(text, ", and keeps %s class loader%s from being unloaded",
                       hs_count_label(holder->loaders).text, plural(holder->loaders));
    hs_text_printf(text, ".");
}

static void describe_pile(const hs_holdings *holdings, const hs_suspect *suspect, hs_text *text) {
    const hs_pile *pile = &suspect->pile;
    const hs_node *node = hs_node_at_place(holdings, pile->place);
    const char *type = hs_node_class_name(holdings->graph, node);
    hs_text_printf(text, suspect->holder->members > 1 ? " In the largest, %s " : " Of that, %s ",
                   hs_size_label(holdings->bytes[pile->place]).text);
    if (pile->entries != HS_UNKNOWN)
        hs_text_printf(text, "are in one %s of %s entr%s", type, hs_count_label(pile->entries).text,
                       pile->entries == 1 ? "y" : "ies");
    else if (pile->chain_length > 1)
        hs_text_printf(text, "are in a chain of %s %s", hs_count_label(pile->chain_length).text,
                       type);
    else
        hs_text_printf(text, "are in %s %s", node->is_class ? "the class" : "one", type);
    for (size_t i = 0; i < pile->contents.count; i++) {
        const hs_group *own = &pile->contents.items[i];
        hs_text_printf(text, "%s%s %s (%s)", i ? ", " : ", which holds ",
                       hs_count_label(own->objects).text, own->name,
                       hs_size_label(own->retained_bytes).text);
    }
    hs_text_printf(text, ".");
}

static void describe_keepers(const hs_suspect *suspect, hs_text *text) {
    const char *lead = suspect->holder->members > 1 ? " That one is held by " : " It is held by ";
    const hs_notes *keepers = &suspect->keepers;
    for (size_t i = 0; i < keepers->count; i++) {
        bool is_last = i + 1 == keepers->count && !suspect->has_more_keepers;
        hs_text_printf(text, "%s%s", !i ? lead : is_last ? " and " : ", ", keepers->items[i]);
    }
    if (keepers->count)
        hs_text_printf(text, suspect->has_more_keepers ? " and others." : ".");
    if (suspect->variable)
        hs_text_printf(text, " A local variable in %s holds it too, until that call returns.",
                       suspect->variable->method);
}

static void say_suspect(const holders_findings *findings, const hs_suspect *suspect) {
    const hs_holder *holder = suspect->holder;
    hs_text text = {0};
    if (holder->kind == HS_HOLDER_SHARED)
        hs_text_printf(&text,
                       "Several owners share %s (%.0f%%) in %s %s, so clearing one of their "
                       "references frees nothing.",
                       hs_size_label(holder->retained_bytes).text,
                       share_of(findings, holder->retained_bytes),
                       hs_count_label(holder->members).text,
                       hs_type_at_place(&findings->holdings, holder->largest));
    else
        describe_owner(findings, holder, &text);
    describe_pile(&findings->holdings, suspect, &text);
    describe_keepers(suspect, &text);
    say_text("", &text);
    say_path(&suspect->path);
}

static bool stands_out(const holders_findings *findings, size_t suspect) {
    return suspect < findings->suspects.count &&
           share_of(findings, findings->suspects.items[suspect].holder->retained_bytes) >=
               TOLD_PERCENT;
}

// Every heap shares its strings, so many small shared objects must add up to more.
static void say_other_suspects(const holders_findings *findings) {
    const hs_suspects *shared = &findings->shared;
    for (size_t i = 1; console_is_verbose() && stands_out(findings, i); i++) {
        say_blank_line();
        say_suspect(findings, &findings->suspects.items[i]);
    }
    for (size_t i = 0; i < shared->count; i++) {
        const hs_holder *holder = shared->items[i].holder;
        if (share_of(findings, holder->retained_bytes) >= TOLD_SHARED_PERCENT ||
            share_of(findings, findings->holdings.bytes[holder->largest]) >= TOLD_PERCENT) {
            say_blank_line();
            say_suspect(findings, &shared->items[i]);
        }
    }
}

static void say_relief(const holders_findings *findings) {
    const hs_relief *relief = &findings->relief;
    for (size_t i = 0; i < relief->with.count; i++) {
        uint64_t with_bytes = relief->with.minima[i].min_heap_bytes;
        uint64_t without_bytes = relief->without.minima[i].min_heap_bytes;
        if (with_bytes != HS_UNKNOWN && without_bytes < with_bytes)
            say_wrapped(
                "", "Releasing it would lower the minimum heap under %s from %s to %s%s.",
                relief->with.models[i].label, hs_size_label(with_bytes).text,
                hs_size_label(without_bytes).text,
                relief->is_estimate
                    ? " (an estimate; 'heapsim minheap --without NAME' replays every object)"
                    : "");
        else if (with_bytes != HS_UNKNOWN)
            say_wrapped("", "Releasing it would not lower the minimum heap under %s, which is %s.",
                        relief->with.models[i].label, hs_size_label(with_bytes).text);
    }
}

static void add_bytes_and_share(table *rows, const holders_findings *findings, uint64_t bytes) {
    table_add(rows, "%s", hs_size_label(bytes).text);
    table_add(rows, "%.1f%%", share_of(findings, bytes));
}

static void print_holders(const holders_findings *findings) {
    static const char *const HEADINGS[] = {">retained", ">share", "kind", "holder", NULL};
    const hs_holdings *holdings = &findings->holdings;
    uint64_t shared_bytes = holdings->bytes_by_kind[HS_HOLDER_SHARED],
             class_bytes = holdings->bytes_by_kind[HS_HOLDER_CLASSES];
    uint64_t other_bytes = holdings->live_bytes - shared_bytes - class_bytes;
    table rows = table_start(HEADINGS);
    for (size_t i = 0; i < findings->suspects.count; i++) {
        const hs_holder *holder = findings->suspects.items[i].holder;
        add_bytes_and_share(&rows, findings, holder->retained_bytes);
        table_add(&rows, "%s", hs_holder_kind_names[holder->kind]);
        table_add(&rows, "%s", holder->name);
        other_bytes -= holder->retained_bytes;
    }
    const struct {
        uint64_t bytes;
        const char *words;
    } rest[] = {{other_bytes, "all smaller holders"},
                {shared_bytes, "shared by several holders"},
                {class_bytes, "classes and their loaders"}};
    for (size_t i = 0; i < HS_LENGTH(rest); i++) {
        add_bytes_and_share(&rows, findings, rest[i].bytes);
        table_add(&rows, "-");
        table_add(&rows, "%s", rest[i].words);
    }
    say_heading("Holders of the %s of live objects", hs_size_label(holdings->live_bytes).text);
    table_print(&rows);
}

static void say_soft(const holders_findings *findings) {
    if (!findings->soft.count || share_of(findings, findings->holdings.soft_bytes) < NOTED_PERCENT)
        return;
    say_blank_line();
    say_wrapped("",
                "Another %s are held only by soft references, which the VM clears before an "
                "OutOfMemoryError. The most, %s, belong to %s.",
                hs_size_label(findings->holdings.soft_bytes).text,
                hs_size_label(findings->soft.items[0].retained_bytes).text,
                findings->soft.items[0].name);
}

static void print_leaks(const holders_findings *findings) {
    const hs_components *components = &findings->components;
    for (size_t i = 0; i < hs_min(components->leaks.count, findings->question.top_count); i++) {
        const hs_leaked_components *leak = &components->leaks.items[i];
        hs_text native = {0};
        if (leak->native_bytes)
            hs_text_printf(&native, ", and %s of native bitmap pixels",
                           hs_size_label(leak->native_bytes).text);
        say_wrapped("",
                    "A leak: the %s %s was destroyed, but is still held (%s instance%s, with %s "
                    "retained%s).",
                    hs_component_kind_names[leak->kind], leak->group.name,
                    hs_count_label(leak->group.objects).text, plural(leak->group.objects),
                    hs_size_label(leak->group.retained_bytes).text, hs_text_string(&native));
        say_path_to(findings, leak->group.largest);
        hs_array_free(&native);
    }
    if (components->leaks.count) {
        say("Clear one of the references on that path when the component is destroyed.");
        say_blank_line();
    }
}

static void print_bitmaps(const holders_findings *findings) {
    static const char *const HEADINGS[] = {">bitmaps", ">in the heap", ">native", "holder", NULL};
    const hs_components *components = &findings->components;
    if (!components->bitmaps.count)
        return;
    const hs_held_bitmaps *most = components->bitmaps.items;
    if (!console_is_verbose() &&
        share_of(findings, most->heap_bytes + most->native_bytes) < TOLD_PERCENT)
        return;
    table rows = table_start(HEADINGS);
    for (size_t i = 0; i < hs_min(components->bitmaps.count, findings->question.top_count); i++) {
        const hs_held_bitmaps *own = &components->bitmaps.items[i];
        table_add(&rows, "%s", hs_count_label(own->bitmaps).text);
        table_add(&rows, "%s", hs_size_label(own->heap_bytes).text);
        table_add(&rows, "%s", own->native_bytes ? hs_size_label(own->native_bytes).text : "-");
        table_add(&rows, "%s", own->holder);
    }
    say_heading("Bitmaps");
    table_print(&rows);
}

static void print_tree(const holders_findings *findings) {
    static const char *const HEADINGS[] = {">retained", ">share", ">objects",
                                           "holder, and what it dominates", NULL};
    if (!findings->question.tree_depth)
        return;
    table rows = table_start(HEADINGS);
    for (size_t i = 0; i < findings->branches.count; i++) {
        const hs_branch *branch = &findings->branches.items[i];
        add_bytes_and_share(&rows, findings, branch->group.retained_bytes);
        table_add(&rows, "%s", hs_count_label(branch->group.objects).text);
        table_add(&rows, "%*s%s%s%s", 2 * (int)(branch->depth - 1), "",
                  branch->field ? branch->field : "", branch->field ? ": " : "",
                  branch->group.name);
    }
    say_heading("The dominator tree");
    table_print(&rows);
}

static void print_classes(const holders_findings *findings) {
    static const char *const HEADINGS[] = {">retained", ">share", ">objects", "class", NULL};
    const hs_groups *classes = &findings->holdings.classes;
    if (!findings->question.lists_classes)
        return;
    table rows = table_start(HEADINGS);
    for (size_t i = 0; i < hs_min(classes->count, findings->question.top_count); i++) {
        add_bytes_and_share(&rows, findings, classes->items[i].retained_bytes);
        table_add(&rows, "%s", hs_count_label(classes->items[i].objects).text);
        table_add(&rows, "%s", classes->items[i].name);
    }
    say_heading("Retained by class");
    table_print(&rows);
    say("One class's objects retain those of others, so the shares add up to more than 100%%.");
}

static void print_paths(const holders_findings *findings) {
    const hs_groups *instances = &findings->instances;
    if (!findings->question.paths_class)
        return;
    say_blank_line();
    say(instances->count ? "Paths to %s, by holder"
                         : "No object of a class called %s is strongly reachable.",
        findings->question.paths_class);
    for (size_t i = 0; i < hs_min(instances->count, findings->question.top_count); i++) {
        const hs_group *own = &instances->items[i];
        say_wrapped("  - ", "%s: %s object%s, %s retained.", own->name,
                    hs_count_label(own->objects).text, plural(own->objects),
                    hs_size_label(own->retained_bytes).text);
        say_path_to(findings, own->largest);
    }
}

void holders_print_verdict(const holders_findings *findings) {
    holders_print_growth(findings);
    print_leaks(findings);
    if (stands_out(findings, 0)) {
        say_suspect(findings, findings->suspects.items);
        say_relief(findings);
    } else {
        say("No holder stands out: none retains %d%% of the heap by itself.", TOLD_PERCENT);
    }
    if (findings->components.is_app && !findings->components.leaks.count)
        say("No destroyed Activity, Fragment, View or Service is still held.");
}

void holders_print_text(const holders_findings *findings) {
    if (!console_page())
        holders_print_verdict(findings);
    say_other_suspects(findings);
    say_soft(findings);
    print_holders(findings);
    print_bitmaps(findings);
    print_tree(findings);
    print_classes(findings);
    print_paths(findings);
    say_assumptions(&findings->assumptions);
    if (stands_out(findings, 1))
        say_what_verbose_adds("the paths to the other large holders");
}
