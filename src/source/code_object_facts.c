#include "source/code_object_facts.h"

#include <mpack.h>

#include "base/chars.h"
#include "format/elf_file.h"
#include "isa/targets.h"

enum { NT_AMDGPU_METADATA = 32 };

/* The metadata is MessagePack. After a fault every value reads as nil, so all loops end. */
typedef struct {
    const char *at;
    size_t left;
    bool is_damaged;
} Packed;

typedef struct {
    mpack_token_t token;
    Chars text;
} Value;

static Value next_value(Packed *packed) {
    Value value = {.text = chars_of_string("")};
    mpack_tokbuf_t state;
    mpack_tokbuf_init(&state);
    packed->is_damaged |= !packed->left;
    if (packed->is_damaged || mpack_read(&state, &packed->at, &packed->left, &value.token) != MPACK_OK ||
        (value.token.type >= MPACK_TOKEN_ARRAY && value.token.length > packed->left)) {
        packed->is_damaged = true;
        value.token = mpack_pack_nil();
    } else if (value.token.type > MPACK_TOKEN_MAP) {
        value.text = (Chars){packed->at, packed->at + value.token.length};
        packed->at += value.token.length;
        packed->left -= value.token.length;
    }
    return value;
}

static uint64_t count_of(Value value, mpack_token_type_t type) {
    return value.token.type == type ? value.token.length : 0;
}

static void skip_contents(Packed *packed, Value value) {
    for (uint64_t pending = 1;; value = next_value(packed)) {
        pending += count_of(value, MPACK_TOKEN_ARRAY) + 2 * count_of(value, MPACK_TOKEN_MAP);
        if (!--pending || packed->is_damaged)
            return;
    }
}

static int64_t size_in(Value value) {
    return value.token.type == MPACK_TOKEN_UINT && !value.token.data.value.hi ? (int64_t)value.token.data.value.lo
                                                                              : MISSING;
}

static bool read_kernel(ObjectFacts *facts, Packed *packed, Context *context) {
    KernelNote kernel = {.resources = UNKNOWN_RESOURCES};
    Resources *own = &kernel.resources;
    const struct {
        const char *key;
        int64_t *size;
    } sizes[] = {{".vgpr_count", &own->vgprs},
                 {".agpr_count", &own->agprs},
                 {".sgpr_count", &own->sgprs},
                 {".group_segment_fixed_size", &own->lds_bytes},
                 {".private_segment_fixed_size", &own->scratch_bytes},
                 {".wavefront_size", &own->wave_size}};
    for (uint64_t left = count_of(next_value(packed), MPACK_TOKEN_MAP); left && !packed->is_damaged; left--) {
        Chars key = next_value(packed).text;
        Value value = next_value(packed);
        for (size_t i = 0; i < COUNT_OF(sizes); i++)
            *sizes[i].size = chars_are(key, sizes[i].key) ? size_in(value) : *sizes[i].size;
        if (chars_are(key, ".workgroup_processor_mode"))
            kernel.is_in_cu_mode = !value.token.data.value.lo;
        if (chars_are(key, ".name") && !(kernel.symbol = intern_chars(context, value.text)))
            return false;
        if (chars_are(key, ".reqd_workgroup_size") && count_of(value, MPACK_TOKEN_ARRAY) == 3) {
            int64_t x = size_in(next_value(packed)), y = size_in(next_value(packed));
            own->workgroup_size = workgroup_size_of(x, y, size_in(next_value(packed)));
        } else {
            skip_contents(packed, value);
        }
    }
    return !kernel.symbol || vec_push(&facts->kernels, kernel);
}

/* The target is spelled "amdgcn-amd-amdhsa--gfx942:xnack-". */
static bool read_metadata(ObjectFacts *facts, Packed *packed, Context *context) {
    for (uint64_t left = count_of(next_value(packed), MPACK_TOKEN_MAP); left && !packed->is_damaged; left--) {
        Chars key = next_value(packed).text;
        Value value = next_value(packed);
        Chars target = {memmem(value.text.start, chars_length(value.text), "gfx", 3), value.text.end};
        if (chars_are(key, "amdhsa.target") && target.start &&
            !(facts->architecture = intern_chars(context, chars_take_until(&target, ':'))))
            return false;
        if (!chars_are(key, "amdhsa.kernels"))
            skip_contents(packed, value);
        else
            for (uint64_t count = count_of(value, MPACK_TOKEN_ARRAY); count && !packed->is_damaged; count--)
                if (!read_kernel(facts, packed, context))
                    return false;
    }
    facts->has_metadata = true;
    return true;
}

static bool read_notes(ObjectFacts *facts, Elf_Data *data, const char *path, Context *context, sqtt_error *err) {
    GElf_Nhdr note;
    size_t name, contents;
    for (size_t at = 0; data && (at = gelf_getnote(data, at, &note, &name, &contents));) {
        Packed packed = {.at = (const char *)data->d_buf + contents, .left = note.n_descsz};
        if (note.n_type == NT_AMDGPU_METADATA && !read_metadata(facts, &packed, context))
            return fail_memory(err);
        if (packed.is_damaged)
            return fail(err, SQTT_ERROR_FORMAT, "%s: the metadata in its notes is damaged", path);
    }
    return true;
}

static int64_t count_functions(Elf_Data *symbols) {
    int64_t count = 0;
    GElf_Sym entry;
    for (int i = 0; symbols && gelf_getsym(symbols, i, &entry); i++)
        count += GELF_ST_TYPE(entry.st_info) == STT_FUNC && entry.st_shndx != SHN_UNDEF;
    return count;
}

bool object_facts_read(ObjectFacts *facts, const FoundObject *object, Context *context, sqtt_error *err) {
    const char *path = object->path;
    ElfFile file;
    bool ok = elf_file_open(&file, object->mount, path, err);
    for (Elf_Scn *section = NULL; ok && (section = elf_nextscn(file.elf, section));) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(file.elf, file.section_names, header.sh_name) : NULL;
        if (!name || header.sh_size > MAX_CYCLE || header.sh_offset > MAX_CYCLE) {
            ok = fail_damaged(err, path);
            break;
        }
        bool is_stored = header.sh_type != SHT_NOBITS;
        SectionFact fact = {intern_string(context, name), is_stored ? (int64_t)header.sh_offset : MISSING,
                            is_stored ? (int64_t)header.sh_size : MISSING};
        ok = (fact.name && vec_push(&facts->sections, fact)) || fail_memory(err);
        if ((header.sh_type == SHT_RELA || header.sh_type == SHT_REL) && header.sh_entsize)
            facts->relocations += (int64_t)(header.sh_size / header.sh_entsize);
        else if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM)
            facts->functions = max_i64(facts->functions, count_functions(elf_getdata(section, NULL)));
        else if (ok && header.sh_type == SHT_NOTE)
            ok = read_notes(facts, elf_getdata(section, NULL), path, context, err);
    }
    ok = elf_file_close(&file, ok, err);
    /* Since CDNA 2 both kinds of vector register share one file, and .vgpr_count is their sum. */
    bool is_unified = true;
    FOR_TARGETS (target, facts->architecture ? targets_named(facts->architecture->bytes) : 0)
        is_unified &= !target->has_own_agprs;
    for (size_t i = 0; is_unified && i < facts->kernels.count; i++) {
        Resources *own = &facts->kernels.items[i].resources;
        own->vgprs -= own->agprs > 0 && own->vgprs >= own->agprs ? own->agprs : 0;
    }
    return ok;
}

Step object_facts_try(ObjectFacts *facts, const FoundObject *file, const Decoding *decoding, sqtt_error *err) {
    if (object_facts_read(facts, file, decoding->context, err))
        return STEP_MORE;
    return decoding->keep_going && is_damage(err) ? STEP_END : STEP_FAILED;
}

void object_facts_free(ObjectFacts *facts) {
    vec_free(&facts->kernels);
    vec_free(&facts->sections);
    *facts = (ObjectFacts){0};
}
