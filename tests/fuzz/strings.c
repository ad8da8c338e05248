#include "fuzz.h"

#include <lauxlib.h>
#include <lualib.h>

#include "../support/scanning.h"
#include "base/demangler.h"
#include "base/escape.h"
#include "query/options.h"
#include "sqtt/lua.h"

void fuzz_json(Chars input) {
    const char *fault = compare_scanners(input, NULL);
    if (fault)
        fputs(fault, stderr);
    insist(!fault);
}

/* Calls a function of `source`, which is loaded once, with the input. */
static void call_lua(const char *source, Chars input) {
    static lua_State *L;
    if (!L) {
        luaL_openlibs(L = luaL_newstate());
        luaL_requiref(L, "sqtt", luaopen_sqtt, true);
        insist(!luaL_dostring(L, source));
    }
    lua_pushvalue(L, -1);
    lua_pushlstring(L, input.start, chars_length(input));
    lua_call(L, 1, 0);
}

/* Options, symbols, templates, and text on its way out. */
void fuzz_words(Chars input) {
    Context *context = context_new();
    const Text *text = intern_chars(context, input), *name;
    sqtt_error err;
    CaptureOptions options = {0};
    insist(text && demangle(context, text, &name));
    insist(regions_add(&(Regions){0}, context, text->bytes, &err) || err.status == SQTT_ERROR_ARGUMENT);
    for (const OpenOption *option = OPEN_OPTIONS; option->name; option++)
        if (options_set(&options, context, option, text->bytes, &err) && option->kind == OPTION_SHARD)
            insist(options.shard.number >= 1 && options.shard.number <= options.shard.count);
    options_free(&options);
    context_release(context);
    call_lua("local rows, out = sqtt.table { { a = 1, b = 'x', c = 0.5 }, {} }, { write = function() end }\n"
             "return function(text)\n"
             "  for _, escape in pairs(sqtt.escape) do assert(utf8.len(escape(text))) end\n"
             "  local back = sqtt.json.decode(sqtt.escape.json(text))\n"
             "  assert(back == text or not utf8.len(text))\n"
             "  assert(not sqtt.escape.xml(text):find '[<>\"]' and not sqtt.escape.terminal(text):find '%c')\n"
             "  pcall(rows.write, rows, out, text)\n"
             "  pcall(sqtt.json.decode, text)\n"
             "end",
             input);
}

/* What is accepted can be written, and read again. */
void fuzz_pprof(Chars input) {
    call_lua("local pprof = dofile 'scripts/common/pprof.lua'\n"
             "return function(bytes)\n"
             "  sqtt.gunzip(bytes, 1 << 20)\n"
             "  local first, second = pprof.new(), pprof.new()\n"
             "  if pcall(first.absorb, first, bytes) then\n"
             "    local written = sqtt.gunzip(first:encode())\n"
             "    second:absorb(written)\n"
             "  end\n"
             "end",
             input);
}
