/* Counts and attributes, whose sizes are filled in afterwards. */
#include "dex/converter.h"

static void patch(Converter *c, size_t position, size_t value, unsigned size)
{
    for (unsigned i = 0; !c->body.failed && i < size; i++)
        c->body.data[position + i] = (char)(value >> (8 * (size - 1 - i)));
}

void put_u2(Converter *c, uint32_t value)
{
    c->too_large |= value > UINT16_MAX;
    buffer_append_number(&c->body, value, 2);
}

Tally tally_begin(Converter *c)
{
    put_u2(c, 0);
    return (Tally){c->body.length - 2, 0};
}

void tally_end(Converter *c, Tally tally)
{
    c->too_large |= tally.count > UINT16_MAX;
    patch(c, tally.position, tally.count, 2);
}

size_t attribute_begin(Converter *c, Tally *list, const char *name)
{
    list->count++;
    put_u2(c, entry_of_word(c, name));
    buffer_append_number(&c->body, 0, 4);
    return c->body.length;
}

void attribute_end(Converter *c, size_t start)
{
    patch(c, start - 4, c->body.length - start, 4);
}

void put_index_attribute(Converter *c, Tally *list, const char *name, uint32_t index)
{
    size_t start = attribute_begin(c, list, name);
    put_u2(c, index);
    attribute_end(c, start);
}
