#include "query/declared.h"

void query_options_clear(QueryOptions *options, const DeclaredOptions *declared) {
    memset(options, 0, declared->size);
    for (const QueryOption *option = declared->list; option->name; option++)
        if (option->kind == TAKES_INTEGER)
            *(int64_t *)((char *)options + option->offset) = MISSING;
}

static bool read_integer(int64_t *value, const QueryOption *option, const char *text, sqtt_error *err) {
    if (parse_decimal(text, value) && *value >= option->least && *value <= option->most)
        return true;
    return fail(err, SQTT_ERROR_ARGUMENT, "'%s' must be a whole number from %lld to %lld", option->name,
                (long long)option->least, (long long)option->most);
}

bool query_option_set(QueryOptions *options, Context *context, const QueryOption *option, const char *text,
                      sqtt_error *err) {
    void *member = (char *)options + option->offset;
    if (option->kind == TAKES_FLAG && !text) {
        *(bool *)member = true;
        return true;
    }
    if (option->kind == TAKES_INTEGER && text)
        return read_integer(member, option, text, err);
    if (option->kind == TAKES_CHOICE && text)
        return read_choice(member, option->name, option->choices, text, err);
    if (option->kind == TAKES_REGIONS && text)
        return regions_add(member, context, text, err);
    return refuse_option(option->name, text, err);
}
