// The JVMTI agent: listens to the JVM, and hands what it hears to a recorder, one thread at a time.
// Whatever goes wrong here ends the recording, never the program. Any thread may stop a recording,
// but only the agent's own finishes it and lets go of the JVM, which can then be attached to again.
#include <inttypes.h>
#include <semaphore.h>
#include <setjmp.h>
#include <unistd.h>

#include "sim/base/memory.h"
#include "traces/agent/capture.h"
#include "traces/agent/channel.h"
#include "traces/agent/clock.h"
#include "traces/agent/hotspot.h"
#include "traces/agent/link.h"
#include "traces/agent/resident.h"

#define WATCH_NANOSECONDS (HS_SECOND / 10)
// Measuring the resident set may take one part in this many of the time.
#define RESIDENT_COST_RATIO 500
// The agent's code, its libraries, a block and its compressor, and each shape of the catalog.
#define FIXED_RECORDER_BYTES (3 * HS_MIB)
enum { BYTES_PER_SHAPE = 64 };
// The longest that the JVM's exit waits for the last checkpoint, and for a mere end mark.
#define CHECKPOINT_PATIENCE_NANOSECONDS (60 * HS_SECOND)
#define END_MARK_PATIENCE_NANOSECONDS (2 * HS_SECOND)
// More than a JVM allocates to print its version or to find that there is no main class.
#define START_UP_BYTES (8 * HS_MIB)
enum { DEFAULT_INTERVAL_BYTES = 512 * 1024, LOCAL_REFERENCES = 64 };

typedef enum { IDLE, WAITING, RECORDING, STOPPED } agent_state;
typedef enum { GOES_ON, EXITS, EXITS_WITHOUT_COLLECTOR } jvm_fate;

typedef struct {
    hs_vm vm;
    jthread thread;
    hs_allocation allocation;
    hs_resident resident;
} occurrence;

typedef bool step(const occurrence *what);

static _Atomic agent_state state;
static _Atomic jvm_fate fate;
// A plain mutex will do: a thread that waits in native code does not hold up a safepoint.
static pthread_mutex_t turn = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static hs_jvm_pauses jvm_pauses;
static _Atomic uint64_t pause_start_nanoseconds;
static sem_t alarm_bell;
static void(JNICALL *runtime_gc)(JNIEnv *jni, jobject runtime);

// The recording in hand.
static struct {
    unsigned number;
    jvmtiEnv *tool;
    int link;
    hs_capture *capture;
    const hs_recorder *recorder;
    void *self;
    uint64_t reported_bytes;
    bool has_failed;
} current;
static _Atomic jthread shutdown_hook;

// Virtual threads count as their carrier, whose TLAB they allocate from.
static _Thread_local struct {
    unsigned recording_number;
    uint32_t index;
    bool is_in_agent;
    jmp_buf *out_of_native_memory;
} this_thread;

static void tell_user(const char *what, const char *consequence) {
    hs_text line = {0};
    hs_text_add_legible(&line, what);
    fprintf(stderr, "heapsim: %s%s\n", line.items, consequence);
    hs_array_free(&line);
}

static void report_failure(int link, const hs_agent_options *options, const char *cause) {
    hs_link_send(link, HS_CHANNEL_FAILED, cause);
    hs_output_report_failure(options->manifest_path, cause);
    if (!options->channel_path)
        tell_user(cause, ". The program goes on unrecorded.");
}

static void listen_to(jvmtiEvent event, jvmtiEventMode mode) {
    (*current.tool)->SetEventNotificationMode(current.tool, mode, event, NULL);
}

static void leave_the_step(void) {
    if (!this_thread.out_of_native_memory)
        abort();
    longjmp(*this_thread.out_of_native_memory, 1);
}

static void stop(bool has_failed) {
    current.has_failed |= has_failed;
    state = STOPPED;
    sem_post(&alarm_bell);
}

static void run_or_stop(step *next, const occurrence *what) {
    jmp_buf out_of_native_memory;
    this_thread.out_of_native_memory = &out_of_native_memory;
    if (setjmp(out_of_native_memory)) {
        hs_fail(&current.capture->error, "the recorder ran out of memory");
        stop(true);
    } else if (!next(what)) {
        stop(true);
    }
    this_thread.out_of_native_memory = NULL;
}

static void take_turn(agent_state needed, step *next, const occurrence *what) {
    pthread_mutex_lock(&turn);
    if (state == needed && what->vm.tool == current.tool)
        run_or_stop(next, what);
    pthread_mutex_unlock(&turn);
}

// For the program's threads.
static void in_turn(step *next, const occurrence *what) {
    if (this_thread.is_in_agent || state != RECORDING)
        return;
    this_thread.is_in_agent = true;
    take_turn(RECORDING, next, what);
    this_thread.is_in_agent = false;
}

static bool know_thread(const occurrence *what) {
    if (this_thread.recording_number != current.number)
        this_thread.index = hs_capture_add_thread(current.capture, what->vm, what->thread);
    this_thread.recording_number = current.number;
    return this_thread.index != HS_NONE;
}

static bool record_allocation(const occurrence *what) {
    current.reported_bytes += what->allocation.bytes;
    if (current.reported_bytes > START_UP_BYTES && !current.capture->is_published &&
        !hs_capture_publish(current.capture))
        return false;
    return know_thread(what) && current.recorder->allocation(current.self, what->vm,
                                                             this_thread.index, what->allocation);
}

static void JNICALL on_allocation(jvmtiEnv *env, JNIEnv *jni, jthread thread, jobject object,
                                  jclass object_class, jlong bytes) {
    in_turn(record_allocation,
            &(occurrence){.vm = {env, jni},
                          .thread = thread,
                          .allocation = {object, object_class, (uint64_t)bytes, HS_NONE}});
}

static void JNICALL on_pause_start(jvmtiEnv *env) {
    (void)env;
    pause_start_nanoseconds = hs_wall_nanoseconds();
}

static void JNICALL on_pause_end(jvmtiEnv *env) {
    (void)env;
    uint64_t start = atomic_exchange(&pause_start_nanoseconds, 0);
    jvm_pauses.nanoseconds += start ? hs_wall_nanoseconds() - start : 0;
    jvm_pauses.count++;
}

static bool record_explicit_gc(const occurrence *what) {
    return current.recorder->explicit_gc(current.self, what->vm);
}

static void JNICALL on_explicit_gc(JNIEnv *jni, jobject runtime) {
    in_turn(record_explicit_gc, &(occurrence){.vm = {current.tool, jni}});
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
    hs_stream_set_lower_bound(&current.capture->stream,
                              "The program ran out of memory while it was recorded");
    return current.recorder->out_of_memory(current.self, what->vm);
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
    return hs_capture_publish(current.capture);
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

// Concurrent collectors have stopped by the time that the JVM's death is announced, and a last
// checkpoint would never come. So the start of a shutdown hook ends their recordings.
static void finish_at_shutdown(hs_vm vm) {
    shutdown_hook = JNI(vm, NewGlobalRef, new_thread(vm, "heapsim shutdown"));
    jclass runtime = JNI(vm, FindClass, "java/lang/Runtime");
    jmethodID getter = JNI(vm, GetStaticMethodID, runtime, "getRuntime", "()Ljava/lang/Runtime;");
    jmethodID adder = JNI(vm, GetMethodID, runtime, "addShutdownHook", "(Ljava/lang/Thread;)V");
    JNI(vm, CallVoidMethod, JNI(vm, CallStaticObjectMethod, runtime, getter), adder, shutdown_hook);
    hs_vm_clear_exception(vm);
    listen_to(JVMTI_EVENT_THREAD_START, JVMTI_ENABLE);
}

static bool prepare(const occurrence *what) {
    hs_capture *capture = current.capture;
    if (!hs_capture_prepare(capture, what->vm))
        return false;
    current.recorder = capture->options.wants_sample ? &hs_sampling_recorder : &hs_full_recorder;
    current.self = current.recorder->create(capture, what->vm);
    if (capture->is_concurrent && current.link < 0)
        finish_at_shutdown(what->vm);
    return true;
}

static bool start(const occurrence *what) {
    hs_capture *capture = current.capture;
    state = RECORDING;
    listen_to(JVMTI_EVENT_SAMPLED_OBJECT_ALLOC, JVMTI_ENABLE);
    listen_to(JVMTI_EVENT_RESOURCE_EXHAUSTED, JVMTI_ENABLE);
    if (capture->options.wants_sample) {
        listen_to(JVMTI_EVENT_GARBAGE_COLLECTION_START, JVMTI_ENABLE);
        listen_to(JVMTI_EVENT_GARBAGE_COLLECTION_FINISH, JVMTI_ENABLE);
    }
    if (!hs_capture_open(capture) || !know_thread(what) ||
        !current.recorder->start(current.self, what->vm))
        return false;
    if (capture->stream.figures.opens_mid_run)
        return hs_capture_publish(capture);
    listen_to(JVMTI_EVENT_CLASS_PREPARE, JVMTI_ENABLE);
    return true;
}

static void note_resident(const occurrence *what) {
    hs_capture *capture = current.capture;
    uint64_t own_bytes = FIXED_RECORDER_BYTES + capture->recorder_bytes +
                         BYTES_PER_SHAPE * capture->stream.catalog.shapes.count;
    hs_resident_note(what->resident, own_bytes, &capture->stream.figures);
}

static bool catch_up(const occurrence *what) {
    note_resident(what);
    return current.recorder->catch_up(current.self, what->vm);
}

static bool finish(const occurrence *what) {
    hs_capture *capture = current.capture;
    note_resident(what);
    if (fate == GOES_ON && !hs_capture_publish(capture))
        return false;
    if (capture->is_published) {
        if (fate != EXITS_WITHOUT_COLLECTOR && !current.recorder->finish(current.self, what->vm))
            return false;
        if (!hs_capture_finish(capture))
            return false;
    }
    if (fate == GOES_ON && current.link < 0)
        tell_user(capture->output.path.items, " is complete. The program goes on unrecorded.");
    stop(false);
    return true;
}

static void doze(void) {
    uint64_t until = hs_nanoseconds_on(CLOCK_REALTIME) + WATCH_NANOSECONDS;
    sem_timedwait(&alarm_bell,
                  &(struct timespec){(time_t)(until / HS_SECOND), (long)(until % HS_SECOND)});
}

static bool has_passed(uint64_t start_nanoseconds, double seconds) {
    return (double)(hs_wall_nanoseconds() - start_nanoseconds) >= seconds * HS_SECOND;
}

static bool is_called_off(void) {
    return fate != GOES_ON || hs_link_is_closed(current.link);
}

// Lets heapsim tell the user what the recording will cost, before it costs anything.
static bool ask_for_file(hs_capture *capture) {
    char used[24];
    snprintf(used, sizeof used, "%" PRIu64, hs_hotspot_used_bytes());
    hs_link_send(current.link, capture->is_concurrent ? HS_CHANNEL_CONCURRENT : HS_CHANNEL_PAUSES,
                 used);
    capture->output.file = hs_link_receive_file(current.link);
    return capture->output.file;
}

static bool await_start(const occurrence *what) {
    (void)what;
    hs_capture *capture = current.capture;
    for (uint64_t since = hs_wall_nanoseconds(); !has_passed(since, capture->options.delay_seconds);
         doze())
        if (is_called_off())
            return hs_fail(&capture->error, "the %s before the delay was over",
                           fate == GOES_ON ? "recording was stopped" : "program ended");
    return current.link < 0 || ask_for_file(capture) ||
           hs_fail(&capture->error, "the recording was stopped before it began");
}

// The JVM's calls leave local references, which a thread that never returns would pile up.
static void take_own_turn(agent_state needed, step *next, const occurrence *what) {
    JNI(what->vm, PushLocalFrame, LOCAL_REFERENCES);
    take_turn(needed, next, what);
    JNI(what->vm, PopLocalFrame, NULL);
}

// Outside a turn, since it may take milliseconds.
static hs_resident measure_resident(bool is_last, uint64_t *due_nanoseconds) {
    uint64_t now = hs_wall_nanoseconds(), cpu = hs_nanoseconds_on(CLOCK_THREAD_CPUTIME_ID);
    if (now < *due_nanoseconds && !is_last)
        return (hs_resident){0};
    hs_resident resident = hs_resident_measure();
    *due_nanoseconds =
        now + RESIDENT_COST_RATIO * (hs_nanoseconds_on(CLOCK_THREAD_CPUTIME_ID) - cpu);
    return resident;
}

static void record_until_stopped(hs_vm vm) {
    const hs_capture *capture = current.capture;
    double limit_seconds = capture->options.duration_seconds;
    bool has_told_start = false;
    for (uint64_t since = hs_wall_nanoseconds(), resident_due = 0;; doze()) {
        bool is_last = is_called_off() || (limit_seconds > 0 && has_passed(since, limit_seconds));
        take_own_turn(
            RECORDING, is_last ? finish : catch_up,
            &(occurrence){.vm = vm, .resident = measure_resident(is_last, &resident_due)});
        if (capture->has_checkpoint && !has_told_start)
            hs_link_send(current.link, HS_CHANNEL_STARTED, "");
        has_told_start = capture->has_checkpoint;
        if (state != RECORDING)
            return;
    }
}

static void let_go(hs_vm vm) {
    hs_capture *capture = current.capture;
    int link = current.link;
    pthread_mutex_lock(&turn); // Some thread may still be in its last turn.
    pthread_mutex_unlock(&turn);
    if (current.has_failed)
        report_failure(link, &capture->options, capture->error.message);
    hs_output_close(&capture->output);
    if (fate == GOES_ON) {
        listen_to(JVMTI_EVENT_SAMPLED_OBJECT_ALLOC, JVMTI_DISABLE);
        JVMTI(vm, SetHeapSamplingInterval, DEFAULT_INTERVAL_BYTES);
        if (current.self)
            current.recorder->destroy(current.self, vm);
        hs_capture_free(capture, vm);
        free(capture);
        (*vm.tool)->DisposeEnvironment(vm.tool);
    }
    state = IDLE;
    if (link >= 0)
        close(link);
}

// A program that allocates nothing gives the agent no turn, so it has a thread of its own.
static void JNICALL run_agent_thread(jvmtiEnv *env, JNIEnv *jni, void *starts_itself) {
    occurrence what = {.vm = {env, jni}};
    this_thread.is_in_agent = true;
    if (starts_itself) {
        run_or_stop(await_start, &what);
        take_own_turn(WAITING, start, &what);
    } else {
        while (state == WAITING)
            doze();
    }
    record_until_stopped(what.vm);
    let_go(what.vm);
}

// On the thread that starts the JVM, or the one that serves attaching.
static void begin(hs_vm vm, jthread thread) {
    occurrence what = {.vm = vm, .thread = thread};
    this_thread.is_in_agent = true;
    hs_on_out_of_memory(leave_the_step);
    run_or_stop(prepare, &what);
    bool is_late = current.capture->stream.figures.opens_mid_run;
    if (state == WAITING &&
        JVMTI(vm, RunAgentThread, new_thread(vm, "heapsim recorder"), run_agent_thread,
              is_late ? &current : NULL, JVMTI_THREAD_NORM_PRIORITY) == JVMTI_ERROR_NONE) {
        if (!is_late)
            take_turn(WAITING, start, &what);
    } else {
        if (state == WAITING)
            hs_fail(&current.capture->error, "cannot start the recorder's thread");
        stop(true);
        let_go(vm);
    }
    this_thread.is_in_agent = false;
}

static void JNICALL on_vm_start(jvmtiEnv *env, JNIEnv *jni, jthread thread) {
    begin((hs_vm){env, jni}, thread);
}

// The wait has a limit, so that no collector can keep the JVM from exiting.
static void await_finish(jvm_fate how) {
    fate = how;
    sem_post(&alarm_bell);
    uint64_t deadline = hs_wall_nanoseconds() + (how == EXITS ? CHECKPOINT_PATIENCE_NANOSECONDS
                                                              : END_MARK_PATIENCE_NANOSECONDS);
    while (state != IDLE && hs_wall_nanoseconds() < deadline)
        nanosleep(&(struct timespec){.tv_nsec = HS_SECOND / 1000}, NULL);
}

static void JNICALL on_thread_start(jvmtiEnv *env, JNIEnv *jni, jthread thread) {
    (void)env;
    if ((*jni)->IsSameObject(jni, thread, shutdown_hook))
        await_finish(EXITS);
}

static void JNICALL on_vm_death(jvmtiEnv *env, JNIEnv *jni) {
    (void)env, (void)jni;
    await_finish(hs_vm_is_concurrent() ? EXITS_WITHOUT_COLLECTOR : EXITS);
}

static bool connect_to(JavaVM *jvm, bool is_starting, hs_error *error) {
    const jvmtiCapabilities capabilities = {
        .can_generate_sampled_object_alloc_events = 1,
        .can_generate_garbage_collection_events = 1,
        .can_generate_native_method_bind_events = is_starting,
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
        .GarbageCollectionStart = on_pause_start,
        .GarbageCollectionFinish = on_pause_end,
        .NativeMethodBind = on_native_bind,
        .ResourceExhausted = on_exhaustion,
        .ClassPrepare = on_class,
    };
    jvmtiEnv *tool;
    if ((*jvm)->GetEnv(jvm, (void **)&tool, JVMTI_VERSION_11) != JNI_OK)
        return hs_fail(error, "a JVM older than JDK 11 cannot report its allocations; use a newer "
                              "one, or give heapsim its GC log");
    if ((*tool)->AddCapabilities(tool, &capabilities) != JVMTI_ERROR_NONE) {
        (*tool)->DisposeEnvironment(tool);
        return hs_fail(error, "this JVM reports its allocations to one agent only, and has one; "
                              "stop the profiler or the recording that is attached");
    }
    current.tool = tool;
    hs_hotspot_find(tool);
    (*tool)->SetEventCallbacks(tool, &callbacks, sizeof callbacks);
    listen_to(JVMTI_EVENT_VM_DEATH, JVMTI_ENABLE);
    if (is_starting) {
        // Each thread draws the distance to its first sample as it starts.
        (*tool)->SetHeapSamplingInterval(tool, 0);
        listen_to(JVMTI_EVENT_VM_INIT, JVMTI_ENABLE);
        listen_to(JVMTI_EVENT_NATIVE_METHOD_BIND, JVMTI_ENABLE);
    }
    return true;
}

// False if there will be no recording.
static bool load(JavaVM *jvm, const char *text, bool is_starting) {
    hs_agent_options options;
    hs_error error;
    bool is_good = hs_agent_options_parse(text, &options, &error);
    int link = options.channel_path ? hs_link_connect(options.channel_path) : -1;
    if (is_good && options.channel_path && link < 0)
        is_good = hs_fail(&error, "cannot reach heapsim");
    if (is_good && state != IDLE)
        is_good =
            hs_fail(&error, "heapsim is already recording this JVM; end that recording first");
    if (!is_good || !connect_to(jvm, is_starting, &error)) {
        if (state != IDLE && is_starting)
            tell_user("the agent is named twice", ". Only the first one records.");
        else
            report_failure(link, &options, error.message);
        if (link >= 0)
            close(link);
        hs_agent_options_free(&options);
        return false;
    }
    if (!current.number++)
        sem_init(&alarm_bell, 0, 0);
    current.link = link;
    current.self = NULL;
    current.has_failed = false;
    current.capture = hs_alloc(1, sizeof *current.capture);
    current.capture->options = options;
    current.capture->turn = &turn;
    current.capture->jvm_pauses = &jvm_pauses;
    state = WAITING;
    return true;
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    (void)reserved;
    load(vm, options, true);
    return JNI_OK;
}

// A failure here would have the JVM unload the library, under a recording that may be using it.
JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM *vm, char *options, void *reserved) {
    (void)reserved;
    JNIEnv *jni;
    if ((*vm)->GetEnv(vm, (void **)&jni, JNI_VERSION_1_8) != JNI_OK || !load(vm, options, false))
        return JNI_OK;
    (*jni)->PushLocalFrame(jni, LOCAL_REFERENCES);
    begin((hs_vm){current.tool, jni}, NULL);
    (*jni)->PopLocalFrame(jni, NULL);
    return JNI_OK;
}
