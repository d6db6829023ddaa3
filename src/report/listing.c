#include "report/listing.h"

#include "draws/decimal.h"
#include "draws/escape.h"

#include <glib.h>

enum { GAP = 2, MOST_HTML_COLUMNS = 128 };

struct gm_listing *gm_listing_new(struct gm_arena *arena, size_t width, size_t rows)
{
    struct gm_listing *listing = GM_NEW(arena, struct gm_listing, 1);
    *listing = (struct gm_listing){arena, width,
                                   GM_NEW(arena, struct gm_listing_entry, width * (rows + 1)), 0,
                                   GM_NEW(arena, bool, width)};
    return listing;
}

void gm_listing_text(struct gm_listing *listing, const char *text)
{
    listing->entries[listing->count++].text = text;
}

void gm_listing_number(struct gm_listing *listing, double number)
{
    listing->entries[listing->count++].number = number;
}

void gm_listing_left_heading(struct gm_listing *listing, const char *text)
{
    listing->is_left[listing->count] = true;
    gm_listing_text(listing, text);
}

void gm_listing_end_row(struct gm_listing *listing)
{
    while (listing->count % listing->width)
        gm_listing_text(listing, "");
}

static const char *text_of(struct gm_listing_entry entry, char room[GM_DECIMAL_ROOM])
{
    if (entry.text)
        return entry.text;
    *gm_put_double(room, entry.number) = '\0';
    return room;
}

static size_t columns_of(const char *text)
{
    size_t columns = 0;
    for (; *text; text++) {
        const unsigned char byte = (unsigned char)*text;
        const gunichar character = byte >= 0xC0 ? g_utf8_get_char_validated(text, -1) : 0;
        columns += (byte & 0xC0) != 0x80;
        if (character && g_unichar_validate(character))
            columns = columns + g_unichar_iswide(character) - g_unichar_iszerowidth(character);
    }
    return columns;
}

void gm_listing_print_text(FILE *out, const struct gm_listing *listing)
{
    char room[GM_DECIMAL_ROOM];
    size_t *widths = GM_NEW(listing->arena, size_t, listing->width);
    for (size_t i = 0; i < listing->count; i++) {
        const size_t columns = columns_of(text_of(listing->entries[i], room));
        widths[i % listing->width] = MAX(widths[i % listing->width], columns);
    }
    /* Spaces wait for the next text, so that no line ends in them. */
    size_t spaces = 0;
    for (size_t i = 0; i < listing->count; i++) {
        const size_t column = i % listing->width;
        const char *text = text_of(listing->entries[i], room);
        const size_t padding = widths[column] - columns_of(text);
        spaces += listing->is_left[column] ? 0 : padding;
        if (*text) {
            fprintf(out, "%*s", (int)spaces, "");
            gm_put_plain(out, text);
            spaces = 0;
        }
        spaces += GAP + (listing->is_left[column] ? padding : 0);
        if (column + 1 == listing->width) {
            fputc('\n', out);
            spaces = 0;
        }
    }
}

void gm_listing_print_csv(FILE *out, const struct gm_listing *listing)
{
    char room[GM_DECIMAL_ROOM];
    for (size_t i = 0; i < listing->count; i++) {
        if (listing->entries[i].text)
            gm_put_csv(out, listing->entries[i].text);
        else
            fputs(text_of(listing->entries[i], room), out);
        fputc((i + 1) % listing->width ? ',' : '\n', out);
    }
}

void gm_listing_print_html(FILE *out, const struct gm_listing *listing, long most)
{
    char room[GM_DECIMAL_ROOM];
    const long end = ftell(out) + most;
    const size_t rows = listing->count / listing->width;
    size_t row = 0;
    fputs("<div class=scroll><table>\n", out);
    for (; row < rows && ftell(out) < end; row++) {
        fputs("<tr>", out);
        for (size_t column = 0; column < MIN(listing->width, MOST_HTML_COLUMNS); column++) {
            fprintf(out, "<%s%s>", row ? "td" : "th",
                    listing->is_left[column] ? " class=left" : "");
            gm_put_html(out, text_of(listing->entries[row * listing->width + column], room),
                        GM_LONGEST_LABEL);
        }
        fputc('\n', out);
    }
    fputs("</table></div>\n", out);
    if (row < rows)
        fprintf(out, "<p class=note>%zu more rows are left out.</p>\n", rows - row);
}
