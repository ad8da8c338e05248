/* How a query declares its options. Lua and the C API read them through this, and the Lua library has the defaults. */
#pragma once

#include <stddef.h>

#include "query/capture.h"

/* Those that several queries take. A query with more has a structure that begins with this, as `query`. */
typedef struct {
    /* On the columns of a wave; or NULL. Only for questions that are answered at once, since it is borrowed. */
    const Conditions *where;
    Regions regions; /* in place of the capture's own */
    bool whole_wave; /* open scopes run to the retire; in stacks, other time goes to the kernel */
} QueryOptions;

typedef enum {
    TAKES_FLAG,
    TAKES_INTEGER,
    TAKES_CHOICE,
    TAKES_GIGAHERTZ,
    TAKES_REGIONS,
    TAKES_CONDITIONS
} QueryOptionKind;

typedef struct {
    const char *name;
    QueryOptionKind kind;
    size_t offset;
    int64_t least, most;        /* of an integer, which is MISSING unless it is given */
    const char *const *choices; /* the member is an enumeration in their order */
} QueryOption;

#define OPTION_AT(Options, member, kind) #member, kind, offsetof(Options, member)
#define FLAG_OPTION(Options, member) \
    { OPTION_AT(Options, member, TAKES_FLAG), .choices = NULL }
#define INTEGER_OPTION(Options, member, least, most) \
    { OPTION_AT(Options, member, TAKES_INTEGER), least, most, NULL }
#define CHOICE_OPTION(Options, member, names) \
    { OPTION_AT(Options, member, TAKES_CHOICE), .choices = (names) }
#define WHERE_OPTION \
    { OPTION_AT(QueryOptions, where, TAKES_CONDITIONS), .choices = NULL }
#define REGIONS_OPTION \
    { OPTION_AT(QueryOptions, regions, TAKES_REGIONS), .choices = NULL }
#define WHOLE_WAVE_OPTION FLAG_OPTION(QueryOptions, whole_wave)

enum { MOST_QUERY_OPTIONS = 10 };

typedef struct {
    size_t size;                              /* of the structure that holds them */
    QueryOption list[MOST_QUERY_OPTIONS + 1]; /* ended by one with no name */
} DeclaredOptions;

#define OPTIONS(Options, ...) \
    { \
        sizeof(Options), { \
            __VA_ARGS__ \
        } \
    }
#define NO_OPTIONS OPTIONS(QueryOptions, {0})

/* Makes `declared->size` bytes say that nothing was given. */
void query_options_clear(QueryOptions *options, const DeclaredOptions *declared);
/* From its text, which is NULL to turn a flag on. Conditions have no text. */
bool query_option_set(QueryOptions *options, Context *context, const QueryOption *option, const char *text,
                      sqtt_error *err);

static inline const Regions *regions_of(const Capture *capture, const QueryOptions *options) {
    return options->regions.count ? &options->regions : &capture->options.regions;
}
