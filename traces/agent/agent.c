// The JVMTI agent: listens to the JVM, and hands what it hears to the recording, one thread at a
// time. Whatever goes wrong here ends the recording, never the program.
#include <pthread.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <string.h>

#include "sim/base/memory.h"
#include "sim/base/units.h"
#include "traces/agent/recording.h"

#define WATCH_NANOSECONDS (HS_SECOND / 10)
// More than a JVM allocates to print its version or to find that there is no main class.
#define START_UP_ALLOCATIONS 200000

typedef enum { STARTING, RECORDING, STOPPED } agent_state;

typedef struct {
    hs_vm vm;
    jthread thread;
    hs_allocation allocation;
} occurrence;

static jvmtiEnv *tool;
static hs_recording recording;
static _Atomic agent_state state;
// A plain mutex will do: a thread that waits in native code does not hold up a safepoint.
static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static jthread shutdown_hook;
static jmp_buf out_of_native_memory;
static void(JNICALL *runtime_gc)(JNIEnv *jni, jobject runtime);

// Virtual threads count as their carrier, whose TLAB they allocate from.
static _Thread_local uint32_t thread_plus_one;
static _Thread_local bool is_in_agent;

static void tell_user(const char *what, const char *consequence) {
    hs_text line = {0};
    hs_text_add_legible(&line, what);
    fprintf(stderr, "heapsim: %s%s\n", line.items, consequence);
    hs_array_free(&line);
}

static void listen_to(jvmtiEvent event, jvmtiEventMode mode) {
    (*tool)->SetEventNotificationMode(tool, mode, event, NULL);
}

static void stop(void) {
    state = STOPPED;
    listen_to(JVMTI_EVENT_SAMPLED_OBJECT_ALLOC, JVMTI_DISABLE);
    hs_recording_close(&recording);
}

static void leave_the_step(void) {
    longjmp(out_of_native_memory, 1);
}

static void run_or_stop(bool (*step)(const occurrence *), const occurrence *what) {
    if (setjmp(out_of_native_memory)) {
        stop();
        fputs("heapsim: the recorder ran out of memory. The program goes on unrecorded.\n", stderr);
    } else if (!step(what)) {
        stop();
        tell_user(recording.error.message, ". The program goes on unrecorded.");
        hs_recording_release(&recording, what->vm);
    }
}

static void in_turn(bool (*step)(const occurrence *), const occurrence *what) {
    if (is_in_agent || state != RECORDING)
        return;
    is_in_agent = true;
    pthread_mutex_lock(&lock);
    if (state == RECORDING)
        run_or_stop(step, what);
    pthread_mutex_unlock(&lock);
    is_in_agent = false;
}

static bool record_allocation(const occurrence *what) {
    if (!thread_plus_one)
        thread_plus_one = hs_recording_add_thread(&recording, what->vm, what->thread) + 1;
    if (recording.allocation_count == START_UP_ALLOCATIONS && !hs_recording_publish(&recording))
        return false;
    return thread_plus_one &&
           hs_recording_allocation(&recording, what->vm, thread_plus_one - 1, what->allocation);
}

static void JNICALL on_allocation(jvmtiEnv *env, JNIEnv *jni, jthread thread, jobject object,
                                  jclass object_class, jlong bytes) {
    in_turn(record_allocation,
            &(occurrence){{env, jni}, thread, {object, object_class, (uint64_t)bytes, HS_NONE}});
}

static bool record_explicit_gc(const occurrence *what) {
    return hs_recording_explicit_gc(&recording, what->vm);
}

static void JNICALL on_explicit_gc(JNIEnv *jni, jobject runtime) {
    in_turn(record_explicit_gc, &(occurrence){.vm = {tool, jni}});
    runtime_gc(jni, runtime);
}

// JVMTI's collection events carry no cause, so System.gc() is caught at its native method.
static void JNICALL on_native_bind(jvmtiEnv *env, JNIEnv *jni, jthread thread, jmethodID method,
                                   void *address, void **new_address) {
    (void)thread;
    hs_vm vm = {env, jni};
    char *name = NULL, *owner_name = NULL;
    jclass owner;
    if (JVMTI(vm, GetMethodName, method, &name, NULL, NULL) != JVMTI_ERROR_NONE)
        return;
    if (strcmp(name, "gc") == 0 &&
        JVMTI(vm, GetMethodDeclaringClass, method, &owner) == JVMTI_ERROR_NONE &&
        JVMTI(vm, GetClassSignature, owner, &owner_name, NULL) == JVMTI_ERROR_NONE &&
        strcmp(owner_name, "Ljava/lang/Runtime;") == 0) {
        runtime_gc = address;
        *new_address = on_explicit_gc;
    }
    hs_vm_free(vm, name);
    hs_vm_free(vm, owner_name);
}

static bool record_out_of_memory(const occurrence *what) {
    return hs_recording_out_of_memory(&recording, what->vm);
}

static void JNICALL on_exhaustion(jvmtiEnv *env, JNIEnv *jni, jint flags, const void *reserved,
                                  const char *description) {
    (void)reserved, (void)description;
    if (flags & JVMTI_RESOURCE_EXHAUSTED_JAVA_HEAP)
        in_turn(record_out_of_memory, &(occurrence){.vm = {env, jni}});
}

static bool publish(const occurrence *what) {
    (void)what;
    listen_to(JVMTI_EVENT_CLASS_PREPARE, JVMTI_DISABLE);
    return hs_recording_publish(&recording);
}

// The first class from outside the boot loader shows that there is a program to record.
static void JNICALL on_class(jvmtiEnv *env, JNIEnv *jni, jthread thread, jclass prepared) {
    (void)thread;
    occurrence what = {.vm = {env, jni}};
    jobject loader = NULL;
    JVMTI(what.vm, GetClassLoader, prepared, &loader);
    if (loader)
        in_turn(publish, &what);
}

static bool finish(const occurrence *what) {
    if (recording.is_published && !hs_recording_finish(&recording, what->vm))
        return false;
    stop();
    return true;
}

static bool finish_early(const occurrence *what) {
    if (!hs_recording_publish(&recording) || !finish(what))
        return false;
    hs_recording_release(&recording, what->vm);
    tell_user(recording.output.path.items, " is complete. The program goes on unrecorded.");
    return true;
}

static bool catch_up(const occurrence *what) {
    return hs_recording_catch_up(&recording, what->vm);
}

// A program that allocates nothing gives the agent no turn, so time has a thread of its own.
static void JNICALL watch_the_time(jvmtiEnv *env, JNIEnv *jni, void *unused) {
    (void)unused;
    uint64_t start = hs_wall_nanoseconds();
    double limit = recording.options.duration_seconds * (double)HS_SECOND;
    while (state == RECORDING) {
        nanosleep(&(struct timespec){.tv_nsec = WATCH_NANOSECONDS}, NULL);
        bool is_over = limit > 0 && (double)(hs_wall_nanoseconds() - start) >= limit;
        in_turn(is_over ? finish_early : catch_up, &(occurrence){.vm = {env, jni}});
    }
}

// In the system group, where the program does not count it among its own.
static jthread new_thread(hs_vm vm, const char *name) {
    jint group_count;
    jthreadGroup *groups;
    if (JVMTI(vm, GetTopThreadGroups, &group_count, &groups) != JVMTI_ERROR_NONE)
        return NULL;
    jclass thread_class = JNI(vm, FindClass, "java/lang/Thread");
    jmethodID constructor = JNI(vm, GetMethodID, thread_class, "<init>",
                                "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V");
    jthread thread =
        JNI(vm, NewObject, thread_class, constructor, groups[0], JNI(vm, NewStringUTF, name));
    hs_vm_clear_exception(vm);
    hs_vm_free(vm, groups);
    return thread;
}

// These collectors have stopped by the time that the JVM's death is announced, and a last
// checkpoint would wait for ever. So the start of a shutdown hook ends their recordings.
static void finish_at_shutdown_if_concurrent(hs_vm vm) {
    const char *collector = hs_stream_property(&recording.stream, "collector");
    if (strcmp(collector, "ZGC") != 0 && strcmp(collector, "Shenandoah") != 0)
        return;
    shutdown_hook = JNI(vm, NewGlobalRef, new_thread(vm, "heapsim shutdown"));
    jclass runtime = JNI(vm, FindClass, "java/lang/Runtime");
    jmethodID getter = JNI(vm, GetStaticMethodID, runtime, "getRuntime", "()Ljava/lang/Runtime;");
    jmethodID adder = JNI(vm, GetMethodID, runtime, "addShutdownHook", "(Ljava/lang/Thread;)V");
    JNI(vm, CallVoidMethod, JNI(vm, CallStaticObjectMethod, runtime, getter), adder, shutdown_hook);
    hs_vm_clear_exception(vm);
    listen_to(JVMTI_EVENT_THREAD_START, JVMTI_ENABLE);
}

static bool start(const occurrence *what) {
    jthread watcher = new_thread(what->vm, "heapsim recorder");
    thread_plus_one = hs_recording_add_thread(&recording, what->vm, what->thread) + 1;
    if (!hs_recording_start(&recording, what->vm))
        return false;
    finish_at_shutdown_if_concurrent(what->vm);
    return JVMTI(what->vm, RunAgentThread, watcher, watch_the_time, NULL,
                 JVMTI_THREAD_NORM_PRIORITY) == JVMTI_ERROR_NONE ||
           hs_fail(&recording.error, "cannot start the recorder's thread");
}

static void JNICALL on_vm_start(jvmtiEnv *env, JNIEnv *jni, jthread thread) {
    hs_on_out_of_memory(leave_the_step);
    state = RECORDING;
    in_turn(start, &(occurrence){.vm = {env, jni}, .thread = thread});
}

static void JNICALL on_thread_start(jvmtiEnv *env, JNIEnv *jni, jthread thread) {
    if ((*jni)->IsSameObject(jni, thread, shutdown_hook))
        in_turn(finish, &(occurrence){.vm = {env, jni}});
}

static void JNICALL on_vm_death(jvmtiEnv *env, JNIEnv *jni) {
    if (!shutdown_hook)
        in_turn(finish, &(occurrence){.vm = {env, jni}});
}

static bool connect_to(JavaVM *jvm, hs_error *error) {
    const jvmtiCapabilities capabilities = {
        .can_generate_sampled_object_alloc_events = 1,
        .can_generate_native_method_bind_events = 1,
        .can_generate_resource_exhaustion_heap_events = 1,
        .can_tag_objects = 1,
        .can_get_line_numbers = 1,
        .can_get_source_file_name = 1,
    };
    const jvmtiEventCallbacks callbacks = {
        .VMInit = on_vm_start,
        .VMDeath = on_vm_death,
        .ThreadStart = on_thread_start,
        .SampledObjectAlloc = on_allocation,
        .NativeMethodBind = on_native_bind,
        .ResourceExhausted = on_exhaustion,
        .ClassPrepare = on_class,
    };
    const jvmtiEvent events[] = {
        JVMTI_EVENT_VM_INIT,
        JVMTI_EVENT_VM_DEATH,
        JVMTI_EVENT_SAMPLED_OBJECT_ALLOC,
        JVMTI_EVENT_NATIVE_METHOD_BIND,
        JVMTI_EVENT_RESOURCE_EXHAUSTED,
        JVMTI_EVENT_CLASS_PREPARE,
    };
    if ((*jvm)->GetEnv(jvm, (void **)&tool, JVMTI_VERSION_11) != JNI_OK)
        return hs_fail(error, "this JVM cannot report its allocations; use JDK 17 or later");
    if ((*tool)->AddCapabilities(tool, &capabilities) != JVMTI_ERROR_NONE)
        return hs_fail(error, "this JVM will not report its allocations; is a profiler attached?");
    (*tool)->SetHeapSamplingInterval(tool, 0);
    (*tool)->SetEventCallbacks(tool, &callbacks, sizeof callbacks);
    for (size_t i = 0; i < HS_LENGTH(events); i++)
        listen_to(events[i], JVMTI_ENABLE);
    return true;
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    (void)reserved;
    hs_error error;
    if (tool)
        tell_user("the agent is named twice", ". Only the first one records.");
    else if (!hs_agent_options_parse(options, &recording.options, &error) ||
             !connect_to(vm, &error))
        tell_user(error.message, ". The program goes on unrecorded.");
    return JNI_OK;
}
