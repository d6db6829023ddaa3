#include "cases.h"

#include "chain/allotment.h"

static const struct {
    struct gm_workload workload;
    struct gm_allotment allotment;
} examples[] = {
    {{4, 1e4, 30, 4, 8}, {1, 4, 1}},      /* a short run starts no thread */
    {{4, 1e9, 30, 4, 8}, {1, 4, 8}},      /* more cores would not make a small model faster */
    {{4, 1e4, 1e6, 4, 2}, {2, 2, 1}},     /* a large one takes every core */
    {{4, 1e4, 1e6, 4, 8}, {4, 1, 2}},     /* and those left over share its steps */
    {{4, 1e4, 1e6, 4, 1}, {1, 4, 1}},     /* on one core, lanes are the cheapest */
    {{1, 1e4, 1e6, 4, 2}, {1, 1, 2}},     /* one chain needs one lane */
    {{20000, 1000, 30, 4, 2}, {2, 4, 1}}, /* many short chains reuse a few machines */
    {{4, 1e7, 100, 1, 2}, {2, 1, 1}},     /* a random scan */
};

START_TEST(the_allotment_suits_the_work)
{
    const struct gm_allotment allotment = gm_allot(examples[_i].workload);
    ck_assert_uint_eq(allotment.machines, examples[_i].allotment.machines);
    ck_assert_uint_eq(allotment.lanes, examples[_i].allotment.lanes);
    ck_assert_uint_eq(allotment.threads, examples[_i].allotment.threads);
}

TCase *allotment_cases(void)
{
    TCase *cases = tcase_create("allotment");
    tcase_add_loop_test(cases, the_allotment_suits_the_work, 0, GM_COUNT(examples));
    return cases;
}
