/* The options that a capture is opened or narrowed with. Their one table serves the command line, Lua, C and the docs.
 */
#pragma once

#include "analysis/region_spec.h"
#include "model/condition.h"
#include "source/folded_stacks.h"

/* Zeroed for all the domains. */
typedef struct {
    int64_t number, count;
} Shard;

typedef VEC(const Text *) Texts;

/* A zeroed one gives the defaults, which a count of 0 stands for too. */
typedef struct {
    uint32_t given;              /* a bit for each of OPEN_OPTIONS */
    Conditions places;           /* on the columns se, cu, simd, slot and dispatch */
    const Text *kernel, *domain; /* parts of names; or NULL */
    Texts domain_names;          /* whole ones, in place of `domain` */
    Shard shard;
    Texts code_objects, load_address, source_dir, cycles, library_path;
    const Text *objdump, *counter_names, *architecture; /* or NULL */
    Regions regions;                                    /* stand in for the markers, if there are any */
    bool own_code, no_source, no_demangle, raw_clock, keep_offsets, keep_going, one_pass, from_raw;
    int folded_form; /* a FoldedForm */
    int max_unpacked_mb, store_mb, jobs;
} CaptureOptions;

typedef enum {
    OPTION_FLAG,
    OPTION_COUNT,
    OPTION_CHOICE,
    OPTION_TEXT,
    OPTION_SHARD,
    /* These can be given several times. */
    OPTION_PLACES,
    OPTION_TEXTS,
    OPTION_REGIONS
} OptionKind;

/* What it does in a view. */
typedef enum {
    VIEW_NARROWS,  /* on top of the capture's own */
    VIEW_REPLACES, /* the capture's own */
    VIEW_REREADS,  /* likewise, but then the two share nothing that they read */
    VIEW_REFUSES   /* it decides which files are found */
} OptionEffect;

typedef struct {
    const char *name;
    OptionKind kind;
    OptionEffect effect;
    size_t offset, size; /* in CaptureOptions */
    const char *help;
    /* Each of the rest may be NULL. */
    const char *alias;
    const char *flag, *letter, *value; /* on the command line; the flag is otherwise the name with dashes */
    const char *const *choices;
    bool (*check)(const char *text, sqtt_error *err);
} OpenOption;

/* Ended by one with no name. */
extern const OpenOption OPEN_OPTIONS[];

/* By its name or its alias; or NULL. */
const OpenOption *open_option_named(const char *name, size_t length);

static inline uint32_t option_bit(const OpenOption *option) {
    return UINT32_C(1) << (option - OPEN_OPTIONS);
}

/* Fails, quoting the option as it was written. `text` may be NULL. */
bool refuse_option(const char *name, const char *text, sqtt_error *err);
/* Sets *choice to the position of `text` among `choices`. */
bool read_choice(int *choice, const char *name, const char *const *choices, const char *text, sqtt_error *err);
/* `text` is NULL to turn a flag on. */
bool options_set(CaptureOptions *options, Context *context, const OpenOption *option, const char *text,
                 sqtt_error *err);
/* Gives a view's options the capture's values of those that it can replace and does not. */
bool options_inherit(CaptureOptions *view, const CaptureOptions *capture, bool *must_reread, sqtt_error *err);
/* Reads the OPCODE=N of `cycles`. */
bool parse_matrix_cycles(const char *text, Chars *opcode, int64_t *cycles);
void options_free(CaptureOptions *options);
