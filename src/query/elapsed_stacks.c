/* The SIMDs' time by kernel, scope or loop, cause and instruction. By purpose, that comes before the cause. */
#include "analysis/dataflow.h"
#include "analysis/purposes.h"
#include "query/stacks.h"

typedef struct {
    Profile *profile;
    ScopeFrames scopes;
    Shortcomings shortcomings;
    bool is_by_purpose;
    const CodePart *part;
    const Dataflow *dataflow; /* of the domain in hand, if so */
} ElapsedFolding;

static bool add_charge(ElapsedFolding *folding, const Code *code, const Flow *flow, Charge charged) {
    Profile *profile = folding->profile;
    const CodeRow *row = charged_row(charged.key, code);
    State state = charged_state(charged.key);
    uint32_t node = folding->scopes.items[charged_scope(charged.key)];
    if (flow && row)
        node = loop_node(profile, node, flow, flow->sites.items[row - code->rows.items].loop);
    if (folding->dataflow && row && row->facts.class_id == CLASS_VALU) {
        /* A late wave that is not selected can be in other code. */
        size_t at = (size_t)(row - folding->part->code.rows.items);
        Purpose purpose = at < folding->dataflow->row_count
                              ? purpose_of_row(folding->dataflow, &folding->part->code, at)
                              : NO_PURPOSE;
        const char *name = purpose == NO_PURPOSE ? "[no purpose]" : PURPOSE_NAMES[purpose];
        node = profile_child(profile, node, intern_string(profile->context, name));
    }
    const char *tag = state == STATE_MATRIX || state == STATE_ISSUE ? "_[c]" : "_[o]";
    node = profile_child(
        profile, node,
        intern_format(profile->context, "%s%s", CAUSE_NAMES[charged_cause(charged.key, code)], row ? tag : ""));
    if (row)
        node = profile_child(profile, node, numbered_frame(profile->context, row));
    if (node != NO_NODE)
        node_add(&profile->nodes.items[node], charged.cycles, MISSING, MISSING);
    return node != NO_NODE;
}

static bool add_charges(ElapsedFolding *folding, const Question *question, const Elapsed *elapsed, sqtt_error *err) {
    const Flow *flow = NULL;
    if (!elapsed->scopes.has_scopes && !(flow = capture_flow(question->capture, question->trace, err)))
        return false;
    bool ok = scope_frames(folding->profile, &elapsed->scopes, false, &folding->scopes);
    for (size_t i = 0; ok && i < elapsed->charges.count; i++)
        ok = add_charge(folding, &question->trace->code, flow, elapsed->charges.items[i]);
    result_release(flow);
    return ok || fail_memory(err);
}

static const char *shortcoming(const Question *question, const Elapsed *elapsed) {
    const Trace *trace = question->trace;
    if (!trace->index.has.thread_trace)
        return ONLY_PC_SAMPLES;
    if (!trace->index.waves.count)
        return how_to_trace_a_wave(trace);
    if (!elapsed)
        return "rocprofv2 records no stall, so cycles cannot be charged; rocprofv3 --att records it";
    if (elapsed->base.is_partial)
        return "some waves or instructions are absent, lost or unmatched, and their cycles are left out";
    if (!trace->code.rows.count)
        return "there is no code, in code.json or a code object, so the cycles have no cause";
    return elapsed->met_unknown_matrix ? "the cycles of some matrix opcodes are not known, so `matrix` is too small"
                                       : NULL;
}

static bool fold_domain(void *data, const Question *question, sqtt_error *err) {
    ElapsedFolding *folding = data;
    Profile *profile = folding->profile;
    const Elapsed *elapsed = NULL;
    if (question->trace->index.has.stalls && !(elapsed = ask_elapsed(question, true, err)))
        return false;
    profile->partial |= elapsed ? elapsed->base.is_partial : question->waves.count > 0;
    const char *note = shortcoming(question, elapsed);
    folding->part = folding->is_by_purpose ? capture_code_part(question->capture, question->trace, err) : NULL;
    folding->dataflow = folding->part ? dataflow_of(question->trace, &folding->part->code, err) : NULL;
    bool ok =
        (folding->dataflow || !folding->is_by_purpose) && (!elapsed || add_charges(folding, question, elapsed, err));
    result_release(folding->dataflow);
    result_release(folding->part);
    result_release(elapsed);
    return ok && (!note || shortcomings_add(&folding->shortcomings, note, question->trace->domain) || fail_memory(err));
}

Profile *elapsed_stacks(Capture *capture, const StackOptions *options, sqtt_error *err) {
    ElapsedFolding folding = {.profile = profile_new(capture->context, err),
                              .is_by_purpose = options->by == BY_PURPOSE};
    Profile *profile = folding.profile;
    bool ok = profile && ask_domains(capture, &options->query, fold_domain, &folding, err) &&
              shortcomings_note(&folding.shortcomings, profile, "cycles", err);
    if (ok && !(profile->unit = intern_string(capture->context, "SIMD cycles")))
        ok = fail_memory(err);
    vec_free(&folding.scopes);
    vec_free(&folding.shortcomings);
    return profile_if(profile, ok);
}
