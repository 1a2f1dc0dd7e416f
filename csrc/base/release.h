/* Which JDK's rules apply. */
#ifndef BASE_RELEASE_H
#define BASE_RELEASE_H

typedef struct Release {
    int feature; /* 8, 17, 21, 25 */
    /* When its update came out. A fix reaches all maintained releases in one quarter, so this is the number
     * of the update of 17 from the same day: 18 for 17.0.18, 21.0.10 and 25.0.2. */
    int quarter;
} Release;

/* JDK 8 does not say which update it is, and is taken for 8u472. */
constexpr Release RELEASE_8 = {8, 17};

/* From JDK 9 on, for the version FEATURE.0.UPDATE. */
static inline Release release_of(int feature, int update)
{
    return (Release){feature, 2 * (feature - 17) + update};
}

#endif
