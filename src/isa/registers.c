#include "isa/registers.h"

#include "base/hash.h"
#include "isa/catalogue.h"
#include "isa/patterns.h"

typedef struct {
    int first, count;
} Range;

static const struct {
    const char *name;
    Range range;
} NAMED[] = {{"vcc", {REGISTER_VCC, 2}},       {"vcc_lo", {REGISTER_VCC, 1}},   {"vcc_hi", {REGISTER_VCC + 1, 1}},
             {"exec", {REGISTER_EXEC, 2}},     {"exec_lo", {REGISTER_EXEC, 1}}, {"exec_hi", {REGISTER_EXEC + 1, 1}},
             {"m0", {REGISTER_M0, 1}},         {"scc", {REGISTER_SCC, 1}},      {"mode", {REGISTER_MODE, 1}},
             {"special", {REGISTER_OTHER, 1}}, {"src_scc", {REGISTER_SCC, 1}},  {"src_vccz", {REGISTER_VCC, 2}},
             {"src_execz", {REGISTER_EXEC, 2}}};

static const struct {
    char letter;
    int first, end;
} NUMBERED[FILE_SPECIAL] = {
    {'v', FIRST_VGPR, FIRST_AGPR}, {'a', FIRST_AGPR, FIRST_SGPR}, {'s', FIRST_SGPR, REGISTER_VCC}};

static const OpcodeRule COURSES[] = {
    {STOPS, "s_endpgm s_setpc s_set_pc s_add_pc s_rfe s_code_end"},
    {CALLS, "s_swappc s_swap_pc s_call *_fork s_cbranch_join s_subvector_loop"},
    {JUMPS, "s_branch"},
    {MAY_JUMP, "s_cbranch"},
    {GOES_ON, NULL},
};

static const OpcodeRule DOUBTS[] = {
    {DOUBT_INDIRECT,
     "s_setpc s_set_pc s_add_pc s_rfe s_swappc s_swap_pc s_call *_fork s_cbranch_join s_subvector_loop"},
    {DOUBT_INDEXED, "*_movrel v_swaprel s_set_gpr_idx s_set_vgpr_msb *load_block *store_block"},
    {NO_DOUBT, NULL},
};

/* LLVM's descriptions of the encodings do not say that these keep some of the old value. */
static const char WRITES_IN_PART[] = "s_cmov s_bitset *_d16 v_pk_fmac v_cvt_pkaccum";

void spell_registers(Buffer *text, int first, int last) {
    RegisterFile file = file_of_register(first);
    if (file != FILE_SPECIAL) {
        int base = NUMBERED[file].first;
        buffer_format(text, first == last ? "%c%d" : "%c[%d:%d]", NUMBERED[file].letter, first - base, last - base);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(NAMED) && first <= last; i++) {
        if (NAMED[i].range.first != first || first + NAMED[i].range.count - 1 > last)
            continue;
        first += NAMED[i].range.count;
        buffer_format(text, "%s%s", NAMED[i].name, first <= last ? " " : "");
    }
}

Chars operation_of(const char *instruction, int half) {
    const char *start = instruction + strspn(instruction, " \t"), *end = start + strcspn(start, ";/");
    const char *between = memmem(start, (size_t)(end - start), "::", 2);
    if (half)
        return chars_trim((Chars){between ? between + 2 : end, end});
    return chars_trim((Chars){start, between ? between : end});
}

Chars take_operand(Chars *rest) {
    const char *at = chars_trim(*rest).start;
    Chars operand = {at, NULL};
    for (int depth = 0; at < rest->end && (depth > 0 || *at != ','); at++) {
        depth += (*at == '[' || *at == '(') - (*at == ']' || *at == ')');
        if (!operand.end && depth <= 0 && is_blank(*at))
            operand.end = at;
    }
    operand.end = operand.end ? operand.end : at;
    rest->start = at + (at < rest->end);
    return operand;
}

static bool is_in_name(char byte) {
    return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') || is_digit(byte) || byte == '_';
}

static Range range_named(Chars name) {
    for (size_t i = 0; i < COUNT_OF(NAMED); i++)
        if (*name.start == *NAMED[i].name && chars_are(name, NAMED[i].name))
            return NAMED[i].range;
    bool is_other = strchr("tfx", *name.start) && opcode_fits(name, "ttmp flat_scratch xnack_mask tba tma");
    return (Range){REGISTER_OTHER, is_other};
}

/* For "v7" and "v[4:7]". The count is 0 if it is no such name, and -1 if there is no such register. */
static Range range_numbered(const char *name) {
    size_t file = 0;
    while (file < COUNT_OF(NUMBERED) && *name != NUMBERED[file].letter)
        file++;
    const char *at = name + 1;
    bool is_range = read_prefix(&at, "[");
    int64_t first, last;
    if (file == COUNT_OF(NUMBERED) || !read_decimal(&at, &first))
        return (Range){0, 0};
    if (!is_range || !read_prefix(&at, ":") || !read_decimal(&at, &last))
        last = first;
    if (last < first || last >= NUMBERED[file].end - NUMBERED[file].first)
        return (Range){0, -1};
    return (Range){NUMBERED[file].first + (int)first, is_in_name(*at) ? 0 : (int)(last - first + 1)};
}

/* One operation, while it is read. */
typedef struct {
    RegisterReader *reader;
    RegisterUses *reads;
    const Facts *facts;
    Control *control;
    uint8_t half;
    bool keeps_vectors; /* it writes only some lanes or bits of them */
} Operation;

/* The letter is one of the catalogue's; or c for what is accumulated, or i for what is implied. */
static bool add_range(Operation *operation, Range range, char letter) {
    bool is_written = letter == 'w' || letter == 'x';
    bool is_kept =
        letter == 'x' || range.first == REGISTER_OTHER || (operation->keeps_vectors && range.first < FIRST_SGPR);
    Role role = ROLE_READ;
    if (is_written)
        role = operation->facts->class_id == CLASS_MATRIX ? ROLE_ACCUMULATED : ROLE_KEPT;
    else if (letter != 'r')
        role = letter == 'a' ? ROLE_ADDRESS : letter == 'c' ? ROLE_ACCUMULATED : ROLE_IMPLIED;
    for (int i = 0; i < range.count; i++) {
        RegisterUse use = {(uint16_t)(range.first + i), role, operation->half, 0};
        if ((!is_written || is_kept) && !vec_push(operation->reads, use))
            return false;
        use.role = ROLE_WRITE;
        if (is_written && !vec_push(&operation->reader->writes, use))
            return false;
    }
    return true;
}

static void add_doubt(Control *control, Doubt doubt) {
    control->doubt = doubt > control->doubt ? doubt : control->doubt;
}

/* Registers can stand in a list, or within signs and functions, as in -|v1| and sext(v1). */
static bool add_operand(Operation *operation, Chars operand, char letter) {
    if (letter == 'w' && (chars_end_with(operand, ".l") || chars_end_with(operand, ".h")))
        letter = 'x';
    for (const char *at = operand.start; at < operand.end; at++) {
        if (!is_in_name(*at))
            continue;
        Chars name = {at, at};
        while (name.end < operand.end && is_in_name(*name.end))
            name.end++;
        Range range = is_digit(*at) ? (Range){0, 0} : range_numbered(at);
        if (!range.count && !is_digit(*at))
            range = range_named(name);
        if (range.count < 0)
            add_doubt(operation->control, DOUBT_INDEXED);
        if (!add_range(operation, range, letter))
            return false;
        at = name.end - 1;
    }
    return true;
}

static bool add_implicit(Operation *operation, Chars tokens) {
    while (chars_length(tokens)) {
        Chars name = chars_take_until(&tokens, ' ');
        bool is_written = *name.start++ == '>';
        Range range = range_named(name);
        char letter = is_exec(range.first) || range.first == REGISTER_MODE ? 'i' : 'r';
        if (range.first == REGISTER_M0 && operation->facts->unit < UNIT_VECTOR)
            letter = 'a';
        if (!add_range(operation, range, (char)(is_written ? 'w' : letter)))
            return false;
    }
    return true;
}

/* NULL if memory ran out. */
static const OpcodeEffects *effects_of(RegisterReader *reader, Chars opcode) {
    uint64_t hash = hash_bytes(opcode.start, chars_length(opcode)), known = intmap_get(&reader->opcode_by_hash, hash);
    if (known)
        return &reader->opcodes.items[known - 1];
    OpcodeEffects effects = {
        .implicit = catalogue_effects(mnemonic_of(opcode), reader->architectures),
        .control = {(Course)first_that_fits(COURSES, opcode), (Doubt)first_that_fits(DOUBTS, opcode)},
        .writes_in_part = opcode_fits(opcode, WRITES_IN_PART)};
    if (!chars_length(effects.implicit) && reader->architectures)
        effects.implicit = catalogue_effects(mnemonic_of(opcode), ~(Architectures)0);
    if (!chars_length(effects.implicit))
        effects.control.doubt = DOUBT_UNKNOWN_OPCODE;
    effects.roles = chars_without_prefix(chars_take_until(&effects.implicit, ' '), "-");
    if (!vec_push(&reader->opcodes, effects) || !intmap_put(&reader->opcode_by_hash, hash, reader->opcodes.count))
        return NULL;
    return vec_last(&reader->opcodes);
}

/* The last bit of op_sel chooses the half that an unpacked instruction writes. */
static bool keeps_vectors(Chars opcode, Chars operands) {
    if (chars_end_with(opcode, "_dpp") || chars_contain(operands, "UNUSED_PRESERVE"))
        return true;
    const char *choice = memmem(operands.start, chars_length(operands), "op_sel:[", strlen("op_sel:["));
    const char *end = choice ? memchr(choice, ']', (size_t)(operands.end - choice)) : NULL;
    return end && end[-1] == '1' && !opcode_fits(opcode, "v_pk_ *_mix v_mfma v_dot");
}

static size_t count_operands(Chars operands) {
    size_t count = 0;
    while (chars_length(take_operand(&operands)))
        count++;
    return count;
}

enum { MOST_OPERANDS = 16 };

/* The catalogue has one form of each memory instruction. A dash passes over its operand. */
static bool adjust_roles(Operation *operation, Chars operands, char *roles) {
    size_t listed = strlen(roles);
    if (operation->facts->access == ACCESS_ATOMIC && operation->facts->unit != UNIT_LDS) {
        bool returns =
            chars_contain(operands, " glc") || chars_contain(operands, " sc0") || chars_contain(operands, "_RETURN");
        if (roles[0] == 'a' && returns) {
            memmove(roles + 1, roles, listed);
            roles[0] = 'w';
        } else if (roles[0] == 'r' && returns) {
            roles[0] = 'x';
        }
    } else if (roles[0] == 'w' && chars_end_with(operands, " lds")) {
        if (count_operands(operands) < listed)
            memmove(roles, roles + 1, listed);
        else
            roles[0] = '-';
        return add_range(operation, (Range){REGISTER_M0, 1}, 'a');
    }
    return true;
}

static bool read_operation(Operation *operation, Chars text) {
    enum { ADDEND = 3 };
    Chars opcode = {text.start, text.start};
    while (opcode.end < text.end && !is_blank(*opcode.end))
        opcode.end++;
    Chars operands = {opcode.end, text.end};
    const OpcodeEffects *effects = effects_of(operation->reader, opcode);
    if (!effects)
        return false;
    operation->control->course = effects->control.course;
    add_doubt(operation->control, effects->control.doubt);
    char roles[MOST_OPERANDS + 2] = {0};
    memcpy(roles, effects->roles.start, min_size(chars_length(effects->roles), MOST_OPERANDS));
    bool has_registers = operation->facts->unit != UNIT_OTHER || operation->facts->class_id == CLASS_SALU;
    if (roles[0] && has_registers && (!chars_length(operands) || chars_contain(operands, "…")))
        add_doubt(operation->control, DOUBT_NO_OPERANDS);
    if (operation->facts->unit < UNIT_VECTOR && !adjust_roles(operation, operands, roles))
        return false;
    if (effects->writes_in_part && roles[0] == 'w')
        roles[0] = 'x';
    if (operation->facts->class_id == CLASS_MATRIX && roles[0] == 'w')
        roles[ADDEND] = 'c';
    operation->keeps_vectors = operation->facts->class_id == CLASS_VALU && keeps_vectors(opcode, operands);
    for (size_t i = 0; i < MOST_OPERANDS && chars_length(operands); i++) {
        Chars operand = take_operand(&operands);
        if (roles[i] != '-' && !add_operand(operation, operand, (char)(roles[i] ? roles[i] : 'r')))
            return false;
    }
    return add_implicit(operation, effects->implicit);
}

bool read_registers(RegisterReader *reader, const char *instruction, const Facts *facts, RegisterUses *uses,
                    Control *control) {
    *control = (Control){GOES_ON, NO_DOUBT};
    reader->writes.count = 0;
    if (!read_operation(&(Operation){reader, uses, facts, control, 0, false}, operation_of(instruction, 0)))
        return false;
    Chars second = facts->class_id == CLASS_VALU ? operation_of(instruction, 1) : chars_of_string("");
    if (chars_length(second) && !read_operation(&(Operation){reader, uses, facts, control, 1, false}, second))
        return false;
    for (size_t i = 0; i < reader->writes.count; i++)
        if (!vec_push(uses, reader->writes.items[i]))
            return false;
    return true;
}

void register_reader_free(RegisterReader *reader) {
    vec_free(&reader->opcodes);
    intmap_free(&reader->opcode_by_hash);
    vec_free(&reader->writes);
}
