/* Numbers, sizes and yes-or-no answers from text, and numbers back to text. */
#include "base/notation/quantity.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/array.h"
#include "base/ascii.h"
#include "base/match.h"
#include "base/plural.h"

enum { MAX_DIGITS = 400, EXACT_DIGITS = 15, MAX_EXPONENT = 9999 };

/* Doubles hold every whole number below this. */
#define EXACT_LIMIT 0x1p53
#define MAX_MIB 0x1p40

/* The length of an exponent such as "e-3" at `at`, or 0. */
static size_t scan_exponent(const char *at, int *exponent)
{
    if (*at != 'e' && *at != 'E')
        return 0;
    const char *digits = at + 1 + (at[1] == '+' || at[1] == '-');
    size_t count = ascii_count_digits(digits);
    int size = 0;
    for (size_t i = 0; i < count; i++)
        size = size > MAX_EXPONENT ? size : size * 10 + (digits[i] - '0');
    *exponent = at[1] == '-' ? -size : size;
    return count ? (size_t)(digits - at) + count : 0;
}

const char *number_scan(const char *string, double *result)
{
    size_t whole = ascii_count_digits(string);
    const char *fraction = string + whole + (string[whole] == '.');
    size_t decimals = ascii_count_digits(fraction);
    if (whole + decimals == 0 || whole + decimals > MAX_DIGITS)
        return NULL;
    int exponent = 0;
    const char *end = fraction + decimals + scan_exponent(fraction + decimals, &exponent);
    if (decimals == 0 && exponent == 0 && whole <= EXACT_DIGITS) {
        *result = (double)ascii_digits_value(string, whole);
        return end;
    }
    /* strtod takes its decimal mark from the locale, so it gets a spelling that has none. */
    char spelling[MAX_DIGITS + 16];
    (void)snprintf(spelling, sizeof spelling, "%.*s%.*se%d", (int)whole, string, (int)decimals,
                   fraction, exponent - (int)decimals);
    *result = strtod(spelling, NULL);
    return isfinite(*result) ? end : NULL;
}

static const char *skip_sign(const char *string)
{
    return string + (*string == '+' || *string == '-');
}

static bool is_number(const char *string, double *result)
{
    const char *end = number_scan(skip_sign(string), result);
    if (!end || *end)
        return false;
    if (*string == '-')
        *result = 0 - *result;
    return true;
}

bool number_parse(const char *string, double *result, error *err)
{
    return is_number(string, result) ||
           error_set(err, "\"%.80s\" is not a number; write one such as 4 or 0.5", string);
}

static bool out_of_range(const char *string, int64_t low, int64_t high, error *err)
{
    return error_set(err,
                     "%.80s is out of range; write a whole number from %" PRId64 " to %" PRId64,
                     string, low, high);
}

/* Reads a string of digits exactly, or fails if it does not fit. */
static bool exact_integer(const char *digits, int sign, int64_t *result)
{
    *result = 0;
    for (; *digits; digits++) {
        if (__builtin_mul_overflow(*result, 10, result) ||
            __builtin_add_overflow(*result, sign * (*digits - '0'), result))
            return false;
    }
    return true;
}

bool integer_parse(const char *string, int64_t low, int64_t high, int64_t *result, error *err)
{
    const char *digits = skip_sign(string);
    int64_t value = 0;
    if (*digits && !digits[ascii_count_digits(digits)]) {
        if (!exact_integer(digits, *string == '-' ? -1 : 1, &value))
            return out_of_range(string, low, high, err);
    } else {
        double number = 0;
        if (!is_number(string, &number))
            return error_set(err, "\"%.80s\" is not a number; write a whole one in digits", string);
        if (number != floor(number))
            return error_set(err, "%.80s is not a whole number; round it", string);
        if (fabs(number) >= EXACT_LIMIT)
            return out_of_range(string, low, high, err);
        value = (int64_t)number;
    }
    if (value < low || value > high)
        return out_of_range(string, low, high, err);
    *result = value;
    return true;
}

double memory_unit_mib(const char *unit)
{
    static const char prefixes[] = "bkmgtp";
    const char *prefix = *unit ? strchr(prefixes, ascii_lower(*unit)) : NULL;
    if (!prefix)
        return 0;
    const char *rest = unit + 1;
    bool spelled_out = !strcasecmp(rest, "b") || !strcasecmp(rest, "i") || !strcasecmp(rest, "ib");
    if (*rest && (!spelled_out || *prefix == 'b'))
        return 0;
    return ldexp(1, 10 * (int)(prefix - prefixes) - 20);
}

bool memory_size_from(double exact_mib, int64_t *mib, error *err)
{
    if (exact_mib > MAX_MIB)
        return error_set(err, "the size is more than 1024P; check its unit (a bare number is MiB)");
    *mib = (int64_t)ceil(exact_mib);
    return true;
}

bool memory_size_parse(const char *string, double bare_mib, int64_t *mib, error *err)
{
    double number = 0;
    double unit = 0;
    const char *end = number_scan(string, &number);
    if (end)
        unit = *end ? memory_unit_mib(ascii_skip_blanks(end)) : bare_mib;
    if (unit == 0)
        return error_set(err, "\"%.80s\" is not a size; write one such as 512M, 64G or 1.5T",
                         string);
    return memory_size_from(number * unit, mib, err);
}

bool boolean_parse(const char *string, bool *result, error *err)
{
    static const char *const no_then_yes[] = {"false", "true", "no", "yes", "0", "1", "0.0", "1.0"};
    int found = find_match(string, same_any_case, no_then_yes, COUNT_OF(no_then_yes));
    if (found == NONE)
        return error_set(err, "\"%.80s\" is neither yes nor no; write true or false", string);
    *result = found % 2 == 1;
    return true;
}

number_label number_grouped(double value, int decimals)
{
    number_label label = {0};
    char plain[32];
    int length = snprintf(plain, sizeof plain, "%.*f", decimals, fabs(value));
    if (length >= (int)sizeof plain || !isfinite(value)) {
        (void)snprintf(label.string, sizeof label.string, "%g", value);
        return label;
    }
    char *out = label.string;
    if (value < 0 && strpbrk(plain, "123456789"))
        *out++ = '-';
    int whole = (int)ascii_count_digits(plain);
    for (int i = 0; i < length; i++) {
        if (i > 0 && i < whole && (whole - i) % 3 == 0)
            *out++ = ',';
        *out++ = plain[i];
    }
    return label;
}

number_label number_trimmed(double value)
{
    double hundredths = round(value * 100);
    return number_grouped(value,
                          (fabs(fmod(hundredths, 100)) > 0) + (fabs(fmod(hundredths, 10)) > 0));
}

number_label number_counted(int64_t count, const char *noun)
{
    number_label label = number_grouped((double)count, 0);
    size_t length = strlen(label.string);
    (void)snprintf(label.string + length, sizeof label.string - length, " %s%s", noun,
                   plural(count));
    return label;
}
