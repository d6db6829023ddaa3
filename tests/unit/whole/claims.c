#include "claims.h"

void claim(struct draft *d, const char *gap)
{
    const char *name = new_name(d, GAP_STEM);
    add_line(d, LETS, "let %s = %s", name, gap);
    GM_PUSH(d->arena, &d->monitors, name);
}

struct holes new_holes(struct draft *d, enum axis first, enum axis second)
{
    struct holes holes = {0};
    HOLE(&holes, 'a') = new_name(d, "a");
    HOLE(&holes, 'b') = new_name(d, "b");
    HOLE(&holes, 'k') = new_name(d, "k");
    HOLE(&holes, 'N') = extent_name(first);
    HOLE(&holes, 'M') = extent_name(second);
    return holes;
}
