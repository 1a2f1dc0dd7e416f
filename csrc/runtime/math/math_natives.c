/* Math and StrictMath. JDK 17 needs the strict functions as natives; later releases have them in Java, which
 * they replace for speed. */
#include "runtime/natives/natives.h"

#include "runtime/math/strict.h"

#define UNARY(function)                           \
    NATIVE(call_##function)                       \
    {                                             \
        return double_value(function(args[0].d)); \
    }
#define BINARY(function)                                     \
    NATIVE(call_##function)                                  \
    {                                                        \
        return double_value(function(args[0].d, args[1].d)); \
    }

/* C and Java differ on a base of 1 or -1, and on a signalling NaN. */
static double java_pow(double base, double exponent)
{
    if (exponent == 0)
        return 1;
    return isnan(exponent) || (fabs(base) == 1 && isinf(exponent)) ? NAN : pow(base, exponent);
}

/* The system's log10 may be out by more than the one ulp that Java allows. */
static double java_log10(double x)
{
    return (double)log10l(x);
}

/* So may glibc's circular functions, of a large number that is near a multiple of pi/2. */
#define CIRCULAR(name)                                       \
    static double java_##name(double x)                      \
    {                                                        \
        return fabs(x) < 1e8 ? name(x) : (double)name##l(x); \
    }
CIRCULAR(sin)
CIRCULAR(cos)
CIRCULAR(tan)

/* The result is exact, so any library gives it. */
#define EXACT_FUNCTIONS(X) X(sqrt) X(floor) X(ceil) X(rint)
#define STRICT_FUNCTIONS(X) \
    X(sin)                  \
    X(cos) X(tan) X(asin) X(acos) X(atan) X(exp) X(expm1) X(log) X(log10) X(log1p) X(sinh) X(cosh) X(tanh)
/* For these Math may be out by an ulp, and HotSpot does not use StrictMath's. Its versions and the system's
 * both give the nearest double almost always, so they agree more often than either does with StrictMath. */
#define LOOSE_FUNCTIONS(X) \
    X(sin, java_sin) X(cos, java_cos) X(tan, java_tan) X(exp, exp) X(log, log) X(log10, java_log10)

#define LOOSE_UNARY(name, function) UNARY(function)
#define STRICT_UNARY(name) UNARY(strict_##name)
EXACT_FUNCTIONS(UNARY)
LOOSE_FUNCTIONS(LOOSE_UNARY)
STRICT_FUNCTIONS(STRICT_UNARY)
BINARY(java_pow)
BINARY(remainder)
BINARY(strict_atan2)

NATIVE(fused_double)
{
    return double_value(fma(args[0].d, args[1].d, args[2].d));
}

NATIVE(fused_float)
{
    return float_value(fmaf(args[0].f, args[1].f, args[2].f));
}

#define SYSTEM_ENTRY(name) REPLACE(#name "(D)D", call_##name),
#define LOOSE_ENTRY(name, function) REPLACE(#name "(D)D", call_##function),
#define STRICT_ENTRY(name) REPLACE(#name "(D)D", call_strict_##name),

// clang-format off
const Native math_natives[] = {
    OF_CLASS("java/lang/StrictMath"),
    EXACT_FUNCTIONS(SYSTEM_ENTRY)
    STRICT_FUNCTIONS(STRICT_ENTRY)
    REPLACE("atan2(DD)D", call_strict_atan2),
    REPLACE("IEEEremainder(DD)D", call_remainder),

    OF_CLASS("java/lang/Math"),
    EXACT_FUNCTIONS(SYSTEM_ENTRY)
    LOOSE_FUNCTIONS(LOOSE_ENTRY)
    REPLACE("pow(DD)D", call_java_pow),
    REPLACE("fma(DDD)D", fused_double),
    REPLACE("fma(FFF)F", fused_float),
    {},
};
// clang-format on
