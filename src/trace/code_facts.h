/* Settles which GPU a trace is of, and gives each row of its code its facts. */
#pragma once

#include "trace/trace.h"

/* False if memory ran out. */
bool learn_code_facts(Trace *trace, Tally *tally);
