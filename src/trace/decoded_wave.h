/* What is done to a wave once a source has decoded it. All of it runs on any thread. */
#pragma once

#include "trace/trace.h"

WaveContents contents_of_wave(const DecodedWave *wave);
InstructionWalk walk_of_wave(const Trace *trace, WaveContents contents, const WaveFacts *facts);

/* Fills in its totals, and counts its faults. */
void wave_add_up(DecodedWave *wave, const Trace *trace);
/* Leaves each pair once. `numbers` is scratch. False if memory ran out. */
bool wave_merge_links(WaitLinks *links, IntMap *numbers);
