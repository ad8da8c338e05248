#include "source/raw/program.h"

#include "base/hash.h"

enum { LONGEST_INSTRUCTION = 20 };

/* The first entry with a prefix that fits decides. */
typedef struct {
    uint8_t kind;
    const char *prefixes;
} KindRule;

#define NEED_NO_UNIT \
    "s_nop s_sleep s_wakeup s_sendmsg s_setprio s_setkill s_sethalt s_trap s_endpgm s_icache_inv s_incperf s_decperf " \
    "s_ttrace s_unknown_sopp "
#define SCALAR_MEMORY "s_load s_store s_buffer s_atomic s_atc s_scratch s_dcache s_memrealtime s_unknown_smem "
#define VECTOR_MEMORY "buffer_ tbuffer_ global_ scratch_ image_ "

static const KindRule GFX9_RULES[] = {{SCALED, "v_mfma_scale_"},
                                      {VALU, "v_"},
                                      {BARRIER_ENTRY, "s_barrier"},
                                      {IMMED, NEED_NO_UNIT "s_waitcnt s_setvskip"},
                                      {SMEM, SCALAR_MEMORY},
                                      {SALU, "s_"},
                                      {VMEM, VECTOR_MEMORY},
                                      {FLAT, "flat_"},
                                      {LDS, "ds_"},
                                      {SILENT, NULL}};

static const KindRule RDNA_RULES[] = {
    {VALU, "v_"},
    {SILENT, "s_delay s_wait_alu s_wait_dep s_set_vgpr buffer_nop"},
    {SALU, "s_setprio_inc"},
    {IMMED, NEED_NO_UNIT "s_wait s_set_inst s_inst_prefetch s_version s_barrier s_clause s_monitor"},
    {SMEM, SCALAR_MEMORY "s_prefetch"},
    {SALU, "s_"},
    {FLAT, "flat_"},
    {LDS, "ds_ lds_"},
    {BVH, "image_bvh"},
    {VMEM, VECTOR_MEMORY "cluster_ tensor_ dds_"},
    {UNKNOWN_KIND, NULL}};

static bool has_a_prefix(Chars mnemonic, const char *prefixes) {
    for (Chars rest = chars_of_string(prefixes); chars_length(rest);) {
        Chars prefix = chars_take_until(&rest, ' ');
        if (chars_length(mnemonic) >= chars_length(prefix) &&
            !memcmp(mnemonic.start, prefix.start, chars_length(prefix)))
            return true;
    }
    return false;
}

static uint8_t kind_of(Chars mnemonic, int generation) {
    if (chars_contain(mnemonic, "branch"))
        return BRANCH;
    if (generation >= 12 && chars_start_with(mnemonic, "ds_bvh"))
        return BVH;
    const KindRule *rule = generation == 9 ? GFX9_RULES : RDNA_RULES;
    while (rule->prefixes && !has_a_prefix(mnemonic, rule->prefixes))
        rule++;
    return rule->kind;
}

static uint16_t plain_fits_of(uint8_t kind) {
    static const uint32_t others[NO_CODE] = {
        [BRANCH] = 1 << JUMP | 1 << NEXT, [BARRIER_ENTRY] = 1 << IMMED, [IMMED] = 1 << MESSAGE, [VMEM] = 1 << FLAT};
    return (uint16_t)(others[kind] | (kind < UNTYPED ? 1U << kind : 0));
}

static Line describe(Chars text, int generation) {
    Chars mnemonic = chars_take_until(&text, ' ');
    Line line = {.kind = kind_of(mnemonic, generation),
                 .is_waitcnt = chars_start_with(mnemonic, "s_waitcnt"),
                 .ends_wave = chars_start_with(mnemonic, "s_endpgm"),
                 .barrier_wait = generation >= 12 && chars_start_with(mnemonic, "s_barrier_wait")};
    line.is_landmark = line.kind == BRANCH ||
                       ((line.is_waitcnt || chars_contain(mnemonic, "_load_")) && !chars_contain(mnemonic, "scratch_"));
    line.plain_fits = line.barrier_wait ? 0 : plain_fits_of(line.kind);
    /* AMD's decoder takes it for scalar arithmetic, and loses its place. */
    line.plain_fits |= chars_are(mnemonic, "s_memtime") ? 1 << SMEM : 0;
    return line;
}

static Location location_of(const CodeRow *row) {
    return (Location){row->code_object == MISSING ? 0 : row->code_object, row->address};
}

static uint64_t key_of(Location location) {
    return hash_pair((uint64_t)location.code_object, (uint64_t)location.address);
}

int32_t program_find(const Program *program, Location location) {
    uint64_t number = intmap_get(&program->by_location, key_of(location));
    return number ? (int32_t)(number - 1) : program->none;
}

static int32_t find_following(const Program *program, Location location) {
    int32_t found = program->none;
    for (int size = 4; found == program->none && size <= LONGEST_INSTRUCTION; size += 4)
        found = program_find(program, (Location){location.code_object, location.address + size});
    return found;
}

/* Its last operand is the distance in words, as an unsigned number of 16 bits. */
static int32_t find_target(const Program *program, Location location, const Text *text) {
    int64_t words;
    const char *operand = strrchr(text->bytes, ' ');
    if (!operand || !parse_decimal(operand + 1, &words))
        return program->none;
    return program_find(program, (Location){location.code_object, location.address + 4 + 4 * (int16_t)words});
}

bool program_build(Program *program, const Code *code, int generation) {
    const CodeRow *rows = code->rows.items;
    int32_t count = (int32_t)code->rows.count;
    *program = (Program){new_array(Line, code->rows.count + 1), count, .code = code, .is_rdna = generation > 9};
    if (!program->lines)
        return false;
    for (int32_t i = count; i--;)
        if (rows[i].address != MISSING &&
            !intmap_put(&program->by_location, key_of(location_of(&rows[i])), (uint64_t)i + 1))
            return false;
    for (int32_t i = 0; i < count; i++) {
        Line line = describe(chars_trim(chars_of_text(rows[i].text)), generation);
        line.next = find_following(program, location_of(&rows[i]));
        line.target = line.kind == BRANCH ? find_target(program, location_of(&rows[i]), rows[i].text) : line.next;
        line.barrier_wait = line.barrier_wait ? ++program->barrier_waits : 0;
        program->lines[i] = line;
    }
    program->lines[count] = (Line){count, count, .kind = NO_CODE};
    return true;
}

void program_free(Program *program) {
    free(program->lines);
    intmap_free(&program->by_location);
    *program = (Program){0};
}
