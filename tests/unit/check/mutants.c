/* make mutants: the whole survey, which fails if the checks catch less than they should. */
#include "survey.h"

#include <gsl/gsl_errno.h>
#include <stdlib.h>

static double share(size_t caught, struct catch_count count)
{
    return 100 * (double)caught / (double)(count.ran - count.harmless);
}

static void print_row(const char *name, struct catch_count count)
{
    printf("%-20s %6zu %9zu %6zu %5.1f%% %8zu %5.1f%% %7zu\n", name, count.ran, count.harmless,
           count.quick, share(count.quick, count), count.thorough, share(count.thorough, count),
           count.listed);
}

int main(int count, char **arguments)
{
    if (count != 3) {
        fputs("usage: mutants FOLDER SEED\n", stderr);
        return 2;
    }
    gsl_set_error_handler_off();
    const struct survey survey =
        survey_folder(arguments[1], 1, strtoull(arguments[2], NULL, 10), stdout);
    printf("\n%-20s %6s %9s %13s %15s %7s\n", "slip", "ran", "harmless", "quick check", "--check",
           "warned");
    for (int slip = 0; slip < SLIPS; slip++)
        print_row(slip_names[slip], survey.by_slip[slip]);
    print_row("all", survey.all);
    printf("\nblamed on another line: %zu\n", survey.all.misplaced);
    const bool is_enough = survey.all.ran >= 500 && share(survey.all.quick, survey.all) >= 95 &&
                           share(survey.all.thorough + survey.all.listed, survey.all) >= 99;
    return is_enough ? EXIT_SUCCESS : EXIT_FAILURE;
}
