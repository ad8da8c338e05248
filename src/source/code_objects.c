#include "source/code_objects.h"

#include "base/files.h"
#include "format/elf_file.h"
#include "source/object_names.h"

/* Adds the rows of the .sqtt_funcmap section, if there is one, to an unfinished map. */
static bool read_object(const char *path, Funcmap *map, const char **architecture, const Reading *reading) {
    ElfFile file;
    bool ok = elf_file_open(&file, reading->mount, path, reading->err);
    *architecture = ok ? elf_architecture(&file) : NULL;
    for (Elf_Scn *section = NULL; ok && (section = elf_nextscn(file.elf, section));) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(file.elf, file.section_names, header.sh_name) : NULL;
        if (name && (strcmp(name, ".sqtt_funcmap") != 0 || !header.sh_size))
            continue;
        Elf_Data *data = name ? elf_rawdata(section, NULL) : NULL;
        if (!data || !data->d_buf)
            ok = fail_damaged(reading->err, path);
        else
            ok = funcmap_parse(map, data->d_buf, data->d_size, path, reading) || fail_memory(reading->err);
    }
    return elf_file_close(&file, ok, reading->err);
}

static bool find_symbol(const char *path, int64_t address, const Text **symbol, const Reading *reading) {
    ElfFile file;
    bool ok = elf_file_open(&file, reading->mount, path, reading->err);
    const char *best = NULL;
    uint64_t best_start = 0, wanted = (uint64_t)address;
    for (Elf_Scn *section = NULL; ok && (section = elf_nextscn(file.elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Sym entry;
        for (int i = 0; data && gelf_getsym(data, i, &entry); i++) {
            if (GELF_ST_TYPE(entry.st_info) != STT_FUNC || entry.st_shndx == SHN_UNDEF || entry.st_value > wanted ||
                (entry.st_size && wanted - entry.st_value >= entry.st_size) || (best && entry.st_value <= best_start))
                continue;
            best = elf_strptr(file.elf, header.sh_link, entry.st_name);
            best_start = entry.st_value;
        }
    }
    *symbol = best ? intern_string(reading->context, best) : NULL;
    return elf_file_close(&file, ok, reading->err) && (!best || *symbol || fail_memory(reading->err));
}

static bool load_object(ObjectFiles *objects, size_t index, const Reading *outside) {
    const FoundObject *file = &objects->files[index];
    const Reading reading = reading_in(outside, file->mount);
    Funcmap *map = &objects->contents.maps[index];
    const char *architecture = NULL;
    map->code_object = file->id;
    map->has_guessed_id = file->is_renamed;
    if (!read_object(file->path, map, &architecture, &reading) && !reading_tolerates(&reading))
        return false;
    objects->contents.are_named = file->is_named;
    /* Code for a whole family does not say which GPU ran it, but the name that rocprofv3 gave its file does. */
    char named[16];
    if (!architecture && target_in_object_name(path_base_name(file->path), named, sizeof named))
        architecture = named;
    if (architecture && targets_named(architecture))
        funcmap_assume_lanes(map, generation_of(targets_named(architecture))->wave_size);
    if (architecture && !objects->contents.architecture &&
        !(objects->contents.architecture = intern_string(reading.context, architecture)))
        return fail_memory(reading.err);
    return funcmap_finish(map, reading.context, !objects->decoding->no_demangle) || fail_memory(reading.err);
}

bool object_files_load(ObjectFiles *objects, sqtt_error *err) {
    if (objects->contents.maps || !objects->contents.count)
        return true;
    if (!(objects->contents.maps = new_array(Funcmap, objects->contents.count)))
        return fail_memory(err);
    Tally tally = {0};
    Reading reading = reading_with(objects->decoding, &tally, err);
    for (size_t i = 0; i < objects->contents.count; i++) {
        if (!load_object(objects, i, &reading)) {
            tally_clear(&tally);
            object_files_unload(objects);
            return false;
        }
    }
    tally_move(objects->tally, &tally);
    return true;
}

/* A file that cannot be read was reported when it was loaded. */
bool object_files_find_symbol(const ObjectFiles *objects, int64_t code_object, int64_t address, const Text **symbol,
                              sqtt_error *err) {
    const Reading outside = reading_with(objects->decoding, NULL, err);
    *symbol = NULL;
    for (size_t i = 0; !*symbol && i < objects->contents.count; i++) {
        const FoundObject *file = &objects->files[i];
        const Reading reading = reading_in(&outside, file->mount);
        if (file->id == code_object && !find_symbol(file->path, address, symbol, &reading) && !is_damage(err))
            return false;
    }
    return true;
}

void object_files_unload(ObjectFiles *objects) {
    for (size_t i = 0; objects->contents.maps && i < objects->contents.count; i++)
        funcmap_free(&objects->contents.maps[i]);
    free(objects->contents.maps);
    objects->contents = (CodeObjects){.count = objects->contents.count};
}
