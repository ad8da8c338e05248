/* Damage in a capture is counted by kind, with the first example of each. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* X(constant, name, is a warning, what it means and what was done about it) */
#define DIAGNOSTIC_KINDS(X) \
    X(UNREADABLE_FILE, "unreadable-file", true, "a file could not be read; what it held from there on is left out") \
    X(ABSENT_FILE, "absent-file", true, "filenames.json lists a file that is not there") \
    X(INCOMPLETE_FOLDER, "incomplete-folder", true, \
      "a trace folder lacks a file that the profiler wrote, and is read from those that it has") \
    X(RECORD_COUNT_MISMATCH, "record-count-mismatch", true, "a file holds another number of records than it states") \
    X(PACKET_LOSS, "packet-loss", true, "the trace lost data; try a larger --att-buffer-size or fewer engines") \
    X(LAUNCH_WITHOUT_RETIRE, "launch-without-retire", true, "a wave has no end, as when the trace buffer fills") \
    X(RETIRE_WITHOUT_LAUNCH, "retire-without-launch", true, "a wave ends that never started; the end is ignored") \
    X(WAVE_WITHOUT_LAUNCH, "wave-without-launch", true, "a wave file matches no launch in occupancy.json") \
    X(UNMATCHED_INSTRUCTION, "unmatched-instruction", true, \
      "the decoder matched an instruction to no code; its time counts as idle before the next one") \
    X(UNCERTAIN_MATCH, "uncertain-match", true, \
      "a wave's rows do not fit the code, so some may be on the wrong instructions, as with another build of it") \
    X(DAMAGED_TRACE, "damaged-trace", true, "a raw trace holds bytes that are no tokens, and they are left out") \
    X(CUT_SHORT, "cut-short", true, \
      "a raw trace ends early or holds nothing, so launches may be missing; copy it again, or trace again") \
    X(UNKNOWN_TARGET, "unknown-target", true, \
      "there is no record of this GPU, so matrix cycles and limits are missing; --architecture names one like it") \
    X(ABSENT_CODE, "absent-code", true, \
      "waves ran in code that is not here, so they have only times and categories; put its .out file beside the " \
      "trace") \
    X(UNKNOWN_LOAD_ADDRESS, "unknown-load-address", true, \
      "the trace does not say which code object a wave ran in; give --load-address ID=ADDRESS") \
    X(UNUSED_RAW_TRACE, "unused-raw-trace", true, \
      "a raw trace may be that of a renamed folder beside it, and is left out; give it alone to read it") \
    X(MISNAMED_RAW_TRACE, "misnamed-raw-trace", true, \
      "a raw trace was renamed, so it is no part of its dispatch; it is read on its own if its name ends in .att") \
    X(UNKNOWN_LINE, "unknown-line", true, "an instruction names a line that code.json lacks") \
    X(DUPLICATE_LINE, "duplicate-line", true, "two rows of code.json have one LineNumber; the first is used") \
    X(STALL_ABOVE_DURATION, "stall-above-duration", true, "an instruction's stall exceeds its duration") \
    X(MALFORMED_FUNCMAP_ROW, "malformed-funcmap-row", true, "a funcmap row could not be understood and is skipped") \
    X(AMBIGUOUS_CODE_OBJECT, "ambiguous-code-object", true, \
      "several code objects have this kernel; choose one with --code-objects") \
    X(FUNCMAP_CONFLICT, "funcmap-conflict", true, \
      "the funcmaps that could apply disagree on a marker id; the first is used") \
    X(UNKNOWN_MARKER, "unknown-marker", true, \
      "no funcmap has a marker's id, so it is named event#ID; give the code object with --code-objects") \
    X(UNMATCHED_EXIT, "unmatched-exit", true, "a wave left a scope while in none; the exit is ignored") \
    X(OPEN_SCOPE, "open-scope", true, "a scope was never left; it is flagged open") \
    X(SCOPE_TOO_DEEP, "scope-too-deep", true, "scopes nest more than 4096 deep; the deeper ones are ignored") \
    X(PAYLOAD_CUT_SHORT, "payload-cut-short", true, "a wave ended inside a payload, which is dropped") \
    X(UNKNOWN_PAYLOAD, "unknown-payload", true, \
      "code.json does not say whether data follows a point, and data would be misread as markers; give the code " \
      "object with --code-objects") \
    X(MARKER_AFTER_LOSS, "marker-after-loss", true, \
      "a wave was running when the trace lost data, so its stack is unknown from there on, and its words are left " \
      "out") \
    X(MARKER_WITHOUT_LAUNCH, "marker-without-launch", true, \
      "a slot has markers but no launch in occupancy.json; it counts as one wave of an unknown kernel") \
    X(SKIPPED_LINE, "skipped-line", true, "a line of a text file could not be understood and is left out") \
    X(ROUNDED_TIMESTAMP, "rounded-timestamp", true, \
      "a spreadsheet seems to have rounded the timestamps to 15 digits; use the file that rocprofv3 wrote") \
    X(INVALID_DEVICE_TIME, "invalid-device-time", true, \
      "a command's device times are zero or out of order, so its time is unknown and counts as idle") \
    X(WILD_DURATION, "wild-duration", true, \
      "a dispatch lasts over 100 times as long as its repeats, as after a stall or a wrong timestamp; totals include " \
      "it, and medians do not") \
    X(AMBIGUOUS_SIZE, "ambiguous-size", true, \
      "a long device name runs into a copy's size, and nothing says where it ends; the size is missing") \
    X(UNBALANCED_MARKER, "unbalanced-marker", true, "a host marker lacks its begin or its end, and is left out") \
    X(PREDICTION, "prediction", true, "no GPU ran this trace: a replay predicted it, with an edit") \
    X(DUPLICATE_INPUT, "duplicate-input", false, "an input holds the same as another, and is counted once") \
    X(UNOPENED_ARCHIVE, "unopened-archive", false, \
      "an archive inside a folder or another archive is passed over; give it as an input to read it") \
    X(UNUSED_TOTALS, "unused-totals", false, \
      "the totals of a trace folder that is not here are passed over; give that file alone to read them") \
    X(TRAP_RECORD, "trap-record", false, "a record came from the trap handler and is no marker") \
    X(RECORDS_OUT_OF_ORDER, "records-out-of-order", false, \
      "an engine's records were out of time order and were sorted") \
    X(INFERRED_LOAD_ADDRESS, "inferred-load-address", false, \
      "the trace has no load marker, so a code object was placed by where its waves begin") \
    X(NO_DISASSEMBLER, "no-disassembler", false, \
      "instructions are shown without most operands; install llvm-objdump, or name one with --objdump") \
    X(UNNAMED_COUNTERS, "unnamed-counters", false, \
      "a raw trace does not name its counters, so they are numbered; give --counter-names") \
    X(ASSUMED_FREQUENCY, "assumed-frequency", false, "the trace gives no reference frequency; 100 MHz is assumed")

#define AS_CONSTANT(constant, name, is_warning, message) DIAGNOSTIC_##constant,
typedef enum { DIAGNOSTIC_KINDS(AS_CONSTANT) DIAGNOSTIC_COUNT } Diagnostic;
#undef AS_CONSTANT

typedef struct {
    const char *name;
    bool is_warning;
    const char *message;
} DiagnosticInfo;

extern const DiagnosticInfo DIAGNOSTICS[DIAGNOSTIC_COUNT];

/* A zeroed tally is empty. An example is NULL if there was no memory for it; the count still holds. */
typedef struct {
    int64_t counts[DIAGNOSTIC_COUNT];
    char *examples[DIAGNOSTIC_COUNT];
} Tally;

void tally_set_example(Tally *tally, Diagnostic kind, const char *format, ...) PRINTF_LIKE(3);

/* The example's arguments are evaluated only the first time. */
#define tally_add_many(tally, kind, count, ...) \
    ((tally)->counts[kind] ? (void)0 : tally_set_example(tally, kind, __VA_ARGS__), (tally)->counts[kind] += (count))
#define tally_add(tally, kind, ...) tally_add_many(tally, kind, 1, __VA_ARGS__)

/* Adds `from` to `to` and empties it. */
void tally_move(Tally *to, Tally *from);
void tally_clear(Tally *tally);
