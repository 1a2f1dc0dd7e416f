/* The functions of StrictMath. Its specification fixes every bit of their results to those of the published
 * fdlibm algorithms, which the system's library does not promise. So the coefficients, the bounds between
 * cases and the order of roundings here are given, and no expression may be rearranged.
 * Bounds are on the high 32 bits of a number, because that is how the algorithms define them. */
#ifndef RUNTIME_MATH_STRICT_H
#define RUNTIME_MATH_STRICT_H

#include <math.h>

#include "base/text.h"

double strict_sin(double x);
double strict_cos(double x);
double strict_tan(double x);
double strict_asin(double x);
double strict_acos(double x);
double strict_atan(double x);
double strict_atan2(double y, double x);

double strict_exp(double x);
double strict_expm1(double x);
double strict_log(double x);
double strict_log10(double x);
double strict_log1p(double x);
double strict_sinh(double x);
double strict_cosh(double x);
double strict_tanh(double x);

typedef union DoubleBits {
    double number;
    uint64_t bits;
} DoubleBits;

/* The high half of a number's bits, without the sign. */
static inline int32_t magnitude(double x)
{
    return (int32_t)((DoubleBits){x}.bits >> 32) & INT32_MAX;
}

/* Keeps 21 significant bits, so that the product of two such numbers is exact. */
static inline double shortened(double x)
{
    return (DoubleBits){.bits = (DoubleBits){x}.bits >> 32 << 32}.number;
}

/* c[0] + x * (c[1] + x * (...)) */
static inline double horner(double x, const double *c, size_t count)
{
    double sum = c[count - 1];
    while (--count)
        sum = c[count - 1] + x * sum;
    return sum;
}

#define POLYNOMIAL(x, ...) \
    horner(x, (const double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__}) / sizeof(double))

#endif
