#include "isa/catalogue.h"

#include "base/builtin.h"

Chars mnemonic_of(Chars opcode) {
    static const char *const suffixes[] = {"_dpp8", "_dpp", "_sdwa", "_e32", "_e64"};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (chars_end_with(opcode, suffixes[i]))
            opcode.end -= strlen(suffixes[i]);
    return opcode;
}

/* `line` is at a line break. The one that ends the catalogue comes after every name. */
static int compare_name(const char *line, const char *name, size_t length) {
    if (!line[1])
        return 1;
    int order = strncmp(line + 1, name, length);
    return order ? order : line[1 + length] != '\t';
}

/* The first line is a comment. */
Chars catalogue_all_lines(void) {
    const BuiltinFile *file = find_builtin("lua/sqtt/isa/catalogue.tsv");
    return (Chars){strchr((const char *)file->bytes, '\n'), (const char *)file->bytes + file->length - 1};
}

/* The lines are sorted by name. */
Chars catalogue_lines(Chars mnemonic) {
    Chars all = catalogue_all_lines();
    const char *low = all.start, *high = all.end, *opcode = mnemonic.start;
    size_t length = chars_length(mnemonic);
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

Chars catalogue_effects(Chars mnemonic, Architectures architectures) {
    enum { COLUMNS_BEFORE_EFFECTS = 4 };
    for (Chars lines = catalogue_lines(mnemonic); chars_length(lines);) {
        Chars line = chars_take_until(&lines, '\n');
        if (!(architectures_of_line(line) & architectures))
            continue;
        for (int i = 0; i < COLUMNS_BEFORE_EFFECTS; i++)
            chars_take_until(&line, '\t');
        return chars_take_until(&line, '\t');
    }
    return chars_of_string("");
}

Targets targets_narrow(Targets possible, Chars mnemonic) {
    Architectures found = 0;
    for (Chars lines = catalogue_lines(mnemonic); chars_length(lines);)
        found |= architectures_of_line(chars_take_until(&lines, '\n'));
    Targets left = possible & targets_with(found);
    return left ? left : possible;
}
