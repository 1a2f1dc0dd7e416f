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

/* C has 1 for both of these, and Java NaN. */
static double java_pow(double base, double exponent)
{
    return isnan(exponent) || (fabs(base) == 1 && isinf(exponent)) ? NAN : pow(base, exponent);
}

/* The system's log10 may be out by more than the one ulp that Java allows. */
static double java_log10(double x)
{
    return (double)log10l(x);
}

/* The result is exact, so any library gives it. */
#define EXACT_FUNCTIONS(X) X(sqrt) X(floor) X(ceil) X(rint)
#define STRICT_FUNCTIONS(X) \
    X(sin)                  \
    X(cos) X(tan) X(asin) X(acos) X(atan) X(exp) X(expm1) X(log) X(log10) X(log1p) X(sinh) X(cosh) X(tanh)
/* For these Math may be out by an ulp, and HotSpot does not use StrictMath's. Its versions and the system's
 * both give the nearest double almost always, so they agree more often than either does with StrictMath. */
#define LOOSE_FUNCTIONS(X) X(sin) X(cos) X(tan) X(exp) X(log)

#define STRICT_UNARY(name) UNARY(strict_##name)
EXACT_FUNCTIONS(UNARY)
LOOSE_FUNCTIONS(UNARY)
STRICT_FUNCTIONS(STRICT_UNARY)
UNARY(java_log10)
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
    LOOSE_FUNCTIONS(SYSTEM_ENTRY)
    REPLACE("log10(D)D", call_java_log10),
    REPLACE("pow(DD)D", call_java_pow),
    REPLACE("fma(DDD)D", fused_double),
    REPLACE("fma(FFF)F", fused_float),
    {0},
};
// clang-format on
