#include "runtime/writer.h"

#include "model/descriptor.h"

/* The newest that every JDK which can run code reads. */
enum { MAJOR_VERSION = 61 };

static void put_u2(Writer *writer, Buffer *out, size_t value)
{
    writer->too_large |= value > UINT16_MAX;
    buffer_append_number(out, (uint32_t)value, 2);
}

/* Entries are not shared: these classes are too small for that to pay. */
static uint16_t add_entry(Writer *writer, Tag tag, size_t first)
{
    buffer_append_number(&writer->pool.bytes, tag, 1);
    put_u2(writer, &writer->pool.bytes, first);
    return (uint16_t)writer->pool.count++;
}

static uint16_t add_utf8(Writer *writer, Text text)
{
    uint16_t index = add_entry(writer, TAG_UTF8, text.length);
    buffer_append(&writer->pool.bytes, text);
    return index;
}

static uint16_t add_pair(Writer *writer, Tag tag, uint16_t first, uint16_t second)
{
    uint16_t index = add_entry(writer, tag, first);
    buffer_append_number(&writer->pool.bytes, second, 2);
    return index;
}

static uint16_t add_class(Writer *writer, Text name)
{
    return add_entry(writer, TAG_CLASS, add_utf8(writer, name));
}

static void add_member(Writer *writer, WriterSection *section, uint16_t flags, Text name, Text descriptor)
{
    section->count++;
    buffer_append_number(&section->bytes, flags, 2);
    buffer_append_number(&section->bytes, add_utf8(writer, name), 2);
    buffer_append_number(&section->bytes, add_utf8(writer, descriptor), 2);
}

/* The slots that a method descriptor's parameters take; `descriptor` is left as its result. */
static int take_parameters(Text *descriptor)
{
    int slots = 0;
    *descriptor = text_slice(*descriptor, 1, descriptor->length);
    while (descriptor->data[0] != ')')
        slots += (int)kind_slots(descriptor_next(descriptor).data[0]);
    *descriptor = text_slice(*descriptor, 1, descriptor->length);
    return slots;
}

static void end_method(Writer *writer)
{
    if (!writer->in_method)
        return;
    Buffer *out = &writer->methods.bytes;
    Text code = buffer_text(&writer->code);
    out->failed |= writer->code.failed;
    buffer_append_number(out, code.length != 0, 2);
    if (code.length) {
        buffer_append_number(out, writer->code_name, 2);
        buffer_append_number(out, (uint32_t)code.length + 12, 4);
        put_u2(writer, out, (size_t)writer->max_stack);
        put_u2(writer, out, (size_t)writer->max_locals);
        buffer_append_number(out, 0, 2); /* the high half of the length */
        put_u2(writer, out, code.length);
        buffer_append(out, code);
        buffer_append_number(out, 0, 4); /* no handlers and no attributes */
    }
    buffer_clear(&writer->code);
}

void writer_begin(Writer *writer, uint16_t flags, Text name, Text super_name)
{
    *writer = (Writer){.pool.count = 1, .flags = flags | ACC_SUPER};
    writer->this_class = add_class(writer, name);
    writer->super_class = add_class(writer, super_name);
    writer->code_name = add_utf8(writer, TEXT("Code"));
}

void writer_interface(Writer *writer, Text name)
{
    writer->interfaces.count++;
    buffer_append_number(&writer->interfaces.bytes, add_class(writer, name), 2);
}

void writer_field(Writer *writer, uint16_t flags, Text name, Text descriptor)
{
    add_member(writer, &writer->fields, flags, name, descriptor);
    buffer_append_number(&writer->fields.bytes, 0, 2);
}

void writer_method(Writer *writer, uint16_t flags, Text name, Text descriptor)
{
    end_method(writer);
    add_member(writer, &writer->methods, flags, name, descriptor);
    writer->in_method = true;
    writer->depth = writer->max_stack = 0;
    writer->max_locals = take_parameters(&descriptor) + !(flags & ACC_STATIC);
}

static void move_section(Writer *writer, Buffer *out, WriterSection *section)
{
    put_u2(writer, out, section->count);
    buffer_append(out, buffer_text(&section->bytes));
    out->failed |= section->bytes.failed;
    buffer_free(&section->bytes);
}

bool writer_finish(Writer *writer, Buffer *out, Error **error)
{
    end_method(writer);
    buffer_free(&writer->code);
    buffer_append_number(out, 0xCAFEBABE, 4);
    buffer_append_number(out, MAJOR_VERSION, 4);
    move_section(writer, out, &writer->pool);
    buffer_append_number(out, writer->flags, 2);
    buffer_append_number(out, writer->this_class, 2);
    buffer_append_number(out, writer->super_class, 2);
    move_section(writer, out, &writer->interfaces);
    move_section(writer, out, &writer->fields);
    move_section(writer, out, &writer->methods);
    buffer_append_number(out, 0, 2);
    if (out->failed)
        return fail_no_memory(error);
    return !writer->too_large || fail(error, ERROR_LIMIT, "a generated class is too large for a class file");
}

/* The slots in a column of opcodes.def, apart from those that depend on operands. */
static int listed_slots(const char *values)
{
    int slots = 0;
    for (; *values; values++)
        slots += *values == '?' ? 0 : (int)kind_slots(*values);
    return slots;
}

static void emit_with_effect(Writer *writer, Opcode opcode, int effect)
{
    buffer_append_number(&writer->code, opcode, 1);
    writer->depth += effect;
    if (writer->depth > writer->max_stack)
        writer->max_stack = writer->depth;
}

void emit(Writer *writer, Opcode opcode)
{
    const OpcodeInfo *info = &opcode_info[opcode];
    emit_with_effect(writer, opcode, listed_slots(info->pushes) - listed_slots(info->pops));
}

/* Typed instructions come in the order int, long, float, double, reference. */
static Opcode typed(Opcode for_int, char kind)
{
    return for_int + (kind_is_reference(kind) ? 4 : kind == 'D' ? 3 : kind == 'F' ? 2 : kind == 'J');
}

void emit_load(Writer *writer, char kind, unsigned local)
{
    writer->too_large |= local > UINT8_MAX;
    emit(writer, typed(OP_ILOAD, kind));
    buffer_append_number(&writer->code, local, 1);
}

void emit_return(Writer *writer, char kind)
{
    emit(writer, kind == 'V' ? OP_RETURN : typed(OP_IRETURN, kind));
}

void emit_parameters(Writer *writer, Text descriptor, unsigned local)
{
    for (Text rest = text_slice(descriptor, 1, descriptor.length); rest.data[0] != ')';) {
        char kind = descriptor_next(&rest).data[0];
        emit_load(writer, kind, local);
        local += kind_slots(kind);
    }
}

void emit_string(Writer *writer, Text text)
{
    emit_with_effect(writer, OP_LDC_W, 1);
    buffer_append_number(&writer->code, add_entry(writer, TAG_STRING, add_utf8(writer, text)), 2);
}

void emit_short(Writer *writer, int16_t value)
{
    emit(writer, OP_SIPUSH);
    buffer_append_number(&writer->code, (uint16_t)value, 2);
}

void emit_class(Writer *writer, Opcode opcode, Text name)
{
    emit_with_effect(writer, opcode, opcode == OP_NEW || opcode == OP_LDC_W);
    buffer_append_number(&writer->code, add_class(writer, name), 2);
}

static void emit_reference(Writer *writer, Opcode opcode, Tag tag, Text owner, Text name, Text descriptor)
{
    uint16_t name_index = add_utf8(writer, name);
    uint16_t pair = add_pair(writer, TAG_NAME_AND_TYPE, name_index, add_utf8(writer, descriptor));
    uint16_t index = add_pair(writer, tag, add_class(writer, owner), pair);

    int pops = opcode != OP_GETSTATIC && opcode != OP_PUTSTATIC && opcode != OP_INVOKESTATIC;
    if (tag != TAG_FIELD)
        pops += take_parameters(&descriptor);
    int value = (int)kind_slots(descriptor.data[0]);
    emit_with_effect(writer, opcode,
                     (opcode == OP_PUTFIELD || opcode == OP_PUTSTATIC ? -value : value) - pops);
    buffer_append_number(&writer->code, index, 2);
    if (opcode == OP_INVOKEINTERFACE)
        buffer_append_number(&writer->code, (uint32_t)pops << 8, 2);
}

void emit_member(Writer *writer, Opcode opcode, Text owner, Text name, Text descriptor)
{
    Tag tag = opcode == OP_INVOKEINTERFACE ? TAG_INTERFACE_METHOD
              : descriptor.data[0] == '('  ? TAG_METHOD
                                           : TAG_FIELD;
    emit_reference(writer, opcode, tag, owner, name, descriptor);
}

void emit_interface_call(Writer *writer, Opcode opcode, Text owner, Text name, Text descriptor)
{
    emit_reference(writer, opcode, TAG_INTERFACE_METHOD, owner, name, descriptor);
}
