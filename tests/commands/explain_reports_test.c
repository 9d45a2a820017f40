// heapsim explain on what surrounds an error: crash files, tools' messages, stack traces,
// snapshots. The texts are in the tools' own formats, and each figure expected follows from them by
// arithmetic.
#include <stdlib.h>
#include <string.h>

#include "sim/base/array.h"
#include "tests/support/support.h"

#define HEAP_SPACE "java.lang.OutOfMemoryError: Java heap space\n"
#define GRADLE_2G_KOTLIN_6G "org.gradle.jvmargs=-Xmx2g\nkotlin.daemon.jvmargs=-Xms1g -Xmx6g\n"
#define ERROR(words) "java.lang.OutOfMemoryError: " words

typedef struct {
    const char *text;
    const char *cause; // Of its one failure; NULL if it has none.
    const char *words; // Somewhere in the answer.
} report;

static void assert_reports(const report *reports, size_t count) {
    for (const report *one = reports; one < reports + count; one++) {
        json_t *answer = run_json("heapsim explain --json %s", scratch_file("pasted", one->text));
        char *whole = json_dumps(answer, 0);
        size_t failure_count = json_array_size(json_at(answer, "failures"));
        if (failure_count != (one->cause != NULL) || !strstr(whole, one->words) ||
            (one->cause && strcmp(string_at(answer, "failures.0.cause"), one->cause) != 0))
            fail_msg("expected %s and '%s' for:\n%s\n%s", one->cause ? one->cause : "no failure",
                     one->words, one->text, whole);
        free(whole);
    }
}

static void the_name_of_an_error_is_no_error(void **state) {
    (void)state;
    static const report REPORTS[] = {
        {"  51:    12    480  java.lang.OutOfMemoryError (java.base@17.0.15)\n", NULL, ""},
        {"\"OOMKilled\": false,\n\"ExitCode\": 0,\n", NULL, ""},
        {"[0.01s][info][class,load] java.lang.OutOfMemoryError source: shared objects file\n", NULL,
         ""},
        {"[Loaded java.lang.OutOfMemoryError from /jre/lib/rt.jar]\n", NULL, ""},
        {"} catch (java.lang.OutOfMemoryError e) {\n", NULL, ""},
        {"How much Java heap space do we need?\n- PermGen space\nMetaspace:\n", NULL, ""},
        {"-XX:-UseGCOverheadLimit -XX:+ExitOnOutOfMemoryError\nexit code 1370\n", NULL, ""},
        {"$ grep -c 'java.lang.OutOfMemoryError: Java heap space' app.log\n0\n", NULL, ""},
        {"It was not OOMKilled, and there is no java.lang.OutOfMemoryError.\n", NULL, ""},
        {"- alert: PodOOMKilled\n  expr: last_reason{reason=\"OOMKilled\"} == 1\n", NULL, ""},
        {"NAME  EXIT  OOMKilled\napp   0     false\n", NULL, ""},
        {"\"java.lang.OutOfMemoryError\",\"360\",\"9\"\n", NULL, ""},
        {"|  |--java.lang.OutOfMemoryError/null\n", NULL, ""},
        {"-Xdump:heap:events=systhrow,filter=java.lang.OutOfMemoryError\n", NULL, ""},
        {"SuccessExitStatus=137 143\n", NULL, ""},
        {"CodeCache\nMetaspace\nCompressed Class Space\nG1 Eden Space\n", NULL, ""},
        {"CodeCache is full\nThe pool is full\n", NULL, "is full.\""},
        {"$ grep OutOfMemoryError app.log\n" HEAP_SPACE, "unknown", ""},
        {"$ dmesg | grep 'Out of memory:'\nOut of memory: Killed process 7 (java)\n", "not-heap",
         "\"line\": 2"},
        {"* What went wrong:\nMetaspace\n", "not-heap", "org.gradle.jvmargs"},
    };
    assert_reports(REPORTS, HS_LENGTH(REPORTS));
}

#define CRASH "#  fatal error: OutOfMemory encountered: Java heap space\n"
#define GENERATIONS(young, old, used)                                                              \
    " " young " total 14784K, used 13183K [0xfd000000, 0xfe000000, 0xfe000000)\n"                  \
    "  eden space 13184K,  99% used [0xfd000000, 0xfdcdffe0, 0xfdce0000)\n"                        \
    " " old " total 32768K, used " used " [0xfe000000, 0x100000000, 0x100000000)\n"

static void a_printed_heap_settles_an_error_if_it_is_full(void **state) {
    (void)state;
    static const report REPORTS[] = {
        {CRASH "Command Line: -Xmx48m\n garbage-first heap   total 49152K, used 47449K [0x0\n"
               "  region size 1024K, 0 young (0K), 0 survivors (0K)\n",
         "full", "\"limit_bytes\": 50331648"},
        {CRASH " garbage-first heap   total reserved 49152K, committed 49152K, used 48478K [0x0\n",
         "full", "47.3 MiB in use"},
        {CRASH GENERATIONS("DefNew", "Tenured", "32767K"), "full", "heapsim holders"},
        {CRASH GENERATIONS("par new generation", "concurrent mark-sweep generation", "32767K"),
         "full", "44.9 MiB in use"},
        {CRASH GENERATIONS("PSYoungGen", "ParOldGen", "9000K"), "unknown", "27% full"},
        {CRASH " ZHeap           used 48M, capacity 48M, max capacity 48M\n", "full", "48 MiB"},
        {CRASH " 49152K max, 49152K soft max, 49152K committed, 46837K used\n class space\n",
         "full", "45.7 MiB"},
        // Free, total and largest. The last -Xmx is in force, whatever the user meant.
        {HEAP_SPACE "Memory: 6291456 bytes (6 MiB) / 2147483648 bytes (2048 MiB) up to 2147483648 "
                    "bytes (2048 MiB)\nJVM Flags: 2 total; -Xmx10G -Xmx2G\n",
         "full", "\"limit_bytes\": 2147483648"},
        {HEAP_SPACE "Memory: 6291456 bytes (6 MB) / 1073741824 bytes (1024 MB) up to 4294967296 "
                    "bytes (4096 MB)\n",
         "unknown", "24.9%"},
    };
    assert_reports(REPORTS, HS_LENGTH(REPORTS));
}

#define LOCKED                                                                                     \
    "[warning][gc,alloc] w: Retried waiting for GCLocker too often allocating 393218 words\n"

static void the_lines_before_an_error_are_used(void **state) {
    (void)state;
    static const report REPORTS[] = {
        {"[0.8s][info][gc] GC(5) Pause Young (Normal) (GCLocker Initiated GC) 60M->8M(64M) "
         "0.5ms\n" LOCKED HEAP_SPACE,
         "sizing-rule", "\"request_bytes\": 3145744"},
        {LOCKED HEAP_SPACE, "unknown", "GCLockerRetryAllocationCount"},
        {"JVMDUMP039I Processing dump event \"systhrow\", detail \"java/lang/OutOfMemoryError\"\n"
         "JVMDUMP010I Heap dump written to /d/heapdump.1.phd\n" HEAP_SPACE,
         "unknown", "OpenJ9 has written"},
        {HEAP_SPACE "Dumping heap to a.hprof ...\nHeap dump file created [9 bytes in 1 secs]\n",
         "unknown", "has written a heap dump"},
        {"GC(4) Pause Full (Allocation Failure) 30M->30M(30M) 3.6ms\n"
         "GC(5) Pause Full (Allocation Failure) 30M->30M(30M) 8.9ms\n"
         "GC(6) Pause Full (Allocation Failure) 30M->0M(30M) 6.9ms\n",
         "full", "soft references and nothing failed"},
        {"<verbosegc>\n<af-start totalBytesRequested=\"32\" />\n<gc-end type=\"global\">\n"
         "<mem-info free=\"7340032\" total=\"268435456\" />\n</gc-end>\n"
         "<warning details=\"excessive gc activity detected, will fail on allocate\" />\n"
         "<af-end success=\"false\" />\n",
         "overhead-limit", "excessive GC"},
    };
    assert_reports(REPORTS, HS_LENGTH(REPORTS));
}

static void limits_outside_the_heap_get_their_own_figures(void **state) {
    (void)state;
    static const report REPORTS[] = {
        {ERROR("Cannot reserve 4194304 bytes of direct buffer memory (allocated: 1069547520, "
               "limit: 1073741824)"),
         "not-heap", "99.6% of the limit of 1 GiB"},
        {"OutOfDirectMemoryError: failed to allocate 16777216 byte(s) of direct memory (used: 9, "
         "max: 10)",
         "not-heap", "\"request_bytes\": 16777216"},
        {"java -Xmx4g -XX:MaxMetaspaceSize=256m\n" ERROR("Metaspace"), "not-heap",
         "\"limit_bytes\": 268435456"},
        {"warning: INFO: os::commit_memory(0x00007f, 262144, 0) failed; error='x' (errno=12)\n#\n"
         "# There is insufficient memory for the Java Runtime Environment to continue.\n"
         "# Native memory allocation (mmap) failed to map 262144 bytes for committing memory.\n"
         "#  Out of Memory Error (os_linux.cpp:2749), pid=2\nCommand Line: -Xmx8g\n"
         "Memory: 4k page, physical 4194304k(9k free), swap 0k(0k free)\n",
         "not-heap", "machine has 4 GiB, and the heap may take 8 GiB"},
        {"C:\\Program Files (x86)\\Java\\jre\\bin\\java.exe -Xmx2g\n"
         "Could not reserve enough space for 2097152KB object heap\n",
         "not-heap", "2 GiB. This is a 32-bit Java"},
        {"JVMJ9VM015W Initialization error for library j9gc29(2): Failed to instantiate heap",
         "not-heap", "OpenJ9"},
        {ERROR("Required length exceeds implementation limit"), "not-heap", "2^31"},
        {ERROR("Requested string length exceeds VM limit"), "not-heap", "2^31"},
        {ERROR("Overflow: String length out of range"), "not-heap", "2^31"},
        {ERROR("UTF16 String size is 1073741824, should be less than 1073741823"), "not-heap",
         "2^31"},
        {ERROR("Unable to allocate 1099511627776 bytes"), "not-heap", "1 TiB"},
        {"Picked up _JAVA_OPTIONS: -Xmx512M\nInitial heap size set to a larger value than the "
         "maximum heap size\n",
         "not-heap", "\"limit_bytes\": 536870912"},
        {"Invalid maximum heap size: -Xmx4g\nThe specified size exceeds the maximum representable "
         "size.\n",
         "not-heap", "64-bit"},
        {"E/CursorWindow: Could not allocate CursorWindow 'a' of size 2097152", "not-heap",
         "Close every"},
        {ERROR("C heap space"), "not-heap", "system refused"},
        {ERROR("Map failed"), "not-heap", "max_map_count"},
        {"java.lang.VirtualMachineError: Out of space in CodeCache for adapters", "not-heap",
         "ReservedCode"},
        {"[warning][os,thread] Failed to start thread \"a\" - pthread_create failed (EAGAIN)",
         "not-heap", "thread"},
    };
    assert_reports(REPORTS, HS_LENGTH(REPORTS));
}

#define KILLED "Last State: Terminated\n  Reason: OOMKilled\n  Exit Code: 137\n"
#define RESOURCES(limit) "Limits:\n  cpu: 1\n  memory: " limit "\nRequests:\n  memory: 256Mi\n"

static void a_kill_weighs_the_heap_against_its_container(void **state) {
    (void)state;
    static const report REPORTS[] = {
        {KILLED RESOURCES("2Gi") "JAVA_OPTS: -Xmx1792m\n", "not-heap", "leaves 256 MiB"},
        {KILLED RESOURCES("2Gi") "JAVA_OPTS: -Xmx1792m\n", "not-heap", "-Xmx1536m"},
        {KILLED RESOURCES("1.125Gi") "-Xmx1g\n", "not-heap", "leaves 128 MiB"},
        {RESOURCES("9G") KILLED RESOURCES("4Gi") "-Xmx3g\n" RESOURCES("1Gi"), "not-heap",
         "leaves 1 GiB"},
        {RESOURCES("4Gi") "-Xmx3g\n" RESOURCES("1Gi") "reason: OOMKilled\n", "not-heap",
         "only the limits of the container"},
        {"run.sh: line 5:     7 Killed      /usr/bin/java -Xmx4g -jar a.jar\n", "not-heap",
         "SIGKILL"},
        {"a.service: Main process exited, code=killed, status=9/KILL\n", "not-heap", "SIGKILL"},
        {"The command 'mvn package' returned a non-zero code: 137\n", "not-heap", "SIGKILL"},
        {"heroku[web.1]: Error R14 (Memory quota exceeded)\n", NULL, "swapped"},
        {KILLED RESOURCES("1288490188800m") "-Xmx1g\n", "not-heap", "\"limit_bytes\": 1288490188,"},
        {KILLED RESOURCES("2Gi") "-Xmx1g\n## -Xmx4g\n#JAVA_OPTS=-Xmx8g\n", "not-heap",
         "leaves 1 GiB"},
        {"\"reason\": \"OOMKilled\"\n\"limits\": {\n \"memory\": \"3Gi\"\n},\n"
         "\"requests\": {\n \"memory\": \"1Gi\"\n}\n-Xmx2g\n",
         "not-heap", "leaves 1 GiB"},
        {"It was not OOMKilled, but the exit code is 137.\n", "not-heap", "SIGKILL"},
        {KILLED RESOURCES("2G") "-Xmx2g\n", "not-heap", "leaves nothing"},
        {KILLED RESOURCES("4Gi") "-XX:MaxRAMPercentage=25.0\n", "not-heap", "at least half"},
        {"\"exitCode\": 137,\n\"reason\": \"OOMKilled\"\n", "not-heap", "The kernel killed"},
        {"docker run -m 512m app java -Xmx512m\napp exited with code 137\n", "not-heap",
         "100% of the limit"},
        {"\"OOMKilled\": false,\n\"ExitCode\": 137,\n", "not-heap", "may not be the cause"},
        {"java invoked oom-killer: order=0\nmemory: usage 524288kB, limit 524288kB, failcnt 9\n"
         "Memory cgroup out of memory: Killed process 7 (java) total-vm:9kB, anon-rss:512000kB\n",
         "not-heap", "held 500 MiB"},
        {"Memory limit of 512 MiB exceeded with 640 MiB used.", "not-heap", "125.0%"},
        {"slurmstepd: error: Detected 1 oom-kill event(s) in step 9.batch cgroup.", "not-heap",
         "kernel"},
        {"Out of memory: Kill process 7 (java) score 497 or sacrifice child\n", "not-heap",
         "kernel"},
        {"The node was low on resource: memory. Container a was using 3Gi, which exceeds its "
         "request of 2Gi.",
         "not-heap", "150.0%"},
        {"Container killed by YARN for exceeding memory limits. 9.3 GB of 9 GB physical memory "
         "used. Consider boosting spark.yarn.executor.memoryOverhead.",
         "not-heap", "103.3%"},
        {"Container [pid=1] is running beyond virtual memory limits. Current usage: 90 MB of 1 GB "
         "physical memory used; 4.2 GB of 2.1 GB virtual memory used. Killing container.",
         "not-heap", "200.0%"},
    };
    assert_reports(REPORTS, HS_LENGTH(REPORTS));
}

static void a_tool_is_understood_and_its_setting_named(void **state) {
    (void)state;
    static const report REPORTS[] = {
        {"The Daemon will expire after the build after running out of JVM Metaspace.\nThe "
         "currently "
         "configured max heap space is '2 GiB' and the configured max metaspace is '384 MiB'.\n",
         "not-heap", "\"limit_bytes\": 402653184"},
        {"Expiring Daemon because JVM heap space is exhausted\n", "overhead-limit",
         "org.gradle.jvmargs"},
        {"Gradle build daemon has been stopped: since the JVM garbage collector is thrashing",
         "overhead-limit", "Gradle"},
        {"Gradle build daemon disappeared unexpectedly (it may have been killed)", "unknown",
         "dmesg"},
        {"> Not enough memory to run compilation. Try to increase it via 'gradle.properties':\n"
         "  kotlin.daemon.jvmargs=-Xmx<size>\n",
         "unknown", "The Kotlin daemon takes"},
        {"Execution failed for task ':app:dex'.\n> Java heap space\n", "unknown",
         "gradle.properties"},
        {"> Task :app:compileDebugKotlin FAILED\ne: " HEAP_SPACE, "unknown",
         "The Kotlin daemon takes"},
        {GRADLE_2G_KOTLIN_6G "Expiring Daemon because JVM heap space is exhausted\n",
         "overhead-limit", "\"limit_bytes\": 2147483648"},
        {GRADLE_2G_KOTLIN_6G "> Task :app:dex FAILED\n" HEAP_SPACE, "unknown", "Gradle takes"},
        {GRADLE_2G_KOTLIN_6G "> Task :app:compileKotlin FAILED\n" HEAP_SPACE, "unknown",
         "\"limit_bytes\": 6442450944"},
        {"org.gradle.jvmargs=-Xmx2g -Dkotlin.daemon.jvm.options\\=\"-Xmx6g\"\n" HEAP_SPACE,
         "unknown", "\"limit_bytes\": 2147483648"},
        {"org.gradle.jvmargs=-Dkotlin.daemon.jvm.options=-Xmx6g -Xmx2g\n> Task :app:compileKotlin "
         "FAILED\n" HEAP_SPACE,
         "unknown", "\"limit_bytes\": 6442450944"},
        {"Gradle Test Executor 3 > failed\n" HEAP_SPACE, "unknown", "maxHeapSize"},
        {"[ERROR] Java heap space -> [Help 1]\n", "unknown", "MAVEN_OPTS"},
        {"[ERROR] There was an error in the forked process\n[ERROR] Java heap space\n", "unknown",
         "argLine"},
        {"CircuitBreakingException: [parent] Data too large, data for [<http_request>] would be "
         "[1000/1kb], which is larger than the limit of [950/950b], real usage: [760/760b], new "
         "bytes reserved: [240/240b]",
         "sizing-rule", "80.0%"},
        {"Lost task 1.0: SparkOutOfMemoryError: Unable to acquire 65536 bytes of memory, got 0",
         "sizing-rule", "spark.executor.memory"},
        {"Total size of serialized results of 9 tasks (2.0 GiB) is bigger than "
         "spark.driver.maxResultSize (1024.0 MiB)",
         "sizing-rule", "200.0%"},
        {"Query exceeded per-node memory limit of 1GB [Allocated: 1023MB]", "sizing-rule",
         "jvm.config"},
        {ERROR("Not enough memory to build and broadcast the table"), "unknown", "autoBroadcast"},
    };
    assert_reports(REPORTS, HS_LENGTH(REPORTS));
}

#define AT(method) "\tat " method "(Some.java:1)\n"
#define DOUBLING AT("java.util.Arrays.copyOf") AT("java.io.ByteArrayOutputStream.grow")
#define ART(request)                                                                               \
    ERROR("Failed to allocate a " #request " byte allocation with 8 free bytes and 8B until "      \
          "OOM\n")

static void the_top_frames_say_what_was_asked_for(void **state) {
    (void)state;
    static const report REPORTS[] = {
        {HEAP_SPACE AT("java.nio.ByteBuffer.allocate")
             AT("org.apache.kafka.common.network.NetworkReceive.readFrom"),
         "unknown", "security.protocol"},
        {HEAP_SPACE "Retrying.\n" HEAP_SPACE DOUBLING, "unknown", "doubling"},
        {"{\"trace\":\"" ERROR(
             "Java heap space\\n\\tat java.nio.file.Files.readAllBytes(F.java:1)\"}"),
         "unknown", "whole input"},
        {"java.lang.OutOfMemoryError\n" AT("java.io.ByteArrayOutputStream.hugeCapacity"),
         "not-heap", "2^31"},
        {ERROR("null\n") AT("sun.misc.Unsafe.allocateMemory"), "not-heap", "system refused"},
        {ART(9000000) DOUBLING, "full", "doubling"},
        {ART(32) DOUBLING, "full", "that is left.\""},
        {ART(1936941432), "full", "size itself is the fault"},
    };
    assert_reports(REPORTS, HS_LENGTH(REPORTS));
}

static void snapshots_and_warnings_are_put_into_words(void **state) {
    (void)state;
    static const report REPORTS[] = {
        {" num  #instances  #bytes  class name\n   1:  1000  3145728  [B (java.base@17)\n"
         "   2:  10  524288  [La.B;\nTotal  2000  4194304\n",
         NULL, "byte[], 3 MiB (75%) in 1,000 objects; a.B[]"},
        {GENERATIONS("def new generation", "tenured generation", "16384K"), NULL, "50% full"},
        {"   MaxHeapSize = 104857600 (100.0MB)\nEden Space:\n   capacity = 20971520 (20.0MB)\n"
         "   used     = 0 (0.0MB)\nFrom Space:\n   capacity = 9 (0MB)\n   used = 9 (0MB)\n"
         "PS Old Generation\n   capacity = 62914560 (60.0MB)\n   used     = 41943040 (40.0MB)\n",
         NULL, "40 MiB in use, 50.0%"},
        {"  Native Heap 612400 612300 40 12 613900 655360 640000 15260\n"
         "  Dalvik Heap   9120   9000  8 90  10400  24576   8192 16276\n",
         NULL, "Java heap holds 8 MiB and the native heap 625 MiB"},
        {"  Java Heap:   204800\nNative Heap:    10240\n   Graphics:     1024\n", NULL,
         "the largest"},
        {"[402.1s][info][gc] Allocation Stall (a) 212.440ms\n[402.1s][info][gc] Allocation Stall "
         "(b) 1.0ms\n",
         NULL, "2 such lines"},
        {"[WARN ][o.e.m.j.JvmGcMonitorService] [gc][9] overhead, spent [2s] collecting in the last "
         "[2.1s]",
         NULL, "large share"},
        {"I/art: Clamp target GC heap from 527MB to 512MB\n", NULL, "near its limit"},
        {"I/lowmemorykiller: Kill 'a.b' (1), uid 2, oom_adj 900\n", NULL, "routinely"},
    };
    assert_reports(REPORTS, HS_LENGTH(REPORTS));
}

static void a_report_at_the_end_of_a_long_log_is_read(void **state) {
    (void)state;
    const char *crash =
        scratch_file("end", CRASH " ZHeap used 48M, capacity 48M, max capacity 48M\n");
    json_t *answer =
        run_json("{ yes 'java.lang.OutOfMemoryError: Metaspace' | head -n 30000; cat %s; } | "
                 "heapsim explain --json",
                 crash);
    assert_int_equal(json_array_size(json_at(answer, "failures")), 2);
    assert_int_equal(integer_at(answer, "failures.1.line"), 30001);
    assert_string_equal(string_at(answer, "failures.1.cause"), "full");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_name_of_an_error_is_no_error),
        cmocka_unit_test(a_printed_heap_settles_an_error_if_it_is_full),
        cmocka_unit_test(the_lines_before_an_error_are_used),
        cmocka_unit_test(limits_outside_the_heap_get_their_own_figures),
        cmocka_unit_test(a_kill_weighs_the_heap_against_its_container),
        cmocka_unit_test(a_tool_is_understood_and_its_setting_named),
        cmocka_unit_test(the_top_frames_say_what_was_asked_for),
        cmocka_unit_test(snapshots_and_warnings_are_put_into_words),
        cmocka_unit_test(a_report_at_the_end_of_a_long_log_is_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
