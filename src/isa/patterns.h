/* Matching opcodes. A list of patterns has spaces between them. Each is a prefix; or after `*`, any part; or before
 * `$`, the whole. */
#pragma once

#include "base/chars.h"

static inline bool opcode_fits(Chars opcode, const char *patterns) {
    for (const char *at = patterns; *at; at += *at == ' ') {
        bool is_anywhere = *at == '*';
        const char *pattern = at += is_anywhere;
        for (const char *start = opcode.start; start == opcode.start || (is_anywhere && start < opcode.end); start++) {
            const char *own = start;
            for (at = pattern; own < opcode.end && *own == *at && *at != ' ' && *at; at++)
                own++;
            if (*at == ' ' || !*at || (*at == '$' && own == opcode.end))
                return true;
        }
        while (*at && *at != ' ')
            at++;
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
