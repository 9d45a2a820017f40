// Writes the stream of a small photo gallery, then replays it and prints each collection.
//
//   cc gallery.c $(pkg-config --cflags --libs heapsim) -o gallery
//   ./gallery gallery.hst dalvik
#include <heapsim.h>
#include <inttypes.h>

enum { KIB = 1024, PHOTOS = 24, HEAP_BYTES = 16 * KIB * KIB };

// Each photo is larger than the last, and leaves a thumbnail behind.
static bool write_gallery(FILE *file, hs_error *error) {
    hs_writer *writer = hs_writer_open(file);
    for (uint64_t i = 0; i < PHOTOS; i++) {
        hs_writer_clock(writer, 0.5 * (double)i);
        uint64_t photo = hs_writer_allocate(writer, "byte[]", (1024 + 256 * i) * KIB);
        hs_writer_allocate(writer, "int[]", 64 * KIB);
        hs_writer_free(writer, photo);
    }
    return hs_writer_close(writer, error);
}

static void print_collection(void *context, const hs_collection *collection) {
    (void)context;
    printf("%s: %" PRIu64 "K -> %" PRIu64 "K\n", collection->cause,
           collection->heap.before_bytes / KIB, collection->heap.after_bytes / KIB);
}

int main(int count, char **words) {
    FILE *file = count == 3 ? fopen(words[1], "wbx") : NULL;
    if (!file) {
        fprintf(stderr, "usage: gallery NEW_FILE POLICY\n");
        return 2;
    }
    hs_error error;
    hs_outcome outcome;
    hs_simulation simulation = {.path = words[1],
                                .policy = words[2],
                                .heap_bytes = HEAP_BYTES,
                                .collected = print_collection};
    bool is_written = write_gallery(file, &error);
    fclose(file);
    if (!is_written || !hs_simulate(&simulation, &outcome, &error)) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    printf("%s after %" PRIu64 " allocations; peak live %" PRIu64 "K\n",
           outcome.oom_cause ? outcome.oom_cause : "survives", outcome.allocations,
           outcome.peak_live_bytes / KIB);
    return 0;
}
