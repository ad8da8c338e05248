#include "bind/output.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/atomic_file.h"

#define OUTPUT_TYPE "sqtt.Output"

/* Shared by the Output object and its Lua file, which a script may close, or keep, on its own. */
typedef struct {
    int references;
    FILE *stream;
    AtomicFile file;
    Sink *sink;
    void *data;
    const char *name;
    Buffer held;
    size_t most_held;
    int error_number; /* of the first failure */
    bool is_finished;
    char buffer[64 << 10]; /* the stream's, for a file */
} Output;

static bool write_to_file(void *file, const char *bytes, size_t length) {
    return write_all(((const AtomicFile *)file)->descriptor, bytes, length);
}

static bool pass_on(Output *output, const char *bytes, size_t length) {
    errno = EIO;
    if (!output->error_number && length && !output->sink(output->data, bytes, length))
        output->error_number = errno ? errno : EIO;
    return !output->error_number;
}

static void stop_holding(Output *output) {
    pass_on(output, output->held.bytes, output->held.length);
    buffer_free(&output->held);
    output->most_held = 0;
}

/* Scripts seldom check what `write` returns, so a failure is kept for the commit to report. */
static ssize_t write_stream(void *cookie, const char *bytes, size_t length) {
    Output *output = cookie;
    if (output->is_finished)
        return (ssize_t)length;
    if (output->held.length + length <= output->most_held && buffer_reserve(&output->held, length)) {
        buffer_add(&output->held, bytes, length);
    } else {
        stop_holding(output);
        pass_on(output, bytes, length);
    }
    return (ssize_t)length;
}

static void release_output(Output *output) {
    if (!--output->references)
        free(output);
}

static int close_stream(void *cookie) {
    ((Output *)cookie)->stream = NULL;
    release_output(cookie);
    return 0;
}

static int close_lua_file(lua_State *L) {
    const luaL_Stream *stream = luaL_checkudata(L, 1, LUA_FILEHANDLE);
    return luaL_fileresult(L, !fclose(stream->f), NULL);
}

static int discard(lua_State *L) {
    Output **place = (Output **)luaL_checkudata(L, 1, OUTPUT_TYPE), *output = *place;
    if (output) {
        output->is_finished = true;
        atomic_file_discard(&output->file);
        buffer_free(&output->held);
        release_output(output);
    }
    *place = NULL;
    return 0;
}

static int commit(lua_State *L) {
    sqtt_error err;
    Output *output = *(Output **)luaL_checkudata(L, 1, OUTPUT_TYPE);
    if (!output)
        raise_usage(L, "the output is closed");
    if (output->stream)
        fflush(output->stream);
    stop_holding(output);
    errno = output->error_number;
    bool ok = errno ? fail_errno(&err, output->name, "write")
                    : output->sink != write_to_file || atomic_file_commit(&output->file, &err);
    discard(L);
    if (!ok)
        raise_error(L, &err);
    return 0;
}

static Output *push_output(lua_State *L) {
    Output **place = (Output **)lua_newuserdatauv(L, sizeof(Output *), 0);
    *place = NULL;
    luaL_setmetatable(L, OUTPUT_TYPE);
    Output *output = *place = malloc(sizeof *output);
    if (!output)
        raise_memory(L);
    memset(output, 0, offsetof(Output, buffer));
    output->references = 1;
    output->file.descriptor = -1;

    luaL_Stream *stream = lua_newuserdatauv(L, sizeof *stream, 0);
    *stream = (luaL_Stream){0};
    luaL_setmetatable(L, LUA_FILEHANDLE);
    if (!(output->stream =
              fopencookie(output, "w", (cookie_io_functions_t){.write = write_stream, .close = close_stream})))
        raise_memory(L);
    output->references++;
    *stream = (luaL_Stream){output->stream, close_lua_file};
    return output;
}

void push_sink_output(lua_State *L, const char *name, Sink *sink, void *data, size_t held_bytes) {
    Output *output = push_output(L);
    output->name = name;
    output->sink = sink;
    output->data = data;
    output->most_held = held_bytes;
    if (!held_bytes)
        setvbuf(output->stream, NULL, _IONBF, 0);
}

static int create_file(lua_State *L) {
    sqtt_error err;
    const char *path = luaL_checkstring(L, 1);
    Output *output = push_output(L);
    if (!atomic_file_open(&output->file, path, &err))
        raise_error(L, &err);
    output->name = output->file.path.string;
    output->sink = write_to_file;
    output->data = &output->file;
    setvbuf(output->stream, output->buffer, _IOFBF, sizeof output->buffer);
    return 2;
}

static const char *kind_of(const struct stat *status) {
    return S_ISREG(status->st_mode) ? "file" : S_ISDIR(status->st_mode) ? "folder" : "other";
}

static int describe_path(lua_State *L) {
    struct stat status;
    char real[PATH_MAX];
    if (!realpath(luaL_checkstring(L, 1), real) || stat(real, &status))
        return 0;
    lua_createtable(L, 0, 4);
    lua_pushstring(L, kind_of(&status));
    lua_setfield(L, -2, "kind");
    lua_pushstring(L, real);
    lua_setfield(L, -2, "real_path");
    lua_pushinteger(L, status.st_size);
    lua_setfield(L, -2, "bytes");
    lua_pushinteger(L, status.st_ctim.tv_sec * 1000000000 + status.st_ctim.tv_nsec);
    lua_setfield(L, -2, "changed_ns");
    return 1;
}

/* "file", "folder" or "other", and then its identity, which all its names share; nothing if there is no such thing. */
static int inspect_path(lua_State *L) {
    struct stat status;
    const char *path = luaL_checkstring(L, 1);
    if (stat(path, &status))
        return 0;
    lua_pushstring(L, kind_of(&status));
    lua_pushfstring(L, "%I:%I", (lua_Integer)status.st_dev, (lua_Integer)status.st_ino);
    return 2;
}

static int make_folder(lua_State *L) {
    sqtt_error err;
    const char *path = luaL_checkstring(L, 1);
    if (mkdir(path, ACCESSPERMS) && errno != EEXIST && !fail_errno(&err, path, "create"))
        raise_error(L, &err);
    return 0;
}

static void free_boxed_listing(void *contents) {
    listing_free(contents);
}

/* A folder that cannot be listed is empty. */
static int list_folder(lua_State *L) {
    sqtt_error ignored;
    const char *path = luaL_checkstring(L, 1);
    Listing *listing = push_scratch(L, sizeof *listing, free_boxed_listing);
    size_t count = listing_read(listing, ANY_MOUNT, path, NULL, &ignored) ? listing->entries.count : 0;
    lua_newtable(L);
    for (size_t i = 0; i < count; i++) {
        lua_pushstring(L, listing->entries.items[i].name);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    return 1;
}

void open_output(lua_State *L) {
    static const luaL_Reg metamethods[] = {{"__gc", discard}, {"__close", discard}, {NULL, NULL}};
    static const luaL_Reg methods[] = {{"commit", commit}, {NULL, NULL}};
    static const Class class = {OUTPUT_TYPE, metamethods, methods, NULL, NULL};
    static const luaL_Reg functions[] = {{"create_file", create_file},   {"inspect_path", inspect_path},
                                         {"path_status", describe_path}, {"list_folder", list_folder},
                                         {"make_folder", make_folder},   {NULL, NULL}};
    define_class(L, &class);
    luaL_setfuncs(L, functions, 0);
}
