#include "analysis/region_spec.h"

#include "base/number.h"

static bool read_lines(const char *text, Region *region) {
    if (!read_decimal(&text, &region->first_line))
        return false;
    region->last_line = region->first_line;
    return (!read_prefix(&text, "-") || read_decimal(&text, &region->last_line)) && !*text &&
           region->first_line <= region->last_line;
}

bool regions_add(Regions *regions, Context *context, const char *spec, sqtt_error *err) {
    if (regions->count == MAX_REGIONS)
        return fail(err, SQTT_ERROR_ARGUMENT, "region \"%s\": there can be at most %d", spec, MAX_REGIONS);
    const char *equals = strchr(spec, '='), *body = equals ? equals + 1 : spec;
    const char *dots = strstr(body, ".."), *colon = strrchr(body, ':');
    Region region = {.name = intern(context, spec, equals ? (size_t)(equals - spec) : strlen(spec))};
    region.from = region.to = region.name;
    if (!strcmp(spec, "barriers")) {
        region.kind = REGION_BARRIERS;
    } else if (dots && dots > body && dots[2] && dots[2] != '/' && equals != spec) {
        region.from = intern(context, body, (size_t)(dots - body));
        region.to = intern_string(context, dots + 2);
        if (!region.from || !parse_decimal(region.from->bytes, &region.first_line))
            region.first_line = MISSING;
        if (!parse_decimal(dots + 2, &region.last_line))
            region.last_line = MISSING;
    } else if (colon && colon > body && equals != spec && read_lines(colon + 1, &region)) {
        region.kind = REGION_SOURCE;
        region.from = intern(context, body, (size_t)(colon - body));
    } else {
        return fail(err, SQTT_ERROR_ARGUMENT, "region \"%s\": expected NAME=FROM..TO, NAME=FILE:FIRST-LAST or barriers",
                    spec);
    }
    regions->items[regions->count++] = region;
    return (region.name && region.from && region.to) || fail_memory(err);
}

void describe_regions(const Regions *regions, Buffer *question) {
    buffer_add(question, &regions->count, sizeof regions->count);
    for (const Region *region = regions->items; region < regions->items + regions->count; region++) {
        const int64_t parts[] = {region->kind,   region->name->id,   region->from->id,
                                 region->to->id, region->first_line, region->last_line};
        buffer_add(question, parts, sizeof parts);
    }
}
