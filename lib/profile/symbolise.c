/* Gives a profile's codes their names. */
#include "lib/base/files.h"
#include "lib/profile/symbols.h"

#include <limits.h>

static int64_t intern_file(struct profile *profile, const struct source *source, const char *file) {
    char path[PATH_MAX] = "";
    if (file && *file != '/' && *source->folder == '/') {
        append_text(path, sizeof path, source->folder);
        append_text(path, sizeof path, "/");
    }
    append_text(path, sizeof path, file ? file : "");
    return profile_intern(profile, path);
}

/* An inlined function's caller becomes a code of its own. */
static void name_code(struct profile *profile, struct symbols *symbols, struct code_row code,
                      bool wants_lines) {
    struct source source;
    symbols_find(symbols, profile_text(profile, code.module), (uint64_t)code.offset,
                 wants_lines && !code.is_data, &source);
    for (int i = 0; i < source.depth; i++) {
        code.function = profile_intern(profile, source.frames[i].function);
        code.file = intern_file(profile, &source, source.frames[i].file);
        code.line = code.file ? source.frames[i].line : 0;
        code.inlined_into = i + 1 < source.depth ? hash_to_id(hash_mix((uint64_t)code.id, 1)) : 0;
        profile_add(profile, TABLE_codes, &code);
        code.id = code.inlined_into;
    }
}

/* Lines are slow to find, so where there are many samples the rarest get a name alone. */
static void find_rare_samples(const struct profile *profile, struct profile *rare) {
    enum { SAMPLES_WITH_LINES = 1000 };
    int64_t total_ns = 0;
    EACH_ROW (profile, samples, sample) {
        total_ns += sample->time_ns;
        ADD_ROW(rare, samples, .code = sample->code, .time_ns = sample->time_ns);
    }
    EACH_ROW (rare, samples, sample)
        if (ROW_COUNT(rare, samples) > SAMPLES_WITH_LINES &&
            sample->time_ns < total_ns / SAMPLES_WITH_LINES)
            ROW(rare, codes, sample->code);
}

void profile_symbolise(struct profile *profile) {
    size_t count = ROW_COUNT(profile, codes);
    struct symbols *symbols = count ? symbols_open() : NULL;
    if (!symbols) {
        if (count)
            profile_note(profile, "function names and lines", "libdw is not installed");
        return;
    }
    struct profile rare = {0};
    find_rare_samples(profile, &rare);
    for (size_t i = 0; i < count; i++) {
        struct code_row code = FIRST_ROW(profile, codes)[i];
        if (!code.function)
            name_code(profile, symbols, code, !FIND_ROW(&rare, codes, code.id));
    }
    profile_free(&rare);
    symbols_close(symbols);
}
