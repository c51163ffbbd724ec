#include "formats/sheet_text.h"

#include <string.h>

#include "base/ascii.h"
#include "formats/csv.h"
#include "formats/csv_record.h"

/* A spreadsheet shows longer whole numbers rounded. */
enum { MOST_SHOWN_DIGITS = 11, YEAR_DIGITS = 4 };

static bool needs_guard(const char *name)
{
    name += strspn(name, "'");
    if (*name && strchr("=+-@", *name))
        return true;
    size_t digits = ascii_count_digits(name);
    if (name[digits] == '\0')
        return digits > MOST_SHOWN_DIGITS || (digits > 1 && *name == '0');
    /* A date such as 2024-03 may as well become one. */
    if (digits == YEAR_DIGITS && name[digits] == '-')
        return false;
    /* Such as 12e3, 1.10 or 3/4. */
    return digits > 0 && name[strspn(name, "0123456789.,eE+-/:%")] == '\0';
}

void sheet_write_text(FILE *out, const char *name)
{
    size_t length = strlen(name);
    name = csv_trim(name, &length);
    text field = {0};
    text_append_char(&field, '\'');
    text_append_bytes(&field, name, length);
    text_make_printable(field.characters);
    const char *shown = field.characters + !needs_guard(field.characters + 1);
    /* Where the list separator is a semicolon, one would begin a new cell. */
    bool bare_semicolon = strchr(shown, ';') && !strpbrk(shown, ",\"") && *shown != '#';
    if (bare_semicolon)
        (void)fprintf(out, "\"%s\"", shown);
    else
        csv_write_field(out, shown);
    text_free(&field);
}

const char *sheet_read_text(const char *field)
{
    return field + (*field == '\'' && needs_guard(field + 1));
}
