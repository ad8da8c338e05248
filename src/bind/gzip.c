/* Bytes in other forms: sqtt.gzip, sqtt.gunzip and sqtt.base64. */
#define ZLIB_CONST
#include <zlib.h>

#include "base/gzip.h"
#include "bind/bind.h"

enum { GZIP_WINDOW = MAX_WBITS + 16, STEP_BYTES = 64 << 10, DEFAULT_MOST_BYTES = 1 << 30 };

static void end_inflating(void *stream) {
    inflateEnd(stream);
}

/* Pushes all that the first argument inflates to, and gives the status that ended it. */
static int pump(lua_State *L, z_stream *stream, size_t most_bytes) {
    size_t left;
    stream->next_in = (const Bytef *)lua_tolstring(L, 1, &left);
    luaL_Buffer out;
    luaL_buffinit(L, &out);
    int status = Z_OK;
    while (status == Z_OK && luaL_bufflen(&out) <= most_bytes) {
        size_t more = min_size(left, STEP_BYTES - stream->avail_in);
        left -= more;
        stream->avail_in += (uInt)more;
        stream->next_out = (Bytef *)luaL_prepbuffsize(&out, STEP_BYTES);
        stream->avail_out = STEP_BYTES;
        status = inflate(stream, Z_NO_FLUSH);
        luaL_addsize(&out, STEP_BYTES - stream->avail_out);
    }
    if (status == Z_MEM_ERROR)
        raise_memory(L);
    status = luaL_bufflen(&out) > most_bytes ? Z_OK : left || stream->avail_in ? Z_DATA_ERROR : status;
    luaL_pushresult(&out);
    return status;
}

static int gzip(lua_State *L) {
    size_t length;
    const char *bytes = luaL_checklstring(L, 1, &length);
    lua_Integer level = luaL_optinteger(L, 2, 6);
    luaL_argcheck(L, level >= 1 && level <= 9, 2, "must be from 1 to 9");
    Buffer *out = push_buffer(L);
    if (!gzip_add(out, (Chars){bytes, bytes + length}, (int)level, context_threads(context_of(L))))
        raise_memory(L);
    lua_pushlstring(L, out->bytes, out->length);
    return 1;
}

static int gunzip(lua_State *L) {
    luaL_checkstring(L, 1);
    lua_Integer most_bytes = luaL_optinteger(L, 2, DEFAULT_MOST_BYTES);
    luaL_argcheck(L, most_bytes >= 0, 2, "must not be negative");
    z_stream *stream = push_scratch(L, sizeof *stream, end_inflating);
    if (inflateInit2(stream, GZIP_WINDOW) != Z_OK)
        raise_memory(L);
    int status = pump(L, stream, (size_t)most_bytes);
    if (status == Z_STREAM_END)
        return 1;
    lua_pushnil(L);
    lua_pushfstring(L, status == Z_OK ? "it expands to more than %I bytes" : "its gzip data is damaged or cut short",
                    most_bytes);
    return 2;
}

static int base64(lua_State *L) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=";
    size_t length;
    const unsigned char *bytes = (const unsigned char *)luaL_checklstring(L, 1, &length);
    luaL_Buffer text;
    char *out = luaL_buffinitsize(L, &text, (length + 2) / 3 * 4);
    for (size_t at = 0; at < length; at += 3) {
        uint32_t group = 0;
        for (size_t i = 0; i < 3; i++)
            group = group << 8 | (at + i < length ? bytes[at + i] : 0);
        for (size_t i = 0; i < 4; i++)
            *out++ = digits[at + i <= length ? group >> (18 - 6 * i) & 63 : 64];
    }
    luaL_pushresultsize(&text, (length + 2) / 3 * 4);
    return 1;
}

void open_gzip(lua_State *L) {
    luaL_setfuncs(L, (const luaL_Reg[]){{"base64", base64}, {"gunzip", gunzip}, {"gzip", gzip}, {NULL, NULL}}, 0);
}
