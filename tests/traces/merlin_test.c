// Merlin against a full reachability pass after every step of a random program.
#include "traces/exact/merlin.h"

#include "sim/base/arithmetic.h"
#include "sim/base/random.h"
#include "tests/support/support.h"

enum { OBJECTS = 1200, FIELDS = 12, THREADS = 2, STATICS = 3, NONE = OBJECTS };

typedef struct {
    hs_random random;
    size_t births;
    size_t fields[OBJECTS][FIELDS], statics[STATICS];
    unsigned roots[OBJECTS][THREADS];
    size_t live[OBJECTS], live_count;
    bool is_reached[OBJECTS + 1];
    size_t expected_deaths[OBJECTS], told_deaths[OBJECTS]; // In births so far; 0 for none.
    size_t told_births;
} program;

static void reach(program *self, size_t object) {
    if (object == NONE || self->is_reached[object])
        return;
    self->is_reached[object] = true;
    for (size_t field = 0; field < FIELDS; field++)
        reach(self, self->fields[object][field]);
}

static void find_deaths(program *self) {
    memset(self->is_reached, 0, sizeof self->is_reached);
    for (size_t i = 0; i < STATICS; i++)
        reach(self, self->statics[i]);
    for (size_t i = 0; i < self->live_count; i++)
        if (self->roots[self->live[i]][0] || self->roots[self->live[i]][1])
            reach(self, self->live[i]);
    for (size_t i = self->live_count; i-- > 0;) {
        if (!self->is_reached[self->live[i]]) {
            self->expected_deaths[self->live[i]] = self->births;
            self->live[i] = self->live[--self->live_count];
        }
    }
}

static size_t draw(program *self, size_t bound) {
    return hs_random_below(&self->random, bound);
}

static size_t any_live(program *self) {
    return self->live_count ? self->live[draw(self, self->live_count)] : NONE;
}

static void add_root(program *self, hs_merlin *graph, size_t object) {
    uint32_t thread = (uint32_t)draw(self, THREADS);
    self->roots[object][thread]++;
    hs_merlin_add_root(graph, thread, hs_merlin_find(graph, object));
}

static void give_birth(program *self, hs_merlin *graph) {
    size_t object = self->live[self->live_count++] = self->births++;
    for (size_t field = 0; field < FIELDS; field++)
        self->fields[object][field] = NONE;
    hs_merlin_catch_up(graph);
    hs_merlin_birth(graph, object, 0, 0);
    if (draw(self, 8))
        add_root(self, graph, object);
}

// The share of stores decides whether the graph is a few chains or one great cycle.
static void take_step(program *self, hs_merlin *graph, size_t store_weight) {
    size_t choice = draw(self, 24 + store_weight), object = any_live(self);
    size_t target = draw(self, 4) ? any_live(self) : NONE;
    if (choice < 5 || object == NONE) {
        give_birth(self, graph);
    } else if (choice == 5) {
        add_root(self, graph, object);
    } else if (choice == 6) {
        size_t variable = draw(self, STATICS);
        self->statics[variable] = target;
        hs_merlin_store_static(graph, variable, hs_merlin_find(graph, target));
    } else if (choice < 24) {
        uint32_t thread = (uint32_t)draw(self, THREADS);
        bool is_held = self->roots[object][thread] > 0;
        self->roots[object][thread] -= is_held;
        assert_int_equal(hs_merlin_remove_root(graph, thread, hs_merlin_find(graph, object)),
                         is_held);
    } else {
        uint32_t field = (uint32_t)draw(self, object % 5 ? 2 : FIELDS);
        self->fields[object][field] = target;
        hs_merlin_store(graph, hs_merlin_find(graph, object), field, hs_merlin_find(graph, target));
    }
}

static hs_flow begin(void *context, hs_stream *stream, hs_error *error) {
    (void)context, (void)stream, (void)error;
    return HS_FLOW_MORE;
}

static hs_flow take(void *context, const hs_block *block, hs_error *error) {
    program *self = context;
    assert_true(hs_block_check(block, 1, 1, error));
    for (size_t i = 0; i < block->deaths.count; i++) {
        const hs_death *death = &block->deaths.items[i];
        for (uint64_t members = death->members; members; members &= members - 1) {
            size_t object = death->group * HS_GROUP_OBJECTS + hs_lowest_bit(members);
            assert_int_equal(self->told_deaths[object], 0);
            self->told_deaths[object] = block->first_object + death->at;
        }
    }
    self->told_births += block->births.count;
    return HS_FLOW_MORE;
}

static void deaths_equal_reachability_after_every_step(void **state) {
    (void)state;
    static program self;
    size_t deaths = 0, survivors = 0;
    for (uint64_t seed = 0; seed < 24; seed++) {
        self = (program){.random = {seed}, .statics = {NONE, NONE, NONE}};
        hs_builder builder;
        hs_error error;
        hs_builder_start(&builder, NULL, (hs_sink){begin, take, &self}, &error);
        hs_merlin *graph = hs_merlin_create(&builder, seed % 3 * 7);
        while (self.births < OBJECTS) {
            take_step(&self, graph, 5 << seed % 4);
            find_deaths(&self);
        }
        hs_merlin_finish(graph);
        assert_true(hs_builder_finish(&builder));
        hs_merlin_destroy(graph);
        assert_int_equal(self.told_births, OBJECTS);
        assert_memory_equal(self.told_deaths, self.expected_deaths, sizeof self.told_deaths);
        survivors += self.live_count;
        deaths += OBJECTS - self.live_count;
    }
    assert_true(deaths > 20000 && survivors > 200);
}

static void a_long_chain_needs_no_deep_stack(void **state) {
    (void)state;
    json_t *info =
        run_json("awk 'BEGIN { print \"a T1 O1 S8 N1\\n+ T1 O1\"; for (i = 2; i <= 400000; "
                 "i++) print \"a T1 O\" i, \"S8 N1\\nw T1 P\" i - 1, \"#0 O\" i; print "
                 "\"- T1 O1\" }' | heapsim info - --json");
    assert_int_equal(integer_at(info, "deaths"), 400000);
    assert_int_equal(integer_at(info, "peak_live_bytes"), 8 * 400000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(deaths_equal_reachability_after_every_step),
        cmocka_unit_test(a_long_chain_needs_no_deep_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
