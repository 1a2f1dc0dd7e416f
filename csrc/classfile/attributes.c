#include "classfile/attributes.h"

#include "classfile/code.h"

AttributeWalk attributes_at(const ClassDef *def, uint32_t offset)
{
    AttributeWalk walk = {.pool = def->pool, .in = cursor_over(def->bytes + offset, def->size - offset)};
    walk.left = cursor_u2(&walk.in);
    return walk;
}

/* JDK 8 accepts an EnclosingMethod whose length is wrong, so the walk checks what it reads. */
bool attribute_next(AttributeWalk *walk)
{
    if (!walk->left)
        return false;
    walk->left--;
    uint32_t name = cursor_u2(&walk->in), length = cursor_u4(&walk->in);
    walk->contents = (Text){(const char *)cursor_take(&walk->in, length), length};
    if (walk->in.overrun || pool_tag(walk->pool, name) != TAG_UTF8)
        return false;
    walk->name = pool_utf8(walk->pool, name);
    return true;
}

bool attribute_find(AttributeWalk *walk, Text name)
{
    while (attribute_next(walk))
        if (text_equal(symbol_text(walk->name), name))
            return true;
    return false;
}

/* As in HotSpot, the first row that starts at the offset wins, or else the last of the nearest before it. */
int32_t method_line(const ClassDef *def, const MethodDef *method, uint32_t offset)
{
    int32_t line = -1;
    uint32_t nearest = 0;
    if (!method->code)
        return line;
    Code code = code_of(def, method);
    AttributeWalk walk = attributes_at(def, code.attributes);
    constexpr uint32_t SPARE_ROWS = 1024;
    uint32_t rows_left = code.length + SPARE_ROWS;
    walk.left = walk.left < rows_left ? walk.left : rows_left;
    while (attribute_find(&walk, TEXT("LineNumberTable"))) {
        for (size_t at = 2; rows_left && at < walk.contents.length; at += 4, rows_left--) {
            const uint8_t *row = (const uint8_t *)walk.contents.data + at;
            uint32_t start = load_u2(row);
            if (start == offset)
                return load_u2(row + 2);
            if (start < offset && start >= nearest) {
                nearest = start;
                line = load_u2(row + 2);
            }
        }
    }
    return line;
}
