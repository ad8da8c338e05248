#include "model/vocabulary.h"

static int plain(char letter) {
    return letter == ' ' || letter == '-' ? '_' : letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

static const char *word_at(const Vocabulary *vocabulary, size_t i) {
    return i < vocabulary->count ? vocabulary->words[i] : vocabulary->extra;
}

const char *vocabulary_find(const Vocabulary *vocabulary, const char *text) {
    for (size_t i = 0; i <= vocabulary->count; i++) {
        const char *word = word_at(vocabulary, i);
        for (size_t at = 0; word && plain(word[at]) == plain(text[at]); at++)
            if (!word[at])
                return word;
    }
    return NULL;
}

void vocabulary_complain(const Vocabulary *vocabulary, const Text *column, const char *text, Buffer *message) {
    buffer_format(message, "'%s' is never '%s'; it is one of", column->bytes, text);
    const char *separator = ": ";
    for (size_t i = 0; i <= vocabulary->count; i++) {
        if (word_at(vocabulary, i)) {
            buffer_format(message, "%s%s", separator, word_at(vocabulary, i));
            separator = ", ";
        }
    }
}
