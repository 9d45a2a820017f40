#include "replay/results/containers.h"

#include "replay/cli/console.h"

const option_spec container_options[] = {
    {"outside-heap", "SIZE|N%",
     "a container's non-heap memory; by default as the input measured it", 0},
    {0},
};

outside_heap outside_heap_of(const arguments *given) {
    return (outside_heap){.is_given = option_is_given(given, "outside-heap"),
                          .given = option_allowance(given, "outside-heap", (allowance){0})};
}

hs_container container_for(uint64_t heap_bytes, outside_heap outside) {
    return hs_container_for(
        heap_bytes, outside.is_given ? allowance_bytes(outside.given, heap_bytes)
                                     : hs_outside_heap_bytes(heap_bytes, outside.measured_bytes));
}

json_t *container_record(const hs_container *box, outside_heap outside) {
    return json_pack("{so so ss sf ss}", "memory_limit_bytes", json_bytes(box->limit_bytes),
                     "outside_heap_bytes", json_bytes(box->outside_heap_bytes), "outside_heap_from",
                     outside.is_given         ? "option"
                     : outside.measured_bytes ? "input"
                                              : "default",
                     "max_ram_percentage", box->heap_percent, "flags", box->flags);
}

const char *allowance_origin(outside_heap outside) {
    if (outside.is_given)
        return "as given";
    return outside.measured_bytes ? "from the measured resident set"
                                  : "a default; a recording or JFR file measures it";
}

void say_container(const hs_container *box, outside_heap outside) {
    say_field("Container", "%s, of which %s is non-heap (%s)",
              hs_size_flag_label(box->limit_bytes).text,
              hs_size_label(box->outside_heap_bytes).text, allowance_origin(outside));
}

void say_device(hs_app_limits limits, uint64_t heap_bytes) {
    if (!limits.usual_bytes)
        say_field("Device", "give --device to see whether that needs android:largeHeap");
    else if (heap_bytes <= limits.usual_bytes)
        say_field("Device", "its limit of %s is enough, without android:largeHeap",
                  hs_size_label(limits.usual_bytes).text);
    else
        say_field("Device",
                  heap_bytes <= limits.large_bytes
                      ? "set android:largeHeap=\"true\", which raises its limit from %s to %s"
                      : "it allows %s, and only %s with android:largeHeap: the app must use less",
                  hs_size_label(limits.usual_bytes).text, hs_size_label(limits.large_bytes).text);
}
