/* Class.field and Class.method: one member by its name, and its descriptor where the name is not enough. */
#include "python/objects.h"
#include "loader/describe.h"

typedef struct Search {
    bool fields;
    const Symbol *name; /* NULL when no class has such a member */
    Text descriptor;    /* empty for any */
    Class *owner;       /* of the matches */
    uint32_t position, matches;
    Buffer choices; /* the descriptors that were seen */
} Search;

/* A bridge method matches only by its exact descriptor, or when there is nothing else. */
static void search_class(Search *search, Class *cls, bool bridges)
{
    const ClassDef *def = cls->def;
    for (uint32_t i = 0; i < (search->fields ? def->field_count : def->method_count); i++) {
        const Symbol *descriptor = search->fields ? def->fields[i].descriptor : def->methods[i].descriptor;
        if ((search->fields ? def->fields[i].name : def->methods[i].name) != search->name ||
            (!search->fields && !(def->methods[i].flags & ACC_BRIDGE) == bridges))
            continue;
        buffer_format(&search->choices, "%s%s", search->choices.length ? ", " : "", descriptor->text);
        if (search->descriptor.length && !text_equal(search->descriptor, symbol_text(descriptor)))
            continue;
        search->owner = cls;
        search->position = i;
        search->matches++;
    }
    if (!search->matches && !search->fields && !bridges)
        search_class(search, cls, true);
}

static void search_hierarchy(Search *search, Class *cls)
{
    bool inherited = search->fields || search->name->text[0] != '<';
    search_class(search, cls, false);
    for (Class *ancestor = cls->super; inherited && ancestor && !search->matches; ancestor = ancestor->super)
        search_class(search, ancestor, false);
    for (uint32_t i = cls->all_interface_count; inherited && !search->matches && i-- > 0;)
        search_class(search, cls->all_interfaces[i], false);
}

static void find(Thread *thread, Class *cls, Text name, Search *search)
{
    search->name = symbol_find(thread->vm->symbols, name);
    if (search->name)
        search_hierarchy(search, cls);
    const char *choices = buffer_string(&search->choices);
    if (search->matches > 1) {
        fail(&thread->error, ERROR_VALUE, "~%s.%.*s is overloaded; give one of these descriptors: %s",
             cls->name->text, TEXT_ARGS(name), choices);
    } else if (!search->matches) {
        fail(&thread->error, search->fields ? ERROR_NO_SUCH_FIELD : ERROR_NO_SUCH_METHOD, "~%s.%.*s%s%.*s",
             cls->name->text, TEXT_ARGS(name), search->fields && search->descriptor.length ? ":" : "",
             TEXT_ARGS(search->descriptor));
        error_in_class(thread->error, cls);
        if (*choices)
            error_note(thread->error, "That name has these descriptors: %s", choices);
    }
}

static PyObject *find_member(ClassObject *self, PyObject *args, PyObject *keywords, bool fields)
{
    PyObject *given_name, *given_descriptor = Py_None, *result = NULL;
    Buffer name = {}, descriptor = {};
    Call call;
    if (PyArg_ParseTupleAndKeywords(args, keywords, "U|O", (char *[]){"name", "descriptor", NULL},
                                    &given_name, &given_descriptor) &&
        text_from_py(&name, given_name, "name") &&
        (given_descriptor == Py_None || text_from_py(&descriptor, given_descriptor, "descriptor")) &&
        call_begin(&call, self->loader->owner)) {
        Search search = {.fields = fields, .descriptor = buffer_text(&descriptor)};
        find(call.thread, self->cls, buffer_text(&name), &search);
        buffer_free(&search.choices);
        if (call_leave(&call) && search.owner)
            result = fields ? field_wrap(&search.owner->fields[search.position])
                            : method_wrap(&search.owner->methods[search.position]);
        vm_unpin(call.owner, NULL);
    }
    buffer_free(&name);
    buffer_free(&descriptor);
    return result;
}

PyObject *class_field(ClassObject *self, PyObject *args, PyObject *keywords)
{
    return find_member(self, args, keywords, true);
}

PyObject *class_method(ClassObject *self, PyObject *args, PyObject *keywords)
{
    return find_member(self, args, keywords, false);
}
