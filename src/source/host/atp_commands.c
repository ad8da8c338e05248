/* The device's side of an .atp file: OpenCL commands, HSA copies and HSA dispatches. */
#include "base/hash.h"
#include "source/host/atp.h"

enum { DEVICE_WIDTH = 30, GRID = 0, WORKGROUP = 3, LDS = 9, SCRATCH = 10 };

/* From CL/cl.h. */
enum {
    CL_NDRANGE_KERNEL = 4592,
    CL_TASK,
    CL_NATIVE_KERNEL,
    CL_READ_BUFFER,
    CL_MAP_IMAGE = 4604,
    CL_READ_BUFFER_RECT = 4609,
    CL_COPY_BUFFER_RECT = 4611,
    CL_FILL_BUFFER = 4615,
    CL_FILL_IMAGE,
    CL_SVM_FREE,
    CL_SVM_MEMCPY,
    CL_SVM_MIGRATE_MEM = 4622
};

const Text *atp_unescape(Atp *atp, Chars chars) {
    static const struct {
        const char *spelling;
        char byte;
    } escapes[] = {{"&nbsp;", ' '}, {"&comma;", ','}, {"&amp;", '&'}, {"&lt;", '<'},
                   {"&gt;", '>'},   {"&#35;", '#'},   {"&#64;", '@'}};
    atp->scratch.length = 0;
    for (const char *mark; (mark = memchr(chars.start, '&', chars_length(chars)));) {
        buffer_add(&atp->scratch, chars.start, (size_t)(mark - chars.start));
        chars.start = mark;
        size_t i = 0;
        while (i < COUNT_OF(escapes) && !chars_start_with(chars, escapes[i].spelling))
            i++;
        buffer_add(&atp->scratch, i < COUNT_OF(escapes) ? &escapes[i].byte : mark, 1);
        chars.start += i < COUNT_OF(escapes) ? strlen(escapes[i].spelling) : 1;
    }
    buffer_add(&atp->scratch, chars.start, chars_length(chars));
    const Text *text = intern_buffer(atp->context, &atp->scratch);
    if (!text)
        text_file_fail_memory(&atp->text);
    return text;
}

/* The line was understood, whatever happens to memory. */
static bool add(Atp *atp, Command command) {
    if (!command.name || !command.queue ||
        !host_trace_add_command(atp->trace, command, atp->text.name, atp->text.line_number, atp->text.reading))
        text_file_fail_memory(&atp->text);
    return true;
}

static Command command_of_last_call(const Atp *atp, CommandKind kind) {
    const HostCall *call = vec_last(&atp->trace->calls);
    Command command = EMPTY_COMMAND;
    command.kind = kind;
    command.name = call->name;
    command.thread = call->thread;
    command.call = (uint32_t)atp->trace->calls.count - 1;
    return command;
}

static Queue *find_queue(Atp *atp, Chars identity, int64_t device_key, int64_t number) {
    Queue *queue =
        host_trace_queue(atp->trace, hash_pair(hash_bytes(identity.start, chars_length(identity)) + (uint64_t)number,
                                               (uint64_t)device_key));
    if (queue && !queue->name) {
        queue->device_key = device_key;
        queue->name = number == MISSING ? intern_string(atp->context, "queue")
                                        : intern_format(atp->context, "queue %lld", (long long)number);
    }
    return queue && queue->name ? queue : NULL;
}

static void name_device(Atp *atp, Queue *queue, Chars name) {
    if (!queue->device && chars_length(name))
        queue->device = atp_unescape(atp, name);
}

/* Takes a final "{64,64}" or "{NULL}". Dimensions that it leaves out are 1. */
static bool take_sizes(Chars *rest, int64_t *sizes) {
    const char *open = memrchr(rest->start, '{', chars_length(*rest));
    if (!open || !chars_end_with(*rest, "}"))
        return false;
    Chars list = {open + 1, rest->end - 1};
    *rest = chars_trim((Chars){rest->start, open});
    if (chars_are(list, "NULL"))
        return true;
    for (int i = 0; i < 3; i++) {
        sizes[i] = 1;
        if (list.start < list.end && !chars_to_integer(chars_trim(chars_take_until(&list, ',')), &sizes[i]))
            return false;
    }
    return true;
}

/* A long device name runs into the handle after it. */
static void drop_handle(Chars *tail) {
    Chars rest = *tail, handle = chars_take_last_word(&rest);
    for (const char *at = handle.end - 2; at > handle.start && rest.end < handle.start + 1; at--)
        if (at[0] == '0' && at[1] == 'x')
            rest = (Chars){tail->start, at};
    *tail = rest;
}

static void clear_sizes(int64_t *sizes) {
    for (int i = 0; i < SHAPE_SIZES; i++)
        sizes[i] = MISSING;
}

static bool add_opencl_kernel(Atp *atp, Command command, Chars tail) {
    int64_t sizes[SHAPE_SIZES];
    clear_sizes(sizes);
    if (!take_sizes(&tail, sizes + WORKGROUP) || !take_sizes(&tail, sizes + GRID))
        return false;
    command.kind = COMMAND_KERNEL;
    command.shape = host_trace_shape(atp->trace, sizes);
    command.name = command.shape ? text_file_intern(&atp->text, chars_take_last_word(&tail)) : NULL;
    if (!command.queue->device) {
        drop_handle(&tail);
        name_device(atp, command.queue, tail);
    }
    return add(atp, command);
}

static bool has_size(int64_t type) {
    return (type >= CL_READ_BUFFER && type <= CL_MAP_IMAGE) ||
           (type >= CL_READ_BUFFER_RECT && type <= CL_COPY_BUFFER_RECT) || type == CL_FILL_BUFFER ||
           type == CL_FILL_IMAGE;
}

static bool may_have_size(int64_t type) {
    return has_size(type) || (type >= CL_SVM_MEMCPY && type <= CL_SVM_MIGRATE_MEM);
}

static bool add_opencl_transfer(Atp *atp, Command command, int64_t type, Chars tail) {
    Chars device = tail;
    int64_t bytes;
    bool ends_in_number = chars_to_integer(chars_take_last_word(&device), &bytes);
    /* Only a name that fills its column can touch the size. An optional size could also be a name's last word. */
    bool is_clear = has_size(type) ? ends_in_number && (chars_length(device) < DEVICE_WIDTH - 8 ||
                                                        !memchr(device.start, ' ', chars_length(device)))
                                   : !is_digit(tail.end[-1]);
    command.kind = has_size(type) || type == CL_SVM_MEMCPY ? COMMAND_COPY : COMMAND_OTHER;
    if (is_clear) {
        command.bytes = ends_in_number ? bytes : MISSING;
        name_device(atp, command.queue, ends_in_number ? device : tail);
    } else if (has_size(type) && chars_length(tail) <= DEVICE_WIDTH && !ends_in_number) {
        return false;
    } else {
        GluedSize glued = {(uint32_t)atp->trace->commands.count, text_file_intern(&atp->text, tail)};
        if (glued.tail && !vec_push(&atp->glued_sizes, glued))
            text_file_fail_memory(&atp->text);
    }
    return add(atp, command);
}

bool atp_opencl_command(Atp *atp, Chars fields) {
    Command command = command_of_last_call(atp, COMMAND_OTHER);
    int64_t type, times[4], queue, context;
    if (!chars_to_integer(take_word(&fields), &type))
        return false;
    take_word(&fields);
    bool is_ordered = true;
    for (int i = 0; i < 4; i++) {
        Chars word = take_word(&fields);
        /* An unfinished command's times can be any 64 bits. */
        if (!chars_to_integer(word, &times[i]) && (times[i] = 0, chars_final_digits(word).start != word.start))
            return false;
        is_ordered &= times[i] >= (i ? times[i - 1] : 1);
    }
    bool has_queue = chars_to_integer(take_word(&fields), &queue);
    Chars handle = take_word(&fields);
    if (!has_queue || !chars_to_integer(take_word(&fields), &context))
        return false;
    bool is_known = !chars_are(take_word(&fields), "NULL");
    Chars tail = {take_word(&(Chars){fields.start, fields.end}).start, fields.end};
    command.queued = times[0];
    command.start = is_ordered ? times[2] : MISSING;
    command.stop = times[3];
    if (!(command.queue = find_queue(atp, handle, is_known ? context : MISSING, is_known ? queue : MISSING)))
        return add(atp, command);
    if (type == CL_NDRANGE_KERNEL || type == CL_TASK)
        return add_opencl_kernel(atp, command, tail);
    if (may_have_size(type))
        return add_opencl_transfer(atp, command, type, tail);
    if (type == CL_NATIVE_KERNEL) {
        command.kind = COMMAND_KERNEL;
        drop_handle(&tail);
    }
    name_device(atp, command.queue, tail);
    return add(atp, command);
}

bool atp_hsa_copy(Atp *atp, Chars fields, int64_t bytes) {
    Command command = command_of_last_call(atp, COMMAND_COPY);
    if (!chars_to_integer(take_word(&fields), &command.start) || !chars_to_integer(take_word(&fields), &command.stop))
        return false;
    if (!atp->copy_queue && (atp->copy_queue = host_trace_queue(atp->trace, 0)) &&
        !(atp->copy_queue->name = intern_string(atp->context, "copies")))
        text_file_fail_memory(&atp->text);
    command.queue = atp->copy_queue;
    command.bytes = bytes;
    return add(atp, command);
}

/* header, setup, workgroup x y z, reserved, grid x y z, private and group segment sizes; each perhaps as NAME=VALUE */
static const LaunchShape *read_packet(Atp *atp, Chars rest) {
    static const int places[] = {-1,       -1,      WORKGROUP, WORKGROUP + 1, WORKGROUP + 2, -1, GRID, GRID + 1,
                                 GRID + 2, SCRATCH, LDS};
    int64_t sizes[SHAPE_SIZES], size;
    clear_sizes(sizes);
    chars_take_until(&rest, '{');
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        Chars field = chars_trim(chars_take_until(&rest, ','));
        if (memchr(field.start, '=', chars_length(field)))
            chars_take_until(&field, '=');
        if (places[i] >= 0 && chars_to_integer(field, &size))
            sizes[places[i]] = size;
    }
    return host_trace_shape(atp->trace, sizes);
}

bool atp_hsa_packet(Atp *atp, Chars line) {
    Command command = EMPTY_COMMAND;
    Chars name = take_word(&line);
    /* ComputeUnits have no times. */
    if (chars_start_with(take_word(&line), "{") || (chars_end_with(name, "}") && chars_contain(line, "HSA_PACKET_")))
        return true;
    int64_t agent, queue;
    if (!chars_to_integer(take_word(&line), &command.start) || !chars_to_integer(take_word(&line), &command.stop))
        return false;
    Chars device = chars_trim(chars_take_until(&line, '{'));
    if (!chars_to_integer(chars_take_until(&line, '}'), &agent))
        return false;
    if (!chars_to_integer(take_word(&line), &queue))
        queue = MISSING;
    command.kind = COMMAND_KERNEL;
    if ((command.queue = find_queue(atp, chars_of_string("hsa"), agent, queue))) {
        command.queue->agent_handle = agent;
        name_device(atp, command.queue, device);
    }
    command.shape = read_packet(atp, line);
    command.name = command.shape ? atp_unescape(atp, name) : NULL;
    return add(atp, command);
}

static bool begins_with_device(const Text *tail, const Text *device) {
    for (uint32_t i = 0; i < device->length; i++)
        if (i >= tail->length ||
            (tail->bytes[i] != device->bytes[i] && (tail->bytes[i] != '_' || device->bytes[i] != ' ')))
            return false;
    return true;
}

/* The name's length, by the queue's other commands or else the header; 0 if they do not say. */
static size_t known_device_length(const Atp *atp, const Queue *queue, const Text *tail) {
    if (queue->device && begins_with_device(tail, queue->device))
        return queue->device->length;
    size_t length = 0;
    for (size_t i = 0; i < atp->header_devices.count; i++)
        if (atp->header_devices.items[i]->length > length && begins_with_device(tail, atp->header_devices.items[i]))
            length = atp->header_devices.items[i]->length;
    return length;
}

static void settle_size(Atp *atp, Command *command, const Text *text) {
    Chars tail = chars_of_text(text), digits = chars_final_digits(tail);
    size_t length = known_device_length(atp, command->queue, text), before = (size_t)(digits.start - tail.start);
    bool is_apart = !before || is_blank(digits.start[-1]);
    /* Digits after a letter, past the column's end, are taken for the size; a model number would follow a '_'. */
    if (!length && (is_apart || (before >= DEVICE_WIDTH && digits.start[-1] != '_'))) {
        length = chars_length(chars_trim((Chars){tail.start, digits.start}));
    } else if (!length && text->length <= DEVICE_WIDTH) {
        length = text->length;
    } else if (!length) {
        tally_add(atp->text.reading->tally, DIAGNOSTIC_AMBIGUOUS_SIZE, "%s: %.80s", atp->text.name, text->bytes);
        return;
    }
    name_device(atp, command->queue, (Chars){tail.start, tail.start + length});
    if (!parse_decimal(chars_trim((Chars){tail.start + length, tail.end}).start, &command->bytes))
        command->bytes = MISSING;
}

void atp_finish_commands(Atp *atp) {
    HostTrace *trace = atp->trace;
    for (size_t i = 0; !atp->text.failed && i < atp->glued_sizes.count; i++)
        settle_size(atp, &trace->commands.items[atp->glued_sizes.items[i].command], atp->glued_sizes.items[i].tail);

    /* With one agent, the copies are its own. */
    const Queue *only = NULL;
    for (size_t i = 0; i < trace->queues.count; i++) {
        const Queue *queue = trace->queues.items[i];
        if (queue->agent_handle != MISSING && only && only->agent_handle != queue->agent_handle)
            return;
        only = queue->agent_handle != MISSING ? queue : only;
    }
    if (only && atp->copy_queue) {
        atp->copy_queue->device = only->device;
        atp->copy_queue->device_key = only->device_key;
    }
}
