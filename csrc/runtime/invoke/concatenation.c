/* String concatenation. Sites whose descriptors erase alike share one hidden class. Its native method joins
 * strings, integers, characters and booleans; where a site has other operands, a method with code first has
 * Java turn those into strings. A site's appendix holds the literal text before, between and after them. */
#include "link/resolve.h"
#include "runtime/boot.h"
#include "runtime/invoke/linkers.h"
#include "runtime/natives/natives.h"
#include "runtime/writer.h"

/* StringConcatFactory's limit, and the marks in its recipes. */
enum { MAX_OPERAND_SLOTS = 200, MARK_OPERAND = 1, MARK_CONSTANT = 2 };

#define STRING "Ljava/lang/String;"
#define CLASS_NAME "java/lang/String$$Concatenation"

/* Room for an operand that is no string. */
typedef union Spelling {
    uint8_t latin1[sizeof "-9223372036854775808"];
    uint16_t unit;
} Spelling;

static Characters latin1_of(Text text)
{
    return (Characters){.latin1 = (const uint8_t *)text.data, .length = text.length};
}

static Characters spell_integer(int64_t value, Spelling *room)
{
    uint8_t *end = room->latin1 + sizeof room->latin1, *start = write_decimal(end, value);
    return (Characters){.latin1 = start, .length = (size_t)(end - start)};
}

static Characters spell(const Runtime *runtime, char kind, Value value, Spelling *room)
{
    switch (kind) {
    case 'L':
        return value.o ? string_characters(runtime, value.o) : latin1_of(TEXT("null"));
    case 'Z':
        return latin1_of(value.i ? TEXT("true") : TEXT("false"));
    case 'C':
        if ((uint16_t)value.i > UINT8_MAX) {
            room->unit = (uint16_t)value.i;
            return (Characters){.utf16 = &room->unit, .length = 1};
        }
        room->latin1[0] = (uint8_t)value.i;
        return (Characters){.latin1 = room->latin1, .length = 1};
    default:
        return spell_integer(kind == 'J' ? value.j : value.i, room);
    }
}

static void copy_parts(void *out, bool wide, const Characters *parts, size_t count)
{
    for (const Characters *part = parts; part < parts + count; part++) {
        if (part->utf16)
            memcpy(out, part->utf16, part->length * 2);
        else if (!wide)
            memcpy(out, part->latin1, part->length);
        else
            for (size_t i = 0; i < part->length; i++)
                ((uint16_t *)out)[i] = part->latin1[i];
        out = (char *)out + (part->length << wide);
    }
}

static Value join_parts(Thread *thread, const Characters *parts, size_t count)
{
    const Runtime *runtime = runtime_of(thread);
    uint64_t length = 0;
    bool wide = false;
    for (size_t i = 0; i < count; i++) {
        length += parts[i].length;
        wide |= parts[i].utf16 != NULL;
    }
    if (length << wide > INT32_MAX)
        return throw_new(thread, "java/lang/OutOfMemoryError", "Overflow: String length out of range");
    Object *bytes = primitive_array_new(thread, 'B', (int64_t)(length << wide));
    Object *string = object_new(thread, runtime->string_class);
    if (!string)
        return NO_VALUE;
    copy_parts(array_data(bytes), wide, parts, count);
    value_store(object_at(string, runtime->linkers->string_value), 'L', object_value(bytes));
    value_store(object_at(string, runtime->linkers->string_coder), 'B', int_value(wide));
    return object_value(string);
}

NATIVE(join)
{
    const Runtime *runtime = runtime_of(thread);
    const Signature *signature = native_data(thread);
    unsigned operands = signature->count - 1U;
    const Object *literals = args[operands].o;
    Characters parts[2 * MAX_OPERAND_SLOTS + 1];
    Spelling rooms[MAX_OPERAND_SLOTS];
    size_t count = 0;
    for (unsigned i = 0; i <= operands; i++) {
        const Object *literal = array_get(literals, i);
        if (literal)
            parts[count++] = string_characters(runtime, literal);
        if (i < operands)
            parts[count++] = spell(runtime, signature->parameters[i].kind, args[i], &rooms[i]);
    }
    return join_parts(thread, parts, count);
}

static bool is_string(const VM *vm, Type type)
{
    return type.kind == 'L' && symbol_at(vm->symbols, type.name) == vm->known.string;
}

static bool needs_java(const VM *vm, Type type)
{
    return type.kind == 'F' || type.kind == 'D' || (type.name && !is_string(vm, type));
}

/* The descriptor of a site's adapter, or if `spelled` of the native method behind that. */
static Symbol *erase(Thread *thread, const Signature *site, bool spelled)
{
    Buffer text = {};
    buffer_append(&text, TEXT("("));
    for (unsigned i = 0; i < site->count; i++) {
        Type type = site->parameters[i];
        if (is_string(thread->vm, type) || (spelled && needs_java(thread->vm, type)))
            buffer_append(&text, TEXT(STRING));
        else
            buffer_append(&text, type.name ? TEXT("Ljava/lang/Object;") : (Text){&type.kind, 1});
    }
    buffer_append(&text, TEXT("[" STRING ")" STRING));
    Symbol *descriptor = text.failed ? NULL : symbol_intern(thread->vm->symbols, buffer_text(&text));
    buffer_free(&text);
    if (descriptor && signature_of(thread->vm->symbols, descriptor))
        return descriptor;
    fail_no_memory(&thread->error);
    return NULL;
}

static void emit_spelling(Writer *writer, const VM *vm, const Signature *site, const Symbol *native)
{
    unsigned local = 0;
    for (unsigned i = 0; i < site->count; i++) {
        Type type = site->parameters[i];
        emit_load(writer, type.kind, local);
        local += kind_slots(type.kind);
        if (!needs_java(vm, type))
            continue;
        if (type.name)
            emit_member(writer, OP_INVOKESTATIC, TEXT("java/lang/StringConcatHelper"), TEXT("stringOf"),
                        TEXT("(Ljava/lang/Object;)" STRING));
        else
            emit_member(writer, OP_INVOKESTATIC, TEXT("java/lang/String"), TEXT("valueOf"),
                        type.kind == 'F' ? TEXT("(F)" STRING) : TEXT("(D)" STRING));
    }
    emit_load(writer, 'L', local);
    emit_member(writer, OP_INVOKESTATIC, TEXT(CLASS_NAME), TEXT("join"), symbol_text(native));
    emit_return(writer, 'L');
}

static Method *spin_adapter(Thread *thread, const Signature *site, const Symbol *erased)
{
    Symbol *native = erase(thread, site, true);
    if (!native)
        return NULL;
    Writer writer;
    writer_begin(&writer, ACC_FINAL | ACC_SYNTHETIC, TEXT(CLASS_NAME), TEXT("java/lang/Object"));
    writer_method(&writer, ACC_PRIVATE | ACC_STATIC | ACC_NATIVE, TEXT("join"), symbol_text(native));
    if (native != erased) {
        writer_method(&writer, ACC_PRIVATE | ACC_STATIC, TEXT("spell"), symbol_text(erased));
        emit_spelling(&writer, thread->vm, site, native);
    }
    Buffer bytes = {};
    writer_finish(&writer, &bytes, &thread->error);
    Class *cls = define_hidden_class(thread, runtime_of(thread)->string_class, buffer_text(&bytes), false);
    buffer_free(&bytes);
    bool ready = cls &&
                 native_install(thread, &cls->methods[0], (Native){.function = join, .quick = true},
                                (void *)signature_of(thread->vm->symbols, native)) &&
                 initialize_class(thread, cls);
    return ready ? &cls->methods[native != erased] : NULL;
}

static Method *find_adapter(Thread *thread, const Signature *site)
{
    Linkers *linkers = runtime_of(thread)->linkers;
    Symbol *erased = erase(thread, site, false);
    Method *adapter = erased ? table_get(&linkers->concatenators, erased) : NULL;
    if (adapter || !erased)
        return adapter;
    const Field *value = known_field(thread, "java/lang/String.value"),
                *coder = known_field(thread, "java/lang/String.coder");
    if (!value || !coder ||
        !known_method(thread, "java/lang/StringConcatHelper.stringOf(Ljava/lang/Object;)" STRING))
        return NULL;
    linkers->string_value = value->offset;
    linkers->string_coder = coder->offset;
    adapter = spin_adapter(thread, site, erased);
    if (adapter && !table_put(&linkers->concatenators, erased, adapter))
        fail_no_memory(&thread->error);
    return adapter;
}

/* Null stands for no text. NULL when the recipe does not match the operands and constants. */
static Object *read_literals(const Site *site, Text recipe, unsigned operands)
{
    Thread *thread = site->thread;
    Object *literals = string_array_new(thread, operands + 1);
    Buffer text = {};
    uint32_t count = 0, position = 1;
    bool regular = true;
    for (size_t i = 0; regular && i <= recipe.length; i++) {
        if (i == recipe.length || recipe.data[i] == MARK_OPERAND) {
            regular = count <= operands && (!text.failed || fail_no_memory(&thread->error));
            if (regular && text.length)
                array_set(literals, count, string_new(thread, buffer_text(&text)));
            count++;
            buffer_clear(&text);
        } else if (recipe.data[i] == MARK_CONSTANT) {
            uint32_t constant = site_argument(site, position++, TAG_STRING);
            regular = constant;
            if (constant)
                buffer_append(&text, symbol_text(pool_symbol(site->pool, constant)));
        } else {
            buffer_append(&text, text_slice(recipe, i, i + 1));
        }
    }
    buffer_free(&text);
    return regular && count == operands + 1 && position == site->bootstrap.argument_count ? literals : NULL;
}

bool link_concatenation(const Site *site, Linkage *linkage)
{
    Thread *thread = site->thread;
    uint32_t recipe = site_argument(site, 0, TAG_STRING);
    if (!recipe || !resolve_descriptor(thread, site->user->owner, site->ref.descriptor))
        return false;
    const Signature *signature = signature_of(thread->vm->symbols, site->ref.descriptor);
    if (signature->slots > MAX_OPERAND_SLOTS || !is_string(thread->vm, signature->result))
        return false;
    linkage->appendix = read_literals(site, symbol_text(pool_symbol(site->pool, recipe)), signature->count);
    linkage->adapter = linkage->appendix && !thread->error ? find_adapter(thread, signature) : NULL;
    return linkage->adapter && !thread->error;
}
