#include "base/escape.h"

#include "base/number.h"

const char *const ESCAPE_NAMES[] = {"json", "csv", "xml", "markdown", "terminal", "folded", NULL};

enum { REPLACEMENT = 0xFFFD };

/* Decodes the character at *at and moves past it. An invalid byte gives the replacement character. */
static uint32_t utf8_next(const unsigned char **at, const unsigned char *end) {
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    uint32_t lead = *(*at)++;
    if (lead < 0x80)
        return lead;
    int extra = lead >= 0xF8 ? 0 : lead >= 0xF0 ? 3 : lead >= 0xE0 ? 2 : lead >= 0xC0;
    if (!extra || end - *at < extra)
        return REPLACEMENT;
    uint32_t point = lead & (0x3FU >> extra);
    for (int i = 0; i < extra; i++) {
        if (((*at)[i] & 0xC0) != 0x80)
            return REPLACEMENT;
        point = point << 6 | ((*at)[i] & 0x3F);
    }
    if (point < least[extra] || point > 0x10FFFF || (point >= 0xD800 && point <= 0xDFFF))
        return REPLACEMENT;
    *at += extra;
    return point;
}

bool is_utf8(const char *bytes, size_t length) {
    for (const unsigned char *at = (const unsigned char *)bytes, *end = at + length, *start; (start = at) < end;)
        if (utf8_next(&at, end) == REPLACEMENT && at == start + 1)
            return false;
    return true;
}

void utf8_add(Buffer *out, uint32_t point) {
    static const unsigned char leads[] = {0, 0xC0, 0xE0, 0xF0};
    int extra = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    buffer_add_byte(out, (char)(leads[extra] | point >> 6 * extra));
    while (extra--)
        buffer_add_byte(out, (char)(0x80 | (point >> 6 * extra & 0x3F)));
}

void utf8_add_mended(Buffer *out, const char *bytes, size_t length) {
    for (const unsigned char *at = (const unsigned char *)bytes, *end = at + length; at < end;)
        utf8_add(out, utf8_next(&at, end));
}

/* Controls, line separators, direction overrides, and the two characters that XML forbids. */
static bool is_invisible(uint32_t point) {
    return point < ' ' || (point >= 0x7F && point <= 0x9F) || (point >= 0x2028 && point <= 0x202E) ||
           (point >= 0x2066 && point <= 0x2069) || point == 0xFFFE || point == 0xFFFF;
}

static void add_invisible(Buffer *out, Escape escape, uint32_t point) {
    if (escape == ESCAPE_JSON)
        buffer_format(out, point == '\n' ? "\\n" : "\\u%04x", point);
    else if (escape == ESCAPE_FOLDED && (point == '\n' || point == '\r' || point == '\t'))
        buffer_add_byte(out, ' ');
    else if ((escape == ESCAPE_CSV || escape == ESCAPE_XML) && (point == '\n' || point == '\t'))
        buffer_add_byte(out, (char)point);
    else
        buffer_format(out, point < 0x100 ? "\\x%02x" : "\\u%04x", point);
}

static const char *replacement_for(Escape escape, uint32_t point) {
    static const char *const replacements[ESCAPE_COUNT][128] = {
        [ESCAPE_JSON] = {['"'] = "\\\"", ['\\'] = "\\\\"},
        [ESCAPE_CSV] = {['"'] = "\"\""},
        [ESCAPE_XML] = {['"'] = "&quot;", ['\''] = "&#39;", ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;"},
        [ESCAPE_MARKDOWN] = {['&'] = "&amp;",
                             ['<'] = "&lt;",
                             ['>'] = "&gt;",
                             ['|'] = "\\|",
                             ['\\'] = "\\\\",
                             ['`'] = "\\`",
                             ['*'] = "\\*",
                             ['['] = "\\[",
                             [']'] = "\\]",
                             ['~'] = "\\~",
                             ['$'] = "\\$"},
        [ESCAPE_FOLDED] = {[';'] = ":"},
    };
    return point < 128 ? replacements[escape][point] : NULL;
}

static bool is_alphanumeric(int byte) {
    return is_digit(byte) || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
}

static void add_characters(Buffer *out, Escape escape, const char *bytes, size_t length) {
    const unsigned char *start = (const unsigned char *)bytes, *at = start, *end = start + length;
    while (at < end) {
        const unsigned char *here = at;
        while (at < end && *at >= ' ' && *at <= '~' && !replacement_for(escape, *at) &&
               (*at != '_' || escape != ESCAPE_MARKDOWN))
            at++;
        buffer_add(out, here, (size_t)(at - here));
        if ((here = at) == end)
            break;
        uint32_t point = utf8_next(&at, end);
        const char *replacement = replacement_for(escape, point);
        /* Inside a word an underscore is not emphasis, and names read better with it bare. */
        if (escape == ESCAPE_MARKDOWN && point == '_' &&
            (here == start || at == end || !is_alphanumeric(here[-1]) || !is_alphanumeric(*at)))
            replacement = "\\_";
        if (replacement)
            buffer_add_string(out, replacement);
        else if (is_invisible(point))
            add_invisible(out, escape, point);
        else
            utf8_add(out, point);
    }
}

static void add_csv(Buffer *out, const char *bytes, size_t length) {
    size_t first = 0;
    while (first < length && (bytes[first] == ' ' || bytes[first] == '\t' || bytes[first] == '\n'))
        first++;
    bool formula = first < length && bytes[first] && strchr("=+-@", bytes[first]);
    /* A spreadsheet may split on semicolons and tabs too; empty text is quoted to differ from a missing cell. */
    bool quoted = !length;
    for (size_t i = 0; i < length; i++)
        quoted |= bytes[i] && strchr(",;\"\n\t", bytes[i]);
    buffer_add(out, "\"", quoted);
    buffer_add(out, "'", formula);
    add_characters(out, ESCAPE_CSV, bytes, length);
    buffer_add(out, "\"", quoted);
}

/* Flame graph tools read a final number as a count, trim a final space, and take "# " for a comment. */
static void add_folded(Buffer *out, const char *bytes, size_t length) {
    size_t start = out->length;
    add_characters(out, ESCAPE_FOLDED, bytes, length);
    buffer_add(out, "_", !length);
    if (out->failed)
        return;
    char *frame = out->bytes + start;
    size_t size = out->length - start, number = size;
    while (number && is_digit(frame[number - 1]))
        number--;
    if (number > 1 && frame[number - 1] == '.' && is_digit(frame[number - 2]))
        for (number--; number && is_digit(frame[number - 1]);)
            number--;
    if (number && frame[number - 1] == ' ')
        frame[number - 1] = '_';
    if (size > 1 && frame[0] == '#' && frame[1] == ' ')
        frame[1] = '_';
}

void escape_add(Buffer *out, Escape escape, const char *bytes, size_t length) {
    if (escape == ESCAPE_CSV) {
        add_csv(out, bytes, length);
    } else if (escape == ESCAPE_FOLDED) {
        add_folded(out, bytes, length);
    } else {
        buffer_add(out, "\"", escape == ESCAPE_JSON);
        add_characters(out, escape, bytes, length);
        buffer_add(out, "\"", escape == ESCAPE_JSON);
    }
}
