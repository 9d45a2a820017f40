#include "traces/agent/capture.h"

#include "sim/base/modified_utf8.h"
#include "traces/agent/hotspot.h"

enum {
    FIRST_JDK_WITH_FILLER_CLASSES = 19,
    FIRST_JDK_WITHOUT_INLINE_EDEN = 20,
    LONGEST_THREAD_NAME = 255,
};

// Allocations are reported where a TLAB runs out. Without TLABs, older JDKs bump eden's top
// instead.
static bool hides_allocations(const hs_origin *origin) {
    return !hs_hotspot_is_on("UseTLAB", true) && origin->version < FIRST_JDK_WITHOUT_INLINE_EDEN &&
           !hs_hotspot_is_on("UseG1GC", false) && !hs_vm_is_concurrent();
}

bool hs_capture_prepare(hs_capture *capture, hs_vm vm) {
    hs_stream *stream = &capture->stream;
    capture->shapes.catalog = capture->sites.catalog = &stream->catalog;
    capture->is_concurrent = hs_vm_is_concurrent();
    hs_vm_describe(vm, stream);
    hs_stream_set_property(stream, "precision", hs_precision_name(capture->options.precision));
    if (capture->options.wants_sample)
        stream->origin.basis = HS_BASIS_SAMPLED;
    stream->figures.opens_mid_run =
        capture->options.channel_path || capture->options.delay_seconds > 0;
    if (hides_allocations(&stream->origin))
        return hs_fail(&capture->error, "with -XX:-UseTLAB this JVM reports almost none of its "
                                        "allocations; leave that flag out, or use G1");
    if (hs_hotspot_is_on("UseEpsilonGC", false))
        return hs_fail(&capture->error, "Epsilon collects no garbage, so no death can be seen; "
                                        "choose another collector");
    if (capture->is_concurrent && capture->options.forbids_gc)
        return hs_fail(&capture->error,
                       "under %s only forced collections show what has died, and they run beside "
                       "the program; leave out --no-gc",
                       hs_stream_property(stream, "collector"));
    hs_collector_start(&capture->collector, vm);
    return true;
}

bool hs_capture_open(hs_capture *capture) {
    const char *path = capture->options.output_path;
    if (!capture->output.file && !hs_output_open(&capture->output, path, &capture->error))
        return false;
    capture->writer = hs_hst_writer_create(capture->output.file, path ? path : "the recording");
    hs_builder_start(&capture->builder, &capture->stream, hs_hst_writer_sink(capture->writer),
                     &capture->error);
    // Time 0 is kept for the objects that are already there.
    hs_builder_clock(&capture->builder, 0);
    return hs_builder_wants_more(&capture->builder);
}

bool hs_capture_publish(hs_capture *capture) {
    if (!capture->is_published)
        capture->is_published =
            hs_output_publish(&capture->output, capture->options.manifest_path, &capture->error);
    return capture->is_published;
}

uint32_t hs_capture_add_thread(hs_capture *capture, hs_vm vm, jthread thread) {
    // A thread that is attaching allocates its own Thread object, before it has a name.
    jvmtiThreadInfo about = {0};
    JVMTI(vm, GetThreadInfo, thread, &about);
    if (about.name)
        hs_join_surrogates(about.name);
    char name[LONGEST_THREAD_NAME + 1];
    snprintf(name, sizeof name, "%s", about.name && *about.name ? about.name : "unnamed");
    hs_vm_free(vm, about.name);
    JNI(vm, DeleteLocalRef, about.thread_group);
    JNI(vm, DeleteLocalRef, about.context_class_loader);
    return hs_catalog_add_thread(&capture->stream.catalog, name, &capture->error);
}

jweak hs_capture_follow(hs_capture *capture, hs_vm vm, jobject object) {
    jweak handle = JNI(vm, NewWeakGlobalRef, object);
    if (!handle) {
        hs_vm_clear_exception(vm);
        hs_fail(&capture->error, "the JVM has no memory left for the recorder");
    }
    return handle;
}

bool hs_capture_may_be_filler(const hs_capture *capture, uint32_t type) {
    if (capture->stream.origin.version >= FIRST_JDK_WITH_FILLER_CLASSES)
        return capture->shapes.classes.items[type].is_filler;
    const char *name = capture->stream.catalog.types.items[type].name;
    return strcmp(name, "int[]") == 0 || strcmp(name, "java.lang.Object") == 0;
}

bool hs_capture_collect(hs_capture *capture, hs_vm vm) {
    return hs_collect(&capture->collector, vm, true) || hs_capture_fail_to_collect(capture);
}

bool hs_capture_fail_to_collect(hs_capture *capture) {
    return hs_fail(&capture->error, "this JVM does not collect garbage on request, so no death can "
                                    "be seen; try again, or choose another collector");
}

void hs_capture_miss_checkpoint(hs_capture *capture) {
    hs_notes_add(&capture->stream.warnings,
                 "Some checkpoints were missed, because native code kept the JVM from "
                 "collecting. The peak may be higher than recorded.");
}

bool hs_capture_save(hs_capture *capture) {
    hs_builder_flush(&capture->builder);
    return hs_builder_wants_more(&capture->builder);
}

bool hs_capture_finish(hs_capture *capture) {
    return hs_capture_save(capture) && hs_hst_writer_finish(capture->writer, &capture->error);
}

void hs_capture_free(hs_capture *capture, hs_vm vm) {
    hs_output_close(&capture->output);
    hs_array_free(&capture->output.path);
    hs_array_free(&capture->output.temporary_path);
    hs_builder_abandon(&capture->builder);
    hs_hst_writer_destroy(capture->writer);
    hs_stream_free(&capture->stream);
    hs_shapes_free(&capture->shapes, vm);
    hs_sites_free(&capture->sites);
    hs_collector_free(&capture->collector, vm);
    hs_agent_options_free(&capture->options);
}
