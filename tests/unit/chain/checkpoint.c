#include "cases.h"

#include "chain/checkpoint.h"

#include <glib.h>
#include <unistd.h>

enum { CHAINS = 2, COLUMNS = 2, EPOCH = 10, MOST_DRAWS = 8 };

static const double draws[] = {1, 2, 3, 4, 5, 6}, states[] = {7, 8};

static struct gm_checkpoint *open_with(const char *seed, size_t state_size, size_t epoch)
{
    const struct gm_fact facts[] = {{"the model", "x ~ point(1)", false}, {"--seed", seed, true}};
    return gm_checkpoint_open(
        &(struct gm_checkpoint_request){
            "saved", facts, GM_COUNT(facts), CHAINS, COLUMNS, {"a build", state_size}, epoch},
        &diag);
}

static struct gm_checkpoint *open_saved(void)
{
    return open_with("1", 1, EPOCH);
}

static void save_example(void)
{
    struct gm_checkpoint *checkpoint = open_saved();
    ck_assert(gm_checkpoint_add_draws(checkpoint, 1, 1, draws));
    ck_assert(gm_checkpoint_add_states(checkpoint, 0, CHAINS, EPOCH, states));
    ck_assert(gm_checkpoint_add_draws(checkpoint, 1, 2, draws + COLUMNS));
    ck_assert(gm_checkpoint_close(checkpoint, &diag));
}

struct hearer {
    struct gm_listener listener;
    size_t count;
    double values[MOST_DRAWS * COLUMNS];
};

static bool hear(struct gm_listener *listener, struct gm_block block)
{
    struct hearer *hearer = (struct hearer *)listener;
    ck_assert_uint_eq(block.chain, 1);
    memcpy(hearer->values + hearer->count * COLUMNS, block.values,
           block.count * COLUMNS * sizeof(double));
    hearer->count += block.count;
    return true;
}

static void expect_draws(struct gm_checkpoint *checkpoint, size_t asked, size_t given)
{
    struct hearer hearer = {.listener.take = hear};
    ck_assert(gm_checkpoint_replay(checkpoint, asked, &hearer.listener));
    ck_assert_uint_eq(hearer.count, given);
    ck_assert_mem_eq(hearer.values, draws, given * COLUMNS * sizeof *draws);
}

static GString *saved_bytes(void)
{
    gchar *text;
    gsize length;
    ck_assert(g_file_get_contents("saved", &text, &length, NULL));
    GString *bytes = g_string_new_len(text, (gssize)length);
    g_free(text);
    return bytes;
}

static void replace_saved(const char *bytes, size_t length)
{
    ck_assert(g_file_set_contents_full("saved", bytes, (gssize)length, G_FILE_SET_CONTENTS_NONE,
                                       0600, NULL));
}

START_TEST(what_was_saved_comes_back)
{
    save_example();
    struct gm_checkpoint *checkpoint = open_with("1", 1, 3 * (size_t)EPOCH);
    ck_assert_uint_eq(gm_checkpoint_epoch_length(checkpoint), EPOCH);
    ck_assert_uint_eq(gm_checkpoint_mark(checkpoint, 0).draws, 0);
    ck_assert_uint_eq(gm_checkpoint_mark(checkpoint, 1).draws, 3);
    ck_assert_uint_eq(gm_checkpoint_mark(checkpoint, 1).sweep, EPOCH);
    expect_draws(checkpoint, MOST_DRAWS, 3);
    expect_draws(checkpoint, 2, 2);
    double found[CHAINS];
    ck_assert(gm_checkpoint_read_states(checkpoint, 0, CHAINS, found));
    ck_assert_mem_eq(found, states, sizeof found);
    ck_assert(gm_checkpoint_close(checkpoint, &diag));
}

START_TEST(every_cut_and_every_altered_byte_is_refused)
{
    save_example();
    GString *bytes = saved_bytes();
    for (size_t at = 0; at < bytes->len; at++) {
        ck_assert(!unlink("saved"));
        replace_saved(bytes->str, at);
        ck_assert_ptr_null(open_saved());
        bytes->str[at] ^= 1;
        replace_saved(bytes->str, bytes->len);
        ck_assert_ptr_null(open_saved());
        bytes->str[at] ^= 1;
    }
    ck_assert(was_told("cut short") && was_told("checksum") && was_told("not a checkpoint") &&
              was_told("another version"));
    g_string_free(bytes, true);
}

START_TEST(what_a_killed_run_never_committed_is_dropped)
{
    save_example();
    GString *bytes = saved_bytes();
    const size_t committed = bytes->len;
    g_string_append(bytes, "half a record");
    replace_saved(bytes->str, bytes->len);
    g_string_free(bytes, true);

    struct gm_checkpoint *checkpoint = open_saved();
    expect_draws(checkpoint, MOST_DRAWS, 3);
    ck_assert(gm_checkpoint_close(checkpoint, &diag));
    bytes = saved_bytes();
    ck_assert_uint_eq(bytes->len, committed);
    g_string_free(bytes, true);
}

START_TEST(another_run_is_refused)
{
    struct gm_checkpoint *checkpoint = open_saved();
    ck_assert_ptr_null(open_saved());
    ck_assert(was_told("another run is using it"));
    ck_assert(gm_checkpoint_close(checkpoint, &diag));
    ck_assert_ptr_null(open_with("2", 1, EPOCH));
    ck_assert(was_told("--seed 1, not 2"));
}

START_TEST(each_state_keeps_its_own_manifest)
{
    const double wider[] = {9, 10};
    save_example();
    struct gm_checkpoint *checkpoint = open_with("1", 2, EPOCH);
    ck_assert(gm_checkpoint_add_states(checkpoint, 0, 1, EPOCH, wider));
    ck_assert(gm_checkpoint_close(checkpoint, &diag));

    checkpoint = open_with("1", 2, EPOCH);
    ck_assert_ptr_null(gm_checkpoint_mark(checkpoint, 0).other);
    ck_assert_uint_eq(gm_checkpoint_mark(checkpoint, 1).other->state_size, 1);
    ck_assert_ptr_eq(gm_checkpoint_other_manifest(checkpoint),
                     gm_checkpoint_mark(checkpoint, 1).other);
    expect_draws(checkpoint, MOST_DRAWS, 3);
    double found[3];
    const double expected[] = {9, 10, 8};
    ck_assert(gm_checkpoint_read_states(checkpoint, 0, CHAINS, found));
    ck_assert_mem_eq(found, expected, sizeof found);
    ck_assert(gm_checkpoint_close(checkpoint, &diag));
}

START_TEST(the_state_after_a_slow_sweep_is_committed_with_its_draw)
{
    struct gm_checkpoint *checkpoint = open_saved();
    g_usleep(GM_SAVE_MICROSECONDS);
    ck_assert(gm_checkpoint_add_draws(checkpoint, 1, 1, draws));
    ck_assert(gm_checkpoint_add_states(checkpoint, 1, 1, EPOCH, states));
    GString *if_killed = saved_bytes();
    ck_assert(gm_checkpoint_close(checkpoint, &diag));
    replace_saved(if_killed->str, if_killed->len);
    g_string_free(if_killed, true);

    checkpoint = open_saved();
    ck_assert_uint_eq(gm_checkpoint_mark(checkpoint, 1).sweep, EPOCH);
    ck_assert(gm_checkpoint_close(checkpoint, &diag));
}

START_TEST(earlier_states_do_not_pile_up)
{
    enum { STATE_SIZE = 20000, SAVES = 10 };
    double *state = GM_NEW(arena, double, STATE_SIZE);
    struct gm_checkpoint *checkpoint = open_with("1", STATE_SIZE, EPOCH);
    for (size_t save = 1; save <= SAVES; save++) {
        state[STATE_SIZE - 1] = (double)save;
        if (save <= 3)
            ck_assert(gm_checkpoint_add_draws(checkpoint, 1, 1, draws + (save - 1) * COLUMNS));
        ck_assert(gm_checkpoint_add_states(checkpoint, 1, 1, save * EPOCH, state));
    }
    ck_assert(gm_checkpoint_close(checkpoint, &diag));
    GString *bytes = saved_bytes();
    ck_assert_uint_lt(bytes->len, sizeof(double) * STATE_SIZE * SAVES / 2);
    g_string_free(bytes, true);

    state[STATE_SIZE - 1] = 0;
    checkpoint = open_with("1", STATE_SIZE, EPOCH);
    expect_draws(checkpoint, MOST_DRAWS, 3);
    ck_assert(gm_checkpoint_read_states(checkpoint, 1, 1, state));
    ck_assert_double_eq(state[STATE_SIZE - 1], SAVES);
    ck_assert(gm_checkpoint_close(checkpoint, &diag));
}

TCase *checkpoint_cases(void)
{
    TCase *cases = cases_in_scratch("checkpoint");
    tcase_add_test(cases, what_was_saved_comes_back);
    tcase_add_test(cases, every_cut_and_every_altered_byte_is_refused);
    tcase_add_test(cases, what_a_killed_run_never_committed_is_dropped);
    tcase_add_test(cases, another_run_is_refused);
    tcase_add_test(cases, each_state_keeps_its_own_manifest);
    tcase_add_test(cases, the_state_after_a_slow_sweep_is_committed_with_its_draw);
    tcase_add_test(cases, earlier_states_do_not_pile_up);
    return cases;
}
