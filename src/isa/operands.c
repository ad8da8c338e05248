#include "isa/operands.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/hash.h"

Chars opcode_of(const char *instruction) {
    const char *start = instruction + strspn(instruction, " \t");
    return (Chars){start, start + strcspn(start, " \t")};
}

static int32_t last_number(const char *text) {
    const char *space = strrchr(text, ' ');
    if (!space || !is_digit(space[1]))
        return -1;
    unsigned long value = strtoul(space + 1, NULL, 0);
    return value <= UINT16_MAX ? (int32_t)value : -1;
}

static uint8_t count_named(const char *text, const char *name) {
    const char *at = strstr(text, name);
    return at ? (uint8_t)min_size(strtoul(at + strlen(name), NULL, 0), NO_COUNT - 1) : NO_COUNT;
}

static void read_counts(Operands *operands, const char *text) {
    if (!strchr(text, '(') && operands->immediate <= 0) {
        operands->vmcnt = operands->expcnt = operands->lgkmcnt = 0;
        return;
    }
    operands->vmcnt = count_named(text, "vmcnt(");
    operands->expcnt = count_named(text, "expcnt(");
    operands->lgkmcnt = count_named(text, "lgkmcnt(");
}

static void read_base(Operands *operands, const char *text) {
    const char *at = strstr(text, ", s[");
    int64_t first;
    if (!at || !read_prefix(&at, ", s[") || !read_decimal(&at, &first) || first > INT16_MAX)
        return;
    operands->base = (int16_t)first;
    Chars offsets = chars_trim(chars_of_string(at));
    operands->place = (uint32_t)hash_bytes(offsets.start, chars_length(offsets));
}

/* A store names its address first, and a load after its result. */
static bool has_scratch_address(Chars opcode, const char *text) {
    const char *comma = strchr(text, ',');
    if (chars_contain(opcode, "store"))
        return starts_with(text, " v");
    return comma && starts_with(comma, ", v");
}

/* Formats 0 and 1 are 8 bits wide, and 0 is the default. */
static bool is_narrow(const char *text, const char *modifier) {
    const char *at = strstr(text, modifier);
    int64_t format;
    return at && read_prefix(&at, modifier) && read_decimal(&at, &format) && format > 1;
}

static uint8_t lanes_of_mask(Chars opcode, const char *text) {
    if (chars_start_with(opcode, "v_cmp") && strstr(text, " vcc_lo,"))
        return 32;
    return strstr(text, " vcc,") ? 64 : 0;
}

Operands operands_of_text(const char *instruction) {
    Operands operands = NO_OPERANDS;
    Chars opcode = opcode_of(instruction);
    const char *text = opcode.end;
    if (*opcode.start == 'v') {
        operands.mask_lanes = lanes_of_mask(opcode, text);
        operands.has_narrow_inputs =
            chars_end_with(opcode, "f8f6f4") && is_narrow(text, "cbsz:") && is_narrow(text, "blgp:");
        return operands;
    }
    operands.immediate = last_number(text);
    operands.is_branch = operands.immediate >= 0 && chars_contain(opcode, "branch");
    if (chars_are(opcode, "s_waitcnt"))
        read_counts(&operands, text);
    if (chars_start_with(opcode, "s_load") || chars_start_with(opcode, "buffer_"))
        read_base(&operands, text);
    if (chars_start_with(opcode, "buffer_")) {
        operands.has_vector_address = !strstr(text, " off,");
        operands.goes_to_lds = chars_end_with(chars_trim(chars_of_string(text)), " lds");
    }
    if (chars_start_with(opcode, "scratch_"))
        operands.has_vector_address = has_scratch_address(opcode, text);
    if (chars_contain(opcode, "atomic"))
        operands.returns = strstr(text, " glc") || strstr(text, "_RETURN");
    return operands;
}

/* For the operands v7, a[4:7] and s[0:1], which may follow a sign, a bar or a bracket. */
void count_named_registers(RegisterCounts *counts, const char *instruction) {
    enum { MOST_REGISTERS = 1024 };
    for (const char *at = instruction; (at = strpbrk(at, " \t,|-("));) {
        at++;
        if (*at != 'v' && *at != 'a' && *at != 's')
            continue;
        int64_t *count = *at == 'v' ? &counts->vgprs : *at == 'a' ? &counts->agprs : &counts->sgprs;
        const char *digits = at[1] == '[' ? at + 2 + strspn(at + 2, "0123456789") : at + 1;
        digits += *digits == ':';
        char *end = NULL;
        long long last = is_digit(*digits) ? strtoll(digits, &end, 10) : MOST_REGISTERS;
        if (last < MOST_REGISTERS && !isalpha((unsigned char)*end) && *end != '_')
            *count = max_i64(*count, last + 1);
    }
}
