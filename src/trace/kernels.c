#include "trace/kernels.h"

#include "base/demangler.h"

/* Waves often enter this far past the symbol, skipping the prologue that preloads arguments. */
enum { PRELOAD_PROLOGUE_BYTES = 256 };

typedef VEC(const Funcmap *) Funcmaps;

static const Text *name_from_label(const Trace *trace, const Text *symbol) {
    const CodeFunction *label = trace->domain->decoding->no_demangle ? NULL : code_function_named(&trace->code, symbol);
    return label && label->demangled ? label->demangled : symbol;
}

const Text *function_name(const Trace *trace, const Text *symbol) {
    const Text *name = NULL;
    if (!trace->domain->decoding->no_demangle && !demangle(trace_context(trace), symbol, &name))
        return NULL;
    return name ? name : name_from_label(trace, symbol);
}

const Text *marker_name(const Trace *trace, const FuncmapEntry *entry) {
    bool was_refused =
        entry->name == entry->symbol && entry->kind != MARKER_USER && starts_with(entry->symbol->bytes, "_Z");
    return was_refused ? name_from_label(trace, entry->symbol) : entry->name;
}

bool funcmap_is_shadowed(const Trace *trace, const Funcmap *from_code) {
    for (size_t i = 0; i < trace->index.objects->count; i++) {
        const Funcmap *map = &trace->index.objects->maps[i];
        if (map->code_object == from_code->code_object && !funcmap_is_empty(map))
            return true;
    }
    return false;
}

static bool list_funcmaps(const Trace *trace, Funcmaps *maps) {
    for (size_t i = 0; i < trace->index.objects->count; i++)
        if (!funcmap_is_empty(&trace->index.objects->maps[i]) && !vec_push(maps, &trace->index.objects->maps[i]))
            return false;
    for (size_t i = 0; i < trace->code.funcmaps.count; i++) {
        const Funcmap *map = &trace->code.funcmaps.items[i];
        if (!funcmap_is_shadowed(trace, map) && !vec_push(maps, map))
            return false;
    }
    return true;
}

/* Keeps the maps of that code object, or with that kernel, unless there are none. Says whether there are. */
static bool narrow(Funcmaps *maps, int64_t code_object, const Text *symbol) {
    size_t kept = 0;
    for (size_t i = 0; i < maps->count; i++) {
        const Funcmap *map = maps->items[i];
        if (symbol ? funcmap_has_kernel(map, symbol) : code_object != MISSING && map->code_object == code_object)
            maps->items[kept++] = map;
    }
    if (kept)
        maps->count = kept;
    return kept;
}

/* The code has only functions that were traced, so the nearest label may be another kernel's. */
const CodeFunction *function_entered_at(const Code *code, CodeAddress entry) {
    const CodeFunction *function = code_function_at(code, entry.code_object, entry.address);
    bool covers = function && (function->last_address >= entry.address ||
                               entry.address - function->address <= PRELOAD_PROLOGUE_BYTES);
    return covers ? function : NULL;
}

static bool find_symbol(Trace *trace, const KernelEntry *entry, const Text **symbol, const Reading *reading) {
    const CodeFunction *function = function_entered_at(&trace->code, (CodeAddress){entry->code_object, entry->address});
    if (function)
        *symbol = function->symbol;
    return *symbol ||
           trace->source->functions->find_symbol(trace->source, entry->code_object, entry->address, symbol, reading);
}

/* Ids mean something only within their code object. A map with no id may be that of any, and one whose id is a guess
 * that of a kernel which it lists. */
static void drop_foreign(const Trace *trace, Funcmaps *maps, const Kernel *kernel) {
    int64_t code_object = kernel->code_object;
    size_t kept = 0;
    if (code_object == MISSING || trace->index.objects->are_named)
        return;
    for (size_t i = 0; i < maps->count; i++)
        if (maps->items[i]->code_object == code_object || maps->items[i]->code_object == MISSING ||
            (maps->items[i]->has_guessed_id && funcmap_has_kernel(maps->items[i], kernel->symbol)))
            maps->items[kept++] = maps->items[i];
    maps->count = kept;
}

static void choose_funcmaps(const Trace *trace, Kernel *kernel, Funcmaps *maps) {
    drop_foreign(trace, maps, kernel);
    bool by_object = narrow(maps, kernel->code_object, NULL);
    if (by_object && !kernel->symbol && maps->count == 1 && maps->items[0]->kernels.count == 1)
        kernel->symbol = maps->items[0]->kernels.items[0].symbol;
    bool by_name = kernel->symbol && narrow(maps, MISSING, kernel->symbol);
    const CodeFunction *label = code_function_named(&trace->code, kernel->symbol);
    if (by_name && label)
        narrow(maps, label->code_object, NULL);
    bool objects_differ = false;
    for (size_t i = 1; by_name && i < maps->count; i++)
        objects_differ |= maps->items[i]->code_object != maps->items[0]->code_object;
    kernel->is_ambiguous = objects_differ;
    if (kernel->code_object == MISSING && by_name && !objects_differ && !(label && maps->items[0]->has_guessed_id))
        kernel->code_object = maps->items[0]->code_object;
    if (kernel->code_object == MISSING && label)
        kernel->code_object = label->code_object;
    if (!by_name)
        drop_foreign(trace, maps, kernel);
}

static bool tabulate_meanings(Trace *trace, Kernel *kernel) {
    const Funcmap *map = &kernel->funcmap;
    size_t count = map->clock_bits ? 0 : map->small_id_count << MARKER_ID_SHIFT;
    Meaning *meanings = arena_alloc(&trace->arena, count * sizeof *meanings);
    for (size_t word = 0; meanings && word < count; word++) {
        const FuncmapEntry *entry = word >> MARKER_ID_SHIFT ? map->by_small_id[word >> MARKER_ID_SHIFT] : NULL;
        meanings[word] = (Meaning){
            .entry = entry,
            .action = (Action)(word & ACTION_SWITCH),
            .is_plain = entry ? entry->kind != MARKER_UNKNOWN && !entry->disputed && !entry->payload_words &&
                                    !entry->may_have_data
                              : word == ACTION_EXIT,
        };
    }
    kernel->meanings = meanings;
    kernel->meaning_count = meanings ? (uint32_t)count : 0;
    return meanings != NULL;
}

static bool adopt_funcmaps(Trace *trace, Kernel *kernel, const Funcmaps *maps) {
    Funcmap *own = &kernel->funcmap;
    /* The kernels of one code object share its funcmap. */
    uint64_t key = maps->count == 1 ? (uintptr_t)maps->items[0] : 0;
    const Kernel *owner = key ? intmap_get_pointer(&trace->funcmap_owners, key) : NULL;
    if ((kernel->borrows_funcmap = owner != NULL)) {
        *own = owner->funcmap;
        kernel->meanings = owner->meanings;
        kernel->meaning_count = owner->meaning_count;
        return true;
    }
    for (size_t i = 0; i < maps->count; i++)
        if (!funcmap_merge(own, maps->items[i]))
            return false;
    for (size_t i = 0; i < own->entries.count; i++)
        own->entries.items[i].name = marker_name(trace, &own->entries.items[i]);
    trace->has_packed_clock |= own->clock_bits > 0;
    return funcmap_finish(own, trace_context(trace), false) && tabulate_meanings(trace, kernel) &&
           (!key || intmap_put_pointer(&trace->funcmap_owners, key, kernel));
}

Kernel *kernel_resolve(Trace *trace, const KernelEntry *entry, const Reading *reading) {
    Kernel *kernel = arena_alloc(&trace->arena, sizeof *kernel);
    if (!kernel || !vec_reserve(&trace->kernels, trace->kernels.count + 1)) {
        fail_memory(reading->err);
        return NULL;
    }
    *kernel = (Kernel){.symbol = entry ? entry->symbol : NULL,
                       .code_object = entry ? entry->code_object : MISSING,
                       .dispatched = UNKNOWN_RESOURCES,
                       .entry = {entry ? entry->code_object : MISSING, entry ? entry->address : MISSING}};
    trace->kernels.items[trace->kernels.count++] = kernel;
    if (entry && entry->code_object != MISSING && !find_symbol(trace, entry, &kernel->symbol, reading))
        return NULL;

    Funcmaps maps = {0};
    bool ok = list_funcmaps(trace, &maps);
    choose_funcmaps(trace, kernel, &maps);
    ok = ok && (!trace->has_records || adopt_funcmaps(trace, kernel, &maps));
    vec_free(&maps);
    if (kernel->symbol)
        ok = ok && (kernel->name = function_name(trace, kernel->symbol));
    else if (entry)
        kernel->name = entry->address_label;
    ok = ok && (!kernel->name || intmap_put(&trace->kernel_names, kernel->name->id, 1));
    if (ok)
        return kernel;
    fail_memory(reading->err);
    return NULL;
}
