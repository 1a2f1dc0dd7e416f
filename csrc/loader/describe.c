#include "loader/describe.h"

#include "model/descriptor.h"
#include "source/source.h"

void describe_request(Buffer *out, Text request)
{
    char *room = buffer_extend(out, request.length);
    for (size_t i = 0; room && i < request.length; i++)
        room[i] = exchange_separator(request.data[i]);
}

void describe_module(Buffer *out, const Class *cls)
{
    if (cls->package->module)
        buffer_format(out, "module %s", cls->package->module->name);
    else
        buffer_format(out, "unnamed module @0x%x", cls->loader->id);
}

static void describe_home(Buffer *out, const Class *cls, bool with_parent)
{
    const Module *module = cls->package->module;
    buffer_format(out, "in %s%s of loader %s", module ? "module " : "unnamed module",
                  module ? module->name : "", cls->loader->label);
    if (with_parent && cls->loader->role == ROLE_CUSTOM)
        buffer_format(out, ", parent loader %s", cls->loader->parent->label);
}

void describe_place(Buffer *out, const Class *cls, bool with_parent)
{
    buffer_format(out, "~%s is ", cls->name->text);
    describe_home(out, cls, with_parent);
}

void describe_places(Buffer *out, const Class *a, const Class *b)
{
    if (a->loader == b->loader && a->package->module == b->package->module) {
        buffer_format(out, "(~%s and ~%s are ", a->name->text, b->name->text);
        describe_home(out, b, false);
    } else {
        buffer_append(out, TEXT("("));
        describe_place(out, a, false);
        buffer_append(out, TEXT("; "));
        describe_place(out, b, false);
    }
    buffer_append(out, TEXT(")"));
}

void describe_member(Buffer *out, const VM *vm, const Class *owner, const Symbol *name,
                     const Symbol *descriptor)
{
    if (vm->feature <= 8) {
        buffer_format(out, "~%s%s%s%s", owner ? owner->name->text : "", owner ? "." : "", name->text,
                      descriptor->text);
        return;
    }
    buffer_append(out, TEXT("'"));
    describe_method(out, owner ? owner->name : NULL, name, descriptor);
    buffer_append(out, TEXT("'"));
}

void describe_dex_search(Buffer *out, const Class *cls, const char *supers)
{
    buffer_format(out, cls->component ? "in class %s or its %s" : "in class L%s; or its %s", cls->name->text,
                  supers);
    if (cls->source)
        buffer_format(out, " (declaration of '~%s' appears in %s)", cls->name->text, cls->source->name);
}

bool fail_with(Thread *thread, ErrorKind kind, Buffer *message)
{
    if (message->failed)
        fail_no_memory(&thread->error);
    else
        fail(&thread->error, kind, "%s", buffer_string(message));
    buffer_free(message);
    return false;
}

void error_in_class(Error *error, const Class *cls)
{
    error_detail(error, DETAIL_CLASS, "%s", cls->name->text);
    if (!error->details[DETAIL_CLASS] || strcmp(error->details[DETAIL_CLASS], cls->name->text) != 0)
        return;
    error_detail(error, DETAIL_LOADER, "%s", cls->loader->name);
    if (cls->source)
        error_detail(error, DETAIL_SOURCE, "%s", cls->source->name);
}

void error_about(Error *error, const Class *target)
{
    error_detail(error, DETAIL_TARGET, "%s", target->name->text);
    if (target->source)
        error_note(error, "~%s was loaded from %s by loader %s", target->name->text, target->source->name,
                   target->loader->name);
}

void error_missing(Error *error, const Loader *loader, Text name)
{
    error_detail(error, DETAIL_TARGET, "%.*s", TEXT_ARGS(name));
    error_missed_in(error, loader->id);
}
