/* What every reader of a whole file is given. */
#pragma once

#include "base/context.h"
#include "base/diagnostics.h"
#include "base/files.h"
#include "base/number.h"

/* Scratch space that the readers keep from one file to the next. */
typedef struct Window Window;

typedef struct {
    Context *context;
    Window *window;
    Tally *tally;
    sqtt_error *err;
    const Mount *mount; /* the archive that the files are in; or NULL */
    bool keep_going;
} Reading;

static inline bool is_damage(const sqtt_error *err) {
    return err->status == SQTT_ERROR_IO || err->status == SQTT_ERROR_FORMAT;
}

/* Under --keep-going, turns the failure to read a file into a diagnostic and gives true. */
static inline bool reading_tolerates(const Reading *reading) {
    if (!reading->keep_going || !is_damage(reading->err))
        return false;
    tally_add(reading->tally, DIAGNOSTIC_UNREADABLE_FILE, "%s", reading->err->message);
    return true;
}

static inline Reading reading_in(const Reading *reading, const Mount *mount) {
    Reading inside = *reading;
    inside.mount = mount;
    return inside;
}
