#include "source/raw/listing.h"

#include "source/raw/source_lines.h"

bool code_listing_add(CodeListing *listing, ObjectCode *object, Location location, const Reading *reading) {
    Stretch *stretch = object_code_find(object, (uint64_t)location.address);
    Architectures architectures = object_code_architectures(object, listing->generation);
    if (!stretch || !architectures || intmap_get(&listing->is_listed, (uintptr_t)stretch))
        return true;
    if (!intmap_put(&listing->is_listed, (uintptr_t)stretch, 1) ||
        (!stretch->is_listed && !mnemonics_load(listing->mnemonics, architectures, listing->generation)))
        return fail_memory(reading->err);
    if (!object_code_list(object, stretch, listing->mnemonics, reading->context, reading->err))
        return reading_tolerates(reading);
    return vec_push(&listing->parts, (ListedStretch){object, stretch, location.code_object, 0}) ||
           fail_memory(reading->err);
}

static bool add_branch_targets(CodeListing *listing, const Reading *reading) {
    for (size_t i = 0; i < listing->parts.count; i++) {
        ListedStretch part = listing->parts.items[i];
        for (size_t k = 0; k < part.stretch->instructions.count; k++) {
            const ObjectInstruction *branch = &part.stretch->instructions.items[k];
            Location target = {part.code_object, branch_target(&branch->operands, (int64_t)branch->address)};
            if (branch->operands.is_branch && !code_listing_add(listing, part.object, target, reading))
                return false;
        }
    }
    return true;
}

typedef VEC(Stretch *) StretchList;

/* Those of the object of part `first` that lack sources, or else their whole text; none unless it is that object's
 * first part. */
static bool gather(const CodeListing *listing, size_t first, bool for_sources, StretchList *list) {
    const ListedStretch *parts = listing->parts.items;
    list->count = 0;
    for (size_t i = first; i--;)
        if (parts[i].object == parts[first].object)
            return true;
    for (size_t i = first; i < listing->parts.count; i++) {
        bool is_done = for_sources ? parts[i].stretch->has_sources : parts[i].stretch->is_disassembled;
        if (parts[i].object == parts[first].object && !is_done && !vec_push(list, parts[i].stretch))
            return false;
    }
    return true;
}

static bool add_sources(const CodeListing *listing, const Reading *reading) {
    StretchList list = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < listing->parts.count; i++) {
        ok = gather(listing, i, true, &list) || fail_memory(reading->err);
        if (ok && list.count)
            ok = find_source_lines(listing->parts.items[i].object, list.items, list.count, reading->context,
                                   reading->err);
        for (size_t k = 0; ok && k < list.count; k++)
            list.items[k]->has_sources = true;
    }
    vec_free(&list);
    return ok;
}

/* A function's label takes a line too. */
static bool add_rows(Code *code, ListedStretch *part, int64_t *line) {
    const Stretch *stretch = part->stretch;
    size_t count = stretch->instructions.count;
    int32_t function = stretch->symbol && count ? (int32_t)code->functions.count : NO_FUNCTION;
    part->first_row = code->rows.count;
    if (function != NO_FUNCTION &&
        !vec_push(&code->functions, (CodeFunction){stretch->symbol, NULL, part->code_object, (int64_t)stretch->start,
                                                   (int64_t)stretch->instructions.items[count - 1].address}))
        return false;
    ++*line;
    for (size_t i = 0; i < count; i++, ++*line) {
        const ObjectInstruction *own = &stretch->instructions.items[i];
        code->has_source |= own->source != NULL;
        if (!code_map_line(code, *line, (int32_t)code->rows.count, SIZE_MAX) ||
            !vec_push(&code->rows, (CodeRow){own->text, own->source, *line, part->code_object, (int64_t)own->address,
                                             MISSING_COST, function, own->operands, .opcode = NULL}))
            return false;
    }
    return true;
}

bool code_listing_finish(CodeListing *listing, Code *code, bool with_sources, const Reading *reading) {
    if (!add_branch_targets(listing, reading) || (with_sources && !add_sources(listing, reading)))
        return false;
    int64_t line = 0;
    for (size_t i = 0; i < listing->parts.count; i++)
        if (!add_rows(code, &listing->parts.items[i], &line))
            return fail_memory(reading->err);
    code->present = code->rows.count;
    return code_index_functions(code) || fail_memory(reading->err);
}

bool code_listing_complete(const CodeListing *listing, Code *code, Objdump *objdump, const Reading *reading) {
    StretchList list = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < listing->parts.count; i++) {
        const ListedStretch *part = &listing->parts.items[i];
        const Stretch *stretch = part->stretch;
        ok = gather(listing, i, false, &list) || fail_memory(reading->err);
        if (ok && list.count)
            ok = disassemble(objdump, part->object, list.items, list.count, reading->context, reading->err);
        if (ok && !stretch->is_disassembled && !reading->tally->counts[DIAGNOSTIC_NO_DISASSEMBLER])
            tally_add(reading->tally, DIAGNOSTIC_NO_DISASSEMBLER, "%s", part->object->file->path);
        for (size_t k = 0; ok && k < stretch->instructions.count; k++)
            if (stretch->instructions.items[k].whole_text)
                code->rows.items[part->first_row + k].text = stretch->instructions.items[k].whole_text;
    }
    vec_free(&list);
    return ok;
}

void code_listing_free(CodeListing *listing) {
    vec_free(&listing->parts);
    intmap_free(&listing->is_listed);
}
