// Between two checkpoints the stream says who died, but not when. The young, who never saw a
// checkpoint, die at the end of the short step in which they were born. The old die as fast as
// survivors are born to replace them, and any surplus dies evenly over the interval. Live bytes
// then run from one measured value to the next.
//
// A cache or a window may turn over several times in one interval. Its survivors then crowd the
// interval's end, and their ages tell how fast it turns. Enough of the young linger to keep up that
// rate throughout: they count as survivors when they are born, and queue behind the old to die.
#include "sim/engine/placer.h"

#include <inttypes.h>
#include <math.h>

#include "sim/engine/cohort_placer.h"

enum {
    // A step is a group of objects, or less of it once it has this many bytes.
    STEP_BYTES = 16 * 1024,
    // Of each column. A longer interval is placed in parts, which keeps the look-ahead bounded.
    MAX_INTERVAL_ENTRIES = 1 << 23,
    USUAL_INTERVAL_BIRTHS = 1 << 21, // A recorder ends an interval before this.
};

typedef struct {
    hs_death death;
    uint64_t bytes;
    size_t born_by; // How many of the interval's births must come first.
} old_death;

// The objects of one group that were born in the interval.
typedef struct {
    uint64_t dying, softening;
    uint64_t lingering; // Of the dying.
    uint64_t bytes, surviving_bytes;
} young_group;

typedef struct {
    uint64_t allocated_bytes, surviving_bytes, old_dead_bytes;
} progress;

typedef struct {
    hs_placement placement;
    const hs_census *census;
    hs_sink sink;
    hs_stream *stream;
    hs_builder out;
    HS_ARRAY(uint64_t) bytes_by_shape;

    hs_block interval; // Not limited to a block's capacity.
    bool has_cohorts;
    HS_ARRAY(young_group) young;
    HS_ARRAY(old_death) old;
    progress total, done;
    size_t events_sent, old_sent;
} placer;

static uint64_t first_group(const placer *self) {
    return self->interval.first_object / HS_GROUP_OBJECTS;
}

static bool add_old_death(placer *self, hs_death death, hs_error *error) {
    const hs_census_group *group = hs_census_group_of(self->census, death.group);
    uint64_t gone = death.members & ~(group ? group->at_end.held : 0);
    if (gone)
        return hs_fail(error, "object %" PRIu64 " dies twice",
                       death.group * HS_GROUP_OBJECTS + hs_lowest_bit(gone));
    // What was soft already makes no room for a survivor.
    uint64_t bytes =
        hs_census_bytes(self->census, death.group, group ? death.members & group->at_end.strong : 0,
                        self->bytes_by_shape.items);
    hs_array_push(&self->old, (old_death){death, bytes, 0});
    self->total.old_dead_bytes += bytes;
    return true;
}

static bool sort_deaths(placer *self, hs_error *error) {
    const hs_block *interval = &self->interval;
    for (size_t i = 0; self->placement != HS_PLACE_LATEST && i < interval->deaths.count; i++) {
        hs_census_fetch_ahead(self->census, interval, i);
        hs_death death = interval->deaths.items[i];
        uint64_t born_before = hs_minus(interval->first_object, death.group * HS_GROUP_OBJECTS);
        uint64_t young_members = death.members & ~hs_bits_below(born_before);
        if (young_members) {
            young_group *group = &self->young.items[death.group - first_group(self)];
            if (group->dying & young_members)
                return hs_fail(error, "an object of group %" PRIu64 " dies twice", death.group);
            *(death.kind == HS_DEATH_SOFTLY ? &group->softening : &group->dying) |= young_members;
        }
        death.members &= ~young_members;
        if (death.members && !add_old_death(self, death, error))
            return false;
    }
    return true;
}

// Objects [first, end) of the interval, all of one group.
typedef struct {
    size_t first, end;
    uint64_t group, members;
    uint64_t bytes, surviving_bytes;
} step;

static step step_over(const placer *self, size_t first, size_t longest) {
    uint64_t object = self->interval.first_object + first, member = object % HS_GROUP_OBJECTS;
    uint64_t count = hs_min(longest, HS_GROUP_OBJECTS - member);
    return (step){.first = first,
                  .end = first + count,
                  .group = object / HS_GROUP_OBJECTS,
                  .members = hs_bits_below(count) << member};
}

static young_group *young_of(const placer *self, const step *part) {
    return &self->young.items[part->group - first_group(self)];
}

static void weigh(const placer *self, step *part) {
    const uint32_t *shapes = self->interval.births.items + part->first;
    const uint64_t *bytes_by_shape = self->bytes_by_shape.items;
    const young_group *young = young_of(self, part);
    uint64_t bytes = 0, few_bytes = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < part->end - part->first; i++)
        bytes += bytes_by_shape[shapes[i]];
    uint64_t survivors = part->members & (young->lingering | ~(young->dying | young->softening));
    bool most_survive = 2 * hs_bit_count(survivors) > hs_bit_count(part->members);
    uint64_t few = most_survive ? part->members & ~survivors : survivors;
    for (few >>= hs_lowest_bit(part->members); few; few &= few - 1)
        few_bytes += bytes_by_shape[shapes[hs_lowest_bit(few)]];
    part->bytes = bytes;
    part->surviving_bytes = most_survive ? bytes - few_bytes : few_bytes;
}

static void weigh_groups(placer *self) {
    for (size_t next = 0, count = self->interval.births.count; next < count;) {
        step whole = step_over(self, next, count - next);
        weigh(self, &whole);
        young_of(self, &whole)->bytes = whole.bytes;
        young_of(self, &whole)->surviving_bytes = whole.surviving_bytes;
        self->total.allocated_bytes += whole.bytes;
        self->total.surviving_bytes += whole.surviving_bytes;
        next = whole.end;
    }
}

static inline step next_step(const placer *self, size_t first) {
    step part = step_over(self, first, self->interval.births.count - first);
    const young_group *young = young_of(self, &part);
    if (young->bytes <= STEP_BYTES) {
        part.bytes = young->bytes;
        part.surviving_bytes = young->surviving_bytes;
        return part;
    }
    size_t end = first;
    for (uint64_t bytes = 0; end < part.end && bytes <= STEP_BYTES; end++)
        bytes += self->bytes_by_shape.items[self->interval.births.items[end]];
    part = step_over(self, first, end - first);
    weigh(self, &part);
    return part;
}

// Bytes that outlive their step, for each byte allocated. 0 if the survivors account for them all.
static double turnover_rate(const placer *self) {
    const progress *total = &self->total;
    double length = (double)total->allocated_bytes, age = length, sum_of_ages = 0;
    double replaced = (double)hs_min(total->old_dead_bytes, total->surviving_bytes);
    if (replaced <= STEP_BYTES)
        return 0;
    for (size_t next = 0; next < self->interval.births.count;) {
        step part = next_step(self, next);
        sum_of_ages += (double)part.surviving_bytes * (age - (double)part.bytes / 2);
        age -= (double)part.bytes;
        next = part.end;
    }
    // Growth is taken to be born evenly. Objects that live equally long are half that old on
    // average.
    double growth = (double)total->surviving_bytes - replaced;
    double lifetime = fmax(2 * (sum_of_ages - growth * length / 2) / replaced, replaced);
    return lifetime < length ? growth / length + replaced / lifetime : 0;
}

static void choose_lingerers(placer *self) {
    double rate = turnover_rate(self), owed_bytes = 0;
    for (size_t next = 0; rate > 0 && next < self->interval.births.count;) {
        step part = next_step(self, next);
        young_group *young = young_of(self, &part);
        uint64_t bytes = part.bytes - part.surviving_bytes;
        owed_bytes += rate * (double)part.bytes - (double)part.surviving_bytes;
        next = part.end;
        if (!bytes || (double)bytes > 2 * owed_bytes || part.members & young->softening)
            continue;
        hs_death death = {
            .kind = HS_DEATH_OBJECTS, .group = part.group, .members = part.members & young->dying};
        hs_array_push(&self->old, (old_death){death, bytes, part.end});
        young->lingering |= death.members;
        young->surviving_bytes += bytes;
        self->total.surviving_bytes += bytes;
        self->total.old_dead_bytes += bytes;
        owed_bytes -= (double)bytes;
    }
}

static double share(uint64_t bytes, uint64_t done, uint64_t total) {
    return total ? (double)bytes * ((double)done / (double)total) : 0;
}

static uint64_t old_bytes_due(const placer *self) {
    const progress *total = &self->total, *done = &self->done;
    if (self->placement == HS_PLACE_EARLIEST)
        return UINT64_MAX;
    uint64_t replaced = hs_min(total->old_dead_bytes, total->surviving_bytes);
    return (uint64_t)(share(replaced, done->surviving_bytes, total->surviving_bytes) +
                      share(total->old_dead_bytes - replaced, done->allocated_bytes,
                            total->allocated_bytes));
}

static void send_old_deaths(placer *self, uint64_t due_bytes, size_t born_count) {
    while (self->old_sent < self->old.count && self->done.old_dead_bytes < due_bytes &&
           self->old.items[self->old_sent].born_by <= born_count) {
        const old_death *next = &self->old.items[self->old_sent++];
        hs_builder_deaths(&self->out, next->death.kind, next->death.group, next->death.members);
        self->done.old_dead_bytes += next->bytes;
    }
}

// The next event, if it comes before birth `end`.
static const hs_event *event_before(const placer *self, size_t end) {
    if (self->events_sent == self->interval.events.count)
        return NULL;
    const hs_event *event = &self->interval.events.items[self->events_sent];
    return event->at < end ? event : NULL;
}

static void send_step(placer *self, const step *part) {
    const hs_event *event;
    // An explicit GC straight after a checkpoint must see just what the checkpoint saw.
    for (; (event = event_before(self, part->first + 1)) && !hs_event_describes_birth(event);
         self->events_sent++)
        hs_builder_event(&self->out, event);
    self->done.allocated_bytes += part->bytes;
    self->done.surviving_bytes += part->surviving_bytes;
    send_old_deaths(self, old_bytes_due(self), part->first);

    const uint32_t *shapes = self->interval.births.items;
    size_t sent = part->first;
    for (; (event = event_before(self, part->end)); self->events_sent++) {
        hs_builder_births(&self->out, shapes + sent, event->at - sent);
        hs_builder_event(&self->out, event);
        sent = event->at;
    }
    hs_builder_births(&self->out, shapes + sent, part->end - sent);

    const young_group *young = young_of(self, part);
    hs_builder_deaths(&self->out, HS_DEATH_SOFTLY, part->group, part->members & young->softening);
    hs_builder_deaths(&self->out, HS_DEATH_OBJECTS, part->group,
                      part->members & young->dying & ~young->lingering);
}

static void send_rest(placer *self) {
    const hs_block *interval = &self->interval;
    send_old_deaths(self, UINT64_MAX, SIZE_MAX);
    for (size_t i = 0; self->placement == HS_PLACE_LATEST && i < interval->deaths.count; i++) {
        const hs_death *death = &interval->deaths.items[i];
        hs_builder_deaths(&self->out, death->kind, death->group, death->members);
    }
    for (; self->events_sent < interval->events.count; self->events_sent++)
        hs_builder_event(&self->out, &interval->events.items[self->events_sent]);
    hs_builder_flush(&self->out);
}

static bool place_objects(placer *self, hs_error *error) {
    const hs_catalog *catalog = &self->stream->catalog;
    for (size_t i = self->bytes_by_shape.count; i < catalog->shapes.count; i++)
        hs_array_push(&self->bytes_by_shape, catalog->shapes.items[i].bytes);
    self->young.count = self->old.count = self->events_sent = self->old_sent = 0;
    self->total = self->done = (progress){0};
    hs_array_extend(&self->young, self->interval.births.count / HS_GROUP_OBJECTS + 2);
    if (!sort_deaths(self, error))
        return false;
    weigh_groups(self);
    if (self->placement == HS_PLACE_LIKELY)
        choose_lingerers(self);
    for (size_t next = 0;
         next < self->interval.births.count && hs_builder_wants_more(&self->out);) {
        step part = next_step(self, next);
        send_step(self, &part);
        next = part.end;
    }
    send_rest(self);
    return true;
}

// A sample's intervals are many edens long, so to keep the young until its end would bound nothing.
static hs_flow place_interval(placer *self, hs_error *error) {
    self->out.error = error;
    if (self->has_cohorts &&
        (self->placement != HS_PLACE_LATEST || self->stream->origin.basis == HS_BASIS_SAMPLED))
        hs_place_cohort_deaths(&self->interval, self->stream, self->census, self->placement,
                               &self->out);
    else if (!place_objects(self, error))
        return HS_FLOW_FAILED;
    hs_block_advance(&self->interval);
    self->has_cohorts = false;
    return self->out.flow;
}

static void add_deaths(placer *self, const hs_death *deaths, size_t count, size_t first_birth) {
    for (size_t i = 0; i < count; i++) {
        hs_death death = deaths[i];
        death.at = (uint32_t)(self->interval.births.count + death.at - first_birth);
        self->has_cohorts |= death.kind == HS_DEATH_COHORT;
        hs_array_push(&self->interval.deaths, death);
    }
}

static hs_flow take(void *context, const hs_block *block, hs_error *error) {
    placer *self = context;
    if (!self->stream->origin.deaths_at_checkpoints)
        return self->sink.take(self->sink.context, block, error);
    hs_block *interval = &self->interval;
    size_t births_taken = 0, deaths_taken = 0;
    for (size_t i = 0;; i++) {
        bool is_end = i == block->events.count;
        hs_event event = is_end ? (hs_event){.at = (uint32_t)block->births.count,
                                             .deaths_before = (uint32_t)block->deaths.count}
                                : block->events.items[i];
        add_deaths(self, block->deaths.items + deaths_taken, event.deaths_before - deaths_taken,
                   births_taken);
        hs_array_append(&interval->births, block->births.items + births_taken,
                        event.at - births_taken);
        if (is_end)
            break;
        births_taken = event.at;
        deaths_taken = event.deaths_before;
        event.at = (uint32_t)interval->births.count;
        hs_array_push(&interval->events, event);
        self->has_cohorts |= event.kind == HS_EVENT_COHORT;
        hs_flow flow =
            event.kind == HS_EVENT_CHECKPOINT ? place_interval(self, error) : HS_FLOW_MORE;
        if (flow != HS_FLOW_MORE)
            return flow;
    }
    size_t longest =
        hs_max(interval->births.count, hs_max(interval->deaths.count, interval->events.count));
    return longest >= MAX_INTERVAL_ENTRIES ? place_interval(self, error) : HS_FLOW_MORE;
}

static hs_flow begin(void *context, hs_stream *stream, hs_error *error) {
    placer *self = context;
    self->stream = stream;
    // Room that is never used costs nothing, while each step of growth touches fresh pages.
    if (stream->origin.deaths_at_checkpoints) {
        hs_array_reserve(&self->interval.births, USUAL_INTERVAL_BIRTHS);
        hs_array_reserve(&self->interval.deaths, USUAL_INTERVAL_BIRTHS / 16);
        hs_array_reserve(&self->old, USUAL_INTERVAL_BIRTHS / 16);
    }
    hs_builder_start(&self->out, stream, self->sink, error);
    return self->out.flow;
}

// Events after the last checkpoint, such as an explicit GC, hold; births there do not.
static bool finish(placer *self, hs_error *error) {
    if (!hs_builder_wants_more(&self->out))
        return true;
    if (!self->interval.births.count)
        return place_interval(self, error) != HS_FLOW_FAILED;
    if (!self->interval.first_object)
        return hs_fail(error, "the recording ends before its first checkpoint, so it tells nothing "
                              "about live objects: record it again");
    hs_notes_add(&self->stream->warnings,
                 "Allocations after the last checkpoint are left out: %zu.",
                 self->interval.births.count);
    return true;
}

bool hs_read_placing_deaths(hs_source source, hs_stream *stream, hs_placement placement,
                            const hs_census *census, hs_sink sink, hs_error *error) {
    placer self = {.placement = placement, .census = census, .sink = sink, .stream = stream};
    bool ok = source.read(source.context, stream, (hs_sink){begin, take, &self}, error) &&
              finish(&self, error);
    hs_builder_abandon(&self.out);
    hs_block_free(&self.interval);
    hs_array_free(&self.bytes_by_shape);
    hs_array_free(&self.young);
    hs_array_free(&self.old);
    return ok;
}
