/* Compiles a file of the Lua library, which spares every run from doing so.
 *   precompile SOURCE CHUNK_NAME OUTPUT */
#include <lauxlib.h>
#include <stdio.h>

static const char *read_piece(lua_State *L, void *file, size_t *length) {
    static char piece[4096];
    (void)L;
    *length = fread(piece, 1, sizeof piece, file);
    return piece;
}

static int write_piece(lua_State *L, const void *bytes, size_t length, void *file) {
    (void)L;
    return fwrite(bytes, 1, length, file) != length;
}

int main(int argc, char **argv) {
    FILE *source = argc == 4 ? fopen(argv[1], "rb") : NULL, *output = source ? fopen(argv[3], "wb") : NULL;
    lua_State *L = luaL_newstate();
    if (!output || !L) {
        perror("precompile");
        return 1;
    }
    int failed = lua_load(L, read_piece, source, argv[2], "t") != LUA_OK;
    if (failed)
        fprintf(stderr, "%s\n", lua_tostring(L, -1));
    failed = failed || lua_dump(L, write_piece, output, 0);
    lua_close(L);
    return failed | fclose(source) | fclose(output);
}
