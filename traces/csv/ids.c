#include "traces/csv/ids.h"

#include <string.h>

#include "sim/base/memory.h"
#include "traces/csv/cells.h"

typedef struct entry {
    struct entry *next;
    uint64_t value;
    char id[];
} entry;

// 7 and 007 are different ids.
static bool is_number(const char *id, uint64_t *number) {
    return hs_csv_plain_number(id, number) && (id[0] != '0' || !id[1]);
}

static entry *list_at(const hs_csv_ids *ids, uint64_t hash) {
    uint64_t address = hs_idmap_get(&ids->by_hash, hash);
    return address == HS_ABSENT ? NULL : (entry *)(uintptr_t)address;
}

static entry **link_to(entry **list, const char *id) {
    while (*list && strcmp((*list)->id, id) != 0)
        list = &(*list)->next;
    return list;
}

bool hs_csv_ids_add(hs_csv_ids *ids, const char *id, uint64_t value) {
    uint64_t key;
    if (is_number(id, &key))
        return hs_idmap_put(&ids->by_number, key, value) == HS_ABSENT;
    size_t length = strlen(id);
    key = hs_hash(id, length);
    entry *list = list_at(ids, key), **link = link_to(&list, id);
    if (*link)
        return false;
    *link = hs_alloc(1, sizeof(entry) + length + 1);
    (*link)->value = value;
    memcpy((*link)->id, id, length + 1);
    hs_idmap_put(&ids->by_hash, key, (uintptr_t)list);
    return true;
}

uint64_t hs_csv_ids_get(const hs_csv_ids *ids, const char *id) {
    uint64_t number;
    if (is_number(id, &number))
        return hs_idmap_get(&ids->by_number, number);
    entry *list = list_at(ids, hs_hash(id, strlen(id))), *found = *link_to(&list, id);
    return found ? found->value : HS_ABSENT;
}

uint64_t hs_csv_ids_remove(hs_csv_ids *ids, const char *id) {
    uint64_t key;
    if (is_number(id, &key))
        return hs_idmap_remove(&ids->by_number, key);
    key = hs_hash(id, strlen(id));
    entry *list = list_at(ids, key), **link = link_to(&list, id), *found = *link;
    if (!found)
        return HS_ABSENT;
    uint64_t value = found->value;
    *link = found->next;
    free(found);
    if (list)
        hs_idmap_put(&ids->by_hash, key, (uintptr_t)list);
    else
        hs_idmap_remove(&ids->by_hash, key);
    return value;
}

void hs_csv_ids_free(hs_csv_ids *ids) {
    uint64_t hash, address;
    for (size_t position = 0; hs_idmap_next(&ids->by_hash, &position, &hash, &address);) {
        for (entry *each = (entry *)(uintptr_t)address, *next; each; each = next) {
            next = each->next;
            free(each);
        }
    }
    hs_idmap_free(&ids->by_number);
    hs_idmap_free(&ids->by_hash);
}
