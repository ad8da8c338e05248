/* The decoders of the two token formats. Each reads the recorder's file to its end, or to where it is damaged. */
#pragma once

#include "source/raw/registers.h"

void decode_gfx9(Recorder *recorder, uint64_t header);
void decode_rdna(Recorder *recorder, uint64_t header);
