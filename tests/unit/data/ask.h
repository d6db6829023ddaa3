/* Asks a text for one name, and writes down the answer. */
#ifndef GM_TESTS_DATA_ASK_H
#define GM_TESTS_DATA_ASK_H

#include "../unit.h"
#include "data/data.h"

struct example {
    const char *text;
    /* "y[3] 1 2 NA", then " | a b" for levels; or "absent"; or "!" and part of the message. */
    const char *answer;
    struct gm_wanted wanted; /* by default, the vector y; the name X reads the whole text */
};

/* A fixture: `data` starts empty, and its messages are kept. */
extern struct gm_data data;
void open_data(void);
void close_data(void);
const char *messages(void);

bool add_text(enum gm_origin origin, const char *text, const char *name);
const char *ask(struct gm_wanted wanted);
void check_example(const struct example *example);

TCase *csv_tests(void);
TCase *json_tests(void);
TCase *r_tests(void);

#endif
