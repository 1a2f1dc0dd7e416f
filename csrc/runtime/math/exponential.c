/* Exponentials, logarithms and the hyperbolic functions. */
#include "runtime/math/strict.h"

/* The head is short, so that its product with any exponent is exact. */
static const double LN2_HEAD = 0x1.62e42feep-1, LN2_TAIL = 0x1.a39ef35793c76p-33;
/* Beyond these, exp is infinite and zero. */
static const double LARGEST_POWER = 0x1.62e42fefa39efp9, SMALLEST_POWER = -0x1.74910d52d3051p9;

/* twos * ln 2 + head - tail */
typedef struct Power {
    int twos;
    double head, tail;
} Power;

static Power split_power(double x)
{
    int twos = (int)(M_LOG2E * x + copysign(0.5, x));
    if (magnitude(x) <= magnitude(M_LN2 / 2))
        twos = 0;
    else if (magnitude(x) < magnitude(M_LN2 * 1.5))
        twos = x < 0 ? -1 : 1;
    return (Power){twos, x - twos * LN2_HEAD, twos * LN2_TAIL};
}

double strict_exp(double x)
{
    if (!(x <= LARGEST_POWER))
        return x + INFINITY;
    if (x < SMALLEST_POWER)
        return 0;
    if (fabs(x) < 0x1p-28)
        return 1 + x;
    Power power = split_power(x);
    double r = power.head - power.tail, square = r * r;
    double c = r - square * POLYNOMIAL(square, 0x1.555555555553ep-3, -0x1.6c16c16bebd93p-9,
                                       0x1.1566aaf25de2cp-14, -0x1.bbd41c5d26bf1p-20, 0x1.6376972bea4d0p-25);
    return ldexp(1 - ((power.tail - r * c / (2 - c)) - power.head), power.twos);
}

/* 2 ** twos * (1 + r - shortfall) - 1, in the order that loses least. */
static double scale_less_one(int twos, double r, double shortfall)
{
    if (twos == -1)
        return 0.5 * (r - shortfall) - 0.5;
    if (twos == 1)
        return r < -0.25 ? -2 * (shortfall - (r + 0.5)) : 1 + 2 * (r - shortfall);
    if (twos < 0 || twos > 56)
        return ldexp(1 - (shortfall - r), twos) - 1;
    double unit = ldexp(1, -twos);
    return ldexp(twos < 20 ? (1 - unit) - (shortfall - r) : (r - (shortfall + unit)) + 1, twos);
}

double strict_expm1(double x)
{
    if (!(x <= LARGEST_POWER))
        return x + INFINITY;
    if (x < 0 && magnitude(x) >= magnitude(56 * M_LN2))
        return -1;
    if (fabs(x) < 0x1p-54)
        return x;
    Power power = split_power(x);
    double r = power.head - power.tail, lost = (power.head - r) - power.tail;
    double half = 0.5 * r, half_square = r * half;
    double series = POLYNOMIAL(half_square, 1, -0x1.11111111110f4p-5, 0x1.a01a019fe5585p-10,
                               -0x1.4ce199eaadbb7p-14, 0x1.0cfca86e65239p-18, -0x1.afdb76e09c32dp-23);
    double t = 3 - series * half, correction = half_square * ((series - t) / (6 - r * t));
    if (!power.twos)
        return r - (r * correction - half_square);
    return scale_less_one(power.twos, r, (r * (correction - lost) - lost) - half_square);
}

/* Of the even powers of s in log((1 + s) / (1 - s)) / s, from the square on. */
static const double LOG_SERIES[] = {0x1.5555555555593p-1, 0x1.999999997fa04p-2, 0x1.2492494229359p-2,
                                    0x1.c71c51d8e78afp-3, 0x1.7466496cb03dep-3, 0x1.39a09d078c69fp-3,
                                    0x1.2f112df3e5244p-3};

/* 2 ** twos * (1 + f) */
typedef struct Scaled {
    int twos;
    double f;
    int32_t bits; /* the first 20 after the point in the number's significand */
} Scaled;

/* A significand whose `bits` reach `limit`, which is about those of the root of 2, is halved. */
static Scaled scale_near_one(double x, int32_t limit)
{
    int twos;
    double half = frexp(x, &twos);
    int32_t bits = magnitude(half) & 0xFFFFF;
    return bits < limit ? (Scaled){twos - 1, 2 * half - 1, bits} : (Scaled){twos, half - 1, bits};
}

/* The logarithm of 2 ** twos * (1 + f), given what that of 1 + f falls short of f by. */
static double assemble_log(Scaled scaled, double shortfall)
{
    return scaled.twos * LN2_HEAD - (shortfall - scaled.f);
}

double strict_log(double x)
{
    if (!isfinite(x) || x <= 0)
        return log(x);
    Scaled scaled = scale_near_one(x, 0x6A09C);
    double f = scaled.f, tail = scaled.twos * LN2_TAIL;
    if (scaled.bits == 0 || scaled.bits >= 0xFFFFE)
        return assemble_log(scaled, f * f * (0.5 - 1.0 / 3 * f) - tail);
    const double *c = LOG_SERIES;
    double s = f / (2 + f), square = s * s, fourth = square * square, half_square = 0.5 * f * f;
    double series =
        square * POLYNOMIAL(fourth, c[0], c[2], c[4], c[6]) + fourth * POLYNOMIAL(fourth, c[1], c[3], c[5]);
    bool is_far = scaled.bits >= 0x6147A && scaled.bits <= 0x6B851;
    return assemble_log(scaled,
                        is_far ? half_square - (s * (half_square + series) + tail) : s * (f - series) - tail);
}

double strict_log10(double x)
{
    if (!isfinite(x) || x <= 0)
        return log(x);
    int twos = ilogb(x) + (x < 1);
    double small = twos * 0x1.9fef311f12b36p-42 + M_LOG10E * strict_log(ldexp(x, -twos));
    return small + twos * 0x1.34413509f6p-2;
}

double strict_log1p(double x)
{
    if (!isfinite(x) || x <= -1)
        return log1p(x);
    if (fabs(x) < 0x1p-29)
        return fabs(x) < 0x1p-54 ? x : x - x * x * 0.5;
    Scaled scaled = {0, x, 1};
    double tail = 0;
    if (x > 0 ? magnitude(x) >= magnitude(0x1.a827ap-2) : magnitude(x) > magnitude(0x1.2bec3p-2)) {
        double sum = x < 0x1p53 ? 1 + x : x, lost = sum >= 2 ? 1 - (sum - x) : x - (sum - 1);
        scaled = scale_near_one(sum, 0x6A09E);
        if (scaled.twos)
            tail = scaled.twos * LN2_TAIL + (x < 0x1p53 ? lost / sum : 0);
    }
    double f = scaled.f, half_square = 0.5 * f * f;
    if (scaled.bits == 0 || scaled.bits >= 0xFFFFD)
        return assemble_log(scaled, half_square * (1 - 2.0 / 3 * f) - tail);
    double s = f / (2 + f), series = s * s * horner(s * s, LOG_SERIES, COUNT_OF(LOG_SERIES));
    return assemble_log(scaled, half_square - (s * (half_square + series) + tail));
}

/* From here on exp(-x) no longer counts beside exp(x). */
static const double ONE_SIDED = 22;

/* exp(x) / 2, which is finite for a little longer than exp(x). */
static double half_exp(double x)
{
    if (magnitude(x) < magnitude(LARGEST_POWER))
        return 0.5 * strict_exp(x);
    double root = strict_exp(0.5 * x);
    return 0.5 * root * root;
}

double strict_sinh(double x)
{
    double a = fabs(x);
    if (a < 0x1p-28)
        return x;
    if (!(a < ONE_SIDED))
        return copysign(half_exp(a), x);
    double t = strict_expm1(a);
    return copysign(0.5, x) * (a < 1 ? 2 * t - t * t / (t + 1) : t + t / (t + 1));
}

double strict_cosh(double x)
{
    double a = fabs(x);
    if (!(a < ONE_SIDED))
        return half_exp(a);
    if (magnitude(a) > magnitude(M_LN2 / 2)) {
        double power = strict_exp(a);
        return 0.5 * power + 0.5 / power;
    }
    double t = strict_expm1(a);
    return 1 + t * t / (2 * (1 + t));
}

double strict_tanh(double x)
{
    double a = fabs(x);
    if (a < 0x1p-55)
        return x;
    if (a >= ONE_SIDED)
        return copysign(1, x);
    double t = strict_expm1(a < 1 ? -2 * a : 2 * a);
    return copysign(a < 1 ? -t / (t + 2) : 1 - 2 / (t + 2), x);
}
