/* libarchive, loaded when an archive is first met. Linking it would add 3 ms to every run, for the XML and Unicode
 * libraries that it needs in turn. */
#pragma once

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>

#include "base/error.h"

// clang-format off
#define LIBARCHIVE_FUNCTIONS(X) \
    X(error_string) X(read_new) X(read_support_filter_gzip) X(read_support_filter_xz) X(read_support_filter_zstd) \
    X(read_support_filter_bzip2) X(read_support_format_tar) X(read_support_format_zip) X(read_support_format_raw) \
    X(read_support_filter_lz4) X(read_support_format_7zip) X(filter_count) X(read_set_callback_data) \
    X(read_open_fd) X(read_next_header) X(read_data) X(read_free) X(format) X(entry_pathname) X(entry_filetype) \
    X(entry_hardlink) X(entry_symlink) X(entry_new) X(entry_free) X(entry_set_pathname) X(entry_set_size) \
    X(entry_set_mode) X(write_new) X(write_set_format_pax_restricted) X(write_set_format_zip) \
    X(write_add_filter_gzip) X(write_add_filter_xz) X(write_add_filter_zstd) X(write_set_options) \
    X(write_set_bytes_in_last_block) X(write_open_FILE) X(write_header) X(write_data) X(write_close) X(write_free)
// clang-format on

#define AS_POINTER(name) __typeof__(archive_##name) *name; /* NOLINT(bugprone-macro-parentheses): a member's name */
typedef struct {
    LIBARCHIVE_FUNCTIONS(AS_POINTER)
    locale_t utf8; /* names are converted by the thread's locale; may be 0 */
} Libarchive;
#undef AS_POINTER

/* NULL if it cannot be loaded. `path` is the archive, for the message. */
const Libarchive *libarchive_load(const char *path, sqtt_error *err);
