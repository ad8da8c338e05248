#include "source/folded/folded.h"

const char *const FOLDED_FORM_NAMES[] = {"auto", "plain", "before", "after", "counts", NULL};

typedef enum { LINE_EMPTY, LINE_STACK, LINE_NUMBER, LINE_OTHER } LineKind;

/* Takes "e3", "e+06" or "E-2" off the end. */
static int take_exponent(Chars *word) {
    Chars digits = chars_final_digits(*word), before = {word->start, digits.start};
    bool is_negative = chars_end_with(before, "-");
    int64_t exponent;
    before.end -= is_negative || chars_end_with(before, "+");
    if (chars_length(digits) > 3 || !(chars_end_with(before, "e") || chars_end_with(before, "E")) ||
        !chars_to_integer(digits, &exponent))
        return 0;
    word->end = before.end - 1;
    return (int)(is_negative ? -exponent : exponent);
}

/* Digit by digit, so that no large count is rounded. */
static bool read_real(Chars word, FoldedLine *line) {
    int exponent = take_exponent(&word);
    const char *point = memchr(word.start, '.', chars_length(word));
    int64_t whole_digits = (point ? point : word.end) - word.start + exponent;
    uint32_t place = 1000000000;
    line->whole = 0;
    for (int64_t zeros = whole_digits; zeros < 0; zeros++)
        place /= 10;
    if (!chars_length(word) || word.start == point)
        return false;
    for (const char *at = word.start; at < word.end || whole_digits > 0; at += at < word.end) {
        if (at == point)
            continue;
        uint32_t digit = at < word.end ? (uint32_t)(*at - '0') : 0;
        if (digit > 9 || (whole_digits > 0 && line->whole > (MAX_CYCLE - digit) / 10))
            return false;
        if (whole_digits-- > 0)
            line->whole = line->whole * 10 + digit;
        else
            line->billionths += digit * (place /= 10);
    }
    return true;
}

/* Takes "12", "2.5" or "1.5e+06" off the end. */
static inline bool take_count(Chars *rest, FoldedLine *line) {
    Chars word = chars_take_last_word(rest);
    line->billionths = 0;
    return LIKELY(chars_to_integer(word, &line->whole)) || read_real(word, line);
}

/* What collectors and shells print can end in a number too. */
static bool is_banner(Chars text) {
    static const char *const openings[] = {"WARNING: ", "Tracing ", "Sampling at ", "$ ", "Error: ", "libbpf: "};
    for (size_t i = 0; i < COUNT_OF(openings); i++)
        if (*text.start == *openings[i] && chars_start_with(text, openings[i]))
            return !memchr(text.start, ';', chars_length(text));
    return false;
}

static inline LineKind parse_plain(Chars text, FoldedLine *line) {
    text = chars_trim(chars_without_prefix(text, "^C"));
    if (!chars_length(text) || chars_start_with(text, "# ") || chars_are(text, "#") || chars_start_with(text, "// "))
        return LINE_EMPTY;
    if (is_banner(text) || !take_count(&text, line))
        return LINE_OTHER;
    line->stack = text;
    line->executions = MISSING;
    return chars_length(text) ? LINE_STACK : LINE_NUMBER;
}

/* Takes the further numbers of a form off a line that was parsed as plain. */
static bool take_form(FoldedLine *line, FoldedForm form) {
    FoldedLine last = *line, middle = {0};
    if (form == FOLDED_COUNTS && !take_count(&line->stack, &middle))
        return false;
    if (!take_count(&line->stack, line) || !chars_length(line->stack))
        return false;
    if (form == FOLDED_AFTER) {
        line->whole = last.whole;
        line->billionths = last.billionths;
    }
    if (form != FOLDED_COUNTS)
        return true;
    line->executions = middle.whole;
    return llabs((middle.whole ? line->whole / middle.whole : 0) - last.whole) <= 1;
}

static void count_line(FoldedSigns *signs, LineKind kind, Chars text) {
    signs->stacks += kind == LINE_STACK;
    signs->lone_numbers += kind == LINE_NUMBER;
    signs->others += kind == LINE_OTHER;
    signs->indented += kind == LINE_OTHER && is_blank(*text.start);
}

void folded_look_at(FoldedSigns *signs, Chars text) {
    FoldedLine line;
    LineKind kind = parse_plain(text, &line);
    count_line(signs, kind, text);
    signs->deep_stacks += kind == LINE_STACK && memchr(line.stack.start, ';', chars_length(line.stack));
}

bool folded_is_unfolded(const FoldedSigns *signs) {
    return signs->indented && signs->lone_numbers > signs->stacks;
}

bool folded_is_likely(const FoldedSigns *signs) {
    return !folded_is_unfolded(signs) && (signs->deep_stacks || signs->stacks > signs->others + signs->lone_numbers);
}

static bool folded_choose_form(const SideFile *file, FoldedForm *form, const Reading *reading) {
    if (*form != FOLDED_AUTO)
        return true;
    TextFile text;
    bool has_two = true, has_three = true, has_any = false;
    text_file_open(&text, file->source, file->path, reading);
    for (Chars chars; has_two && text_file_next(&text, &chars);) {
        FoldedLine line;
        if (parse_plain(chars, &line) != LINE_STACK)
            continue;
        FoldedLine copy = line;
        has_any = true;
        has_two = take_form(&line, FOLDED_AFTER);
        has_three = has_three && take_form(&copy, FOLDED_COUNTS);
    }
    *form = !has_any || !has_two ? FOLDED_PLAIN : has_three ? FOLDED_COUNTS : FOLDED_AFTER;
    return text_file_close(&text);
}

typedef struct {
    TextFile text;
    FoldedForm form;
    FoldedSigns signs;
} FoldedFile;

static void folded_open(FoldedFile *folded, const SideFile *file, FoldedForm form, const Reading *reading) {
    *folded = (FoldedFile){.form = form};
    text_file_open(&folded->text, file->source, file->path, reading);
}

static bool folded_next(FoldedFile *folded, FoldedLine *line) {
    for (Chars text; text_file_next(&folded->text, &text);) {
        LineKind kind = parse_plain(text, line);
        if (kind == LINE_STACK && folded->form != FOLDED_PLAIN && !take_form(line, folded->form))
            kind = LINE_OTHER;
        count_line(&folded->signs, kind, text);
        if (kind == LINE_STACK)
            return true;
        if (kind != LINE_EMPTY)
            text_file_skip(&folded->text, text);
    }
    return false;
}

static bool folded_close(FoldedFile *folded) {
    folded->text.line_number = 0;
    if (folded_is_unfolded(&folded->signs))
        text_file_fail(&folded->text, UNFOLDED_STACKS);
    return text_file_close(&folded->text);
}

bool folded_read(const SideFile *file, FoldedForm *form, FoldedLineTaker *take, void *data, const Reading *reading) {
    const Reading inside = reading_in(reading, file->mount);
    if (!folded_choose_form(file, form, &inside))
        return false;
    FoldedFile folded;
    folded_open(&folded, file, *form, &inside);
    for (FoldedLine line; folded_next(&folded, &line);) {
        const char *fault = NULL;
        if (take(data, &line, &fault))
            continue;
        if (fault)
            text_file_fail(&folded.text, "%s", fault);
        else
            text_file_fail_memory(&folded.text);
    }
    return folded_close(&folded);
}
