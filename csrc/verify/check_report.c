/* The type checker's messages, in HotSpot's words and layout. */
#include "verify/checker.h"

static void describe(const Verifier *v, Buffer *out, VType type)
{
    static const char *const rest[] = {"top",        "long",    "double",         "long_2nd",
                                       "double_2nd", "nothing", "reference type", "category1 type"};
    if (type == VT_NULL)
        buffer_append(out, TEXT("null"));
    else if (type_is_initialized(type))
        buffer_format(out, "'%s'", verifier_symbol(v, type)->text);
    else if (type == VT_UNINITIALIZED_THIS)
        buffer_append(out, TEXT("uninitializedThis"));
    else if (type_is_uninitialized(type))
        buffer_format(out, "uninitialized %u", type - VT_UNINITIALIZED);
    else
        buffer_append(out, text_of(type >= VT_TOP   ? rest[type - VT_TOP]
                                   : type == VT_INT ? "integer"
                                                    : "float"));
}

static void describe_evidence(const Verifier *v, Buffer *out, Evidence evidence, const char *frame)
{
    if (evidence.origin == FROM_SIGNATURE && evidence.type == VT_INT && evidence.index != 'I')
        buffer_append(out, text_of(primitive_name((char)evidence.index)));
    else
        describe(v, out, evidence.type);
    if (evidence.origin == FROM_LOCAL || evidence.origin == FROM_STACK)
        buffer_format(out, " (%s, %s[%zu])", frame, evidence.origin == FROM_LOCAL ? "locals" : "stack",
                      evidence.index);
    else if (evidence.origin == FROM_POOL)
        buffer_format(out, " (constant pool %zu)", evidence.index);
    else if (evidence.origin == FROM_SIGNATURE)
        buffer_append(out, TEXT(" (from method signature)"));
}

static void describe_slots(const Verifier *v, Buffer *out, const char *title, const VType *slots,
                           size_t count)
{
    enum { LONGEST_MESSAGE = 1 << 16 };
    buffer_format(out, "\n    %s: {", title);
    size_t shown = 0;
    for (; shown < count && out->length < LONGEST_MESSAGE; shown++) {
        buffer_append(out, text_of(shown ? ", " : " "));
        describe(v, out, slots[shown]);
    }
    buffer_append(out, text_of(shown < count ? " ... }" : " }"));
}

static void describe_frame(const Verifier *v, Buffer *out, const char *title, const Frame *frame)
{
    buffer_format(out, "\n  %s:\n    bci: @%u\n    flags: {%s }", title, frame->offset,
                  frame->this_uninitialized ? " flagThisUninit" : "");
    describe_slots(v, out, "locals", frame->locals, frame->local_count);
    describe_slots(v, out, "stack", frame->stack, frame->stack_count);
}

/* HotSpot has names for the opcodes that it uses internally, and shows them when a class file has one. */
static Text mnemonic_of(const Verifier *v, unsigned opcode)
{
    const char *name =
        "breakpoint fast_agetfield fast_bgetfield fast_cgetfield fast_dgetfield fast_fgetfield "
        "fast_igetfield fast_lgetfield fast_sgetfield fast_aputfield fast_bputfield fast_zputfield "
        "fast_cputfield fast_dputfield fast_fputfield fast_iputfield fast_lputfield fast_sputfield "
        "fast_aload_0 fast_iaccess_0 fast_aaccess_0 fast_faccess_0 fast_iload fast_iload2 "
        "fast_icaload fast_invokevfinal fast_linearswitch fast_binaryswitch fast_aldc fast_aldc_w "
        "return_register_finalizer invokehandle nofast_getfield nofast_putfield nofast_aload_0 nofast_iload ";
    unsigned last = last_private_opcode(v);
    if (opcode < OPCODE_COUNT)
        return text_of(opcode_info[opcode].mnemonic);
    if (opcode >= last)
        return text_of(opcode == last ? "_shouldnotreachhere" : "<illegal>");
    for (unsigned i = OPCODE_COUNT; i < opcode; i++)
        name += strcspn(name, " ") + 1;
    return (Text){name, strcspn(name, " ")};
}

static void describe_fault(const Checker *c, Buffer *out, const Fault *fault)
{
    const Verifier *v = c->v;
    Text mnemonic =
        fault->offset < v->code.length ? mnemonic_of(v, v->code.bytes[fault->offset]) : TEXT("<invalid>");
    buffer_format(out, "\nException Details:\n  Location:\n    %s.%s%s @%u: %.*s\n  Reason:\n    ",
                  v->def->name->text, v->method->name->text, v->method->descriptor->text, fault->offset,
                  TEXT_ARGS(mnemonic));
    if (fault->reason) {
        buffer_append(out, text_of(fault->reason));
    } else {
        buffer_append(out, text_of(fault->wanted.origin ? "Type " : "Invalid type: "));
        describe_evidence(v, out, fault->found, "current frame");
        if (fault->wanted.origin) {
            buffer_append(out, TEXT(" is not assignable to "));
            describe_evidence(v, out, fault->wanted, "stack map");
        }
    }
    if (fault->current) {
        Frame before = *fault->current;
        /* What the instruction has popped is put back. */
        if (before.stack == c->stack)
            before.stack_count = (size_t)(c->top_before - c->stack);
        describe_frame(v, out, "Current Frame", &before);
    }
    if (fault->declared)
        describe_frame(v, out, "Stackmap Frame", fault->declared);
}

/* NULL unless it is a class or an array. */
static const Symbol *name_in(const Verifier *v, Evidence evidence)
{
    bool named = evidence.origin && evidence.type != VT_NULL && type_is_initialized(evidence.type);
    return named ? verifier_symbol(v, evidence.type) : NULL;
}

static bool vreject(Checker *c, const Fault *fault, const char *format, va_list arguments)
{
    Verifier *v = c->v;
    if (!verifier_reports(v))
        return false;
    Buffer message = {};
    buffer_vformat(&message, format, arguments);
    describe_fault(c, &message, fault);
    verifier_fail(v, ERROR_VERIFY, fault->offset, &message);
    return verifier_blame(v, name_in(v, fault->found), name_in(v, fault->wanted));
}

bool check_fail(Checker *c, const Fault *fault, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vreject(c, fault, format, arguments);
    va_end(arguments);
    return false;
}

bool reject_code(Checker *c, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vreject(c, &(Fault){.offset = c->v->offset, .reason = "Error exists in the bytecode"}, format, arguments);
    va_end(arguments);
    return false;
}

bool reject_type(Checker *c, Evidence found, Evidence wanted, const char *format, ...)
{
    Frame frame = current_frame(c);
    bool in_frame = found.origin == FROM_LOCAL || found.origin == FROM_STACK;
    va_list arguments;
    va_start(arguments, format);
    vreject(c, &(Fault){c->v->offset, NULL, found, wanted, in_frame ? &frame : NULL, NULL}, format,
            arguments);
    va_end(arguments);
    return false;
}

static bool reject_index(Checker *c, const char *table, uint32_t index, const char *message)
{
    Buffer reason = {};
    buffer_format(&reason, "%s index %u is invalid", table, index);
    check_fail(c, &(Fault){.offset = c->v->offset, .reason = buffer_string(&reason)}, "%s", message);
    buffer_free(&reason);
    return false;
}

bool reject_constant(Checker *c, uint32_t index)
{
    Buffer message = {};
    buffer_format(&message, "Illegal %s %u in class ~%s",
                  index && index < c->v->pool.count ? "type at constant pool entry" : "constant pool index",
                  index, c->v->def->name->text);
    reject_index(c, "Constant pool", index, buffer_string(&message));
    buffer_free(&message);
    return false;
}

bool reject_local(Checker *c, uint32_t index, const char *message)
{
    return reject_index(c, "Local", index, message);
}

bool reject_stack_size(Checker *c, bool overflow)
{
    Frame frame = current_frame(c);
    Fault fault = {.offset = c->v->offset, .current = &frame};
    fault.reason = overflow ? "Exceeded max stack size." : "Attempt to pop empty stack.";
    return check_fail(c, &fault, "Operand stack %s", overflow ? "overflow" : "underflow");
}

bool reject_format(Checker *c, const char *format, ...)
{
    Verifier *v = c->v;
    Buffer message = {};
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&message, format, arguments);
    va_end(arguments);
    if (v->vm->feature <= 8) {
        buffer_format(&message, " in method ~%s.%s%s", v->def->name->text, v->method->name->text,
                      v->method->descriptor->text);
    } else {
        buffer_append(&message, TEXT(" in method '"));
        describe_method(&message, v->def->name, v->method->name, v->method->descriptor);
        buffer_append(&message, TEXT("'"));
    }
    return verifier_fail(v, ERROR_CLASS_FORMAT, v->offset, &message);
}
