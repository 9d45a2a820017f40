#include "plots/page.h"

#include "plots/embedded.h"
#include "plots/gnuplot.h"

static void add_escaped(hs_page *page, const char *text, size_t length) {
    for (const char *next = text; next < text + length; next++)
        if (strchr("<>&\"'", *next))
            hs_text_printf(&page->html, "&#%d;", *next);
        else
            hs_text_add(&page->html, next, 1);
}

static void add_text(hs_page *page, const char *raw) {
    hs_text legible = {0};
    hs_text_add_legible(&legible, raw);
    add_escaped(page, hs_text_string(&legible), legible.count);
    hs_array_free(&legible);
}

// The bytes of the `command` or the flag that starts here; 0 if none does.
static size_t code_length(const char *text, const char *next) {
    bool is_quoted = *next == '`' || strncmp(next, "'heapsim ", strlen("'heapsim ")) == 0;
    const char *closing = is_quoted ? strchr(next + 1, *next) : NULL;
    if (closing)
        return (size_t)(closing + 1 - next);
    bool is_flag =
        (next == text || next[-1] == ' ') && next[0] == '-' && (next[1] == 'X' || next[1] == '-');
    return is_flag ? strcspn(next, " ") : 0;
}

// Commands and flags are set as code, which the style sheet keeps from breaking at a hyphen.
static void add_prose(hs_page *page, const char *raw) {
    hs_text legible = {0};
    hs_text_add_legible(&legible, raw);
    const char *text = hs_text_string(&legible);
    for (const char *next = text; *next;) {
        size_t length = code_length(text, next), quote = *next != '-';
        if (!length) {
            add_escaped(page, next++, 1);
            continue;
        }
        hs_text_printf(&page->html, "<code>");
        add_escaped(page, next + quote, length - 2 * quote);
        hs_text_printf(&page->html, "</code>");
        next += length;
    }
    hs_array_free(&legible);
}

static void add_element(hs_page *page, const char *tag, const char *style, const char *text) {
    hs_text_printf(&page->html, *style ? "<%s class=\"%s\">" : "<%s%s>", tag, style);
    add_text(page, text);
    hs_text_printf(&page->html, "</%s>", tag);
}

void hs_page_start(hs_page *page, const char *title) {
    hs_text_printf(&page->html, HS_PAGE_DOCTYPE
                   "\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                   "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                   "<meta http-equiv=\"Content-Security-Policy\" "
                   "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'; "
                   "script-src 'unsafe-inline'\">\n"
                   "<link rel=\"icon\" href=\"data:,\">\n");
    add_element(page, "title", "", title);
    hs_text_printf(&page->html, "\n<style>\n%s</style>\n</head>\n<body>\n",
                   hs_embedded_content("page", ".css"));
}

static void insert_contents(hs_page *page) {
    if (!page->contents.count)
        return;
    hs_text rest = {0};
    hs_text_printf(&rest, "%s", page->html.items + page->contents_offset);
    page->html.count = page->contents_offset;
    hs_text_printf(&page->html, "<nav aria-label=\"Contents\"><ol>\n%s</ol></nav>\n%s",
                   page->contents.items, rest.items);
    hs_array_free(&rest);
    hs_array_free(&page->contents);
}

void hs_page_finish(hs_page *page) {
    insert_contents(page);
    hs_text_printf(&page->html,
                   "<footer>heapsim " HEAPSIM_VERSION
                   "</footer>\n<script>\n%s</script>\n</body>\n</html>\n",
                   hs_embedded_content("page", ".js"));
}

static void add_section(hs_page *page, const char *heading) {
    if (!page->contents.count)
        page->contents_offset = page->html.count;
    hs_text_printf(&page->html, "<h2 id=\"s%zu\">", ++page->section_count);
    size_t start = page->html.count;
    add_text(page, heading);
    hs_text_printf(&page->contents, "<li><a href=\"#s%zu\">%s</a></li>\n", page->section_count,
                   page->html.items + start);
    hs_text_printf(&page->html, "</h2>");
}

void hs_page_heading(hs_page *page, unsigned level, const char *text) {
    if (level == 1)
        insert_contents(page);
    if (level == 2)
        add_section(page, text);
    else
        add_element(page, hs_plot_name("h%zu", level).text, "", text);
    hs_text_add(&page->html, "\n", 1);
}

void hs_page_open_box(hs_page *page, const char *style) {
    hs_text_printf(&page->html, "<div class=\"%s\">\n", style);
}

void hs_page_close_box(hs_page *page) {
    hs_text_printf(&page->html, "</div>\n");
}

void hs_page_fold(hs_page *page, const char *summary, const hs_notes *entries) {
    hs_text_printf(&page->html, "<details>");
    add_element(page, "summary", "", summary);
    for (size_t i = 0; i < entries->count; i++)
        hs_page_entry(page, "•", entries->items[i]);
    hs_text_printf(&page->html, "</details>\n");
}

void hs_page_paragraph(hs_page *page, const char *style, const char *text) {
    hs_text_printf(&page->html, *style ? "<p class=\"%s\">" : "<p>%s", style);
    add_prose(page, text);
    hs_text_printf(&page->html, "</p>\n");
}

void hs_page_entry(hs_page *page, const char *label, const char *text) {
    hs_text_printf(&page->html, "<div class=\"entry\">");
    add_element(page, "b", strlen(label) > strlen("•") ? "label" : "", label);
    hs_text_printf(&page->html, "<span>");
    add_prose(page, text);
    hs_text_printf(&page->html, "</span></div>\n");
}

void hs_page_table(hs_page *page, const char *const *columns, size_t column_count,
                   char *const *cells, size_t cell_count) {
    hs_text_printf(&page->html, "<div class=\"wide\"><table>\n");
    for (size_t i = 0; i < cell_count; i++) {
        size_t column = i % column_count;
        hs_text_printf(&page->html, "%s", column ? "" : "<tr>");
        add_element(page, i < column_count ? "th" : "td", *columns[column] == '>' ? "number" : "",
                    cells[i]);
        hs_text_printf(&page->html, "%s", column + 1 < column_count ? "" : "</tr>\n");
    }
    hs_text_printf(&page->html, "</table></div>\n");
}

// As an image, an SVG keeps its ids to itself and can run nothing.
bool hs_page_figure(hs_page *page, const hs_plot *plot, const char *caption, hs_error *error) {
    hs_text script = {0}, svg = {0};
    hs_plot_page_script(plot, &script);
    bool is_drawn = hs_gnuplot_run(&script, &svg, error);
    hs_array_free(&script);
    hs_text_printf(&page->html, "<figure");
    const char *svg_end = strstr(hs_text_string(&svg), "</svg>");
    const char *chart = svg_end ? strstr(svg_end, "axis\t") : NULL;
    if (chart) {
        hs_text_printf(&page->html, " data-chart=\"");
        add_escaped(page, chart, strlen(chart));
        hs_text_printf(&page->html, "\"");
        svg.count = (size_t)(chart - svg.items);
    }
    hs_text_printf(&page->html, "><div class=\"wide\"><img alt=\"");
    add_text(page, caption);
    hs_text_printf(&page->html, "\" src=\"data:image/svg+xml,");
    for (size_t i = 0; i < svg.count; i++) {
        unsigned char byte = (unsigned char)svg.items[i];
        if (byte < ' ' || byte > '~' || strchr("%#\"<>&", byte))
            hs_text_printf(&page->html, "%%%02X", byte);
        else
            hs_text_add(&page->html, &byte, 1);
    }
    hs_text_printf(&page->html, "\"></div>");
    add_element(page, "figcaption", "", caption);
    hs_text_printf(&page->html, "</figure>\n");
    hs_array_free(&svg);
    return is_drawn;
}
