// The tools that start a JVM for their user, and where each takes its flags.
#include "policies/explain/clues.h"

#define LAUNCHER(words, place)                                                                     \
    { HS_CLUE_LAUNCHER, .wording = (words), .source = (place) }

// A tool that is started by another comes before it.
const hs_clue_row hs_launchers[] = {
    LAUNCHER("kotlin\\.daemon\\.jvmargs=-Xmx<|Kotlin (?:compile )?daemon\\b|"
             ":(?:compile|kapt|ksp)\\w*Kotlin\\w*+ FAILED|failed for task '[\\w:-]*Kotlin",
             "The Kotlin daemon takes its flags from kotlin.daemon.jvmargs in gradle.properties, "
             "and otherwise its heap from org.gradle.jvmargs."),
    LAUNCHER("Gradle Test Executor|thread \"Test worker",
             "Gradle runs tests in a JVM of their own, with 512 MiB by default: set maxHeapSize or "
             "jvmArgs on the test task. org.gradle.jvmargs does not reach it."),
    LAUNCHER("Gradle (?:build )?daemon|org\\.gradle\\.|\\bgradlew\\b|Expiring Daemon|Daemon will "
             "(?:expire|be stopped)|failed for task ':|^Task :\\w|What went wrong:|\\b[RD]8: java",
             "Gradle takes its daemon's flags from org.gradle.jvmargs in gradle.properties; one in "
             "~/.gradle overrides the project's."),
    LAUNCHER(
        "surefire(?:booter|\\.booter)|(?:surefire|failsafe)-plugin.*(?:fail|fork)|forked "
        "(?:VM|process)",
        "Maven runs tests in a JVM of their own: give it flags in <argLine> of the Surefire or "
        "Failsafe plugin. MAVEN_OPTS does not reach it."),
    LAUNCHER("org\\.apache\\.maven\\.|\\[Help 1\\]|\\] BUILD FAILURE|MAVEN_OPTS",
             "Maven takes its flags from MAVEN_OPTS or .mvn/jvm.config."),
    LAUNCHER("\\bat (?:xsbt|sbt)\\.|SBT_OPTS", "sbt takes its flags from .jvmopts or SBT_OPTS."),
    LAUNCHER(
        "Lost (?:executor|task) \\d|ExecutorLostFailure|Executor task launch|"
        "org\\.apache\\.spark\\.executor\\.|spark\\.(?:yarn\\.)?executor\\.memoryOverhead",
        "In Spark an executor's heap is spark.executor.memory, and the room beside it is "
        "spark.executor.memoryOverhead. In local mode both are the driver's: --driver-memory."),
    LAUNCHER("org\\.apache\\.spark\\.|pyspark|spark-submit",
             "In Spark the driver's heap is --driver-memory, which cannot be set from code that "
             "already runs in it, and an executor's is spark.executor.memory."),
    LAUNCHER("org\\.apache\\.flink\\.",
             "Flink works out the JVM's limits from taskmanager.memory.process.size and the other "
             "taskmanager.memory.* or jobmanager.memory.* settings."),
    LAUNCHER("hadoop\\.mapred\\.YarnChild|attempt_\\d++_\\d++_[mr]_|beyond (?:the "
             ")?\\W?(?:physical|virtual)",
             "Under YARN the container's size is mapreduce.map.memory.mb or "
             "mapreduce.reduce.memory.mb, with the heap in the matching java.opts; Tez has "
             "hive.tez.container.size, and Spark spark.executor.memoryOverhead."),
    LAUNCHER("org\\.logstash\\.|logstash-core",
             "Logstash takes its flags from config/jvm.options or LS_JAVA_OPTS."),
    LAUNCHER(
        "\\[o\\.[eo]\\.\\w\\.|(?:elasticsearch|opensearch)\\[|circuit_?breaking_?exception|"
        "Data too large|JvmGcMonitorService",
        "An Elasticsearch node takes its flags from a file in config/jvm.options.d/ or from "
        "ES_JAVA_OPTS (OpenSearch: OPENSEARCH_JAVA_OPTS). Keep the heap under half of its memory."),
    LAUNCHER(
        "\\bat kafka\\.(?:network|server|log|admin|tools)\\.|org\\.apache\\.kafka\\.connect\\.",
        "Kafka's scripts take the heap from KAFKA_HEAP_OPTS."),
    LAUNCHER("org\\.apache\\.cassandra\\.",
             "Cassandra takes its heap from conf/jvm-server.options or MAX_HEAP_SIZE."),
    LAUNCHER("org\\.apache\\.solr\\.(?!client)",
             "Solr takes its heap from SOLR_HEAP in solr.in.sh."),
    LAUNCHER("org\\.apache\\.jmeter\\.",
             "JMeter takes its heap from the variable HEAP or JVM_ARGS."),
    LAUNCHER("Minecraft Crash Report|\\bat net\\.minecraft\\.",
             "For Minecraft, set -Xmx once in the launcher's JVM arguments or memory setting; a "
             "server has it in its start script or user_jvm_args.txt."),
    LAUNCHER("\\bat com\\.intellij\\.",
             "In IntelliJ IDEA and Android Studio the IDE's own heap is under Help > Change Memory "
             "Settings."),
    LAUNCHER("org\\.eclipse\\.(?:core\\.internal|equinox\\.launcher)\\.",
             "Eclipse takes its flags from the lines after -vmargs in eclipse.ini."),
    LAUNCHER("org\\.jboss\\.as\\.",
             "WildFly takes its flags from JAVA_OPTS in bin/standalone.conf."),
    LAUNCHER("org\\.apache\\.catalina\\.startup\\.(?:Bootstrap|HostConfig)|CATALINA_|catalina\\.(?:"
             "out|base)",
             "Tomcat takes its flags from CATALINA_OPTS in bin/setenv.sh."),
    LAUNCHER("^(?:Last State|Restart Count):|\\bkubectl\\b|kubepods",
             "In Kubernetes the limit is resources.limits.memory, and the variable "
             "JAVA_TOOL_OPTIONS passes flags to the JVM."),
    {0},
};
