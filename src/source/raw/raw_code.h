/* Chooses the code that a raw trace is matched against: its process's code objects, or else a code.json. */
#pragma once

#include "source/raw/raw_source.h"

/* Also resolves the engines' locations, and loads the used objects. */
bool find_code(RawSource *self, Code *code, const Reading *reading);
/* Once there is a program: counts the places that waves reached and that it lacks. */
void report_absent_code(const RawSource *self, Tally *tally);
