/* Formatting is most of the cost of saving draws, and printf spends it on numbers of any size.
 * Those of ordinary size need only one exact 128-bit product. */
#include "draws/decimal.h"

#include "base/number.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { FRACTION_BITS = 52, EXPONENT_BIAS = 1075, DIGITS = 24, MOST_LEADING_ZEROS = 4 };

/* Writes `group`, which is below 10^8, as eight digits. */
static void put_eight(char *text, uint32_t group)
{
    static const char pairs[] = "00010203040506070809101112131415161718192021222324"
                                "25262728293031323334353637383940414243444546474849"
                                "50515253545556575859606162636465666768697071727374"
                                "75767778798081828384858687888990919293949596979899";
    const size_t high = group / 10000, low = group % 10000;
    memcpy(text, pairs + high / 100 * 2, 2);
    memcpy(text + 2, pairs + high % 100 * 2, 2);
    memcpy(text + 4, pairs + low / 100 * 2, 2);
    memcpy(text + 6, pairs + low % 100 * 2, 2);
}

/* Writes the digits so that they end at `room + DIGITS`, and returns their start. */
static const char *spell(char *room, uint64_t count)
{
    char *start = room + DIGITS;
    do {
        start -= 8;
        put_eight(start, (uint32_t)(count % 100000000));
        count /= 100000000;
    } while (count);
    while (*start == '0' && start < room + DIGITS - 1)
        start++;
    return start;
}

char *gm_put_count(char *text, uint64_t count)
{
    if (count < 10) {
        *text = (char)('0' + count);
        return text + 1;
    }
    char room[2 * DIGITS] = {0};
    const char *digits = spell(room, count);
    memcpy(text, digits, DIGITS);
    return text + (room + DIGITS - digits);
}

/* digits / 10^places */
struct decimal {
    uint64_t digits;
    int places;
};

static uint64_t power_of_five(int exponent)
{
    static const uint64_t small[] = {1, 5, 25, 125, 625, 3125, 15625, 78125};
    static const uint64_t large[] = {1, 390625, 152587890625, 59604644775390625};
    return small[exponent % 8] * large[exponent / 8];
}

/* The shortest decimal that is nearer to `value` than to any other double. `value` is not whole,
 * and is at least 2^-33, so the power of five fits in 64 bits. */
static struct decimal shortest(double value)
{
    const uint64_t bits = (union gm_bits){.value = value}.bits, one = UINT64_C(1) << FRACTION_BITS;
    const uint64_t fraction = bits % one;
    const int halvings = EXPONENT_BIAS - (int)(bits >> FRACTION_BITS);
    /* So many places make the gap between doubles 10 to 100 units wide: log10(2) = 1233 / 4096. */
    int places = (halvings * 1233 >> 12) + 2;
    const int shift = halvings - places + 2;
    const gm_uint128 quarter_gap = power_of_five(places),
                     exact = quarter_gap * ((one + fraction) << 2);
    /* Below a power of two the doubles are twice as dense. */
    uint64_t below = (uint64_t)((exact - (fraction ? 2 : 1) * quarter_gap) >> shift);
    uint64_t last = (uint64_t)((exact + 2 * quarter_gap - 1) >> shift);
    uint64_t halves = (uint64_t)(exact >> (shift - 1));
    for (; below / 10 < last / 10; places--) {
        below /= 10;
        last /= 10;
        halves /= 10;
    }
    const uint64_t nearest = (halves + 1) / 2;
    return (struct decimal){nearest <= below ? below + 1 : nearest > last ? last : nearest, places};
}

static char *put_decimal(char *text, struct decimal decimal)
{
    char room[2 * DIGITS] = {0};
    const char *digits = spell(room, decimal.digits);
    const int count = (int)(room + DIGITS - digits), whole = count - decimal.places;
    if (whole <= 0 && whole > -MOST_LEADING_ZEROS) {
        text[0] = '0';
        text[1] = '.';
        memset(text + 2, '0', MOST_LEADING_ZEROS);
        memcpy(text + 2 - whole, digits, DIGITS);
        return text + 2 + decimal.places;
    }
    const int point = whole > 0 ? whole : 1;
    memcpy(text, digits, DIGITS);
    text[point] = '.';
    memcpy(text + point + 1, digits + point, DIGITS);
    text += count + (count > point);
    if (whole > 0)
        return text;
    *text++ = 'e';
    *text++ = '-';
    return gm_put_count(text, (uint64_t)(1 - whole));
}

char *gm_put_double(char *text, double value)
{
    if (isnan(value))
        return stpcpy(text, "NA");
    const double size = fabs(value);
    *text = '-';
    text += signbit(value) != 0;
    if (size < 0x1p62 && (double)(int64_t)size == size)
        return gm_put_count(text, (uint64_t)(int64_t)size);
    if (size >= 0x1p-33 && size < 0x1p52)
        return put_decimal(text, shortest(size));
    if (isinf(size))
        return stpcpy(text, "Inf");
    return text + snprintf(text, GM_DECIMAL_ROOM - 1, "%.17g", size);
}
