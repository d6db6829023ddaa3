#include "output/sheet.h"

#include "output/decimal.h"
#include "output/escape.h"

#include <glib.h>

enum { GAP = 2, MOST_HTML_COLUMNS = 128 };

struct gm_sheet *gm_sheet_new(struct gm_arena *arena, size_t width, size_t rows)
{
    struct gm_sheet *sheet = GM_NEW(arena, struct gm_sheet, 1);
    *sheet =
        (struct gm_sheet){arena, width, GM_NEW(arena, struct gm_sheet_cell, width * (rows + 1)), 0,
                          GM_NEW(arena, bool, width)};
    return sheet;
}

void gm_sheet_text(struct gm_sheet *sheet, const char *text)
{
    sheet->cells[sheet->count++].text = text;
}

void gm_sheet_number(struct gm_sheet *sheet, double number)
{
    sheet->cells[sheet->count++].number = number;
}

void gm_sheet_left_heading(struct gm_sheet *sheet, const char *text)
{
    sheet->is_left[sheet->count] = true;
    gm_sheet_text(sheet, text);
}

void gm_sheet_end_row(struct gm_sheet *sheet)
{
    while (sheet->count % sheet->width)
        gm_sheet_text(sheet, "");
}

static const char *text_of(struct gm_sheet_cell cell, char room[GM_DECIMAL_ROOM])
{
    if (cell.text)
        return cell.text;
    *gm_put_double(room, cell.number) = '\0';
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

void gm_sheet_print_text(FILE *out, const struct gm_sheet *sheet)
{
    char room[GM_DECIMAL_ROOM];
    size_t *widths = GM_NEW(sheet->arena, size_t, sheet->width);
    for (size_t i = 0; i < sheet->count; i++) {
        const size_t columns = columns_of(text_of(sheet->cells[i], room));
        widths[i % sheet->width] = MAX(widths[i % sheet->width], columns);
    }
    /* Spaces wait for the next text, so that no line ends in them. */
    size_t spaces = 0;
    for (size_t i = 0; i < sheet->count; i++) {
        const size_t column = i % sheet->width;
        const char *text = text_of(sheet->cells[i], room);
        const size_t padding = widths[column] - columns_of(text);
        spaces += sheet->is_left[column] ? 0 : padding;
        if (*text) {
            fprintf(out, "%*s", (int)spaces, "");
            gm_put_plain(out, text);
            spaces = 0;
        }
        spaces += GAP + (sheet->is_left[column] ? padding : 0);
        if (column + 1 == sheet->width) {
            fputc('\n', out);
            spaces = 0;
        }
    }
}

void gm_sheet_print_csv(FILE *out, const struct gm_sheet *sheet)
{
    char room[GM_DECIMAL_ROOM];
    for (size_t i = 0; i < sheet->count; i++) {
        if (sheet->cells[i].text)
            gm_put_csv(out, sheet->cells[i].text);
        else
            fputs(text_of(sheet->cells[i], room), out);
        fputc((i + 1) % sheet->width ? ',' : '\n', out);
    }
}

void gm_sheet_print_html(FILE *out, const struct gm_sheet *sheet, long most)
{
    char room[GM_DECIMAL_ROOM];
    const long end = ftell(out) + most;
    const size_t rows = sheet->count / sheet->width;
    size_t row = 0;
    fputs("<div class=scroll><table>\n", out);
    for (; row < rows && ftell(out) < end; row++) {
        fputs("<tr>", out);
        for (size_t column = 0; column < MIN(sheet->width, MOST_HTML_COLUMNS); column++) {
            fprintf(out, "<%s%s>", row ? "td" : "th", sheet->is_left[column] ? " class=left" : "");
            gm_put_html(out, text_of(sheet->cells[row * sheet->width + column], room),
                        GM_LONGEST_LABEL);
        }
        fputc('\n', out);
    }
    fputs("</table></div>\n", out);
    if (row < rows)
        fprintf(out, "<p class=note>%zu more rows are left out.</p>\n", rows - row);
}
