/* Java strings, and the weak table of interned ones. A string is Latin-1 whenever it can be. */
#include "base/unicode.h"
#include "runtime/heap/space.h"
#include "runtime/java.h"

typedef struct Interned {
    Ref string;
    uint32_t hash;
} Interned;

typedef struct Strings {
    uint32_t value, coder; /* offsets in a String */
    Interned *slots;
    uint32_t count, capacity;
} Strings;

static Strings *strings_of(Thread *thread)
{
    Runtime *runtime = runtime_of(thread);
    if (runtime->strings || thread->error)
        return thread->error ? NULL : runtime->strings;
    const Field *value = known_field(thread, "java/lang/String.value");
    const Field *coder = known_field(thread, "java/lang/String.coder");
    if (value && coder && (runtime->strings = calloc(1, sizeof(Strings)))) {
        *runtime->strings = (Strings){.value = value->offset, .coder = coder->offset};
        runtime->string_class = value->owner;
    } else if (!thread->error) {
        fail_no_memory(&thread->error);
    }
    return runtime->strings;
}

void strings_free(Runtime *runtime)
{
    if (runtime->strings)
        free(runtime->strings->slots);
    free(runtime->strings);
}

/* What a string holds: its bytes, and whether they are UTF-16. */
typedef struct Contents {
    Text bytes;
    bool wide;
} Contents;

static Contents contents_of(const Strings *strings, const Object *string)
{
    /* Reflection can make a String without running a constructor. */
    const Object *value = ref_target(string, *(Ref *)object_at(string, strings->value));
    return (Contents){value ? (Text){array_data(value), (size_t)value->length} : TEXT(""),
                      *(uint8_t *)object_at(string, strings->coder)};
}

static Object *wrap(Thread *thread, Object *value, bool wide)
{
    const Strings *strings = strings_of(thread);
    Object *string = strings ? object_new(thread, runtime_of(thread)->string_class) : NULL;
    if (string) {
        *(Ref *)object_at(string, strings->value) = ref_of(value);
        *(uint8_t *)object_at(string, strings->coder) = wide;
    }
    return string;
}

Object *string_from_latin1(Thread *thread, const uint8_t *characters, size_t length)
{
    return wrap(thread, bytes_new(thread, (Text){(const char *)characters, length}), false);
}

Object *string_from_utf16(Thread *thread, const uint16_t *units, size_t length)
{
    unsigned bits = 0;
    for (size_t i = 0; i < length; i++)
        bits |= units[i];
    if (bits > UINT8_MAX)
        return wrap(thread, bytes_new(thread, (Text){(const char *)units, 2 * length}), true);
    Object *value = primitive_array_new(thread, 'B', (int64_t)length);
    for (size_t i = 0; value && i < length; i++)
        ((uint8_t *)array_data(value))[i] = (uint8_t)units[i];
    return wrap(thread, value, false);
}

Object *string_new(Thread *thread, Text text)
{
    if (thread->error || text_is_ascii(text))
        return string_from_latin1(thread, (const uint8_t *)text.data, text.length);
    uint16_t *units = malloc(text.length * sizeof *units);
    if (!units) {
        fail_no_memory(&thread->error);
        return NULL;
    }
    size_t length = 0;
    while (text.length)
        length += unicode_to_utf16(unicode_next(&text), units + length);
    Object *string = string_from_utf16(thread, units, length);
    free(units);
    return string;
}

Object *string_of_buffer(Thread *thread, Buffer *buffer)
{
    Object *string = check_buffer(thread, buffer) ? string_new(thread, buffer_text(buffer)) : NULL;
    buffer_free(buffer);
    return string;
}

Characters string_characters(const Runtime *runtime, const Object *string)
{
    Contents contents = contents_of(runtime->strings, string);
    if (contents.wide)
        return (Characters){NULL, (const uint16_t *)contents.bytes.data, contents.bytes.length / 2};
    return (Characters){(const uint8_t *)contents.bytes.data, NULL, contents.bytes.length};
}

void string_append(Buffer *out, const Runtime *runtime, const Object *string)
{
    Characters characters = string ? string_characters(runtime, string) : (Characters){};
    Text latin1 = {(const char *)characters.latin1, characters.length};
    if (characters.latin1 && text_is_ascii(latin1) && !text_contains(latin1, 0)) {
        buffer_append(out, latin1);
        return;
    }
    for (size_t i = 0; i < characters.length; i++)
        unicode_append_modified(out, characters.latin1 ? characters.latin1[i] : characters.utf16[i]);
}

bool string_read(Thread *thread, const Object *string, Buffer *out)
{
    string_append(out, runtime_of(thread), string);
    return check_buffer(thread, out);
}

void string_append_standard(Buffer *out, const Runtime *runtime, const Object *string)
{
    Buffer modified = {};
    string_append(&modified, runtime, string);
    unicode_append_standard(out, buffer_text(&modified));
    out->failed |= modified.failed;
    buffer_free(&modified);
}

static void place(Strings *strings, Interned entry)
{
    uint32_t i = entry.hash;
    while (strings->slots[i & (strings->capacity - 1)].string)
        i++;
    strings->slots[i & (strings->capacity - 1)] = entry;
}

static bool make_room(Strings *strings)
{
    if (strings->count < strings->capacity / 2)
        return true;
    Strings old = *strings;
    uint32_t capacity = old.capacity ? 2 * old.capacity : 4096;
    Interned *slots = calloc(capacity, sizeof *slots);
    if (!slots)
        return false;
    strings->slots = slots;
    strings->capacity = capacity;
    for (uint32_t i = 0; i < old.capacity; i++)
        if (old.slots[i].string)
            place(strings, old.slots[i]);
    free(old.slots);
    return true;
}

/* `string` holds these contents; if it is NULL, one is made when the table has none. */
static Object *intern(Thread *thread, Strings *strings, Contents contents, Object *string)
{
    spend_fuel(thread->java, contents.bytes.length);
    uint32_t hash = hash_text(&thread->vm->symbols->key, contents.bytes), mask = strings->capacity - 1;
    for (uint32_t i = hash; strings->count && strings->slots[i & mask].string; i++) {
        if (strings->slots[i & mask].hash != hash)
            continue;
        Object *known = ref_target(runtime_of(thread)->near, strings->slots[i & mask].string);
        Contents its = contents_of(strings, known);
        if (its.wide == contents.wide && text_equal(its.bytes, contents.bytes))
            return keep_local(thread, known);
    }
    if (!string && !(string = wrap(thread, bytes_new(thread, contents.bytes), contents.wide)))
        return NULL;
    if (!make_room(strings)) {
        fail_no_memory(&thread->error);
        return NULL;
    }
    place(strings, (Interned){ref_of(string), hash});
    strings->count++;
    return string;
}

Object *string_intern(Thread *thread, Object *string)
{
    Strings *strings = string ? strings_of(thread) : NULL;
    return strings ? intern(thread, strings, contents_of(strings, string), string) : NULL;
}

Object *string_literal(Thread *thread, Text text)
{
    if (!text_is_ascii(text))
        return string_intern(thread, string_new(thread, text));
    Strings *strings = strings_of(thread);
    return strings ? intern(thread, strings, (Contents){text, false}, NULL) : NULL;
}

Object *string_of_class_name(Thread *thread, const Class *cls)
{
    Buffer name = {};
    char *room = buffer_extend(&name, cls->name->length);
    for (size_t i = 0; room && i < cls->name->length; i++)
        room[i] = exchange_separator(cls->name->text[i]);
    check_buffer(thread, &name);
    Object *string = string_literal(thread, buffer_text(&name));
    buffer_free(&name);
    return string;
}

void strings_sweep(Runtime *runtime)
{
    Strings *strings = runtime->strings;
    if (!strings || !strings->count)
        return;
    /* Starting after an empty slot, each survivor can be placed again before any that it could displace. */
    uint32_t start = 0, mask = strings->capacity - 1;
    while (strings->slots[start].string)
        start++;
    bool gap = false;
    for (uint32_t i = start + 1; i <= start + mask; i++) {
        Interned entry = strings->slots[i & mask];
        bool dead = entry.string && !heap_is_marked(runtime->heap, ref_target(runtime->near, entry.string));
        gap = entry.string && (gap || dead);
        if (gap)
            strings->slots[i & mask].string = 0;
        if (gap && !dead)
            place(strings, entry);
        strings->count -= dead;
    }
}
