#include "traces/agenda.h"

static void add_to_line(hs_agenda *agenda, hs_appointment entry) {
    size_t waiting = agenda->line.count - agenda->line_start;
    if (agenda->line.count == agenda->line.capacity && agenda->line_start > waiting) {
        memcpy(agenda->line.items, agenda->line.items + agenda->line_start, waiting * sizeof entry);
        agenda->line.count = waiting;
        agenda->line_start = 0;
    }
    hs_array_push(&agenda->line, entry);
}

void hs_agenda_add(hs_agenda *agenda, uint64_t due, uint64_t value) {
    hs_appointment entry = {due, value};
    if (agenda->line_start == agenda->line.count ||
        !hs_appointment_precedes(entry, *hs_array_last(&agenda->line))) {
        add_to_line(agenda, entry);
        return;
    }
    size_t at = agenda->heap.count;
    hs_array_push(&agenda->heap, entry);
    hs_appointment *heap = agenda->heap.items;
    for (; at && hs_appointment_precedes(entry, heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = entry;
}

static void remove_top(hs_agenda *agenda) {
    hs_appointment *heap = agenda->heap.items;
    size_t count = --agenda->heap.count, at = 0;
    hs_appointment last = heap[count];
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += hs_appointment_precedes(heap[child + 1], heap[child]);
        if (!hs_appointment_precedes(heap[child], last))
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
}

bool hs_agenda_take(hs_agenda *agenda, uint64_t now, hs_appointment *first) {
    bool has_line = agenda->line_start < agenda->line.count;
    if (has_line)
        *first = agenda->line.items[agenda->line_start];
    if (agenda->heap.count &&
        (!has_line || hs_appointment_precedes(agenda->heap.items[0], *first))) {
        *first = agenda->heap.items[0];
        if (first->due > now)
            return false;
        remove_top(agenda);
        return true;
    }
    if (!has_line || first->due > now)
        return false;
    agenda->line_start++;
    return true;
}

void hs_agenda_free(hs_agenda *agenda) {
    hs_array_free(&agenda->line);
    hs_array_free(&agenda->heap);
    agenda->line_start = 0;
}
