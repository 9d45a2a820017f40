#include "sim/gclog/rules.h"

const char *hs_gloss_for(const hs_gloss *glossary, const char *text) {
    for (; glossary->word; glossary++)
        if (strncmp(text, glossary->word, strlen(glossary->word)) == 0)
            return glossary->meaning;
    return NULL;
}

const hs_log_entry *hs_silent_failure(const hs_log_rules *rules, const hs_gclog *log,
                                      bool is_excerpt) {
    return rules->silent_failure && !log->failures.count ? rules->silent_failure(log, is_excerpt)
                                                         : NULL;
}
