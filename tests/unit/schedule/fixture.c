#include "fixture.h"

#include "model/build.h"

#include <string.h>

static struct gm_arena *arena;

static void set_up(void)
{
    arena = gm_arena_new();
}

static void tear_down(void)
{
    gm_arena_free(arena);
}

const struct gm_model *model_of(const char *text)
{
    struct gm_source *source = GM_NEW(arena, struct gm_source, 1);
    *source = (struct gm_source){"m.gm", gm_format(arena, "%s", text), .length = strlen(text)};
    const struct gm_model *model = gm_model_build(arena, source, &(struct gm_model_inputs){0},
                                                  &(struct gm_diag){.out = stderr});
    ck_assert_ptr_nonnull(model);
    return model;
}

Suite *unit_suite(void)
{
    Suite *suite = suite_create("schedule");
    TCase *cases[] = {reads_tests(), steps_tests()};
    for (size_t i = 0; i < GM_COUNT(cases); i++) {
        tcase_add_checked_fixture(cases[i], set_up, tear_down);
        suite_add_tcase(suite, cases[i]);
    }
    return suite;
}
