#include "analysis/expansions.h"

/* No expansion has more operations; and each of its values has few readers. */
enum { MOST_MEMBERS = 24, MOST_REACHED = 192, NO_NODE = -1 };

/* A node is one operation: twice its row, plus its half. */
typedef int32_t Node;

typedef struct {
    Node nodes[MOST_REACHED];
    int count;
} Nodes;

typedef struct {
    const Dataflow *flow;
    const Code *code;
    uint32_t *first_reader; /* by value; those of the next follow */
    Node *readers;
    Expansion *expansions;
    uint8_t *halves; /* by row: a bit for each that is in an expansion */
} Finder;

#define FOR_OPERANDS(use, flow, node) \
    FOR_USES (use, flow, (node) / 2) \
        if ((use)->half == (node) % 2 && (use)->role < ROLE_IMPLIED)

static Chars text_of(const Finder *finder, Node node) {
    return operation_of(finder->code->rows.items[node / 2].text->bytes, node % 2);
}

static IdiomPart part_of(const Finder *finder, Node node) {
    return node == NO_NODE ? PART_OTHER : idiom_part_of(text_of(finder, node));
}

static Node maker_of(const Finder *finder, const RegisterUse *use) {
    const Value *value = &finder->flow->values.items[use->value];
    return value->origin == ORIGIN_WRITTEN ? 2 * value->row + value->half : NO_NODE;
}

static bool has_node(const Nodes *nodes, Node node) {
    for (int i = 0; i < nodes->count; i++)
        if (nodes->nodes[i] == node)
            return true;
    return false;
}

static void add_node(Nodes *nodes, Node node) {
    if (nodes->count < MOST_REACHED && !has_node(nodes, node))
        nodes->nodes[nodes->count++] = node;
}

/* Only vector instructions count, and those up to `last`. */
static void add_readers(const Finder *finder, uint32_t value, Node last, Nodes *nodes) {
    const Node *reader = finder->readers + finder->first_reader[value];
    const Node *end = finder->readers + finder->first_reader[value + 1];
    for (int count = 0; reader < end && *reader <= last && count < MOST_REACHED; reader++, count++)
        if (finder->code->rows.items[*reader / 2].facts.class_id == CLASS_VALU)
            add_node(nodes, *reader);
}

static void add_readers_of_node(const Finder *finder, Node node, Node last, Nodes *nodes) {
    FOR_USES (use, finder->flow, node / 2)
        if (use->role == ROLE_WRITE && use->half == node % 2)
            add_readers(finder, use->value, last, nodes);
}

/* The last reader of its result that plays the part; with PART_OTHER, that plays any. */
static Node last_reader(const Finder *finder, Node node, IdiomPart part) {
    Nodes readers = {.count = 0};
    add_readers_of_node(finder, node, INT32_MAX, &readers);
    Node last = NO_NODE;
    for (int i = 0; i < readers.count; i++)
        if (readers.nodes[i] > last && (part == PART_OTHER || part_of(finder, readers.nodes[i]) == part))
            last = readers.nodes[i];
    return last;
}

static bool has_operand_from(const Finder *finder, Node node, IdiomPart part) {
    FOR_OPERANDS (use, finder->flow, node)
        if (part_of(finder, maker_of(finder, use)) == part)
            return true;
    return false;
}

/* The operations on the ways from a function's argument to its last instruction. */
static Nodes nodes_between(const Finder *finder, uint32_t argument, Node last) {
    Nodes reached = {.count = 0}, members = {.count = 0};
    add_readers(finder, argument, last, &reached);
    for (int i = 0; i < reached.count; i++)
        add_readers_of_node(finder, reached.nodes[i], last, &reached);
    if (has_node(&reached, last))
        add_node(&members, last);
    for (int i = 0; i < members.count; i++)
        FOR_OPERANDS (use, finder->flow, members.nodes[i])
            if (has_node(&reached, maker_of(finder, use)))
                add_node(&members, maker_of(finder, use));
    return members;
}

/* The only one that does a function's work; or NO_NODE. */
static Node core_of(const Finder *finder, const Nodes *members) {
    Node core = NO_NODE;
    for (int i = 0; i < members->count; i++) {
        IdiomPart part = part_of(finder, members->nodes[i]);
        if (part < PART_EXP || part > PART_RECIPROCAL)
            continue;
        if (core != NO_NODE)
            return NO_NODE;
        core = members->nodes[i];
    }
    return core;
}

/* `kept` is still needed without the expansion. */
static void record(Finder *finder, const Nodes *members, Idiom idiom, Node core, Node kept) {
    for (int i = 0; idiom != NO_IDIOM && members->count <= MOST_MEMBERS && i < members->count; i++) {
        Node node = members->nodes[i];
        if (node == core || node == kept)
            continue;
        finder->expansions[node / 2] = (Expansion){idiom, (core == NO_NODE ? members->nodes[0] : core) / 2};
        finder->halves[node / 2] |= (uint8_t)(1 << node % 2);
    }
}

/* A select whose mask tests for NaN or infinity puts such values right at the very end. */
static Node with_special_cases(const Finder *finder, Node last) {
    Node select = last_reader(finder, last, PART_SELECT);
    return select != NO_NODE && has_operand_from(finder, select, PART_CLASS_TEST) ? select : last;
}

static uint32_t constant_of(const Finder *finder, const RegisterUse *use) {
    Node maker = maker_of(finder, use);
    return part_of(finder, maker) == PART_MOVE ? literal_of(text_of(finder, maker)) : 0;
}

/* The last select on the guard's mask either gives the result, or a scale that one more instruction applies. */
static void match_guard(Finder *finder, Node guard) {
    uint32_t constant = literal_of(text_of(finder, guard)), argument = NO_VALUE;
    FOR_OPERANDS (use, finder->flow, guard) {
        if (is_guard_constant(constant_of(finder, use)))
            constant = constant_of(finder, use);
        else
            argument = use->value;
    }
    Nodes selects = {.count = 0}, members = {.count = 0};
    if (is_guard_constant(constant) && argument != NO_VALUE)
        add_readers_of_node(finder, guard, INT32_MAX, &selects);
    for (int i = 0; i < selects.count && i < MOST_MEMBERS; i++) {
        Node last = selects.nodes[i];
        Nodes own = nodes_between(finder, argument, last);
        if (core_of(finder, &own) == NO_NODE)
            last = last_reader(finder, last, PART_OTHER);
        if (last == NO_NODE || part_of(finder, selects.nodes[i]) != PART_SELECT)
            continue;
        own = nodes_between(finder, argument, with_special_cases(finder, last));
        if (core_of(finder, &own) != NO_NODE && own.count > members.count)
            members = own;
    }
    Node core = core_of(finder, &members);
    record(finder, &members, idiom_guarded_by(constant, part_of(finder, core)), core, NO_NODE);
}

/* Without the expansion it takes a reciprocal, and one multiplication, for which the last instruction stands. */
static void match_division(Finder *finder, Node end) {
    Nodes members = {{end}, 1};
    int starts = 0;
    for (int i = 0; i < members.count; i++) {
        if (part_of(finder, members.nodes[i]) == PART_DIVISION_START) {
            starts++;
            continue;
        }
        FOR_OPERANDS (use, finder->flow, members.nodes[i]) {
            IdiomPart part = part_of(finder, maker_of(finder, use));
            if (part >= PART_RECIPROCAL && part <= PART_DIVISION_STEP)
                add_node(&members, maker_of(finder, use));
            if (!i) /* its other operands are the function's arguments */
                break;
        }
    }
    Node core = core_of(finder, &members);
    int results = 0;
    FOR_USES (use, finder->flow, end / 2)
        results += use->role == ROLE_WRITE;
    if (starts && core != NO_NODE)
        record(finder, &members, results > 1 ? IDIOM_DOUBLE_DIVISION : IDIOM_DIVISION, core, end);
}

static void match_rounding(Finder *finder, Node bit) {
    Node sum = last_reader(finder, bit, PART_ROUNDING_SUM);
    uint32_t argument = NO_VALUE;
    FOR_OPERANDS (use, finder->flow, bit)
        argument = use->value;
    if (sum == NO_NODE)
        return;
    FOR_OPERANDS (use, finder->flow, sum) {
        if (use->value != argument)
            continue;
        Nodes members = nodes_between(finder, argument, with_special_cases(finder, sum));
        record(finder, &members, IDIOM_BF16_ROUNDING, NO_NODE, NO_NODE);
    }
}

static void list_readers(Finder *finder) {
    const Dataflow *flow = finder->flow;
    for (size_t row = 0; row < flow->row_count; row++)
        FOR_USES (use, flow, row)
            if (use->role < ROLE_IMPLIED && is_followed(flow, row))
                finder->first_reader[use->value + 2]++;
    for (size_t i = 1; i < flow->values.count + 2; i++)
        finder->first_reader[i] += finder->first_reader[i - 1];
    for (size_t row = 0; row < flow->row_count; row++)
        FOR_USES (use, flow, row)
            if (use->role < ROLE_IMPLIED && is_followed(flow, row))
                finder->readers[finder->first_reader[use->value + 1]++] = (Node)(2 * row + use->half);
}

static void match_all(Finder *finder) {
    for (size_t row = 0; row < finder->flow->row_count; row++)
        finder->expansions[row].idiom = NO_IDIOM;
    for (size_t row = 0; row < finder->flow->row_count; row++) {
        Node node = (Node)(2 * row);
        bool is_vector = finder->code->rows.items[row].facts.class_id == CLASS_VALU;
        IdiomPart part = is_vector && is_followed(finder->flow, row) ? part_of(finder, node) : PART_OTHER;
        if (part == PART_GUARD)
            match_guard(finder, node);
        else if (part == PART_DIVISION_END)
            match_division(finder, node);
        else if (part == PART_ROUNDING_BIT)
            match_rounding(finder, node);
    }
    /* A dual instruction stays unless both of its operations go. */
    for (size_t row = 0; row < finder->flow->row_count; row++)
        if (finder->halves[row] && finder->halves[row] != 3 && chars_length(text_of(finder, (Node)(2 * row + 1))))
            finder->expansions[row].idiom = NO_IDIOM;
}

bool find_expansions(const Dataflow *flow, const Code *code, Expansion *expansions) {
    Finder finder = {flow,
                     code,
                     new_array(uint32_t, flow->values.count + 2),
                     new_array(Node, flow->uses.count),
                     expansions,
                     new_array(uint8_t, flow->row_count)};
    bool ok = finder.first_reader && finder.readers && finder.halves;
    if (ok) {
        list_readers(&finder);
        match_all(&finder);
    }
    free(finder.first_reader);
    free(finder.readers);
    free(finder.halves);
    return ok;
}
