/* Reading a stretch of an input file, and writing archives. */
#include <stdio.h>
#include <unistd.h>

#include "base/chars.h"
#include "base/files.h"
#include "base/libarchive.h"
#include "bind/bind.h"

typedef struct {
    const Libarchive *library;
    struct archive *archive;
    struct archive_entry *entry;
    int descriptor_plus_one;
} Packer;

static void close_source(Packer *packer) {
    if (packer->descriptor_plus_one > 0)
        close(packer->descriptor_plus_one - 1);
    packer->descriptor_plus_one = 0;
}

static void free_packer(void *contents) {
    Packer *packer = contents;
    close_source(packer);
    if (packer->entry)
        packer->library->entry_free(packer->entry);
    if (packer->archive)
        packer->library->write_free(packer->archive);
}

static int open_source(lua_State *L, Packer *packer, const char *path) {
    sqtt_error err;
    close_source(packer);
    if (!(packer->descriptor_plus_one = open_regular(ANY_MOUNT, path, &err) + 1))
        raise_error(L, &err);
    return packer->descriptor_plus_one - 1;
}

static void read_exactly(lua_State *L, int descriptor, char *into, size_t length, int64_t offset, const char *path) {
    sqtt_error err;
    if (!read_all_at(descriptor, into, length, offset) && !fail_errno(&err, path, "read"))
        raise_error(L, &err);
}

static int read_file(lua_State *L) {
    const char *path = luaL_checkstring(L, 1);
    lua_Integer offset = luaL_optinteger(L, 2, 0), wanted = luaL_optinteger(L, 3, LUA_MAXINTEGER);
    luaL_argcheck(L, offset >= 0 && wanted >= 0, 2, "must not be negative");
    int descriptor = open_source(L, push_scratch(L, sizeof(Packer), free_packer), path);
    size_t length = (size_t)max_i64(0, min_i64(wanted, max_i64(0, file_size(ANY_MOUNT, path)) - offset));
    luaL_Buffer contents;
    read_exactly(L, descriptor, luaL_buffinitsize(L, &contents, length), length, offset, path);
    luaL_pushresultsize(&contents, length);
    return 1;
}

static void check_written(lua_State *L, const Packer *packer, bool ok, const char *path) {
    sqtt_error err;
    const char *cause = ok ? NULL : packer->library->error_string(packer->archive);
    if (!ok && !fail(&err, SQTT_ERROR_IO, "%s: cannot write: %s", path, cause ? cause : "the archive failed"))
        raise_error(L, &err);
}

/* gzip would otherwise put the time in its header. */
static bool choose_format(const Packer *packer, const char *path) {
    const Libarchive *library = packer->library;
    if (ends_with(path, ".zip"))
        return library->write_set_format_zip(packer->archive) == ARCHIVE_OK;
    library->write_set_format_pax_restricted(packer->archive);
    if (ends_with(path, ".tar.gz") || ends_with(path, ".tgz"))
        return library->write_add_filter_gzip(packer->archive) == ARCHIVE_OK &&
               library->write_set_options(packer->archive, "gzip:!timestamp") == ARCHIVE_OK;
    return ends_with(path, ".tar") ||
           (ends_with(path, ".tar.xz") && library->write_add_filter_xz(packer->archive) == ARCHIVE_OK) ||
           (ends_with(path, ".tar.zst") && library->write_add_filter_zstd(packer->archive) == ARCHIVE_OK);
}

/* The entry is on top of the stack. */
static void add_entry(lua_State *L, Packer *packer, const char *archive_path) {
    enum { CHUNK = 1 << 16 };
    const Libarchive *library = packer->library;
    luaL_argcheck(L, lua_istable(L, -1), 3, "an entry must be a table");
    const Text *name = option_text(L, -1, "name"), *path = option_text(L, -1, "path");
    size_t length = 0;
    const char *text = lua_getfield(L, -1, "text") == LUA_TSTRING ? lua_tolstring(L, -1, &length) : NULL;
    if (!name || !path == !text)
        raise_usage(L, "an entry needs a name, and either a path or a text");
    int descriptor = path ? open_source(L, packer, path->bytes) : -1;
    int64_t size = path ? file_size(ANY_MOUNT, path->bytes) : (int64_t)length;
    locale_t earlier = uselocale(library->utf8);
    library->entry_set_pathname(packer->entry, name->bytes);
    library->entry_set_size(packer->entry, size);
    library->entry_set_mode(packer->entry, AE_IFREG | 0644);
    int outcome = library->write_header(packer->archive, packer->entry);
    uselocale(earlier);
    check_written(L, packer, outcome >= ARCHIVE_WARN, archive_path);
    for (int64_t done = 0; done < size; done += CHUNK) {
        char chunk[CHUNK];
        size_t count = (size_t)min_i64(CHUNK, size - done);
        if (path)
            read_exactly(L, descriptor, chunk, count, done, path->bytes);
        check_written(L, packer,
                      library->write_data(packer->archive, path ? chunk : text + done, count) == (ssize_t)count,
                      archive_path);
    }
    lua_pop(L, 1);
}

/* (file, its path, entries) */
static int write_archive(lua_State *L) {
    sqtt_error err;
    const luaL_Stream *stream = luaL_checkudata(L, 1, LUA_FILEHANDLE);
    const char *path = luaL_checkstring(L, 2);
    luaL_checktype(L, 3, LUA_TTABLE);
    check_list(L, 3);
    Packer *packer = push_scratch(L, sizeof *packer, free_packer);
    if (!(packer->library = libarchive_load(path, &err)))
        raise_error(L, &err);
    if (!(packer->archive = packer->library->write_new()) || !(packer->entry = packer->library->entry_new()))
        raise_memory(L);
    if (!choose_format(packer, path))
        raise_usage(L, "%s: an archive's name must end in .tar.gz, .tgz, .tar.xz, .tar.zst, .tar or .zip", path);
    packer->library->write_set_bytes_in_last_block(packer->archive, 1);
    check_written(L, packer, packer->library->write_open_FILE(packer->archive, stream->f) == ARCHIVE_OK, path);
    for (lua_Integer i = 1; lua_rawgeti(L, 3, i) != LUA_TNIL; i++, lua_pop(L, 1))
        add_entry(L, packer, path);
    check_written(L, packer, packer->library->write_close(packer->archive) == ARCHIVE_OK, path);
    return 0;
}

void open_packing(lua_State *L) {
    luaL_setfuncs(L, (const luaL_Reg[]){{"read_file", read_file}, {"write_archive", write_archive}, {NULL, NULL}}, 0);
}
