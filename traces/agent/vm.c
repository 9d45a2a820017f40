#include "traces/agent/vm.h"

#include <string.h>

#include "sim/base/arithmetic.h"

enum {
    PROBE_LENGTH = 256, // The largest object alignment, so no padding hides in such an array.
    LENGTH_FIELD_BYTES = 4,
    WORD_BYTES = 8,
    WIDEST_HEADER_BYTES = 16,
};

uint64_t hs_vm_object_bytes(hs_vm vm, jobject object) {
    jlong bytes = 0;
    JVMTI(vm, GetObjectSize, object, &bytes);
    return (uint64_t)bytes;
}

static uint32_t probe_bytes(hs_vm vm, jobject probe) {
    uint64_t bytes = hs_vm_object_bytes(vm, probe);
    JNI(vm, DeleteLocalRef, probe);
    return (uint32_t)bytes;
}

// Flags, ergonomics and the JDK version all bear on the layout, so it is measured.
static hs_layout probe_layout(hs_vm vm) {
    uint32_t empty_bytes = probe_bytes(vm, JNI(vm, NewByteArray, 0)), next_bytes, padding = 0;
    while ((next_bytes = probe_bytes(vm, JNI(vm, NewByteArray, (jsize)padding + 1))) == empty_bytes)
        padding++;
    jclass object_class = JNI(vm, FindClass, "java/lang/Object");
    uint32_t full_bytes =
        probe_bytes(vm, JNI(vm, NewObjectArray, PROBE_LENGTH, object_class, NULL));
    uint32_t base_bytes = empty_bytes - padding;
    return (hs_layout){
        .header_bytes = (uint32_t)hs_min(base_bytes - LENGTH_FIELD_BYTES, WIDEST_HEADER_BYTES),
        .reference_bytes = (full_bytes - empty_bytes) / PROBE_LENGTH,
        .array_base_bytes = base_bytes,
        .wide_array_base_bytes = (uint32_t)hs_round_up(base_bytes, WORD_BYTES),
        .alignment_bytes = next_bytes - empty_bytes,
        .narrowest_field_bytes = 1,
        .field_rule = HS_FIELDS_PACKED,
    };
}

static void add_system_property(hs_vm vm, hs_text *text, const char *name) {
    char *value;
    if (JVMTI(vm, GetSystemProperty, name, &value) != JVMTI_ERROR_NONE)
        return;
    hs_text_printf(text, "%s%s", text->count ? " " : "", value);
    hs_vm_free(vm, value);
}

// The -X flags from every source. The others are left out: -D often carries passwords.
static void add_flags(hs_vm vm, hs_text *flags) {
    jclass holder = JNI(vm, FindClass, "jdk/internal/misc/VM");
    jmethodID getter =
        holder ? JNI(vm, GetStaticMethodID, holder, "getRuntimeArguments", "()[Ljava/lang/String;")
               : NULL;
    jobjectArray all = getter ? JNI(vm, CallStaticObjectMethod, holder, getter) : NULL;
    hs_vm_clear_exception(vm);
    for (jsize i = 0; all && i < JNI(vm, GetArrayLength, all); i++) {
        jstring argument = JNI(vm, GetObjectArrayElement, all, i);
        const char *flag = JNI(vm, GetStringUTFChars, argument, NULL);
        if (flag && strncmp(flag, "-X", 2) == 0)
            hs_text_printf(flags, "%s%s", flags->count ? " " : "", flag);
        JNI(vm, ReleaseStringUTFChars, argument, flag);
        JNI(vm, DeleteLocalRef, argument);
    }
}

typedef struct {
    const char *flag, *meaning;
} flag_meaning;

static const flag_meaning COLLECTORS[] = {
    {"-XX:+UseSerialGC", "Serial"},
    {"-XX:+UseParallelGC", "Parallel"},
    {"-XX:+UseG1GC", "G1"},
    {"-XX:+UseZGC", "ZGC"},
    {"-XX:+UseShenandoahGC", "Shenandoah"},
    {"-XX:+UseEpsilonGC", "Epsilon"},
    {NULL, "the JVM's default"},
};

// C2's escape analysis removes allocations, so the totals depend on this.
static const flag_meaning JIT_MODES[] = {
    {"-Xint", "interpreter only"},
    {"-XX:TieredStopAtLevel=0", "interpreter only"},
    {"-XX:TieredStopAtLevel=1", "C1 only"},
    {"-XX:TieredStopAtLevel=2", "C1 only"},
    {"-XX:TieredStopAtLevel=3", "C1 only"},
    {"-XX:-TieredCompilation", "C2 only"},
    {NULL, "C1 and C2"},
};

static const char *first_meaning(const flag_meaning *row, const char *flags) {
    while (row->flag && !strstr(flags, row->flag))
        row++;
    return row->meaning;
}

void hs_vm_describe(hs_vm vm, hs_stream *stream) {
    hs_text name = {0}, command = {0}, flags = {0};
    add_system_property(vm, &name, "java.vm.name");
    add_system_property(vm, &name, "java.vm.version");
    add_system_property(vm, &command, "sun.java.command");
    add_flags(vm, &flags);
    hs_stream_set_property(stream, "vm", hs_text_string(&name));
    hs_stream_set_property(stream, "command", hs_text_string(&command));
    hs_stream_set_property(stream, "flags", hs_text_string(&flags));
    hs_stream_set_property(stream, "collector", first_meaning(COLLECTORS, hs_text_string(&flags)));
    hs_stream_set_property(stream, "jit", first_meaning(JIT_MODES, hs_text_string(&flags)));

    // Since JDK 9, JVMTI's major version is the JDK's feature number.
    jint version = 0;
    JVMTI(vm, GetVersionNumber, &version);
    stream->origin = (hs_origin){
        .basis = HS_BASIS_RECORDED,
        .runtime = strstr(hs_text_string(&name), "OpenJ9") ? HS_RUNTIME_OPENJ9 : HS_RUNTIME_HOTSPOT,
        .version = (uint32_t)(version & JVMTI_VERSION_MASK_MAJOR) >> JVMTI_VERSION_SHIFT_MAJOR,
        .layout = probe_layout(vm),
        .deaths_at_checkpoints = true,
    };
    if (strcmp(hs_stream_property(stream, "collector"), "ZGC") == 0)
        hs_notes_add(&stream->warnings,
                     "ZGC has no compressed references, so HotSpot policies replay this recording "
                     "without them too: add :compressed-oops=on to a policy for its usual sizes.");
    hs_array_free(&name);
    hs_array_free(&command);
    hs_array_free(&flags);
}
