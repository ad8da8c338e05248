#include "analysis/dataflow.h"

#include "analysis/liveness.h"
#include "analysis/purposes.h"

/* Without a record of the GPU, no opcode is known. */
static bool read_rows(Dataflow *flow, const Trace *trace, const Code *code, Control *controls) {
    RegisterReader reader = {.architectures = architectures_of(trace->targets)};
    bool ok = vec_reserve(&flow->uses, 1);
    for (size_t i = 0; ok && i < flow->row_count; i++) {
        const CodeRow *row = &code->rows.items[i];
        ok = read_registers(&reader, row->text->bytes, &row->facts, &flow->uses, &controls[i]) &&
             flow->uses.count < INT32_MAX;
        flow->rows[i].doubt = controls[i].doubt;
        flow->rows[i + 1].first_use = (uint32_t)flow->uses.count;
    }
    register_reader_free(&reader);
    return ok;
}

static bool compute(Dataflow *flow, const Trace *trace, const Code *code, sqtt_error *err) {
    flow->row_count = code->rows.count;
    flow->rows = new_array(FlowRow, flow->row_count + 1);
    Control *controls = new_array(Control, flow->row_count);
    bool has_graph = flow->rows && controls && read_rows(flow, trace, code, controls) &&
                     code_graph_build(&flow->graph, code, controls);
    free(controls);
    if (!has_graph)
        return fail_memory(err);
    if (!follow_registers(flow, trace_context(trace), err))
        return false;
    flow->base.bytes = flow->row_count * sizeof(FlowRow) + flow->uses.capacity * sizeof(RegisterUse) +
                       flow->values.capacity * sizeof(Value) + flow->lifetimes.capacity * sizeof(Lifetime);
    return find_purposes(flow, code) || fail_memory(err);
}

static void free_dataflow(Result *result) {
    Dataflow *flow = (Dataflow *)result;
    code_graph_free(&flow->graph);
    free(flow->rows);
    vec_free(&flow->uses);
    vec_free(&flow->values);
    vec_free(&flow->sources);
    vec_free(&flow->lifetimes);
}

/* The same code can be loaded anywhere, so only the distances between its rows count. */
static void describe_code(const Trace *trace, const Code *code, Buffer *question) {
    buffer_add(question, &trace->targets, sizeof trace->targets);
    const CodeRow *rows = code->rows.items;
    for (size_t i = 0; i < code->rows.count; i++) {
        const CodeRow *row = &rows[i], *before = i ? row - 1 : row;
        uint32_t words[] = {(uint32_t)row->text->id, (uint32_t)((uint64_t)row->address - (uint64_t)before->address),
                            (row->function != before->function ? 1U : 0) |
                                (row->code_object != before->code_object ? 2U : 0)};
        buffer_add(question, words, sizeof words);
    }
}

const Dataflow *dataflow_of(Trace *trace, const Code *code, sqtt_error *err) {
    Results *known = &trace->domain->decoding->code_results;
    Buffer question = {0};
    describe_code(trace, code, &question);
    Dataflow *flow = question.failed ? NULL : (Dataflow *)results_find(known, &question);
    if (flow) {
        buffer_free(&question);
        return flow;
    }
    if (question.failed || !(flow = new_zeroed(Dataflow))) {
        buffer_free(&question);
        fail_memory(err);
        return NULL;
    }
    flow->base = (Result){.references = 1, .free_members = free_dataflow, .question = question};
    if (!compute(flow, trace, code, err)) {
        result_release(flow);
        return NULL; // NOLINT(clang-analyzer-unix.Malloc): that was its only reference
    }
    results_add(known, &flow->base, 0);
    return flow;
}

void value_search_begin(ValueSearch *search, const Dataflow *flow) {
    if (!search->visits && !(search->visits = new_array(uint32_t, flow->values.count)))
        search->failed = true;
    search->search++;
    search->stack.count = 0;
}

void value_search_add(ValueSearch *search, uint32_t value) {
    if (search->failed || search->visits[value] == search->search)
        return;
    search->visits[value] = search->search;
    search->failed = !vec_push(&search->stack, value);
}

const Value *value_search_next(ValueSearch *search, const Dataflow *flow) {
    while (search->stack.count) {
        const Value *value = &flow->values.items[search->stack.items[--search->stack.count]];
        if (value->origin != ORIGIN_MERGED)
            return value;
        for (const uint32_t *source = &flow->sources.items[value->first_source]; *source != NO_VALUE; source++)
            value_search_add(search, *source);
    }
    return NULL;
}

void value_search_free(ValueSearch *search) {
    free(search->visits);
    vec_free(&search->stack);
}
