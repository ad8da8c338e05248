/* A funcmap: the table in a code object that says what its marker ids mean. */
#pragma once

#include "base/reading.h"
#include "base/vec.h"

typedef enum {
    MARKER_UNKNOWN,
    MARKER_FUNCTION,
    MARKER_USER,
    MARKER_POINT,
    MARKER_KERNEL,
    MARKER_KIND_COUNT
} MarkerKind;

extern const char *const MARKER_KIND_NAMES[MARKER_KIND_COUNT];

/* What follows the execution mask in the block of an addr_trace_<kind> point. */
typedef enum {
    BLOCK_NONE,
    BLOCK_WIDE,         /* per lane: low, high */
    BLOCK_NARROW,       /* per lane: one word */
    BLOCK_BUFFER,       /* descriptor low and high, scalar offset; per lane: offset */
    BLOCK_STRUCT_BUFFER /* the same; then per lane: index */
} BlockLayout;

#define ADDRESS_TRACE_PREFIX "addr_trace_"

enum { MAX_MARKER_ID = (1 << 30) - 1, MAX_PAYLOAD_WORDS = 65536 };

/* The id of an entry that stands for a region, and for no marker. */
#define REGION_ID UINT32_MAX

typedef struct {
    uint32_t id;
    MarkerKind kind;
    uint32_t payload_words;
    uint8_t lanes;
    BlockLayout block;
    bool disputed;      /* merged funcmaps gave this id different meanings */
    bool may_have_data; /* a point, from a funcmap that gives no payload counts */
    const Text *symbol; /* as written */
    const Text *name;   /* to show */
    const Text *source; /* or NULL */
    const Text *kind_name;
} FuncmapEntry;

typedef struct {
    uint32_t id, words;
} PayloadRule;

typedef struct {
    int64_t code_object;       /* or MISSING */
    VEC(FuncmapEntry) entries; /* once finished: by rising id, one for each */
    VEC(FuncmapEntry) kernels;
    VEC(PayloadRule) payloads;
    bool has_guessed_id; /* from the name of a file that was renamed */
    int lanes;
    int clock_bits, clock_shift; /* 0 bits: no packed clock */
    const FuncmapEntry **by_small_id;
    size_t small_id_count;
} Funcmap;

/* Building: any of these in any order, then funcmap_finish. They fail only when memory runs out. */
bool funcmap_parse(Funcmap *map, const char *text, size_t length, const char *path, const Reading *reading);
bool funcmap_add(Funcmap *map, FuncmapEntry entry);
bool funcmap_merge(Funcmap *map, const Funcmap *finished);
/* Ignores an invalid layout, as the format requires. */
void funcmap_set_clock(Funcmap *map, int64_t bits, int64_t shift);
/* For a map that does not give the size of a wave: the compiler's default. */
void funcmap_assume_lanes(Funcmap *map, int lanes);
bool funcmap_finish(Funcmap *map, Context *context, bool demangle_names);
void funcmap_free(Funcmap *map);

const FuncmapEntry *funcmap_search(const Funcmap *map, uint32_t id);

/* NULL for an id that the map lacks. */
static inline const FuncmapEntry *funcmap_find(const Funcmap *map, uint32_t id) {
    return LIKELY(id < map->small_id_count) ? map->by_small_id[id] : funcmap_search(map, id);
}

static inline bool funcmap_is_empty(const Funcmap *map) {
    return !map->entries.count && !map->kernels.count;
}

bool funcmap_has_kernel(const Funcmap *map, const Text *symbol);
