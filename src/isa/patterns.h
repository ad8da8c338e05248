/* Matching opcodes. A list of patterns has spaces between them. Each is a prefix; or after `*`, any part; or before
 * `$`, the whole. */
#pragma once

#include "base/chars.h"

static inline bool opcode_fits(Chars opcode, const char *patterns) {
    size_t own = chars_length(opcode);
    for (Chars rest = chars_of_string(patterns); chars_length(rest);) {
        Chars pattern = chars_take_until(&rest, ' ');
        size_t length = chars_length(pattern);
        if (*pattern.start == '*' && memmem(opcode.start, own, pattern.start + 1, length - 1))
            return true;
        bool is_whole = pattern.end[-1] == '$';
        length -= is_whole;
        if ((is_whole ? own == length : own >= length) && !memcmp(opcode.start, pattern.start, length))
            return true;
    }
    return false;
}

typedef struct {
    int value;
    const char *patterns; /* NULL in the last rule, which takes any opcode */
} OpcodeRule;

static inline int first_that_fits(const OpcodeRule *rule, Chars opcode) {
    while (rule->patterns && !opcode_fits(opcode, rule->patterns))
        rule++;
    return rule->value;
}
