#include "isa/mnemonics.h"

#include "base/bits.h"
#include "base/hash.h"
#include "isa/catalogue.h"
#include "isa/patterns.h"

#define AS_ENTRY(name, prefix) {#name, prefix},
static const struct { const char *name, *prefix; } FORMAT_NAMES[NO_FORMAT] = {FORMATS(AS_ENTRY)};

enum { SHORT_FORMS = 1U << FORMAT_VOP1 | 1U << FORMAT_VOP2 | 1U << FORMAT_VOPC };

static uint64_t key_of(Format format, uint64_t opcode) {
    return opcode << 8 | format;
}

static bool add_line(Mnemonics *mnemonics, Chars line) {
    const char *start = line.start;
    Chars name = chars_take_until(&line, '\t'), format_name = chars_take_until(&line, '\t');
    Format format = 0;
    while (format < NO_FORMAT && !chars_are(format_name, FORMAT_NAMES[format].name))
        format++;
    uint64_t hash = hash_bytes(name.start, chars_length(name));
    return intmap_put_pointer(&mnemonics->lines, key_of(format, strtoul(line.start, NULL, 10)), start) &&
           intmap_put(&mnemonics->formats_by_name, hash,
                      intmap_get(&mnemonics->formats_by_name, hash) | UINT64_C(1) << format);
}

bool mnemonics_load(Mnemonics *mnemonics, Architectures architectures, int generation) {
    if (mnemonics->architectures == architectures)
        return true;
    mnemonics_free(mnemonics);
    for (Chars rest = catalogue_all_lines(); chars_length(rest);) {
        Chars line = chars_take_until(&rest, '\n');
        if (architectures_of_line(line) & architectures && !add_line(mnemonics, line))
            return false;
    }
    mnemonics->architectures = architectures;
    mnemonics->generation = generation;
    return true;
}

void mnemonics_free(Mnemonics *mnemonics) {
    intmap_free(&mnemonics->lines);
    intmap_free(&mnemonics->formats_by_name);
    *mnemonics = (Mnemonics){0};
}

typedef struct {
    Chars name;
    bool has_operands;
} Entry;

/* An opcode that the catalogue lacks is still known by its format, which is enough to match it. */
static Entry write_name(Buffer *text, const Mnemonics *mnemonics, Format format, uint32_t opcode) {
    const char *line = intmap_get_pointer(&mnemonics->lines, key_of(format, opcode));
    if (!line) {
        buffer_format(text, "%s_unknown_", FORMAT_NAMES[format].prefix);
        for (const char *letter = FORMAT_NAMES[format].name; *letter; letter++)
            buffer_add_byte(text, (char)(*letter | ' '));
        buffer_format(text, "_%u", opcode);
        return (Entry){chars_of_string(""), true};
    }
    Chars rest = {line, strchr(line, '\n')}, name = chars_take_until(&rest, '\t');
    chars_take_until(&rest, '\t');
    chars_take_until(&rest, '\t');
    buffer_add(text, name.start, chars_length(name));
    return (Entry){name, *rest.start != '\t'};
}

/* A vector instruction that has two encodings says which it is in. */
static const char *suffix_of(const Mnemonics *mnemonics, Encoded encoded, Entry entry) {
    uint64_t forms = intmap_get(&mnemonics->formats_by_name, hash_bytes(entry.name.start, chars_length(entry.name)));
    bool is_short = SHORT_FORMS >> encoded.format & 1;
    uint32_t source = bits(encoded.words[is_short ? 0 : 1], 0, 8);
    bool is_dpp = source == DPP || (mnemonics->generation > 9 && (source == DPP8 || source == DPP8_FI));
    if (is_short) {
        if (is_dpp && encoded.format == FORMAT_VOPC && mnemonics->generation > 10)
            return "";
        if (is_dpp || source == SDWA)
            return is_dpp ? "_dpp" : "_sdwa";
        return forms >> FORMAT_VOP3 & 1 && entry.has_operands ? "_e32" : "";
    }
    if (encoded.format == FORMAT_VINTRP)
        return "_e32";
    if (encoded.format != FORMAT_VOP3 && encoded.format != FORMAT_VOP3P)
        return "";
    if (is_dpp && mnemonics->generation > 10)
        return "_e64_dpp";
    return encoded.format == FORMAT_VOP3 && forms & (SHORT_FORMS | 1U << FORMAT_VINTRP) && entry.has_operands ? "_e64"
                                                                                                              : "";
}

/* A counter at its highest value is not waited for. */
static void decode_counts(Buffer *text, Operands *operands, uint32_t word, int generation) {
    bool is_new = generation > 10;
    const struct {
        const char *name;
        uint8_t *count;
        uint32_t value, most;
    } counts[] = {
        {"vmcnt", &operands->vmcnt, is_new ? bits(word, 10, 15) : bits(word, 0, 3) | bits(word, 14, 15) << 4, 63},
        {"expcnt", &operands->expcnt, is_new ? bits(word, 0, 2) : bits(word, 4, 6), 7},
        {"lgkmcnt", &operands->lgkmcnt, is_new ? bits(word, 4, 9) : bits(word, 8, generation == 9 ? 11 : 13),
         generation == 9 ? 15 : 63}};
    bool waits = false;
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        waits |= counts[i].value != counts[i].most;
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        if (waits && counts[i].value == counts[i].most)
            continue;
        *counts[i].count = (uint8_t)counts[i].value;
        buffer_format(text, " %s(%u)", counts[i].name, counts[i].value);
    }
}

static void decode_immediate(Buffer *text, Operands *operands, Chars name, uint32_t word, int generation) {
    enum { MOST_IN_DECIMAL = 64 };
    uint32_t value = bits(word, 0, 15);
    operands->immediate = (int32_t)value;
    operands->is_branch = chars_contain(name, "branch");
    if (chars_are(name, "s_waitcnt"))
        decode_counts(text, operands, word, generation);
    else if (operands->is_branch || (opcode_fits(name, "s_nop$ s_sleep$ s_setprio$") && value <= MOST_IN_DECIMAL))
        buffer_format(text, " %u", value);
    else if (chars_end_with(name, "cnt"))
        buffer_format(text, " 0x%x", value);
    else
        buffer_add_string(text, " …");
}

static void decode_buffer_operands(Buffer *text, Operands *operands, const uint32_t *words, int generation) {
    enum { LAST_SGPR = 101, ZERO = 128 };
    uint32_t mode = generation == 11 ? bits(words[1], 22, 23) : bits(words[0], 12, 13);
    uint32_t descriptor = 4 * bits(words[1], 16, 20), scalar_offset = bits(words[1], 24, 31);
    operands->base = (int16_t)descriptor;
    operands->place = scalar_offset << 12 | bits(words[0], 0, 11);
    operands->has_vector_address = mode;
    operands->goes_to_lds = generation <= 10 && bits(words[0], 16, 16);
    buffer_format(text, " …, %s, s[%u:%u], ", mode ? "v…" : "off", descriptor, descriptor + 3);
    if (scalar_offset <= LAST_SGPR)
        buffer_format(text, "s%u", scalar_offset);
    else
        buffer_add_string(text, scalar_offset == ZERO ? "0" : "…");
    buffer_format(text, "%s%s", mode & 2 ? " idxen" : "", mode & 1 ? " offen" : "");
    if (bits(words[0], 0, 11))
        buffer_format(text, " offset:%u", bits(words[0], 0, 11));
}

static bool has_scratch_address(Encoded encoded, const Mnemonics *mnemonics) {
    const uint32_t *words = encoded.words;
    if (mnemonics->generation > 10)
        return mnemonics->generation == 11 ? bits(words[1], 23, 23) : bits(words[1], 17, 17);
    if (mnemonics->generation == 10)
        return bits(words[1], 16, 22) == 0x7D;
    return mnemonics->architectures & (1 << CDNA3 | 1 << CDNA4) ? bits(words[0], 13, 13)
                                                                : bits(words[1], 16, 22) == 0x7F;
}

/* Before gfx10 an atomic counts as a load whether or not it returns the old value. */
static bool returns_value(Encoded encoded, int generation) {
    if (generation == 12)
        return bits(encoded.words[1], 20, 20);
    int bit = generation == 11 || encoded.format == FORMAT_MUBUF ? 14 : encoded.format == FORMAT_MIMG ? 13 : 16;
    return generation > 9 && bits(encoded.words[0], bit, bit);
}

/* Only where no register is added to it. */
static void decode_scalar_offset(Operands *operands, const uint32_t *words, int generation) {
    enum { NO_REGISTER = 0x7C, NO_REGISTER_OF_GFX10 = 0x7D };
    uint32_t offset = bits(words[1], 0, generation == 12 ? 23 : 20), added = bits(words[1], 25, 31);
    bool is_constant = added == (generation == 10 ? NO_REGISTER_OF_GFX10 : NO_REGISTER);
    if (generation == 9)
        is_constant = bits(words[0], 17, 17) && !bits(words[0], 14, 14);
    if (is_constant && offset <= UINT16_MAX)
        operands->immediate = (int32_t)offset;
}

static void decode_formats(Buffer *text, Operands *operands, const uint32_t *words) {
    uint32_t first = bits(words[0], 8, 10), second = bits(words[1], 29, 31);
    operands->has_narrow_inputs = first > 1 && second > 1;
    if (first)
        buffer_format(text, " cbsz:%u", first);
    if (second)
        buffer_format(text, " blgp:%u", second);
}

static void decode_operands(Buffer *text, Operands *operands, const Mnemonics *mnemonics, Encoded encoded, Chars name) {
    const uint32_t *words = encoded.words + (encoded.format == FORMAT_VOP3PX2 ? 2 : 0);
    int generation = mnemonics->generation;
    if (encoded.format == FORMAT_SOPK && chars_start_with(name, "s_waitcnt")) {
        operands->immediate = (int32_t)bits(words[0], 0, 15);
        buffer_format(text, " …, 0x%x", operands->immediate);
    } else if (chars_start_with(name, "s_load")) {
        operands->base = (int16_t)(2 * bits(words[0], 0, 5));
        decode_scalar_offset(operands, words, generation);
        buffer_format(text, " …, s[%d:%d], ", operands->base, operands->base + 1);
        if (operands->immediate < 0)
            buffer_add_string(text, "…");
        else
            buffer_format(text, "0x%x", operands->immediate);
    } else if (encoded.format == FORMAT_MUBUF) {
        decode_buffer_operands(text, operands, words, generation);
    } else if (chars_start_with(name, "scratch_")) {
        operands->has_vector_address = has_scratch_address(encoded, mnemonics);
        buffer_format(text, chars_contain(name, "store") ? " %s, …" : " …, %s, …",
                      operands->has_vector_address ? "v…" : "off");
    } else {
        buffer_add_string(text, " …");
    }
    if (encoded.format == FORMAT_VBUFFER)
        operands->base = (int16_t)bits(words[1], 9, 17);
    if (chars_contain(name, "f8f6f4"))
        decode_formats(text, operands, words);
    operands->returns =
        chars_contain(name, "_atomic") && encoded.format != FORMAT_SMEM && returns_value(encoded, generation);
    if (operands->returns)
        buffer_add_string(text, generation == 12 ? " th:TH_ATOMIC_RETURN" : " glc");
    if (operands->goes_to_lds)
        buffer_add_string(text, " lds");
}

Operands decode_instruction(Buffer *text, const Mnemonics *mnemonics, Encoded encoded) {
    Operands operands = NO_OPERANDS;
    if (encoded.format == NO_FORMAT) {
        buffer_format(text, ".long 0x%08x", encoded.words[0]);
        return operands;
    }
    Entry entry = write_name(text, mnemonics, encoded.format, encoded.opcode);
    buffer_add_string(text, suffix_of(mnemonics, encoded, entry));
    if (entry.has_operands && encoded.format == FORMAT_SOPP)
        decode_immediate(text, &operands, entry.name, encoded.words[0], mnemonics->generation);
    else if (entry.has_operands)
        decode_operands(text, &operands, mnemonics, encoded, entry.name);
    if (encoded.format == FORMAT_VOPD) {
        buffer_add_string(text, " :: ");
        write_name(text, mnemonics, FORMAT_VOPD, bits(encoded.words[0], 17, 21));
        buffer_add_string(text, " …");
    }
    return operands;
}
