#include "source/raw/file_names.h"

#include <stdio.h>

#include "trace/place.h"

/* Takes `mark` and a number off the end. */
static bool take_number(Chars *rest, const char *mark, int64_t *number) {
    Chars digits = chars_final_digits(*rest), before = {rest->start, digits.start};
    if (!chars_end_with(before, mark) || !chars_length(digits) || !read_decimal(&digits.start, number))
        return false;
    rest->end = before.end - strlen(mark);
    return true;
}

/* <prefix>_<agent>_shader_engine_<SE>_<dispatch>.att, and <kernel>_v<n>_se<SE>.att. The prefix is any text. */
RawName read_raw_name(const char *name) {
    Chars stem = chars_of_string(name);
    stem.end -= ends_with(name, ".att") ? strlen(".att") : 0;
    Chars rest = stem, old = stem;
    RawName read = {0};
    int64_t dispatch, se, agent;
    if (take_number(&rest, "_", &dispatch) && take_number(&rest, "_shader_engine_", &se) && se <= MAX_SE &&
        (take_number(&rest, "_", &agent) || take_number(&rest, "", &agent))) {
        snprintf(read.domain.string, sizeof read.domain.string, "ui_output_agent_%lld_dispatch_%lld", (long long)agent,
                 (long long)dispatch);
        read.prefix = rest;
        read.se = (int)se;
    } else if (take_number(&old, "_se", &se) && se <= MAX_SE) {
        snprintf(read.domain.string, sizeof read.domain.string, "%.*s_ui", (int)chars_length(old), old.start);
        read.se = (int)se;
    } else {
        snprintf(read.domain.string, sizeof read.domain.string, "%s", name);
    }
    return read;
}

bool is_domain_name(const char *name) {
    Chars rest = chars_of_string(name);
    int64_t number;
    return ends_with(name, "_ui") || (take_number(&rest, "_dispatch_", &number) &&
                                      take_number(&rest, "_agent_", &number) && chars_are(rest, "ui_output"));
}

/* A line is the load address, the size, the id and the file's name. */
static bool add_object(Discovery *found, Chars line, const char *home, const Mount *mount) {
    chars_take_until(&line, ' ');
    chars_take_until(&line, ' ');
    FoundObject object = {.mount = mount, .is_named = true};
    Path name, path;
    if (!read_decimal(&line.start, &object.id) || line.start >= line.end)
        return true;
    snprintf(name.string, sizeof name.string, "%.*s", (int)chars_length(line) - 1, line.start + 1);
    if (strchr(name.string, '/') || !is_own_file(mount, home, name.string) ||
        !path_join(&path, home, name.string, &(sqtt_error){0}))
        return true;
    return (object.path = discovery_keep(found, path.string)) && vec_push(&found->objects, object) &&
           vec_push(&found->paths, object.path);
}

/* The kernels of one run list the same files. */
static bool group_objects(Discovery *found, size_t first, int *group) {
    ObjectGroup own = {first, found->objects.count - first};
    ObjectGroup last = found->groups.count ? *vec_last(&found->groups) : (ObjectGroup){0};
    bool is_same = last.count == own.count;
    for (size_t i = 0; is_same && i < own.count; i++)
        is_same = !strcmp(found->objects.items[last.first + i].path, found->objects.items[first + i].path);
    found->objects.count = is_same ? first : found->objects.count;
    if (own.count && !is_same && !vec_push(&found->groups, own))
        return false;
    *group = own.count ? (int)found->groups.count - 1 : *group;
    return true;
}

static bool take_contents(Discovery *found, FoundFolder *folder, Chars rest, const char *home) {
    Chars heading = chars_trim(chars_take_until(&rest, '\n')), symbol = chars_take_last_word(&heading);
    symbol.end -= chars_end_with(symbol, ".kd") ? strlen(".kd") : 0;
    if (chars_length(symbol) &&
        !(folder->kernel_symbol = arena_copy_string(&found->strings, symbol.start, chars_length(symbol))))
        return false;
    size_t first = found->objects.count;
    while (chars_length(rest))
        if (!add_object(found, chars_take_until(&rest, '\n'), home, folder->mount))
            return false;
    return group_objects(found, first, &folder->group);
}

bool read_kernel_file(Discovery *found, FoundFolder *folder, sqtt_error *err) {
    const char *trace = found->raw_files.items[folder->first_raw].path;
    RawName name = read_raw_name(path_base_name(trace));
    Path home, own, path;
    path_parent(&home, trace);
    snprintf(own.string, sizeof own.string, "%.*s_kernel.txt", (int)(strlen(name.domain.string) - strlen("_ui")),
             name.domain.string);
    if (!is_own_file(folder->mount, home.string, own.string))
        return true;
    Buffer contents = {0};
    bool ok =
        path_join(&path, home.string, own.string, err) && file_read_whole(&contents, folder->mount, path.string, err);
    const char *bytes = buffer_string(&contents), *kept = ok ? discovery_keep(found, path.string) : NULL;
    if (ok && !(kept && vec_push(&found->paths, kept) &&
                take_contents(found, folder, (Chars){bytes, bytes + contents.length}, home.string)))
        ok = fail_memory(err);
    buffer_free(&contents);
    return ok || is_damage(err);
}
