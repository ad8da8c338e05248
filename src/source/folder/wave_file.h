/* se<SE>_sm<SIMD>_sl<slot>_wv<n>.json: the instructions that one wave ran. */
#pragma once

#include "trace/source.h"

/* Safe on any thread. A failure is left in `wave`. */
void wave_file_read(const KnownFile *file, const WaveJob *job, DecodedWave *wave, Window *window);
/* Reads only as far as needed for begin, end and cu. */
bool wave_file_peek(const KnownFile *file, WaveFacts *facts, Window *window, sqtt_error *err);
