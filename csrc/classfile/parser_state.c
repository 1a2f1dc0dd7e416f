#include "classfile/parser_state.h"

bool reject(Parser *p, const char *format, ...)
{
    Buffer message = {};
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&message, format, arguments);
    va_end(arguments);
    if (message.failed)
        fail_no_memory(p->error);
    else
        fail(p->error, ERROR_CLASS_FORMAT, "%s in class file %.*s", buffer_string(&message),
             TEXT_ARGS(p->name));
    buffer_free(&message);
    return false;
}

bool reject_truncated(Parser *p)
{
    return fail(p->error, ERROR_CLASS_FORMAT, "Truncated class file");
}

bool reject_descriptor(Parser *p, const char *what, const char *name, const Symbol *descriptor)
{
    return fail(p->error, ERROR_CLASS_FORMAT, "%s \"%s\" in class %.*s has illegal signature \"%s\"", what,
                name, TEXT_ARGS(p->name), descriptor->text);
}

bool check_new_spelling(Parser *p, Symbol *symbol, Syntax syntax, const char *member)
{
    switch (syntax_check(symbol_text(symbol), syntax, p->dialect)) {
    case SPELLING_LEGAL:
        symbol_add_facts(symbol, p->first_fact << syntax);
        return true;
    case SPELLING_BAD_CLASS_IN_DESCRIPTOR:
        return reject(p, "Class name %s in descriptor",
                      is_jdk_8(p) ? "contains illegal character '.'"
                                  : "is empty or contains illegal character");
    case SPELLING_TOO_MANY_DIMENSIONS:
        return reject(p, "Array type descriptor has more than 255 dimensions");
    default:
        break;
    }
    if (syntax == SYNTAX_CLASS_NAME)
        return reject(p, "Illegal class name \"%s\"", symbol->text);
    if (syntax == SYNTAX_FIELD_NAME || syntax == SYNTAX_METHOD_NAME)
        return fail(p->error, ERROR_CLASS_FORMAT, "Illegal %s name \"%s\" in class %.*s",
                    syntax == SYNTAX_FIELD_NAME ? "field" : "method", symbol->text, TEXT_ARGS(p->name));
    return reject_descriptor(p, syntax == SYNTAX_FIELD_DESCRIPTOR ? "Field" : "Method", member, symbol);
}

bool check_initializer_descriptor(Parser *p, const Symbol *name, const Symbol *descriptor)
{
    bool no_arguments = p->def.major >= VERSION_JAVA_7 && !is_jdk_8(p) && SYMBOL_IS(name, "<clinit>");
    Text ending = p->dialect.feature < 18 ? TEXT(")V") : TEXT("V");
    bool legal =
        no_arguments ? SYMBOL_IS(descriptor, "()V") : text_ends_with(symbol_text(descriptor), ending);
    return legal || reject_descriptor(p, "Method", name->text, descriptor);
}
