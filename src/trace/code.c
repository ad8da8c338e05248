#include "trace/code.h"

bool chain_next(const char **rest, Chars *location) {
    static const char separator[] = " -> ";
    if (!*rest)
        return false;
    const char *end = strstr(*rest, separator);
    *location = end ? (Chars){*rest, end} : chars_of_string(*rest);
    *rest = end ? end + strlen(separator) : NULL;
    return true;
}

bool code_map_line(Code *code, int64_t line, int32_t row, size_t small_lines) {
    if ((uint64_t)line >= small_lines)
        return intmap_put(&code->row_by_large_line, (uint64_t)line, (uint64_t)((int64_t)row + 3));
    while (code->row_by_small_line.count <= (size_t)line)
        if (!vec_push(&code->row_by_small_line, NO_ROW))
            return false;
    code->row_by_small_line.items[line] = row;
    return true;
}

/* Among functions at one address the first comes last, where a search finds it. */
bool code_index_functions(Code *code) {
    const CodeFunction *functions = code->functions.items;
    size_t count = code->functions.count;
    Keyed *order = code->function_order = new_array(Keyed, count);
    bool ok = order != NULL;
    for (size_t i = count; ok && i--;) {
        order[count - 1 - i] = (Keyed){signed_key(functions[i].address), i};
        ok = intmap_put(&code->function_by_symbol, functions[i].symbol->id, i + 1);
    }
    ok = ok && sort_keyed(order, count);
    for (size_t i = 0; ok && i < count; i++)
        order[i].key = signed_key(functions[order[i].index].code_object);
    return ok && sort_keyed(order, count);
}

void code_clear(Code *code) {
    for (size_t i = 0; i < code->funcmaps.count; i++)
        funcmap_free(&code->funcmaps.items[i]);
    vec_free(&code->funcmaps);
    vec_free(&code->rows);
    free(code->traits);
    vec_free(&code->samples);
    vec_free(&code->functions);
    intmap_free(&code->function_by_symbol);
    free(code->function_order);
    vec_free(&code->row_by_small_line);
    intmap_free(&code->row_by_large_line);
    *code = (Code){0};
}

const CodeFunction *code_function_at(const Code *code, int64_t code_object, int64_t address) {
    const CodeFunction *best = NULL;
    for (size_t low = 0, high = code->functions.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const CodeFunction *function = &code->functions.items[code->function_order[middle].index];
        if (function->code_object != code_object ? function->code_object < code_object : function->address <= address) {
            best = function;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return best && best->code_object == code_object ? best : NULL;
}
