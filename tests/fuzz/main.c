#include "fuzz.h"

static const FileTarget *on_files;
static void (*on_strings)(Chars input);

int LLVMFuzzerInitialize(int *argc __attribute__((unused)), char ***argv __attribute__((unused))) {
    const char *name = getenv("SQTTLUA_FUZZ");
    insist(name);
    on_strings = !strcmp(name, "json")    ? fuzz_json
                 : !strcmp(name, "words") ? fuzz_words
                 : !strcmp(name, "pprof") ? fuzz_pprof
                                          : NULL;
    insist(on_strings || (on_files = file_target_prepare(name)));
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    Chars input = {(const char *)bytes, (const char *)bytes + length};
    if (on_strings)
        on_strings(input);
    else
        file_target_run(on_files, input);
    return 0;
}

#ifndef WITH_LIBFUZZER
/* Replays files, whole and cut short at a few places. */
int main(int argc, char **argv) {
    enum { CUTS = 16 };
    static uint8_t bytes[1 << 16];
    insist(argc > 1);
    LLVMFuzzerInitialize(&argc, &argv);
    for (int i = 1; i < argc; i++) {
        FILE *file = fopen(argv[i], "rb");
        insist(file);
        size_t length = fread(bytes, 1, sizeof bytes, file);
        insist(feof(file) && !fclose(file));
        for (size_t cut = 0; cut <= CUTS; cut++)
            LLVMFuzzerTestOneInput(bytes, length * cut / CUTS);
    }
    return 0;
}
#endif
