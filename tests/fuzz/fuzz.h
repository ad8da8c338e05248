/* One fuzzing target for each parser. run.sh fuzzes them, and the tests replay their corpus. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "base/chars.h"

#define FUZZ_FOLDER "tests/fuzz/"

#define insist(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition), abort()))

/* files.c: a target that puts its input into a small capture, and asks questions of that. */
typedef struct FileTarget FileTarget;

/* Makes the capture. NULL if there is no such target. */
const FileTarget *file_target_prepare(const char *name);
void file_target_run(const FileTarget *target, Chars input);

/* strings.c: targets that take their input from memory. */
void fuzz_json(Chars input);
void fuzz_words(Chars input);
void fuzz_pprof(Chars input);

/* main.c. $SQTTLUA_FUZZ names the target. */
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);
