/* The checks that ART makes on opening a DEX file: the header and the map, then each item by itself
 * (check_items.c), then what items say of each other (check_ids.c, check_classes.c). */
#ifndef DEX_CHECK_H
#define DEX_CHECK_H

#include "dex/items.h"

/* Name, code in the map, alignment, and size when it is fixed. */
#define DEX_SECTIONS(X)              \
    X(HEADER, 0x0000, 4, 0)          \
    X(STRING_IDS, 0x0001, 4, 4)      \
    X(TYPE_IDS, 0x0002, 4, 4)        \
    X(PROTO_IDS, 0x0003, 4, 12)      \
    X(FIELD_IDS, 0x0004, 4, 8)       \
    X(METHOD_IDS, 0x0005, 4, 8)      \
    X(CLASS_DEFS, 0x0006, 4, 32)     \
    X(CALL_SITES, 0x0007, 4, 4)      \
    X(METHOD_HANDLES, 0x0008, 4, 8)  \
    X(MAP, 0x1000, 4, 0)             \
    X(TYPE_LISTS, 0x1001, 4, 0)      \
    X(SET_LISTS, 0x1002, 4, 0)       \
    X(ANNOTATION_SETS, 0x1003, 4, 0) \
    X(CLASS_DATA, 0x2000, 1, 0)      \
    X(CODE, 0x2001, 4, 0)            \
    X(STRING_DATA, 0x2002, 1, 0)     \
    X(DEBUG_INFO, 0x2003, 1, 0)      \
    X(ANNOTATIONS, 0x2004, 1, 0)     \
    X(ARRAYS, 0x2005, 1, 0)          \
    X(DIRECTORIES, 0x2006, 4, 0)     \
    X(HIDDEN_API, 0xF000, 4, 0)

typedef enum DexSection {
#define X(name, ...) SECTION_##name,
    DEX_SECTIONS(X)
#undef X
        SECTION_COUNT
} DexSection;

/* From this version on, some of what ART only warned about is an error. */
enum { DEX_STRICT_VERSION = 37, DEX_CONTAINER_VERSION = 41 };

typedef struct DexCheck {
    DexFile *file;
    Error **error;
    const uint8_t *header;
    struct {
        uint32_t count, start, end;
    } sections[SECTION_COUNT];
    uint8_t *starts;       /* a bit for each offset, set where a data item starts */
    uint8_t *good_names;   /* by string: it has passed as a member's name */
    char *initials;        /* by type: its descriptor's first character */
    uint16_t *lengths;     /* by type: of its descriptor */
    uint32_t *implementer; /* by type: one more than the last class that listed it as an interface */
    VECTOR(uint32_t) handlers;
    uint64_t work; /* entries left to visit in lists that many items can share */
} DexCheck;

/* Fills in `file`, which has its base, size and location, from the header at `start`. Gives the offset of the
 * next header in a container, or the size. */
bool dex_check(DexFile *file, size_t start, size_t *next, Error **error);

/* Always false. */
bool dex_reject(DexCheck *check, const char *format, ...) PRINTF_LIKE(2, 3);
bool dex_spend(DexCheck *check, uint32_t entries);
/* Steps over one data item. The caller looks for an overrun. */
bool dex_check_item(DexCheck *check, DexSection section, Cursor *cursor);
bool dex_check_ids(DexCheck *check);
bool dex_check_classes(DexCheck *check);

static inline bool dex_check_index(DexCheck *check, uint64_t index, DexTable table, const char *what)
{
    return LIKELY(index < table.count) ||
           dex_reject(check, "Bad index for %s: %x >= %x", what, (unsigned)index, table.count);
}

static inline bool dex_item_starts(const DexCheck *check, uint32_t offset)
{
    return check->starts[offset / 8] >> offset % 8 & 1;
}

/* Whether an item of that section starts at `offset`. */
static inline bool dex_check_offset(DexCheck *check, uint32_t offset, DexSection section, const char *what)
{
    return LIKELY(offset >= check->sections[section].start && offset < check->sections[section].end &&
                  dex_item_starts(check, offset)) ||
           dex_reject(check, "No data map entry found @ %x; expected %s", offset, what);
}

static inline bool dex_check_optional(DexCheck *check, uint32_t offset, DexSection section, const char *what)
{
    return !offset || dex_check_offset(check, offset, section, what);
}

#endif
