#include "python/dex_decode.h"

#include "dex/instruction.h"

PyObject *py_dex_type(const DexFile *file, uint32_t index)
{
    if (index == DEX_NO_INDEX)
        Py_RETURN_NONE;
    Text descriptor = dex_type(file, index);
    return py_class_name(*descriptor.data == 'L' ? text_slice(descriptor, 1, descriptor.length - 1)
                                                 : descriptor);
}

PyObject *py_dex_proto(const DexFile *file, uint32_t index)
{
    Buffer descriptor = {};
    dex_append_proto(file, index, &descriptor);
    return py_take_text(&descriptor);
}

static PyObject *member_ref(DexDecoder decoder, bool method, uint32_t index)
{
    const DexFile *file = decoder.file;
    DexMemberId id = dex_member_id(file, method ? file->methods : file->fields, index);
    return package_call(decoder.state, PACKAGE_MEMBER_REF, "(NNN)", py_dex_type(file, id.owner),
                        py_text(dex_string(file, id.name)),
                        method ? py_dex_proto(file, id.type) : py_text(dex_type(file, id.type)));
}

static PyObject *method_handle(DexDecoder decoder, uint32_t index)
{
    static const char *const kinds[] = {"putStatic",        "getStatic",     "putField",
                                        "getField",         "invokeStatic",  "invokeVirtual",
                                        "newInvokeSpecial", "invokeSpecial", "invokeInterface"};
    DexHandle handle = dex_method_handle(decoder.file, index);
    return package_call(decoder.state, PACKAGE_METHOD_HANDLE, "(sN)", kinds[handle.kind],
                        member_ref(decoder, handle.kind > DEX_HANDLE_INSTANCE_GET, handle.member));
}

static PyObject *array(DexDecoder decoder, Cursor *cursor, uint32_t count)
{
    PyObject *list = PyList_New(0);
    for (; list && count; count--)
        if (!py_append(list, py_dex_value(decoder, cursor)))
            Py_CLEAR(list);
    return list;
}

static PyObject *annotation(DexDecoder decoder, Cursor *cursor, DexValue value)
{
    PyObject *elements = PyDict_New();
    for (uint32_t i = 0; elements && i < value.count; i++) {
        PyObject *name = py_text(dex_string(decoder.file, dex_uleb(cursor)));
        if (!py_put(elements, name, name ? py_dex_value(decoder, cursor) : NULL))
            Py_CLEAR(elements);
    }
    return elements ? package_call(decoder.state, PACKAGE_ANNOTATION, "(NNO)",
                                   py_dex_type(decoder.file, (uint32_t)value.bits), elements,
                                   decoder.invisible ? Py_False : Py_True)
                    : NULL;
}

PyObject *py_dex_value(DexDecoder decoder, Cursor *cursor)
{
    const DexFile *file = decoder.file;
    DexValue value = dex_value(cursor);
    uint32_t index = (uint32_t)value.bits;
    switch (value.kind) {
    case DEX_VALUE_CHAR:
        return PyUnicode_FromOrdinal((int)index);
    case DEX_VALUE_FLOAT:
        return py_float_of_bits(index);
    case DEX_VALUE_DOUBLE:
        return py_double_of_bits(value.bits);
    case DEX_VALUE_METHOD_TYPE:
        return py_dex_proto(file, index);
    case DEX_VALUE_METHOD_HANDLE:
        return method_handle(decoder, index);
    case DEX_VALUE_STRING:
        return py_text(dex_string(file, index));
    case DEX_VALUE_TYPE:
        return package_call(decoder.state, PACKAGE_CLASS_VALUE, "(N)", py_text(dex_type(file, index)));
    case DEX_VALUE_FIELD:
    case DEX_VALUE_METHOD:
        return member_ref(decoder, value.kind == DEX_VALUE_METHOD, index);
    case DEX_VALUE_ENUM:
        return package_call(decoder.state, PACKAGE_ENUM_VALUE, "(NN)",
                            py_dex_type(file, dex_field_id(file, index).owner),
                            py_text(dex_string(file, dex_field_id(file, index).name)));
    case DEX_VALUE_ARRAY:
        return array(decoder, cursor, value.count);
    case DEX_VALUE_ANNOTATION:
        return annotation(decoder, cursor, value);
    case DEX_VALUE_NULL:
        Py_RETURN_NONE;
    case DEX_VALUE_BOOLEAN:
        return PyBool_FromLong(index);
    default:
        return PyLong_FromLongLong((int64_t)value.bits);
    }
}

PyObject *py_dex_annotations(DexDecoder decoder, DexList set)
{
    PyObject *list = PyList_New(0);
    for (uint32_t i = 0; list && i < set.count; i++) {
        Cursor cursor = dex_cursor(decoder.file, dex_list_offset(set, i));
        decoder.invisible = cursor_u1(&cursor) != DEX_VISIBILITY_RUNTIME;
        if (!py_append(list, annotation(decoder, &cursor, dex_annotation(&cursor))))
            Py_CLEAR(list);
    }
    return list;
}

/* None when the index is out of range, which only verification refuses. */
static PyObject *indexed_value(DexDecoder decoder, DexIndex kind, uint32_t index)
{
    const DexFile *file = decoder.file;
    const DexTable tables[] = {{},
                               file->strings,
                               file->types,
                               file->fields,
                               file->methods,
                               file->call_sites,
                               file->method_handles,
                               file->protos};
    if (index >= tables[kind].count)
        Py_RETURN_NONE;
    switch (kind) {
    case INDEX_STRING:
        return py_text(dex_string(file, index));
    case INDEX_TYPE:
        return py_dex_type(file, index);
    case INDEX_PROTO:
        return py_dex_proto(file, index);
    case INDEX_METHOD_HANDLE:
        return method_handle(decoder, index);
    case INDEX_CALL_SITE: {
        Cursor cursor = dex_cursor(file, dex_call_site(file, index));
        return array(decoder, &cursor, dex_uleb(&cursor));
    }
    default:
        return member_ref(decoder, kind == INDEX_METHOD, index);
    }
}

static PyObject *constant(DexDecoder decoder, DexIndex kind, uint32_t index)
{
    static const char *const kinds[] = {NULL,        "String",   "Class",        "Fieldref",
                                        "Methodref", "CallSite", "MethodHandle", "MethodType"};
    return package_call(decoder.state, PACKAGE_CONSTANT, "(IsN)", index, kinds[kind],
                        indexed_value(decoder, kind, index));
}

/* A switch's targets by key, or an array's bytes; None when the payload is not there. */
static PyObject *payload_of(DexCode code, uint32_t offset, const DexInstruction *user)
{
    Payload payload;
    if (!dex_payload(code.instructions, code.units, offset, user, &payload))
        Py_RETURN_NONE;
    if (payload.kind == PAYLOAD_ARRAY)
        return PyBytes_FromStringAndSize((const char *)payload.data,
                                         (Py_ssize_t)payload.count * payload.width);
    PyObject *targets = PyDict_New();
    for (uint32_t i = 0; targets && i < payload.count; i++)
        if (!py_put(targets, PyLong_FromLong(payload_key(&payload, i)),
                    PyLong_FromLongLong((int64_t)offset + payload_distance(&payload, i))))
            Py_CLEAR(targets);
    return targets;
}

static bool append_operands(DexDecoder decoder, DexCode code, uint32_t offset, const DexInstruction *at,
                            PyObject *list)
{
    for (uint32_t i = 0; i < at->register_count; i++)
        if (!py_append(list, PyUnicode_FromFormat("v%u", dex_register(at, i))))
            return false;
    switch (at->family) {
    case FAMILY_CONST:
    case FAMILY_COMPUTE_LITERAL:
        return py_append(list, PyLong_FromLongLong(at->literal));
    case FAMILY_GOTO:
    case FAMILY_IF:
        return py_append(list, PyLong_FromLongLong(offset + at->literal));
    case FAMILY_SWITCH:
    case FAMILY_FILL:
        return py_append(list, payload_of(code, offset, at));
    default:
        return (!at->info->index || py_append(list, constant(decoder, at->info->index, at->index))) &&
               ((at->info->layout != LAYOUT_45CC && at->info->layout != LAYOUT_4RCC) ||
                py_append(list, constant(decoder, INDEX_PROTO, at->proto)));
    }
}

PyObject *py_dex_instructions(DexDecoder decoder, DexCode code)
{
    static const char *const payloads[] = {NULL, "packed-switch-data", "sparse-switch-data", "array-data"};
    PyObject *list = PyList_New(0);
    for (uint32_t offset = 0; list && offset < code.units;) {
        DexInstruction at;
        const uint8_t *unit = code.instructions + 2 * (size_t)offset;
        bool valid = dex_decode(code.instructions, code.units, offset, &at);
        const char *mnemonic = !valid                        ? "invalid"
                               : at.family == FAMILY_PAYLOAD ? payloads[unit[1]]
                                                             : at.info->mnemonic;
        PyObject *operands = PyList_New(0);
        if (!operands || (valid && !append_operands(decoder, code, offset, &at, operands)) ||
            !py_append(list, package_call(decoder.state, PACKAGE_INSTRUCTION, "(IisN)", offset, *unit,
                                          mnemonic, PyList_AsTuple(operands))))
            Py_CLEAR(list);
        Py_XDECREF(operands);
        offset += valid ? at.length : 1;
    }
    return list;
}

PyObject *py_dex_handlers(DexDecoder decoder, DexCode code)
{
    PyObject *list = PyList_New(0);
    for (uint32_t i = 0; i < code.try_count; i++)
        for (DexTry item = dex_try(decoder.file, &code, i); list && dex_next_handler(&item);)
            if (!py_append(list, package_call(decoder.state, PACKAGE_HANDLER, "(IIIN)", item.start, item.end,
                                              item.address, py_dex_type(decoder.file, item.type))))
                Py_CLEAR(list);
    return list;
}

PyObject *py_dex_lines(DexDecoder decoder, DexCode code)
{
    PyObject *list = PyList_New(0);
    for (DexLines lines = dex_lines(decoder.file, code.debug_info); list && dex_next_line(&lines);)
        if (!py_append(list, package_call(decoder.state, PACKAGE_LINE, "(II)", lines.address, lines.line)))
            Py_CLEAR(list);
    return list;
}
