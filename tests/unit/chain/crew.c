#include "cases.h"

#include "chain/crew.h"

static const struct {
    struct gm_workload workload;
    struct gm_crew crew;
} examples[] = {
    {{4, 1e4, 30, 4, 8}, {1, 4, 1}},     /* a short run starts no thread */
    {{4, 1e9, 30, 4, 8}, {1, 4, 8}},     /* more cores would not make a small model faster */
    {{4, 1e4, 1e6, 4, 2}, {2, 2, 1}},    /* a large one takes every core */
    {{4, 1e4, 1e6, 4, 8}, {4, 1, 2}},    /* and those left over share its steps */
    {{4, 1e4, 1e6, 4, 1}, {1, 4, 1}},    /* on one core, lanes are the cheapest */
    {{1, 1e4, 1e6, 4, 2}, {1, 1, 2}},    /* one chain needs one lane */
    {{20000, 100, 30, 4, 2}, {2, 4, 1}}, /* many short chains reuse a few machines */
    {{4, 1e7, 100, 1, 2}, {2, 1, 1}},    /* a random scan */
};

START_TEST(the_crew_suits_the_work)
{
    const struct gm_crew crew = gm_crew_for(examples[_i].workload);
    ck_assert_uint_eq(crew.machines, examples[_i].crew.machines);
    ck_assert_uint_eq(crew.lanes, examples[_i].crew.lanes);
    ck_assert_uint_eq(crew.threads, examples[_i].crew.threads);
}

TCase *crew_cases(void)
{
    TCase *cases = tcase_create("crew");
    tcase_add_loop_test(cases, the_crew_suits_the_work, 0, GM_COUNT(examples));
    return cases;
}
