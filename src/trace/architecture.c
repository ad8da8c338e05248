#include "trace/architecture.h"

#include <fnmatch.h>

#include "base/builtin.h"

const char *const ARCHITECTURE_NAMES[ARCHITECTURE_COUNT] = {"cdna1", "cdna2", "cdna3",   "cdna4", "rdna1",
                                                            "rdna2", "rdna3", "rdna3.5", "rdna4"};

/* The patterns that name each, besides its own name. */
static const struct {
    const char *generation, *targets;
} GFX_NAMES[ARCHITECTURE_COUNT] = {{"gfx9", "gfx908"},   {"gfx9", "gfx90a"},   {"gfx9", "gfx94?"},
                                   {"gfx9", "gfx95?"},   {"gfx10", "gfx101?"}, {"gfx10", "gfx103?"},
                                   {"gfx11", "gfx110?"}, {"gfx11", "gfx115?"}, {"gfx12", "gfx120?"}};

Architectures architectures_named(const char *name) {
    Architectures named = 0;
    for (int i = 0; i < ARCHITECTURE_COUNT; i++)
        if (!strcmp(name, ARCHITECTURE_NAMES[i]) || !strcmp(name, GFX_NAMES[i].generation) ||
            !fnmatch(GFX_NAMES[i].targets, name, 0))
            named |= 1U << i;
    return named;
}

int64_t generation_of(Architectures possible) {
    int64_t generation = MISSING;
    if (possible && !(possible >> RDNA1 && possible % (1U << RDNA1)))
        parse_decimal(GFX_NAMES[__builtin_ctz(possible)].generation + strlen("gfx"), &generation);
    return generation;
}

static size_t mnemonic_length(const char *opcode) {
    static const char *const suffixes[] = {"_dpp8", "_dpp", "_sdwa", "_e32", "_e64"};
    size_t length = strlen(opcode);
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        size_t own = strlen(suffixes[i]);
        if (length > own && !memcmp(opcode + length - own, suffixes[i], own))
            length -= own;
    }
    return length;
}

/* `line` is at a line break. The one that ends the catalogue comes after every name. */
static int compare_name(const char *line, const char *name, size_t length) {
    if (!line[1])
        return 1;
    int order = strncmp(line + 1, name, length);
    return order ? order : line[1 + length] != '\t';
}

/* The lines are sorted by name, under one of comment. */
Chars catalogue_lines(const char *opcode) {
    const BuiltinFile *file = find_builtin("lua/sqtt/isa/catalogue.tsv");
    const char *low = (const char *)file->bytes, *high = low + file->length - 1;
    if (!opcode)
        return (Chars){strchr(low, '\n'), high};
    size_t length = mnemonic_length(opcode);
    while (low < high) {
        const char *middle = low + (high - low) / 2;
        if (compare_name(strchr(middle, '\n'), opcode, length) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    Chars lines = {strchr(low, '\n'), strchr(low, '\n')};
    while (!compare_name(lines.end, opcode, length))
        lines.end = strchr(lines.end + 1, '\n');
    return lines;
}

Architectures architectures_of_line(Chars line) {
    Architectures found = 0;
    const char *last_tab = memrchr(line.start, '\t', chars_length(line));
    for (Chars names = {last_tab ? last_tab + 1 : line.end, line.end}; chars_length(names);) {
        Chars name = chars_take_until(&names, ' ');
        for (int i = 0; i < ARCHITECTURE_COUNT; i++)
            found |= (unsigned)chars_are(name, ARCHITECTURE_NAMES[i]) << i;
    }
    return found;
}

static Architectures architectures_with(const char *opcode) {
    Architectures found = 0;
    for (Chars lines = catalogue_lines(opcode); chars_length(lines);)
        found |= architectures_of_line(chars_take_until(&lines, '\n'));
    return found;
}

bool architectures_narrow(Architectures *possible, const Code *code) {
    IntMap seen = {0};
    bool ok = true;
    for (size_t i = 0; ok && __builtin_popcount(*possible) > 1 && i < code->rows.count; i++) {
        const Text *opcode = code->rows.items[i].opcode;
        if (intmap_get(&seen, opcode->id))
            continue;
        Architectures left = *possible & architectures_with(opcode->bytes);
        *possible = left ? left : *possible;
        ok = intmap_put(&seen, opcode->id, 1);
    }
    intmap_free(&seen);
    return ok;
}
