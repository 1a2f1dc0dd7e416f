/* The sine, cosine and tangent, and their inverses. */
#include "runtime/math/strict.h"

/* What M_PI_2 falls short of pi/2 by. */
static const double HALF_PI_TAIL = 0x1.1a62633145c07p-54;

/* An angle as a number of right angles, and a rest within pi/4 in two parts. */
typedef struct Angle {
    int quadrant;
    double head, tail;
} Angle;

/* Cody and Waite's reduction: takes off pi/2 in pieces of 33 bits, for as long as leading bits cancel. */
static Angle reduce_moderate(double x)
{
    static const double PIECES[] = {0x1.921fb544p0, 0x1.0b4611a6p-34, 0x1.3198a2ep-69};
    static const double BEYOND[] = {0x1.0b4611a626331p-34, 0x1.3198a2e037073p-69, 0x1.b839a252049c1p-104};
    static const int BEARABLE_LOSS[] = {16, 49};
    int turns = (int)(x * M_2_PI + 0.5), pieces = turns == 1 ? 2 : 3;
    if (turns < 32 && magnitude(x) != magnitude(turns * M_PI_2))
        pieces = 1;
    double rest = x - turns * PIECES[0], excess = turns * BEYOND[0];
    for (int i = 1;
         i < pieces && (magnitude(x) >> 20) - (magnitude(rest - excess) >> 20) > BEARABLE_LOSS[i - 1]; i++) {
        double before = rest, piece = turns * PIECES[i];
        rest = before - piece;
        excess = turns * BEYOND[i] - ((before - rest) - piece);
    }
    double head = rest - excess;
    return (Angle){turns, head, (rest - head) - excess};
}

/* Payne and Hanek's reduction works on digits of 24 bits. No double is so near a multiple of pi/2 that it
 * needs more of them than this. */
enum { DIGIT = 24, DIGIT_MASK = (1 << DIGIT) - 1, SIGNIFICANT_DIGITS = 5, MAX_DIGITS = 14 };

static const int32_t TWO_OVER_PI[] = {
    0xA2F983, 0x6E4E44, 0x1529FC, 0x2757D1, 0xF534DD, 0xC0DB62, 0x95993C, 0x439041, 0xFE5163, 0xABDEBB,
    0xC561B7, 0x246E3A, 0x424DD2, 0xE00649, 0x2EEA09, 0xD1921C, 0xFE1DEB, 0x1CB129, 0xA73EE8, 0x8235F5,
    0x2EBB44, 0x84E99C, 0x7026B4, 0x5F7E41, 0x3991D6, 0x398353, 0x39F49C, 0x845F8B, 0xBDF928, 0x3B1FF8,
    0x97FFDE, 0x05980F, 0xEF2F11, 0x8B5A0A, 0x6D1F6D, 0x367ECF, 0x27CB09, 0xB74F46, 0x3F669E, 0x5FEA2D,
    0x7527BA, 0xC7EBE5, 0xF17B3D, 0x0739F7, 0x8A5292, 0xEA6BFB, 0x5FB11F, 0x8D5D08, 0x560330, 0x46FC7B,
    0x6BABF0, 0xCFBC20, 0x9AF436, 0x1DA9E3, 0x91615E, 0xE61B08};

/* x * 2/pi: the nearest integer, modulo 4, and the distance from it. */
typedef struct Quotient {
    int nearest;
    bool is_below;
    int scale; /* digit i is worth 2 ** (scale - DIGIT * i) */
    int64_t digits[MAX_DIGITS];
} Quotient;

static void carry(int64_t *digits, int count)
{
    for (int i = count - 1; i > 2; i--) {
        digits[i - 1] += digits[i] >> DIGIT;
        digits[i] &= DIGIT_MASK;
    }
}

/* The digits of 2/pi that would only add whole turns are skipped. */
static Quotient divide(double x, int count)
{
    int exponent = ilogb(x) - (DIGIT - 1), skipped = exponent > 3 ? (exponent - 3) / DIGIT : 0;
    Quotient q = {.scale = exponent - DIGIT * skipped};
    double rest = ldexp(x, -exponent);
    for (int j = 0; j < 3; j++) {
        int64_t digit = (int64_t)rest;
        rest = ldexp(rest - (double)digit, DIGIT);
        for (int i = 1; i < count; i++)
            q.digits[i] += skipped + i > j ? digit * TWO_OVER_PI[skipped + i - j - 1] : 0;
    }
    /* Digit 2 stands for the first three until the binary point, which lies among them, has been dealt with.
     */
    int point = 2 * DIGIT - q.scale;
    q.digits[2] += (q.digits[1] & INT32_MAX) << DIGIT;
    carry(q.digits, count);
    int halves = (int)(q.digits[2] >> (point - 1) & 7);
    q.nearest = (halves + 1) / 2;
    q.is_below = halves & 1;
    for (int i = 2; q.is_below && i < count; i++)
        q.digits[i] = -q.digits[i];
    carry(q.digits, count);
    int64_t fraction = q.digits[2] & ((INT64_C(1) << point) - 1);
    for (int i = 2; i >= 0; i--, fraction >>= DIGIT)
        q.digits[i] = fraction & DIGIT_MASK;
    return q;
}

static Angle reduce_large(double x)
{
    static const double HALF_PI[SIGNIFICANT_DIGITS] = {0x1.921fb4p0, 0x1.4442dp-24, 0x1.846988p-48,
                                                       0x1.8cc516p-72, 0x1.01b838p-96};
    Quotient q;
    int first = 1, count;
    do {
        count = first + SIGNIFICANT_DIGITS;
        q = divide(x, count);
        for (first = 0; first < count && !q.digits[first];)
            first++;
    } while (first + SIGNIFICANT_DIGITS > count);

    double terms[MAX_DIGITS] = {}, head = 0;
    for (int i = count - 1; i >= first; i--) {
        for (int k = 0; k < SIGNIFICANT_DIGITS && i - k >= first; k++)
            terms[i] += HALF_PI[k] * ldexp((double)q.digits[i - k], q.scale - DIGIT * (i - k));
        head += terms[i];
    }
    double tail = -head;
    for (int i = first; i < count; i++)
        tail += terms[i];
    return q.is_below ? (Angle){q.nearest, -head, -tail} : (Angle){q.nearest, head, tail};
}

static bool needs_reduction(double x)
{
    return magnitude(x) > magnitude(M_PI_4);
}

/* `x` is finite. */
static Angle reduce(double x)
{
    if (!needs_reduction(x))
        return (Angle){0, x, 0};
    Angle angle = magnitude(x) <= magnitude(0x1p19 * M_PI) ? reduce_moderate(fabs(x)) : reduce_large(fabs(x));
    return x < 0 ? (Angle){-angle.quadrant, -angle.head, -angle.tail} : angle;
}

static double sine_near_zero(double x, double tail, bool has_tail)
{
    static const double CUBIC = -0x1.5555555555549p-3;
    if (fabs(x) < 0x1p-27)
        return x;
    double square = x * x, cube = square * x;
    double higher = POLYNOMIAL(square, 0x1.111111110f8a6p-7, -0x1.a01a019c161d5p-13, 0x1.71de357b1fe7dp-19,
                               -0x1.ae5e68a2b9cebp-26, 0x1.5d93a5acfd57cp-33);
    if (!has_tail)
        return x + cube * (CUBIC + square * higher);
    return x - ((square * (0.5 * tail - cube * higher) - tail) - cube * CUBIC);
}

static double cosine_near_zero(double x, double tail)
{
    if (fabs(x) < 0x1p-27)
        return 1;
    double square = x * x;
    double higher =
        square * POLYNOMIAL(square, 0x1.555555555554cp-5, -0x1.6c16c16c15177p-10, 0x1.a01a019cb159p-16,
                            -0x1.27e4f809c52adp-22, 0x1.1ee9ebdb4b1c4p-29, -0x1.8fae9be8838d4p-37);
    /* Taken from both 1 and square / 2, exactly, so that the last subtraction loses less. */
    double shift = magnitude(x) > magnitude(0.78125) ? 0.28125 : shortened(fabs(x)) / 4;
    if (magnitude(x) < magnitude(0.3))
        shift = 0;
    return (1 - shift) - ((0.5 * square - shift) - (square * higher - x * tail));
}

/* The sine of `x` plus so many right angles. */
static double sine(double x, int quadrants)
{
    if (!isfinite(x))
        return NAN;
    Angle angle = reduce(x);
    quadrants += angle.quadrant;
    double value = quadrants & 1 ? cosine_near_zero(angle.head, angle.tail)
                                 : sine_near_zero(angle.head, angle.tail, needs_reduction(x));
    return quadrants & 2 ? -value : value;
}

double strict_sin(double x)
{
    return sine(x, 0);
}

double strict_cos(double x)
{
    return sine(x, 1);
}

/* -1 / (head + tail), without the error of that sum. */
static double negative_reciprocal(double head, double tail)
{
    double sum = head + tail, rough = -1 / sum;
    double short_sum = shortened(sum), short_rough = shortened(rough);
    return short_rough + rough * ((1 + short_rough * short_sum) + short_rough * (tail - (short_sum - head)));
}

/* tan(x + tail) - x */
static double tangent_excess(double x, double tail)
{
    double square = x * x, cube = square * x, fourth = square * square;
    double odd = POLYNOMIAL(fourth, 0x1.111111110fe7ap-3, 0x1.664f48406d637p-6, 0x1.d6d22c9560328p-9,
                            0x1.344d8f2f26501p-11, 0x1.47e88a03792a6p-14, -0x1.375cbdb605373p-16);
    double even = POLYNOMIAL(fourth, 0x1.ba1ba1bb341fep-5, 0x1.226e3e96e8493p-7, 0x1.7dbc8fee08315p-10,
                             0x1.026f71a8d1068p-12, 0x1.2b80f32f0a7e9p-14, 0x1.b2a7074bf7ad4p-16);
    return (tail + square * (cube * (odd + square * even) + tail)) + 0x1.5555555555563p-2 * cube;
}

double strict_tan(double x)
{
    if (!isfinite(x))
        return NAN;
    Angle angle = reduce(x);
    bool inverts = angle.quadrant & 1;
    if (fabs(angle.head) < 0x1p-28)
        return inverts ? negative_reciprocal(angle.head, angle.tail) : angle.head;
    if (magnitude(angle.head) < magnitude(0x1.59428p-1)) {
        double excess = tangent_excess(angle.head, angle.tail);
        return inverts ? negative_reciprocal(angle.head, excess) : angle.head + excess;
    }
    /* Near pi/4 the series is of the distance from there. */
    double sign = copysign(1, angle.head), one = inverts ? -1 : 1;
    double distance = (M_PI_4 - fabs(angle.head)) + (HALF_PI_TAIL / 2 - sign * angle.tail);
    double excess = tangent_excess(distance, 0), tangent = distance + excess;
    return sign * (one - 2 * (distance - (tangent * tangent / (tangent + one) - excess)));
}

/* asin(x) / x - 1, from the square of an x of at most 1/2. */
static double arcsine_ratio(double square)
{
    return square *
           POLYNOMIAL(square, 0x1.5555555555555p-3, -0x1.4d61203eb6f7dp-2, 0x1.9c1550e884455p-3,
                      -0x1.48228b5688f3bp-5, 0x1.9efe07501b288p-11, 0x1.23de10dfdf709p-15) /
           POLYNOMIAL(square, 1, -0x1.33a271c8a2d4bp1, 0x1.02ae59c598ac8p1, -0x1.6066c1b8d0159p-1,
                      0x1.3b8c5b12e9282p-4);
}

/* What shortened(root) falls short of the true root of `square` by. */
static double root_tail(double square, double root)
{
    return (square - shortened(root) * shortened(root)) / (root + shortened(root));
}

/* Beyond 1/2, this and the next use acos(x) = 2 asin(sqrt((1 - x) / 2)). */
double strict_asin(double x)
{
    if (!(fabs(x) < 1))
        return fabs(x) == 1 ? x * M_PI_2 : NAN;
    if (fabs(x) < 0.5)
        return fabs(x) < 0x1p-27 ? x : x + x * arcsine_ratio(x * x);
    double square = (1 - fabs(x)) / 2, root = sqrt(square), ratio = arcsine_ratio(square);
    if (magnitude(x) >= magnitude(0.975))
        return copysign(M_PI_2 - (2 * (root + root * ratio) - HALF_PI_TAIL), x);
    double small = 2 * root * ratio - (HALF_PI_TAIL - 2 * root_tail(square, root));
    return copysign(M_PI_4 - (small - (M_PI_4 - 2 * shortened(root))), x);
}

double strict_acos(double x)
{
    if (!(fabs(x) < 1))
        return fabs(x) == 1 ? (1 - x) * M_PI_2 : NAN;
    if (fabs(x) < 0.5)
        return M_PI_2 - (x - (HALF_PI_TAIL - x * arcsine_ratio(x * x)));
    double square = (1 - fabs(x)) / 2, root = sqrt(square), excess = arcsine_ratio(square) * root;
    if (x < 0)
        return M_PI - 2 * (root + (excess - HALF_PI_TAIL));
    return 2 * (shortened(root) + (excess + root_tail(square, root)));
}

/* x - atan(x), within 7/16 of zero. */
static double arctangent_shortfall(double x)
{
    double square = x * x, fourth = square * square;
    double added = POLYNOMIAL(fourth, 0x1.555555555550dp-2, 0x1.24924920083ffp-3, 0x1.745cdc54c206ep-4,
                              0x1.10d66a0d03d51p-4, 0x1.97b4b24760debp-5, 0x1.0ad3ae322da11p-6);
    double taken = POLYNOMIAL(fourth, 0x1.999999998ebc4p-3, 0x1.c71c6fe231671p-4, 0x1.3b0f2af749a6dp-4,
                              0x1.dde2d52defd9ap-5, 0x1.2b4442c6a6c2fp-5);
    return x * (square * added - fourth * taken);
}

/* head + tail + atan(x) */
static double arctangent_from(double head, double tail, double x)
{
    return head - ((arctangent_shortfall(x) - tail) - x);
}

double strict_atan(double x)
{
    double a = fabs(x), angle;
    if (a < 7.0 / 16)
        return a < 0x1p-29 ? x : x - arctangent_shortfall(x);
    if (a < 11.0 / 16)
        angle = arctangent_from(0x1.dac670561bb4fp-2, 0x1.a2b7f222f65e2p-56, (2 * a - 1) / (2 + a));
    else if (a < 19.0 / 16)
        angle = arctangent_from(M_PI_4, HALF_PI_TAIL / 2, (a - 1) / (a + 1));
    else if (a < 39.0 / 16)
        angle = arctangent_from(0x1.f730bd281f69bp-1, 0x1.007887af0cbbdp-56, (a - 1.5) / (1 + 1.5 * a));
    else
        angle = arctangent_from(M_PI_2, HALF_PI_TAIL, -1 / a);
    return copysign(angle, x);
}

double strict_atan2(double y, double x)
{
    /* C and Java prescribe the same multiples of pi/4 here. */
    if (!isfinite(x) || !isfinite(y) || x == 0 || y == 0)
        return atan2(y, x);
    if (x == 1)
        return strict_atan(y);
    int steepness = (magnitude(y) - magnitude(x)) >> 20;
    double angle = steepness > 60 ? M_PI_2 : strict_atan(fabs(y / x));
    return copysign(x > 0 ? angle : M_PI - (angle - 2 * HALF_PI_TAIL), y);
}
