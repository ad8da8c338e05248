#include "source/foreign_file.h"

const char *foreign_start(const char *path, Chars start) {
    Chars text = chars_trim(start);
    bool is_json = chars_start_with(text, "{") || chars_start_with(text, "[");
    if (is_json && chars_contain(text, "speedscope.app"))
        return "this is a speedscope profile, which is written but not read; give what it was made from";
    if (is_json && (chars_contain(text, "\"traceEvents\"") || chars_contain(text, "\"ph\"")))
        return "this is a timeline of trace events, as PyTorch and Chrome write; open it in ui.perfetto.dev, "
               "or " GIVE_KERNEL_TRACE;
    if (ends_with(path, ".pftrace") || ends_with(path, ".perfetto-trace"))
        return "this is a Perfetto trace; open it in ui.perfetto.dev, or " GIVE_KERNEL_TRACE;
    if (chars_start_with(start, "PERFILE2"))
        return "this is a recording of perf; give the folded stacks of perf script | stackcollapse-perf.pl";
    return NULL;
}

/* "\t4011a0 relax (/opt/solver)" */
static bool is_frame_of_perf(Chars line) {
    Chars frame = chars_trim(line), address = chars_take_until(&frame, ' ');
    return chars_start_with(line, "\t") && chars_length(address) &&
           strspn(address.start, "0123456789abcdef") == chars_length(address) && chars_end_with(frame, ")");
}

const char *foreign_line(const Csv *header) {
    static const struct {
        const char *first, *second, *refusal;
    } known[] = {
        {"Counter_Name", "Kernel_Name",
         "this is the counter collection of rocprofv3 --pmc, which is not read; " GIVE_KERNEL_TRACE
         ", or a thread trace with --att-perfcounters"},
        {"KernelName", "gpuid", "this is the results CSV of rocprof, version 1, which is not read; " GIVE_KERNEL_TRACE},
        {"Calls", "TotalDurationNs", "this is a summary of rocprofv3 --stats, which has no times; " GIVE_KERNEL_TRACE},
        {"Operation", "Start_Timestamp",
         "this is a trace of rocprofv3 that is not read, such as of allocations; " GIVE_KERNEL_TRACE}};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (csv_find_field(header, known[i].first) != NO_FIELD && csv_find_field(header, known[i].second) != NO_FIELD)
            return known[i].refusal;
    return is_frame_of_perf(header->line)
               ? "this is the output of perf script; fold it with stackcollapse-perf.pl or inferno-collapse-perf"
               : NULL;
}
