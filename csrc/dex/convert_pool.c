/* The pool of a converted class. An item of the file gets its entry when it is first used. */
#include "dex/converter.h"

/* What an entry is remembered by, besides the tags themselves. */
enum { KEY_DESCRIPTOR = TAG_PACKAGE + 1, KEY_SIGNATURE, KEY_BITS = 5 };

/* Odd, and so never the key of a word. Multiplying by an odd number keeps keys apart. */
static const void *key_of(const Converter *c, unsigned kind, uint64_t item)
{
    uintptr_t key = ((item << KEY_BITS | kind) << 1 | 1) * c->salt;
    return (const void *)key; // NOLINT(performance-no-int-to-ptr)
}

static uint32_t recall(const Converter *c, const void *key)
{
    return (uint32_t)(uintptr_t)table_get(&c->entries, key);
}

static uint32_t remember(Converter *c, const void *key, uint32_t index)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    c->no_memory |= index && !table_put(&c->entries, key, (void *)(uintptr_t)index);
    return index;
}

/* `make` is evaluated only for an item that has no entry yet. */
#define ONCE(c, key, make) (recall(c, key) ? recall(c, key) : remember(c, key, make))

static uint32_t add(Converter *c, Tag tag, uint64_t contents, unsigned size)
{
    uint32_t index = c->pool_count;
    c->too_large |= index + (size == 8) >= UINT16_MAX;
    if (!is_converting(c))
        return 0;
    c->pool_count += size == 8 ? 2 : 1;
    buffer_append_number(&c->pool, tag, 1);
    buffer_append_number(&c->pool, contents, size);
    return index;
}

uint32_t entry_of_text(Converter *c, Text text)
{
    c->too_large |= text.length > UINT16_MAX;
    uint32_t index = add(c, TAG_UTF8, text.length, 2);
    if (index)
        buffer_append(&c->pool, text);
    return index;
}

uint32_t entry_of_word(Converter *c, const char *word)
{
    const void *key = (const void *)((uintptr_t)word << 1); // NOLINT(performance-no-int-to-ptr)
    return ONCE(c, key, entry_of_text(c, text_of(word)));
}

uint32_t entry_of_name(Converter *c, uint32_t string)
{
    return ONCE(c, key_of(c, TAG_UTF8, string), entry_of_text(c, dex_string(c->file, string)));
}

uint32_t entry_of_descriptor(Converter *c, uint32_t type)
{
    return ONCE(c, key_of(c, KEY_DESCRIPTOR, type), entry_of_text(c, dex_type(c->file, type)));
}

static uint32_t add_signature(Converter *c, uint32_t proto)
{
    if (!is_converting(c))
        return 0;
    buffer_clear(&c->text);
    dex_append_proto(c->file, proto, &c->text);
    return entry_of_text(c, buffer_text(&c->text));
}

uint32_t entry_of_signature(Converter *c, uint32_t proto)
{
    return ONCE(c, key_of(c, KEY_SIGNATURE, proto), add_signature(c, proto));
}

static uint32_t add_class(Converter *c, Text descriptor)
{
    if (descriptor.length == 1)
        return 0;
    Text name = descriptor.data[0] == 'L' ? text_slice(descriptor, 1, descriptor.length - 1) : descriptor;
    return add(c, TAG_CLASS, entry_of_text(c, name), 2);
}

uint32_t entry_of_class(Converter *c, uint32_t type)
{
    return type < c->file->types.count
               ? ONCE(c, key_of(c, TAG_CLASS, type), add_class(c, dex_type(c->file, type)))
               : 0;
}

/* An entry that is known by its contents, which are 32 bits at most. */
static uint32_t entry_holding(Converter *c, Tag tag, uint32_t contents, unsigned size)
{
    /* The extra bit keeps these apart from the entries that are known by an item's index. */
    return ONCE(c, key_of(c, tag, (uint64_t)1 << 32 | contents), add(c, tag, contents, size));
}

uint32_t entry_of_name_and_type(Converter *c, DexMemberId id, bool of_method)
{
    uint32_t name = entry_of_name(c, id.name);
    uint32_t type = of_method ? entry_of_signature(c, id.type) : entry_of_descriptor(c, id.type);
    return entry_holding(c, TAG_NAME_AND_TYPE, name << 16 | type, 4);
}

static uint32_t entry_of_member(Converter *c, Tag tag, DexMemberId id)
{
    uint32_t owner = entry_of_class(c, id.owner);
    return owner ? entry_holding(c, tag, owner << 16 | entry_of_name_and_type(c, id, tag != TAG_FIELD), 4)
                 : 0;
}

static uint32_t entry_of_handle(Converter *c, uint32_t index)
{
    static const uint8_t kinds[] = {
        [DEX_HANDLE_STATIC_PUT] = HANDLE_PUT_STATIC,
        [DEX_HANDLE_STATIC_GET] = HANDLE_GET_STATIC,
        [DEX_HANDLE_INSTANCE_PUT] = HANDLE_PUT_FIELD,
        [DEX_HANDLE_INSTANCE_GET] = HANDLE_GET_FIELD,
        [DEX_HANDLE_INVOKE_STATIC] = HANDLE_INVOKE_STATIC,
        [DEX_HANDLE_INVOKE_INSTANCE] = HANDLE_INVOKE_VIRTUAL,
        [DEX_HANDLE_INVOKE_CONSTRUCTOR] = HANDLE_NEW_INVOKE_SPECIAL,
        [DEX_HANDLE_INVOKE_DIRECT] = HANDLE_INVOKE_SPECIAL,
        [DEX_HANDLE_INVOKE_INTERFACE] = HANDLE_INVOKE_INTERFACE,
    };
    if (index >= c->file->method_handles.count)
        return 0;
    DexHandle handle = dex_method_handle(c->file, index);
    uint32_t kind = kinds[handle.kind];
    uint32_t member =
        kind <= HANDLE_PUT_STATIC
            ? entry_of_member(c, TAG_FIELD, dex_field_id(c->file, handle.member))
            : entry_of_member(c, kind == HANDLE_INVOKE_INTERFACE ? TAG_INTERFACE_METHOD : TAG_METHOD,
                              dex_method_id(c->file, handle.member));
    return member ? entry_holding(c, TAG_METHOD_HANDLE, kind << 16 | member, 3) : 0;
}

static uint32_t entry_of_string(Converter *c, uint32_t index)
{
    return index < c->file->strings.count ? entry_holding(c, TAG_STRING, entry_of_name(c, index), 2) : 0;
}

static uint32_t entry_of_method_type(Converter *c, uint32_t index)
{
    return index < c->file->protos.count ? entry_holding(c, TAG_METHOD_TYPE, entry_of_signature(c, index), 2)
                                         : 0;
}

uint32_t entry_of_value(Converter *c, DexValue value)
{
    uint32_t bits = (uint32_t)value.bits;
    switch (value.kind) {
    case DEX_VALUE_BOOLEAN:
    case DEX_VALUE_BYTE:
    case DEX_VALUE_SHORT:
    case DEX_VALUE_CHAR:
    case DEX_VALUE_INT:
        return entry_holding(c, TAG_INTEGER, bits, 4);
    case DEX_VALUE_FLOAT:
        return entry_holding(c, TAG_FLOAT, bits, 4);
    case DEX_VALUE_LONG:
        return add(c, TAG_LONG, value.bits, 8);
    case DEX_VALUE_DOUBLE:
        return add(c, TAG_DOUBLE, value.bits, 8);
    case DEX_VALUE_STRING:
        return entry_of_string(c, bits);
    case DEX_VALUE_TYPE:
        return entry_of_class(c, bits);
    case DEX_VALUE_METHOD_TYPE:
        return entry_of_method_type(c, bits);
    case DEX_VALUE_METHOD_HANDLE:
        return entry_of_handle(c, bits);
    default:
        return 0;
    }
}

static uint32_t add_call_site(Converter *c, uint32_t index)
{
    enum { LEADING_VALUES = 3 };
    Cursor cursor = dex_cursor(c->file, dex_call_site(c->file, index));
    uint32_t count = dex_uleb(&cursor) - LEADING_VALUES;
    uint32_t entry = count <= UINT16_MAX ? entry_of_value(c, dex_value(&cursor)) : 0;
    if (!entry)
        return 0;
    DexMemberId id = {.name = (uint32_t)dex_value(&cursor).bits};
    id.type = (uint32_t)dex_value(&cursor).bits;
    size_t start = c->bootstraps.length;
    c->skimmed += count;
    buffer_append_number(&c->bootstraps, entry << 16 | count, 4);
    while (entry && count--) {
        entry = entry_of_value(c, dex_value(&cursor));
        buffer_append_number(&c->bootstraps, entry, 2);
    }
    if (entry)
        return add(c, TAG_INVOKE_DYNAMIC, c->bootstrap_count++ << 16 | entry_of_name_and_type(c, id, true),
                   4);
    c->bootstraps.length = start;
    return 0;
}

static uint32_t entry_of_call(Converter *c, const DexInstruction *call)
{
    bool polymorphic = call->info->layout == LAYOUT_45CC || call->info->layout == LAYOUT_4RCC;
    if (call->index >= c->file->methods.count || (polymorphic && call->proto >= c->file->protos.count))
        return 0;
    DexMemberId id = dex_method_id(c->file, call->index);
    if (polymorphic)
        id.type = call->proto;
    return entry_of_member(c, call->info->like == OP_INVOKEINTERFACE ? TAG_INTERFACE_METHOD : TAG_METHOD, id);
}

uint32_t entry_of_operand(Converter *c, const DexInstruction *instruction)
{
    uint32_t index = instruction->index;
    switch ((DexIndex)instruction->info->index) {
    case INDEX_STRING:
        return entry_of_string(c, index);
    case INDEX_TYPE:
        return entry_of_class(c, index);
    case INDEX_FIELD:
        return index < c->file->fields.count ? entry_of_member(c, TAG_FIELD, dex_field_id(c->file, index))
                                             : 0;
    case INDEX_METHOD:
        return entry_of_call(c, instruction);
    case INDEX_CALL_SITE:
        return index < c->file->call_sites.count
                   ? ONCE(c, key_of(c, TAG_INVOKE_DYNAMIC, index), add_call_site(c, index))
                   : 0;
    case INDEX_METHOD_HANDLE:
        return entry_of_handle(c, index);
    case INDEX_PROTO:
        return entry_of_method_type(c, index);
    default:
        return 0;
    }
}
