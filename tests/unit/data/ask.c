#include "ask.h"

#include <stdlib.h>
#include <string.h>

struct gm_data data;
static struct gm_diag diag;
static char *printed;
static size_t printed_length;

void open_data(void)
{
    diag = (struct gm_diag){.out = open_memstream(&printed, &printed_length)};
    data = (struct gm_data){.arena = gm_arena_new(), .diag = &diag};
}

void close_data(void)
{
    fclose(diag.out);
    free(printed);
    gm_arena_free(data.arena);
}

const char *messages(void)
{
    fflush(diag.out);
    return printed;
}

bool add_text(enum gm_origin origin, const char *text, const char *name)
{
    return gm_data_add_text(&data, origin, (struct gm_source){"f", text, .length = strlen(text)},
                            name);
}

const char *ask(struct gm_wanted wanted)
{
    struct gm_datum datum;
    const enum gm_lookup found = gm_data_find(&data, &wanted, &datum);
    if (found != GM_DATUM_FOUND)
        return found == GM_DATUM_ABSENT ? "absent" : "bad";
    const char *answer = wanted.name;
    for (int axis = 0; axis < datum.rank; axis++)
        answer = gm_format(data.arena, "%s[%zu]", answer, datum.extents[axis]);
    for (size_t i = 0; i < datum.count; i++)
        answer = gm_is_missing(datum.values[i])
                     ? gm_format(data.arena, "%s NA", answer)
                     : gm_format(data.arena, "%s %.15g", answer, datum.values[i]);
    for (size_t k = 0; k < datum.level_count; k++)
        answer = gm_format(data.arena, "%s%s %s", answer, k ? "" : " |", datum.levels[k]);
    return answer;
}

void check_example(const struct example *example)
{
    struct gm_wanted wanted = example->wanted;
    if (!wanted.name) {
        wanted.name = "y";
        wanted.rank = 1;
    }
    const char *whole = strcmp(wanted.name, "X") ? NULL : "X";
    const char *answer = add_text(GM_FROM_LOAD, example->text, whole) ? ask(wanted) : "bad";
    const bool is_right =
        *example->answer == '!'
            ? !strcmp(answer, "bad") && diag.errors == 1 && strstr(messages(), example->answer + 1)
            : !strcmp(answer, example->answer) && !*messages();
    ck_assert_msg(is_right, "%s\ngave %s, not %s\n%s", example->text, answer, example->answer,
                  messages());
}
