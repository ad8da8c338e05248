#include "format/archives.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/chars.h"
#include "base/files.h"
#include "base/libarchive.h"
#include "base/reading.h"

/* Traces shrink about ten times, and at most about a hundred. */
enum { FREE_MB = 64, MOST_TIMES_LARGER = 1000, MOST_GB = 64, MOST_ENTRIES = 2000000, MAX_DEPTH = 100 };
enum { CHUNK = 256 << 10 };

typedef struct {
    const Libarchive *library;
    struct archive *archive;
    const char *path;
    Unpacking *options;
    int folder;
    int64_t limit, written;
    char *chunk;
    sqtt_error *err;
} Reader;

static bool fail_archive(const Reader *reader) {
    if (errno == ENOMEM)
        return fail_memory(reader->err);
    const char *cause = reader->library->error_string(reader->archive);
    return fail(reader->err, SQTT_ERROR_FORMAT, "%s: the archive is damaged or cut short: %s", reader->path,
                cause ? cause : "it cannot be read");
}

/* Joins and tidies a path within the archive. False if it leads out. */
static bool normalise(Chars folder, const char *name, Path *clean) {
    size_t length = 0;
    int depth = 0;
    Chars parts[] = {folder, chars_of_string(name)};
    for (Chars *rest = parts; rest < parts + COUNT_OF(parts); rest++) {
        while (rest->start < rest->end) {
            Chars part = chars_take_until(rest, '/');
            if (chars_are(part, "..")) {
                if (!depth--)
                    return false;
                while (length && clean->string[--length] != '/')
                    continue;
            } else if (chars_length(part) && !chars_are(part, ".")) {
                if (++depth > MAX_DEPTH || length + chars_length(part) + 2 > sizeof clean->string)
                    return false;
                length += (size_t)sprintf(clean->string + length, length ? "/%.*s" : "%.*s", (int)chars_length(part),
                                          part.start);
            }
        }
    }
    clean->string[length] = '\0';
    return *name != '/';
}

static void make_parents(int folder, char *name) {
    for (char *slash = name; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdirat(folder, name, S_IRWXU);
    }
}

static bool copy_data(Reader *reader, int file, const char *name) {
    for (ssize_t length; (length = reader->library->read_data(reader->archive, reader->chunk, CHUNK));) {
        if (length < 0)
            return fail_archive(reader);
        if ((reader->written += length) > reader->limit)
            return fail(reader->err, SQTT_ERROR_FORMAT,
                        "%s: it unpacks to more than %lld MB; if that is right, give --max-unpacked-mb", reader->path,
                        (long long)(reader->limit >> 20));
        errno = ENOSPC;
        if (write(file, reader->chunk, (size_t)length) != length)
            return fail(reader->err, SQTT_ERROR_IO, "%s: cannot unpack %.200s into $TMPDIR or /tmp: %s", reader->path,
                        name, strerror(errno));
        context_progress(reader->options->context, path_base_name(reader->path), length);
        if (!context_proceed(reader->options->context, reader->err))
            return false;
    }
    return true;
}

static bool write_file(Reader *reader, char *name) {
    unlinkat(reader->folder, name, 0);
    int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, file = openat(reader->folder, name, flags, S_IRUSR | S_IWUSR);
    if (file < 0) {
        make_parents(reader->folder, name);
        file = openat(reader->folder, name, flags, S_IRUSR | S_IWUSR);
    }
    if (file < 0)
        return fail(reader->err, SQTT_ERROR_IO, "%s: cannot unpack %.200s: %s", reader->path, name, strerror(errno));
    bool ok = copy_data(reader, file, name);
    close(file);
    return ok;
}

static bool has_litter(const char *path) {
    for (Chars rest = chars_of_string(path); chars_length(rest);)
        if (is_litter(chars_take_until(&rest, '/')))
            return true;
    return false;
}

/* Windows writes backslashes into a zip file, and libarchive mends them only in names that are UTF-8. */
static const char *name_of(const Reader *reader, struct archive_entry *entry, Path *mended) {
    const char *name = reader->library->entry_pathname(entry);
    if (!name || reader->library->format(reader->archive) != ARCHIVE_FORMAT_ZIP || strchr(name, '/') ||
        !path_join(mended, "", name, &(sqtt_error){0}))
        return name;
    for (char *at = mended->string; (at = strchr(at, '\\'));)
        *at = '/';
    return mended->string;
}

/* No symbolic link is ever made, so nothing can be written through one. A link to an earlier file is another name for
 * it. */
static bool take_entry(Reader *reader, struct archive_entry *entry) {
    const Libarchive *library = reader->library;
    Path own, target, mended;
    const char *name = name_of(reader, entry, &mended), *hard = library->entry_hardlink(entry),
               *soft = library->entry_symlink(entry);
    Chars top = chars_of_string("");
    if (!name || !normalise(top, name, &own) || (hard && !normalise(top, hard, &target)) ||
        (!hard && soft && !normalise((Chars){own.string, path_base_name(own.string)}, soft, &target))) {
        error_set(reader->err, SQTT_ERROR_FORMAT, "%s: refused the entry \"%.200s\", which leads out of the archive",
                  reader->path, name ? name : "");
        if (reader->options->tally)
            tally_add(reader->options->tally, DIAGNOSTIC_UNREADABLE_FILE, "%s", reader->err->message);
        return reader->options->tally;
    }
    if (!*own.string || ends_with(name, "/") || has_litter(own.string))
        return true;
    if (hard || soft) {
        make_parents(reader->folder, own.string);
        return !linkat(reader->folder, target.string, reader->folder, own.string, 0) || errno != ENOSPC ||
               fail_errno(reader->err, reader->path, "unpack");
    }
    return library->entry_filetype(entry) != AE_IFREG || write_file(reader, own.string);
}

static bool take_only_file(Reader *reader) {
    Path name;
    const char *base = path_base_name(reader->path), *dot = strrchr(base, '.');
    snprintf(name.string, sizeof name.string, "%.*s",
             (int)(dot && dot > base + 1 ? (size_t)(dot - base) : strlen(base)), base);
    return write_file(reader, name.string) &&
           path_join(&reader->options->only_file, reader->path, name.string, reader->err);
}

static bool read_entries(Reader *reader, int descriptor) {
    const Libarchive *library = reader->library;
    struct archive *archive = reader->archive;
    errno = 0;
    /* Not all that it has: some of those start other programs, or read files that a text names. */
    int (*const supports[])(struct archive *) = {
        library->read_support_filter_gzip,  library->read_support_filter_xz,   library->read_support_filter_zstd,
        library->read_support_filter_bzip2, library->read_support_format_tar,  library->read_support_format_zip,
        library->read_support_filter_lz4,   library->read_support_format_7zip, library->read_support_format_raw};
    for (size_t i = 0; i < COUNT_OF(supports); i++)
        if (supports[i](archive) == ARCHIVE_FATAL)
            return fail_memory(reader->err);
    /* Opening would do this itself, and crash if memory ran out for it. */
    if (library->read_set_callback_data(archive, NULL) != ARCHIVE_OK)
        return fail_memory(reader->err);
    if (library->read_open_fd(archive, descriptor, CHUNK) != ARCHIVE_OK)
        return fail_archive(reader);
    struct archive_entry *entry;
    for (int count = 0, outcome; (outcome = library->read_next_header(archive, &entry)) != ARCHIVE_EOF; count++) {
        if (outcome != ARCHIVE_OK && outcome != ARCHIVE_WARN)
            return fail_archive(reader);
        if (library->format(archive) == ARCHIVE_FORMAT_RAW)
            return !(reader->options->is_plain = library->filter_count(archive) == 1) && take_only_file(reader);
        if (count == MOST_ENTRIES)
            return fail(reader->err, SQTT_ERROR_FORMAT, "%s: it has more than %d entries", reader->path, MOST_ENTRIES);
        if (!take_entry(reader, entry))
            return false;
    }
    return true;
}

Mount *archive_unpack(const char *path, Unpacking *unpacking, sqtt_error *err) {
    Reader reader = {.library = libarchive_load(path, err), .path = path, .options = unpacking, .err = err};
    int descriptor = reader.library ? open_regular(NULL, path, err) : -1;
    if (descriptor < 0)
        return NULL;
    reader.limit = unpacking->most_bytes ? unpacking->most_bytes
                                         : min_i64(((int64_t)FREE_MB << 20) + MOST_TIMES_LARGER * file_size(NULL, path),
                                                   (int64_t)MOST_GB << 30);
    *unpacking->only_file.string = '\0';
    Mount *mount = mount_new(path, err);
    reader.folder = mount ? mount_take_folder(mount) : -1;
    locale_t earlier = uselocale(reader.library->utf8);
    bool ok = mount &&
              (((reader.chunk = malloc(CHUNK)) && (reader.archive = reader.library->read_new())) || fail_memory(err)) &&
              read_entries(&reader, descriptor);
    uselocale(earlier);
    if (reader.archive)
        reader.library->read_free(reader.archive);
    free(reader.chunk);
    close(descriptor);
    if (mount)
        close(reader.folder);
    if (!ok)
        mount_free(mount);
    return ok ? mount : NULL;
}
