#include "trace/code_facts.h"

#include "base/hash.h"
#include "isa/catalogue.h"
#include "isa/matrix.h"

typedef struct {
    const Text *opcode;
    Facts facts;
} Opcode;

/* The distinct opcodes of the code. */
typedef struct {
    VEC(Opcode) list;
    IntMap numbers; /* from 1, by text id */
} Opcodes;

static bool list_opcodes(Trace *trace, Opcodes *opcodes) {
    for (size_t i = 0; i < trace->code.rows.count; i++) {
        CodeRow *row = &trace->code.rows.items[i];
        if (!(row->opcode = intern_chars(trace_context(trace), opcode_of(row->text->bytes))))
            return false;
        if (intmap_get(&opcodes->numbers, row->opcode->id))
            continue;
        if (!vec_push(&opcodes->list, (Opcode){.opcode = row->opcode}) ||
            !intmap_put(&opcodes->numbers, row->opcode->id, opcodes->list.count))
            return false;
    }
    return true;
}

static Targets narrowed(Targets possible, const Opcodes *opcodes) {
    for (size_t i = 0; __builtin_popcount(architectures_of(possible)) > 1 && i < opcodes->list.count; i++)
        possible = targets_narrow(possible, mnemonic_of(chars_of_text(opcodes->list.items[i].opcode)));
    return possible;
}

/* What the user says comes first, then the code objects, the trace's generation, and last the opcodes. */
static bool choose_targets(Trace *trace, const Opcodes *opcodes, Tally *tally) {
    TraceIndex *index = &trace->index;
    const Text *given = trace->domain->decoding->architecture, *name = given ? given : index->objects->architecture;
    if (index->lost_generation) {
        const Generation *guess = generation_of(narrowed(targets_named(name ? name->bytes : NULL), opcodes));
        index->generation = guess ? guess->number : MISSING;
    }
    trace->generation = generation_numbered(index->generation);
    if (!name && index->generation != MISSING &&
        !(name = intern_format(trace_context(trace), "gfx%lld", (long long)index->generation)))
        return false;
    trace->architecture = name;
    Targets possible = targets_named(name ? name->bytes : trace->generation->name);
    trace->targets = narrowed(given ? possible : possible & ~index->ruled_out, opcodes);
    if (name && !possible)
        tally_add(tally, DIAGNOSTIC_UNKNOWN_TARGET, "%s is of %s", trace->domain->path->bytes, name->bytes);
    return true;
}

static int64_t matrix_cycles_of(const Trace *trace, const CodeRow *row) {
    uint64_t given = intmap_get(&trace->domain->decoding->matrix_cycles, row->opcode->id);
    return given ? (int64_t)given
                 : nominal_cycles(chars_of_text(row->opcode), &row->operands, architectures_of(trace->targets));
}

static bool look_up(Opcode *opcode, const Trace *trace) {
    Decoding *decoding = trace->domain->decoding;
    uint64_t key = hash_pair((uintptr_t)trace->generation, opcode->opcode->id);
    uint64_t number = intmap_get(&decoding->opcode_numbers, key);
    opcode->facts = number ? decoding->opcode_facts.items[number - 1]
                           : facts_of_opcode(chars_of_text(opcode->opcode), trace->generation);
    return number || (vec_push(&decoding->opcode_facts, opcode->facts) &&
                      intmap_put(&decoding->opcode_numbers, key, decoding->opcode_facts.count));
}

static bool fill_rows(Trace *trace, Opcodes *opcodes) {
    const Text *class_names[CLASS_COUNT];
    for (int i = 0; i < CLASS_COUNT; i++)
        if (!(class_names[i] = intern_string(trace_context(trace), CLASS_NAMES[i])))
            return false;
    for (size_t i = 0; i < opcodes->list.count; i++)
        if (!look_up(&opcodes->list.items[i], trace))
            return false;
    for (size_t i = 0; opcodes->list.items && i < trace->code.rows.count; i++) {
        CodeRow *row = &trace->code.rows.items[i];
        row->operands = row_operands(row);
        row->facts = opcodes->list.items[intmap_get(&opcodes->numbers, row->opcode->id) - 1].facts;
        facts_add_operands(&row->facts, chars_of_text(row->opcode), &row->operands, trace->generation);
        row->class_name = class_names[row->facts.class_id];
        row->matrix_cycles =
            row->facts.class_id == CLASS_MATRIX ? (int32_t)max_i64(matrix_cycles_of(trace, row), -1) : 0;
    }
    return true;
}

/* Other buffers can be in those registers too, so it takes a fixed place that is both stored and loaded. */
static bool mark_scratch_buffer(CodeRow *first, const CodeRow *end) {
    IntMap accesses = {0};
    bool ok = true, has_spill = false;
    for (const CodeRow *row = first; ok && !has_spill && row < end; row++) {
        if (!may_access_scratch_buffer(&row->facts, &row->operands) || row->operands.has_vector_address)
            continue;
        uint64_t seen = intmap_get(&accesses, row->operands.place) | 1U << row->facts.access;
        has_spill = seen == (1U << ACCESS_LOAD | 1U << ACCESS_STORE);
        ok = intmap_put(&accesses, row->operands.place, seen);
    }
    intmap_free(&accesses);
    for (CodeRow *row = first; has_spill && row < end; row++)
        if (may_access_scratch_buffer(&row->facts, &row->operands))
            row->facts.unit = UNIT_SCRATCH;
    return ok;
}

static bool mark_scratch_buffers(Trace *trace) {
    bool spills_to_buffer = false;
    FOR_TARGETS (target, trace->targets)
        spills_to_buffer |= target->spills_to_buffer;
    CodeRow *rows = trace->code.rows.items;
    for (size_t first = 0, end = 0; spills_to_buffer && first < trace->code.rows.count; first = end) {
        while (end < trace->code.rows.count && rows[end].function == rows[first].function)
            end++;
        if (!mark_scratch_buffer(rows + first, rows + end))
            return false;
    }
    return true;
}

static uint8_t traits_of(const Facts *facts) {
    bool holds = facts->kind == KIND_END || facts->class_id == CLASS_WAIT || facts->class_id == CLASS_BARRIER ||
                 facts->class_id == CLASS_NOP;
    return (uint8_t)((facts->counters.joins ? TRAIT_JOINS : 0) | (facts->counters.waits_on ? TRAIT_WAITS : 0) |
                     (holds ? TRAIT_HOLDS : 0) |
                     (facts->kind == KIND_SIGNAL || facts->kind == KIND_MEETING ? TRAIT_MEETS : 0) |
                     (facts->unit == UNIT_VECTOR ? TRAIT_VECTOR : 0) |
                     (facts->class_id == CLASS_MATRIX ? TRAIT_MATRIX : 0) |
                     (facts->access != NO_ACCESS ? TRAIT_ACCESS : 0));
}

static bool list_traits(Code *code) {
    code->traits = new_array(uint8_t, code->rows.count);
    for (size_t i = 0; code->traits && i < code->rows.count; i++)
        code->traits[i] = traits_of(&code->rows.items[i].facts);
    return code->traits != NULL;
}

bool learn_code_facts(Trace *trace, Tally *tally) {
    Opcodes opcodes = {0};
    bool ok = list_opcodes(trace, &opcodes) && choose_targets(trace, &opcodes, tally) && fill_rows(trace, &opcodes);
    vec_free(&opcodes.list);
    intmap_free(&opcodes.numbers);
    return ok && mark_scratch_buffers(trace) && list_traits(&trace->code);
}
