#include "data/column_names.h"

#include <glib.h>
#include <string.h>

enum { LISTED_NAMES = 12, LONGEST_NAME = 1024 };

struct gm_label gm_label_new(struct gm_arena *arena, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, (gssize)strnlen(text, LONGEST_NAME));
    g_autofree char *composed = g_utf8_normalize(g_strstrip(valid), -1, G_NORMALIZE_NFC);
    g_autoptr(GString) name = g_string_new("");
    for (const char *at = composed; *at; at = g_utf8_next_char(at)) {
        const gunichar letter = g_utf8_get_char(at);
        const bool is_kept = g_unichar_isalpha(letter) || g_unichar_isdigit(letter);
        g_string_append_unichar(name, is_kept || g_unichar_ismark(letter) ? letter : '_');
    }
    g_autofree char *folded = g_utf8_casefold(name->str, -1);
    return (struct gm_label){
        .forms = {[GM_AS_SPELT] = text,
                  [GM_CLEANED] = gm_arena_text(arena, name->str, name->len),
                  [GM_OTHER_CASE] = gm_arena_text(arena, folded, strlen(folded))}};
}

static bool is_declared(const struct gm_wanted *wanted, const char *name)
{
    for (size_t i = 0; i < wanted->declared_count; i++)
        if (!strcmp(wanted->declared[i], name))
            return true;
    return false;
}

static enum gm_likeness compare(const struct gm_label *label, const struct gm_label *name,
                                const struct gm_wanted *wanted)
{
    if (strcmp(label->forms[GM_OTHER_CASE], name->forms[GM_OTHER_CASE]) != 0)
        return GM_UNLIKE;
    if (!strcmp(label->forms[GM_AS_SPELT], name->forms[GM_AS_SPELT]))
        return GM_AS_SPELT;
    if (!strcmp(label->forms[GM_CLEANED], name->forms[GM_CLEANED]))
        return GM_CLEANED;
    return is_declared(wanted, label->forms[GM_CLEANED]) ? GM_UNLIKE : GM_OTHER_CASE;
}

struct gm_match gm_labels_match(const struct gm_labels *labels, const struct gm_request *request)
{
    const struct gm_label name = gm_label_new(request->arena, request->wanted->name);
    struct gm_match best = {0};
    for (size_t i = 0; i < labels->count; i++) {
        const enum gm_likeness likeness = compare(&labels->items[i], &name, request->wanted);
        if (request->is_exact && likeness != GM_AS_SPELT)
            continue;
        if (likeness > best.likeness)
            best = (struct gm_match){likeness, &labels->items[i], i, 0};
        else if (likeness == best.likeness && likeness != GM_UNLIKE)
            best.rival = i;
    }
    return best;
}

bool gm_take_match(struct gm_match match, const struct gm_request *request, size_t count,
                   struct gm_datum *datum)
{
    datum->is_in_other_case = match.likeness == GM_OTHER_CASE;
    if (datum->is_in_other_case && request->wanted->rank == 0 && count != 1)
        return false;
    match.label->is_used = true;
    return true;
}

const char *gm_labels_list(struct gm_arena *arena, const struct gm_labels *labels)
{
    const char *list = "";
    for (size_t i = 0, listed = 0; i < labels->count; i++) {
        const char *name = labels->items[i].forms[GM_CLEANED];
        if (!*name)
            continue;
        if (listed++ == LISTED_NAMES)
            return gm_format(arena, "%s and %zu more", list, labels->count - i);
        list = gm_format(arena, "%s%s%s", list, *list ? ", " : "", gm_excerpt(arena, name));
    }
    return list;
}
