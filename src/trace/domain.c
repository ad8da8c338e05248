#include "trace/domain.h"

void decoding_forget_opcodes(Decoding *decoding) {
    intmap_free(&decoding->matrix_cycles);
    intmap_free(&decoding->opcode_numbers);
    vec_free(&decoding->opcode_facts);
}

void domain_report(Domain *domain, Pass pass, size_t part, Tally *tally) {
    uint64_t key = part * PASS_COUNT + pass;
    if (!intmap_get(&domain->reported, key)) {
        tally_move(&domain->tally, tally);
        (void)intmap_put(&domain->reported, key, 1); /* at worst, counted again */
    }
    tally_clear(tally);
}

void domain_forget_waves(Domain *domain) {
    free(domain->stored);
    domain->stored = NULL;
}

void domain_free(Domain *domain) {
    domain_forget_waves(domain);
    tally_clear(&domain->tally);
    intmap_free(&domain->reported);
}
