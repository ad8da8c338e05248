/* API traces of APP Profiler, CodeXL and RCP. Lines are told apart by their shape, so a wrong count loses nothing. */
#include "source/host/atp.h"

#include "base/files.h"

typedef enum { IN_HEADER, IN_ARGUMENTS, IN_TIMES, IN_PACKETS, IN_CALL_SITES, IN_MARKERS, IN_UNKNOWN } Section;

enum { FUNCTION_WIDTH = 45, COPY_SIZE_ARGUMENT = 4 };

/* What the sections other than the times say of one call. Its place in its thread's block is the only link. */
typedef struct {
    const Text *name, *status;
    int64_t bytes;
} Entry;

typedef struct {
    Atp atp;
    Section section;
    bool has_times, has_markers, is_hsa;
    const Text *api;

    int64_t thread, stated, found, blank_lines, block_line;
    bool awaits_count;
    VEC(Entry) entries;
    IntMap entry_by_place;
    VEC(HostCall) open_markers;
    VEC(uint32_t) calls_in_order; /* of the block's thread; NO_CALL for a line that was skipped */
    IntMap first_of_thread;
} Reader;

static uint64_t thread_key(const Reader *reader) {
    return hash_integer((uint64_t)reader->thread * 2 + reader->is_hsa + 1);
}

static void end_block(Reader *reader) {
    TextFile *text = &reader->atp.text;
    /* A dispatch that began after the limit on calls is an empty line. */
    int64_t allowance = reader->section == IN_PACKETS ? reader->blank_lines : 0;
    if (reader->stated != MISSING && (reader->stated < reader->found || reader->stated > reader->found + allowance))
        tally_add(text->reading->tally, DIAGNOSTIC_RECORD_COUNT_MISMATCH,
                  "%s:%lld: expected %lld entries, but found %lld%s", text->name, (long long)reader->block_line,
                  (long long)reader->stated, (long long)reader->found,
                  reader->found < reader->stated ? "; was the file cut short or edited?" : "");
    reader->atp.trace->lacks_lines |= reader->stated > reader->found + allowance && reader->section != IN_MARKERS;
    if (reader->open_markers.count)
        tally_add_many(text->reading->tally, DIAGNOSTIC_UNBALANCED_MARKER, (int64_t)reader->open_markers.count,
                       "%s: %.80s never ends", text->name, reader->open_markers.items[0].name->bytes);
    reader->open_markers.count = 0;
    reader->stated = reader->thread = MISSING;
    reader->found = reader->blank_lines = 0;
    reader->awaits_count = reader->section == IN_PACKETS;
}

static void begin_section(Reader *reader, Chars title) {
    static const struct {
        const char *ending;
        Section section;
    } known[] = {{"Kernel Timestamp Output", IN_PACKETS},
                 {"Timestamp Output", IN_TIMES},
                 {"Stack Trace Output", IN_CALL_SITES},
                 {"Trace Output", IN_ARGUMENTS},
                 {"Perfmarker Output", IN_MARKERS}};
    end_block(reader);
    while (title.end > title.start && title.end[-1] == '=')
        title.end--;
    reader->section = IN_UNKNOWN;
    reader->is_hsa = chars_contain(title, "hsa ");
    bool is_known_api = reader->is_hsa || chars_contain(title, "ocl ") || chars_contain(title, "APP Profiler");
    for (size_t i = 0; reader->section == IN_UNKNOWN && i < COUNT_OF(known); i++)
        if (chars_end_with(title, known[i].ending) && (is_known_api || known[i].section == IN_MARKERS))
            reader->section = known[i].section;
    reader->has_times |= reader->section == IN_TIMES || reader->section == IN_PACKETS;
    reader->has_markers |= reader->section == IN_MARKERS;
    reader->awaits_count = reader->section == IN_PACKETS;
    reader->api = text_file_intern(&reader->atp.text, chars_of_string(reader->section == IN_MARKERS ? "marker"
                                                                      : reader->is_hsa              ? "hsa"
                                                                                                    : "opencl"));
}

/* "Device Radeon RX 580 Platform Vendor = ..." gives the name that later lines spell with underscores. */
static void read_header_line(Atp *atp, Chars line) {
    const char *end = memmem(line.start, chars_length(line), " Platform Vendor", 16);
    if (!chars_start_with(line, "Device ") || !end || end <= line.start + 7)
        return;
    const Text *name = text_file_intern(&atp->text, (Chars){line.start + 7, end});
    if (name && !vec_push(&atp->header_devices, name))
        text_file_fail_memory(&atp->text);
}

/* "RESULT = NAME ( A;B;C )". Only a failure and the size of an HSA copy are kept. */
static bool read_arguments(Reader *reader, Chars line) {
    Chars result = chars_trim(chars_take_until(&line, '=')), name = take_word(&line);
    Entry entry = {.bytes = MISSING};
    if (chars_start_with(result, "0x") || chars_are(result, "NULL")) {
        /* A function that gives a handle puts its status in its last argument. */
        const char *status = memrchr(line.start, '[', chars_length(line));
        Chars rest = {status ? status + 1 : line.end, line.end};
        result = chars_take_until(&rest, ']');
    }
    if ((chars_start_with(result, "CL_") || chars_start_with(result, "HSA_STATUS_ERROR")) &&
        !chars_are(result, "CL_SUCCESS"))
        entry.status = text_file_intern(&reader->atp.text, result);
    if (chars_are(name, "hsa_amd_memory_async_copy")) {
        for (int i = 0; i < COPY_SIZE_ARGUMENT; i++)
            chars_take_until(&line, ';');
        if (!chars_to_integer(chars_without_prefix(chars_take_until(&line, ';'), "size="), &entry.bytes))
            entry.bytes = MISSING;
    }
    if ((entry.status || entry.bytes != MISSING) && (entry.name = text_file_intern(&reader->atp.text, name)) &&
        !(vec_push(&reader->entries, entry) &&
          intmap_put(&reader->entry_by_place, thread_key(reader) + (uint64_t)reader->found, reader->entries.count)))
        text_file_fail_memory(&reader->atp.text);
    return chars_length(name);
}

/* AMD's internal builds write "{ n n }" after a time. */
static void skip_counters(Chars *rest) {
    Chars after = *rest;
    if (chars_are(take_word(&after), "{")) {
        chars_take_until(&after, '}');
        *rest = after;
    }
}

static bool take_call(Reader *reader, Chars *line, HostCall *call) {
    if (!chars_to_integer(take_word(line), &call->id))
        return false;
    Chars name = take_word(line);
    if (chars_length(name) > FUNCTION_WIDTH)
        line->start = name.end = chars_final_digits(name).start;
    if (!chars_to_integer(take_word(line), &call->start))
        return false;
    Chars stop = take_word(line);
    if (chars_are(stop, "{")) {
        chars_take_until(line, '}');
        stop = take_word(line);
    }
    skip_counters(line);
    return chars_to_integer(stop, &call->stop) && (call->name = text_file_intern(&reader->atp.text, name));
}

static bool read_times(Reader *reader, Chars line) {
    Atp *atp = &reader->atp;
    HostCall call = {.api = reader->api, .thread = reader->thread};
    bool is_call = take_call(reader, &line, &call);
    if ((!reader->found &&
         !intmap_put(&reader->first_of_thread, thread_key(reader), reader->calls_in_order.count + 1)) ||
        !vec_push(&reader->calls_in_order, is_call ? (uint32_t)atp->trace->calls.count : NO_CALL))
        text_file_fail_memory(&atp->text);
    if (!is_call)
        return false;
    if (!call.start || call.stop < call.start)
        call.start = call.stop = MISSING;
    uint64_t number = intmap_get(&reader->entry_by_place, thread_key(reader) + (uint64_t)reader->found);
    const Entry *entry =
        number && reader->entries.items[number - 1].name == call.name ? &reader->entries.items[number - 1] : NULL;
    call.detail = entry ? entry->status : NULL;
    if (!host_trace_add_call(atp->trace, call)) {
        text_file_fail_memory(&atp->text);
        return true;
    }
    return line.start == line.end ||
           (reader->is_hsa ? atp_hsa_copy(atp, line, entry ? entry->bytes : MISSING) : atp_opencl_command(atp, line));
}

/* Of its three shapes, only "NAME CALLER LINE FILE" names a place. */
static void read_call_site(Reader *reader, Chars line) {
    Atp *atp = &reader->atp;
    Chars name = take_word(&line), file = chars_take_last_word(&line), number = chars_take_last_word(&line);
    uint64_t first = intmap_get(&reader->first_of_thread, thread_key(reader)), at = first - 1 + (uint64_t)reader->found;
    int64_t line_number;
    if (!first || at >= reader->calls_in_order.count || reader->calls_in_order.items[at] == NO_CALL ||
        !chars_to_integer(number, &line_number))
        return;
    HostCall *call = &atp->trace->calls.items[reader->calls_in_order.items[at]];
    const Text *path =
        call->thread == reader->thread && chars_are(name, call->name->bytes) ? atp_unescape(atp, file) : NULL;
    if (path && !(call->source = intern_format(atp->context, "%s:%lld", path->bytes, (long long)line_number)))
        text_file_fail_memory(&atp->text);
}

static bool read_marker(Reader *reader, Chars line) {
    Atp *atp = &reader->atp;
    Chars keyword = take_word(&line), name = {0};
    bool begins = chars_are(keyword, "clBeginPerfMarker"), renames = chars_are(keyword, "clEndPerfMarkerEx");
    int64_t time;
    if (begins)
        name = take_word(&line);
    if ((!begins && !renames && !chars_are(keyword, "clEndPerfMarker")) || !chars_to_integer(take_word(&line), &time))
        return false;
    if (!begins && (!reader->open_markers.count || time < vec_last(&reader->open_markers)->start)) {
        tally_add(atp->text.reading->tally, DIAGNOSTIC_UNBALANCED_MARKER, "%s:%lld: an end with no begin",
                  atp->text.name, (long long)atp->text.line_number);
        return true;
    }
    HostCall marker = begins ? (HostCall){.api = reader->api, .start = time, .thread = reader->thread, .id = MISSING}
                             : reader->open_markers.items[--reader->open_markers.count];
    if (begins || renames) {
        marker.name = atp_unescape(atp, renames ? take_word(&line) : name);
        marker.detail = chars_length(chars_trim(line)) ? atp_unescape(atp, chars_trim(line)) : NULL;
    }
    marker.stop = time;
    if (!marker.name || !(begins ? vec_push(&reader->open_markers, marker) : host_trace_add_call(atp->trace, marker)))
        text_file_fail_memory(&atp->text);
    return true;
}

static void read_lone_number(Reader *reader, int64_t number) {
    if (reader->awaits_count && !reader->found) {
        reader->stated = number;
        reader->block_line = reader->atp.text.line_number;
        reader->awaits_count = false;
        return;
    }
    end_block(reader);
    reader->thread = number;
    reader->awaits_count = true;
}

static bool read_entry(Reader *reader, Chars line) {
    switch (reader->section) {
    case IN_ARGUMENTS:
        return read_arguments(reader, line);
    case IN_TIMES:
        return read_times(reader, line);
    case IN_PACKETS:
        return atp_hsa_packet(&reader->atp, line);
    case IN_MARKERS:
        return read_marker(reader, line);
    default:
        read_call_site(reader, line);
        return true;
    }
}

static void read_lines(Reader *reader) {
    TextFile *text = &reader->atp.text;
    for (Chars line; text_file_next(text, &line);) {
        int64_t number;
        line = chars_trim(line);
        if (chars_start_with(line, "====="))
            begin_section(reader, line);
        else if (reader->section == IN_HEADER)
            read_header_line(&reader->atp, line);
        else if (reader->section == IN_UNKNOWN || chars_start_with(line, "ProfilerVersion="))
            continue;
        else if (!chars_length(line))
            reader->blank_lines++;
        else if (chars_to_integer(line, &number))
            read_lone_number(reader, number);
        else if (read_entry(reader, line))
            reader->found++;
        else if (++reader->found)
            text_file_skip(text, line);
    }
    if (!text->failed)
        end_block(reader);
}

/* BASE.amdtperfmarker has the markers of BASE.atp, unless they were merged into it. */
static bool read_marker_file(Reader *reader, const SideFile *file, const Reading *reading) {
    Path path;
    if (reader->has_markers || !marker_file_of(file->source, &path) || file_size(file->mount, path.string) == MISSING)
        return true;
    text_file_open(&reader->atp.text, path.string, path.string, reading);
    begin_section(reader, chars_of_string("Perfmarker Output"));
    read_lines(reader);
    return text_file_close(&reader->atp.text);
}

bool atp_read(HostTrace *trace, const SideFile *file, const Reading *reading) {
    Reader reader = {.atp = {.trace = trace, .context = reading->context}, .stated = MISSING, .thread = MISSING};
    Atp *atp = &reader.atp;
    trace->has_function_ids = true;
    text_file_open(&atp->text, file->source, file->path, reading);
    read_lines(&reader);
    atp_finish_commands(atp);
    trace->lacks_lines |= atp->text.skipped_lines > 0;
    atp->text.line_number = 0;
    if (!reader.has_times)
        text_file_fail(&atp->text, "found no OpenCL or HSA section whose title ends in \"Timestamp Output\"; is it an "
                                   "API trace, and whole?");
    bool ok = text_file_close(&atp->text) && read_marker_file(&reader, file, reading);
    vec_free(&reader.entries);
    vec_free(&reader.open_markers);
    vec_free(&reader.calls_in_order);
    intmap_free(&reader.entry_by_place);
    intmap_free(&reader.first_of_thread);
    vec_free(&atp->header_devices);
    vec_free(&atp->glued_sizes);
    buffer_free(&atp->scratch);
    return ok;
}
