#include "source/raw/program.h"

#include "base/hash.h"

enum { LONGEST_INSTRUCTION = 20 };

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

static int32_t find_target(const Program *program, const CodeRow *row) {
    Operands operands = row_operands(row);
    Location target = {location_of(row).code_object, branch_target(&operands, row->address)};
    return operands.is_branch ? program_find(program, target) : program->none;
}

/* `known` has the fit of each opcode that came before, in any domain. */
static RowFit fit_of(const CodeRow *row, int generation, IntMap *known) {
    Chars opcode = opcode_of(row->text->bytes);
    uint64_t key = hash_pair(hash_bytes(opcode.start, chars_length(opcode)), (uint64_t)generation);
    union {
        uint64_t bits;
        struct {
            RowFit fit;
            bool is_known;
        };
    } found = {intmap_get(known, key)};
    if (!found.is_known) {
        found.fit = row_fit_of(opcode, generation_numbered(generation));
        found.is_known = true;
        (void)intmap_put(known, key, found.bits); /* only a cache */
    }
    return found.fit;
}

bool program_build(Program *program, const Code *code, int generation, IntMap *known_fits) {
    const CodeRow *rows = code->rows.items;
    int32_t count = (int32_t)code->rows.count;
    *program = (Program){new_array(Line, code->rows.count + 1), new_array(uint32_t, code->rows.count + 1), count,
                         .code = code, .is_rdna = generation > 9};
    if (!program->lines || !program->straight_fits)
        return false;
    for (int32_t i = count; i--;)
        if (rows[i].address != MISSING &&
            !intmap_put(&program->by_location, key_of(location_of(&rows[i])), (uint64_t)i + 1))
            return false;
    for (int32_t i = 0; i < count; i++) {
        Line line = {.fit = fit_of(&rows[i], generation, known_fits)};
        line.next = find_following(program, location_of(&rows[i]));
        line.target = line.fit.kind == BRANCH ? find_target(program, &rows[i]) : line.next;
        line.barrier_wait = line.fit.may_be_mute ? ++program->barrier_waits : 0;
        program->lines[i] = line;
        if (line.next == i + 1)
            program->straight_fits[i] =
                line.fit.kind == SCALED ? IS_SCALED | 1U << VALU : line.fit.plain_fits & ~(1U << JUMP);
    }
    program->lines[count] = (Line){count, count, .fit.kind = NO_CODE};
    return true;
}

void program_free(Program *program) {
    free(program->lines);
    free(program->straight_fits);
    intmap_free(&program->by_location);
    *program = (Program){0};
}
