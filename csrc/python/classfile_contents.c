#include "python/classfile_contents.h"

#include "classfile/attributes.h"
#include "dex/step.h"
#include "model/descriptor.h"

static void free_def(ClassDef *def)
{
    symbols_free(def->pool->symbols);
    classdef_free(def);
}

Contents *contents_new(ModuleState *state, ClassDef *def, PyObject *source)
{
    Contents *self = PyObject_New(Contents, state->contents_type);
    if (!self) {
        free_def(def);
        return NULL;
    }
    self->def = def;
    self->source = Py_XNewRef(source);
    self->pool = NULL;
    return self;
}

static void contents_dealloc(Contents *self)
{
    free_def(self->def);
    Py_XDECREF(self->source);
    Py_XDECREF(self->pool);
    release_object(self);
}

static ModuleState *state_of(Contents *self)
{
    return PyType_GetModuleState(Py_TYPE(self));
}

/* An entry's number or text; for the other kinds, its value as classdef.h packs it. */
static PyObject *entry_value(const Pool *pool, uint32_t index)
{
    switch (pool_tag(pool, index)) {
    case TAG_UTF8:
        return py_text(symbol_text(pool_utf8(pool, index)));
    case TAG_INTEGER:
        return PyLong_FromLong((int32_t)pool_bits32(pool, index));
    case TAG_LONG:
        return PyLong_FromLongLong((int64_t)pool_bits64(pool, index));
    case TAG_FLOAT:
        return py_float_of_bits(pool_bits32(pool, index));
    case TAG_DOUBLE:
        return py_double_of_bits(pool_bits64(pool, index));
    default:
        return PyLong_FromUnsignedLong(pool_bits32(pool, index));
    }
}

PyObject *contents_pool(Contents *self)
{
    if (self->pool)
        return self->pool;
    const Pool *pool = self->def->pool;
    PyObject *values = PyList_New(0);
    for (uint32_t i = 0; values && i < pool->count; i++)
        if (!py_append(values, entry_value(pool, i)))
            Py_CLEAR(values);
    if (!values)
        return NULL;
    PyObject *decoded = package_call(state_of(self), PACKAGE_DECODE_POOL, "(y#N)", pool->tags,
                                     (Py_ssize_t)pool->count, values);
    /* Another thread may have got here meanwhile, and lent its result. */
    if (decoded && !self->pool)
        self->pool = Py_NewRef(decoded);
    Py_XDECREF(decoded);
    return decoded ? self->pool : NULL;
}

/* A list of (name, bytes). */
static PyObject *raw_attributes(const ClassDef *def, uint32_t offset)
{
    PyObject *list = PyList_New(0);
    for (AttributeWalk walk = attributes_at(def, offset); list && attribute_next(&walk);)
        if (!py_append(list, Py_BuildValue("(Ny#)", py_text(symbol_text(walk.name)), walk.contents.data,
                                           (Py_ssize_t)walk.contents.length)))
            Py_CLEAR(list);
    return list;
}

PyObject *contents_decode(Contents *self, PackageName decoder, const char *place, uint32_t offset)
{
    return package_call(state_of(self), decoder, "(OsN)", self, place, raw_attributes(self->def, offset));
}

/* The default target, and a dict of key to target. */
static PyObject *switch_operands_of(const Code *code, uint32_t offset)
{
    Switch choice = switch_at(code, offset);
    PyObject *cases = PyDict_New();
    for (uint32_t i = 0; cases && i < choice.count; i++)
        if (!py_put(cases, PyLong_FromLong(switch_key(&choice, i)),
                    PyLong_FromLongLong((int64_t)offset + switch_distance(&choice, i))))
            Py_CLEAR(cases);
    return Py_BuildValue("(NL)", cases, (long long)offset + choice.default_distance);
}

/* The Constant that an instruction names, or the bare index if there is none. */
static PyObject *constant_operand(Contents *self, uint32_t index)
{
    return pool_tag(self->def->pool, index) == TAG_NONE ? PyLong_FromUnsignedLong(index)
                                                        : PySequence_GetItem(self->pool, index);
}

static PyObject *operands_of(Contents *self, const Code *code, uint32_t offset)
{
    const uint8_t *at = code->bytes + offset;
    bool wide = *at == OP_WIDE;
    Operands operands = (Operands)opcode_info[at[wide]].operands;
    switch (operands) {
    case OPERANDS_LOCAL:
        return Py_BuildValue("(I)", instruction_local(at));
    case OPERANDS_INCREMENT:
        return Py_BuildValue("(Ii)", instruction_local(at), wide ? (int16_t)load_u2(at + 4) : (int8_t)at[2]);
    case OPERANDS_BYTE:
        return Py_BuildValue("(i)", (int8_t)at[1]);
    case OPERANDS_SHORT:
        return Py_BuildValue("(i)", (int16_t)load_u2(at + 1));
    case OPERANDS_ARRAY_TYPE:
        return newarray_kind(at[1]) ? Py_BuildValue("(s)", primitive_name(newarray_kind(at[1])))
                                    : Py_BuildValue("(i)", at[1]);
    case OPERANDS_BRANCH:
    case OPERANDS_FAR_BRANCH:
        return Py_BuildValue("(L)", (long long)offset + instruction_distance(at));
    case OPERANDS_TABLE:
    case OPERANDS_LOOKUP:
        return switch_operands_of(code, offset);
    case OPERANDS_DIMENSIONS:
    case OPERANDS_INTERFACE_METHOD:
        return Py_BuildValue("(Ni)", constant_operand(self, instruction_pool_index(at)), at[3]);
    default:
        return operands >= OPERANDS_NARROW_CONSTANT
                   ? Py_BuildValue("(N)", constant_operand(self, instruction_pool_index(at)))
                   : PyTuple_New(0);
    }
}

/* Its registers, as "v0", then its constant, its literal or the offset that it leads to. */
static PyObject *dalvik_operands_of(Contents *self, const DexInstruction *instruction, uint32_t offset)
{
    PyObject *list = PyList_New(0);
    for (uint32_t i = 0; list && i < instruction->register_count; i++)
        if (!py_append(list, PyUnicode_FromFormat("v%u", dex_register(instruction, i))))
            Py_CLEAR(list);
    DexFamily family = instruction->family;
    bool leads = family == FAMILY_IF || family == FAMILY_GOTO || instruction->info->layout == LAYOUT_31T;
    bool has_literal = leads || family == FAMILY_CONST || family == FAMILY_COMPUTE_LITERAL;
    if (list && (has_literal || instruction->info->index) &&
        !py_append(list, has_literal ? PyLong_FromLongLong(instruction->literal + (leads ? offset : 0))
                                     : constant_operand(self, instruction->index)))
        Py_CLEAR(list);
    PyObject *operands = list ? PyList_AsTuple(list) : NULL;
    Py_XDECREF(list);
    return operands;
}

/* Whatever cannot be decoded becomes one last instruction, "invalid", that holds the remaining bytes. */
static PyObject *instructions_of(Contents *self, const Code *code)
{
    PyObject *make = contents_pool(self) ? package_name(state_of(self), PACKAGE_INSTRUCTION) : NULL;
    PyObject *list = make ? PyList_New(0) : NULL;
    for (uint32_t offset = 0, length; list && offset < code_end(code); offset += length) {
        const uint8_t *at = code->bytes + (offset << code->is_dex);
        DexInstruction dalvik;
        PyObject *instruction;
        length = code_step(code, offset).length;
        if (code->is_dex && dex_decode(code->bytes, code_end(code), offset, &dalvik)) {
            instruction =
                PyObject_CallFunction(make, "IIsN", offset, *at,
                                      dalvik.family == FAMILY_PAYLOAD ? "payload" : dalvik.info->mnemonic,
                                      dalvik_operands_of(self, &dalvik, offset));
        } else if (length) {
            unsigned opcode = at[*at == OP_WIDE];
            instruction = PyObject_CallFunction(make, "IIsN", offset, opcode, opcode_info[opcode].mnemonic,
                                                operands_of(self, code, offset));
        } else {
            length = code_end(code) - offset;
            instruction = PyObject_CallFunction(make, "IIs(y#)", offset, *at, "invalid", at,
                                                (Py_ssize_t)length << code->is_dex);
        }
        if (!py_append(list, instruction))
            Py_CLEAR(list);
    }
    return list;
}

PyObject *contents_code(Contents *self, const MethodDef *method)
{
    if (!method->code)
        Py_RETURN_NONE;
    Code code = code_of(self->def, method);
    PyObject *instructions = instructions_of(self, &code);
    if (!instructions)
        return NULL;
    return package_call(state_of(self), PACKAGE_DECODE_CODE, "(OIINy#N)", self, code.max_stack,
                        code.max_locals, instructions, code.handlers, (Py_ssize_t)code.handler_count * 8,
                        raw_attributes(self->def, code.attributes));
}

static PyObject *get_pool(Contents *self, void *)
{
    return Py_XNewRef(contents_pool(self));
}

static PyObject *get_label(Contents *self, void *)
{
    return self->source ? Py_NewRef(self->source) : py_class_name(symbol_text(self->def->name));
}

static const PyGetSetDef contents_getters[] = {
    {"pool", (getter)get_pool, NULL, "The constants by index, with None in the gaps.", NULL},
    {"label", (getter)get_label, NULL, "The file's name, or else the class's.", NULL},
    {},
};

static const PyType_Slot contents_slots[] = {
    {Py_tp_dealloc, contents_dealloc},
    {Py_tp_getset, (void *)contents_getters},
    {},
};

const PyType_Spec contents_spec = {"classloader._core._Contents", sizeof(Contents), 0, SEALED_TYPE_FLAGS,
                                   (PyType_Slot *)contents_slots};
