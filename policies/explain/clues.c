#include "policies/explain/clues.h"

#include "sim/base/arithmetic.h"
#include "sim/collection.h"

enum { LINES_UNDER_HEADING = 4, WORD_BYTES = 8 };

// The columns of `dumpsys meminfo` end with Heap Size, Heap Alloc and Heap Free.
#define ALLOCATED "(?:\\s++\\d++){3,}?\\s++#\\s++\\d++$"
// Gradle's flags may carry those of the Kotlin daemon, which is another JVM.
#define OWN_XMX "(?<!jvm\\.options.|jvm\\.options..|jvm\\.options...)-Xmx"
#define LAST_XMX OWN_XMX "#(?!.*" OWN_XMX "\\d)"
#define KOTLIN_ARGUMENTS "\\W*+kotlin\\.daemon\\.jvmargs"

static const hs_clue_row CLUES[] = {
    // What the VM says of itself outranks what it was asked for.
    {HS_CLUE_HEAP_LIMIT, "\\bMaxHeapSize\\s++:?= #", .source = "MaxHeapSize in the text"},
    {HS_CLUE_HEAP_LIMIT, "(?<!soft\\s)Max Capacity: #", .source = "the JVM's own report"},
    {HS_CLUE_HEAP_LIMIT, "Memory: .{1,99} up to # bytes",
     .source = "the Memory line of the report"},
    {HS_CLUE_HEAP_LIMIT, "max heap space is '#", .source = "Gradle's message"},
    {HS_CLUE_HEAP_LIMIT, "\\b_JAVA_OPTIONS.*" LAST_XMX,
     .source = "-Xmx in _JAVA_OPTIONS, which overrides the command line"},
    {HS_CLUE_HEAP_LIMIT,
     "^(?!.*Picked up JAVA_TOOL|" KOTLIN_ARGUMENTS ").*" LAST_XMX "|-XX:MaxHeapSize=#",
     .source = "-Xmx in the text"},
    {HS_CLUE_HEAP_LIMIT, "Picked up JAVA_TOOL.*" LAST_XMX, .source = "-Xmx in JAVA_TOOL_OPTIONS"},
    {HS_CLUE_KOTLIN_LIMIT, "^" KOTLIN_ARGUMENTS ".*-Xmx#", .source = "kotlin.daemon.jvmargs"},
    {HS_CLUE_KOTLIN_LIMIT, "kotlin\\.daemon\\.jvm\\.options.{1,3}-Xmx#",
     .source = "kotlin.daemon.jvm.options"},
    {HS_CLUE_HEAP_PERCENT, "MaxRAMPercentage :?= (\\d++)", .source = "-XX:MaxRAMPercentage"},

    {HS_CLUE_CONTAINER_LIMIT, "memory: usage \\S++ limit #", .source = "the kernel's report"},
    {HS_CLUE_CONTAINER_LIMIT, "memory_limit_in_bytes: # k", .source = "the JVM's report",
     .unit_bytes = HS_KIB},
    {HS_CLUE_CONTAINER_LIMIT,
     "(?:memory_limit_in_bytes|mem_limit|(?-i:\"Memory\")):\\W*+#(?<=\\d{7}|\\D)",
     .source = "the container's settings"},
    {HS_CLUE_CONTAINER_LIMIT, "(?:docker|podman) run\\b.*\\s(?:-m|--memory)[=\\s]?#",
     .source = "the command that ran the container"},
    // To Kubernetes, 512M is decimal and 512Mi binary. It prints 1.2Gi in thousandths of a byte.
    {HS_CLUE_CONTAINER_LIMIT, "\\bmemory\\W++(\\d{7,})\\d{3}m\\b",
     .source = "the container's limits", .under = HS_CLUE_LIMITS_HEADING},
    {HS_CLUE_CONTAINER_LIMIT, "\\bmemory\\W++(\\d++)M\\b", .source = "the container's limits",
     .unit_bytes = 1000000, .under = HS_CLUE_LIMITS_HEADING},
    {HS_CLUE_CONTAINER_LIMIT, "\\bmemory\\W++(\\d++)G\\b", .source = "the container's limits",
     .unit_bytes = 1000000000, .under = HS_CLUE_LIMITS_HEADING},
    {HS_CLUE_CONTAINER_LIMIT, "\\bmemory\\W++#", .source = "the container's limits",
     .under = HS_CLUE_LIMITS_HEADING},
    {HS_CLUE_CONTAINER_LIMIT,
     "\\blimits?\\W[^{}]{0,30}\\{?[^{}]{0,30}\\bmemory\\W++#(?<=i)|"
     "\\bmemory limit(?: of| is|:|=) #(?<=[KMGBi])",
     .source = "the memory limit in the text"},
    {HS_CLUE_LIMITS_HEADING, .wording = "^\\W*+limits\\W*+$"},
    {HS_CLUE_KILLED_CONTAINER, .wording = "^(?-i:Reason): OOMKilled|^(?-i:Exit Code): 137$"},

    {HS_CLUE_METASPACE_LIMIT, "max metaspace is '#", .source = "Gradle's message"},
    {HS_CLUE_METASPACE_LIMIT, "MaxMetaspaceSize :?= #",
     .source = "-XX:MaxMetaspaceSize in the text"},
    {HS_CLUE_CLASS_SPACE_LIMIT, "CompressedClassSpaceSize :?= #",
     .source = "-XX:CompressedClassSpaceSize in the text"},
    {HS_CLUE_PERMANENT_LIMIT, "MaxPermSize :?= #", .source = "-XX:MaxPermSize in the text"},
    {HS_CLUE_DIRECT_LIMIT, "MaxDirectMemorySize :?= #",
     .source = "-XX:MaxDirectMemorySize in the text"},
    {HS_CLUE_RESIDENT, .wording = "anon-rss:#"},
    {HS_CLUE_MACHINE_MEMORY, .wording = "^Memory: \\d++k page, (?:system-wide )?physical #"},
    {HS_CLUE_LOCKED_REQUEST, "GCLocker too often allocating # words", .unit_bytes = WORD_BYTES},
    {HS_CLUE_DALVIK_TARGET, "Clamp target GC heap from (\\d++)\\.(\\d{3})MB", .unit_bytes = HS_MIB},

    {HS_CLUE_APP_JAVA_HEAP, "^Dalvik(?: Heap)?" ALLOCATED, .unit_bytes = HS_KIB},
    {HS_CLUE_APP_JAVA_HEAP, "^Java Heap: (\\d++)(?:\\s++\\d++)?$", .unit_bytes = HS_KIB},
    {HS_CLUE_APP_NATIVE_HEAP, "^Native(?: Heap)?" ALLOCATED, .unit_bytes = HS_KIB},
    {HS_CLUE_APP_NATIVE_HEAP, "^Native Heap: (\\d++)(?:\\s++\\d++)?$", .unit_bytes = HS_KIB},
    {HS_CLUE_APP_GRAPHICS, "^Graphics: (\\d++)(?:\\s++\\d++)?$", .unit_bytes = HS_KIB},
    {HS_CLUE_APP_TOTAL, "^(?-i:TOTAL)(?: PSS)?:?\\s++(\\d++)(?:\\s|$)", .unit_bytes = HS_KIB},

    {HS_CLUE_OPENJ9, .wording = "JVMDUMP\\d|OpenJ9 VM|IBM J9 VM"},
    {HS_CLUE_32_BIT, .wording =
                         "Program Files \\(x86\\).{1,60}java(?:w?\\.exe)?\\b|"
                         "HotSpot\\(TM\\) (?:Client|Server) VM|(?:windows|linux)-x86\\b(?!_)"},
    {HS_CLUE_DUMP_WRITTEN, .wording = "Heap dump file created|Heap dump written to"},
    {HS_CLUE_OTHER_KILLER, "Liveness probe failed|failed liveness probe",
     .source = "a liveness probe failed, after which Kubernetes sends that signal"},
    {HS_CLUE_OTHER_KILLER, "OOMKilled\\W++false",
     .source = "the container's runtime saw no kill at its memory limit"},
    {0},
};

static bool is_in_place(const hs_clues *clues, const hs_clue_row *row, uint64_t line) {
    const hs_clue *heading = &clues->of[row->under];
    return !row->under || (heading->row && line - heading->line <= LINES_UNDER_HEADING);
}

// A pod has limits for each container. `kubectl describe` gives those of the killed one next after
// the kill; elsewhere, limits that differ settle nothing.
static void choose_container(const hs_clues *clues, hs_clue *held, hs_clue next) {
    const hs_clue *kill = &clues->of[HS_CLUE_KILLED_CONTAINER];
    if (kill->row && held->line < kill->line)
        *held = next;
    else if (!kill->row && held->figure != next.figure)
        held->figure = 0;
}

static void take_rows(hs_clues *clues, const hs_clue_row *row, hs_message *message, uint64_t line) {
    for (; row->wording; row++) {
        hs_clue *clue = &clues->of[row->kind];
        bool is_other_container = row->under && clue->row && clue->row->under;
        if ((clue->row && clue->row < row && !is_other_container) ||
            !is_in_place(clues, row, line) || !hs_message_has(message, row->wording))
            continue;
        uint64_t figure = hs_message_group(message, 1), unit = hs_max(row->unit_bytes, 1);
        // The JVM prints an absent limit as the largest number that it has.
        bool has_figure = figure < HS_UNKNOWN / unit;
        uint64_t thousandths = hs_message_group(message, 2);
        uint64_t part = has_figure && thousandths < 1000 ? thousandths * unit / 1000 : 0;
        hs_clue next = {row, line, has_figure ? figure * unit + part : 0};
        if (is_other_container)
            choose_container(clues, clue, next);
        else if (has_figure || row->kind >= HS_CLUE_LIMITS_HEADING)
            *clue = next;
        // A heading has one limit under it.
        if (row->under)
            clues->of[row->under] = (hs_clue){0};
    }
}

const hs_clue *hs_heap_limit_clue(const hs_clues *clues) {
    bool is_kotlin = clues->of[HS_CLUE_LAUNCHER].row == &hs_launchers[0];
    return &clues->of[is_kotlin && clues->of[HS_CLUE_KOTLIN_LIMIT].row ? HS_CLUE_KOTLIN_LIMIT
                                                                       : HS_CLUE_HEAP_LIMIT];
}

void hs_clues_take(hs_clues *clues, hs_message *message, uint64_t line) {
    // A setting that is commented out.
    if (hs_message_has(message, "^\\x23++ (?:-X|(?:export\\s)?[\\w.]++=)"))
        return;
    if (hs_message_has(message, "^\\W*+(?:requests|reservations)\\W*+$"))
        clues->of[HS_CLUE_LIMITS_HEADING] = (hs_clue){0};
    take_rows(clues, CLUES, message, line);
    take_rows(clues, hs_launchers, message, line);
}
