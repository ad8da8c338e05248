#include "base/expression.h"

#include "base/buffer.h"

bool regex_compile(regex_t *regex, const char *pattern, sqtt_error *err) {
    Buffer plain = {0};
    bool is_in_set = false;
    for (const char *at = pattern; *at; at++) {
        if (at[0] == '\\' && at[1] == 'd')
            buffer_add_string(&plain, is_in_set ? "0-9" : "[0-9]");
        else
            buffer_add(&plain, at, at[0] == '\\' && at[1] ? 2 : 1);
        is_in_set = *at == '[' || (is_in_set && *at != ']');
        at += at[0] == '\\' && at[1];
    }
    buffer_add_byte(&plain, '\0');
    int status = plain.failed ? REG_ESPACE : regcomp(regex, plain.bytes, REG_EXTENDED | REG_NOSUB);
    buffer_free(&plain);
    if (status == REG_ESPACE)
        return fail_memory(err);
    char reason[128] = "";
    if (status)
        regerror(status, regex, reason, sizeof reason);
    return !status || fail(err, SQTT_ERROR_ARGUMENT, "\"%s\" is no regular expression: %s", pattern, reason);
}
