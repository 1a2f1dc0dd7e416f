#include "loader/supertypes.h"

#include "loader/access.h"
#include "loader/describe.h"
#include "loader/loader.h"
#include "loader/thread.h"
#include "model/descriptor.h"

/* A class whose supertypes a thread is loading. */
typedef struct Load {
    struct Load *outer;
    const Class *draft;
    uint32_t depth;
    uint32_t height; /* once the supertype has met a limit: the least that its own height can be */
} Load;

/* Going past the limit proves many classes too deep at once, where stopping at it would prove one. */
enum { MAX_LOAD_DEPTH = MAX_HIERARCHY_HEIGHT + MAX_HIERARCHY_HEIGHT / 2 };

bool check_not_circular(Thread *thread, const Loader *loader, const Symbol *name)
{
    for (const Load *load = name->deriving ? thread->loads : NULL; load; load = load->outer)
        if (load->draft->name == name && load->draft->loader == loader)
            return fail(&thread->error, ERROR_CLASS_CIRCULARITY, "%s", name->text);
    return true;
}

const Class *class_awaiting_supertype(const Thread *thread)
{
    return thread->loads ? thread->loads->draft : NULL;
}

bool is_awaiting_supertype(const Thread *thread, Text name)
{
    const Symbol *symbol = symbol_find(thread->vm->symbols, name);
    const Load *load = symbol && symbol->deriving ? thread->loads : NULL;
    while (load && load->draft->name != symbol)
        load = load->outer;
    return load;
}

static bool fail_too_deep(Thread *thread, const Class *draft, uint32_t height)
{
    thread->upsets++;
    if (thread->loads)
        thread->loads->height = height;
    return fail(&thread->error, ERROR_LIMIT, "~%s is in a chain of more than %d supertypes",
                draft->name->text, MAX_HIERARCHY_HEIGHT);
}

static void *loader_token(const Loader *loader)
{
    return (void *)((uintptr_t)loader->id + 1); // NOLINT(performance-no-int-to-ptr)
}

/* Spares other subclasses the same walk, until the host's call ends. Any other failure is tried again. */
static void remember_too_deep(Thread *thread, const Load *load, const Symbol *name)
{
    if (load->outer)
        load->outer->height = load->height + 1;
    if (load->height > MAX_HIERARCHY_HEIGHT)
        table_put(&thread->too_deep, name, loader_token(load->draft->loader));
}

static Class *load_supertype(Thread *thread, const Class *draft, Symbol *name, const char *relation)
{
    if (!check_not_circular(thread, draft->loader, draft->name))
        return NULL;
    Class *supertype = loader_recorded(draft->loader, name);
    if (supertype)
        return supertype;
    Load load = {thread->loads, draft, thread->loads ? thread->loads->depth + 1 : 1, 0};
    bool known = table_get(&thread->too_deep, name) == loader_token(draft->loader);
    if (known || load.depth > MAX_LOAD_DEPTH) {
        fail_too_deep(thread, draft, known ? MAX_HIERARCHY_HEIGHT + 1 : 1);
        return NULL;
    }
    thread->loads = &load;
    draft->name->deriving += draft->name->deriving < UINT8_MAX;
    Trigger outer = trigger_push(thread, relation, draft->name);
    supertype = loader_load_for(thread, draft, name);
    thread->trigger = outer;
    thread->loads = load.outer;
    draft->name->deriving -= draft->name->deriving < UINT8_MAX;
    if (!supertype && thread->error->kind == ERROR_LIMIT)
        remember_too_deep(thread, &load, name);
    if (!supertype && !thread->error->details[DETAIL_CLASS] && !thread->error->foreign)
        error_note(thread->error, "~%s is needed as a %s ~%s", name->text, relation, draft->name->text);
    return supertype && thread_pace(thread, supertype->def->file_size) ? supertype : NULL;
}

/* Fails with a message about `draft` and a supertype, which `format` takes in that order. */
static bool refuse(Thread *thread, ErrorKind kind, const char *format, const Class *draft,
                   const Class *supertype)
{
    fail(&thread->error, kind, format, draft->name->text, supertype->name->text);
    error_about(thread->error, supertype);
    return false;
}

/* As `refuse`, for ART's messages that name the supertype first. */
static bool refuse_supertype(Thread *thread, ErrorKind kind, const char *format, const Class *draft,
                             const Class *supertype)
{
    fail(&thread->error, kind, format, supertype->name->text, draft->name->text);
    error_about(thread->error, supertype);
    return false;
}

static bool fail_not_an_interface(Thread *thread, const Class *draft, const Class *supertype)
{
    if (class_is_dex(draft))
        return refuse(thread, ERROR_INCOMPATIBLE_CLASS_CHANGE, "Class ~%s implements non-interface class ~%s",
                      draft, supertype);
    if (thread->vm->feature <= 8)
        return refuse(thread, ERROR_INCOMPATIBLE_CLASS_CHANGE, "Implementing class", draft, supertype);
    Buffer message = {};
    buffer_format(&message, "class ~%s can not implement ~%s, because it is not an interface (",
                  draft->name->text, supertype->name->text);
    describe_place(&message, supertype, false);
    buffer_append(&message, TEXT(")"));
    fail_with(thread, ERROR_INCOMPATIBLE_CLASS_CHANGE, &message);
    error_about(thread->error, supertype);
    return false;
}

bool load_interfaces(Thread *thread, Class *draft)
{
    for (uint32_t i = 0; i < draft->interface_count; i++) {
        Class *interface =
            load_supertype(thread, draft, draft->def->interfaces.items[i], "superinterface of");
        if (!interface)
            return false;
        if (!class_is_interface(interface))
            return fail_not_an_interface(thread, draft, interface);
        draft->interfaces[i] = interface;
    }
    return true;
}

bool load_superclass(Thread *thread, Class *draft)
{
    if (!draft->def->super_name)
        return true;
    draft->super = load_supertype(thread, draft, draft->def->super_name, "superclass of");
    if (!draft->super)
        return false;
    if (class_is_dex(draft) && class_is_interface(draft->super))
        return refuse_supertype(thread, ERROR_INCOMPATIBLE_CLASS_CHANGE,
                                "Superclass ~%s of ~%s is an interface", draft, draft->super);
    if (class_is_dex(draft) && SYMBOL_IS(draft->super->name, "java/lang/ref/Reference"))
        return refuse(thread, ERROR_LINKAGE, "Class ~%s attempts to subclass ~%s, which is not allowed",
                      draft, draft->super);
    return !class_is_interface(draft->super) ||
           refuse(thread, ERROR_INCOMPATIBLE_CLASS_CHANGE, "class ~%s has interface ~%s as super class",
                  draft, draft->super);
}

typedef enum Permission { PERMITTED, OTHER_MODULE, OTHER_PACKAGE, NOT_LISTED } Permission;

static Permission permission_of(const Class *draft, const Class *sealed)
{
    if (draft->loader != sealed->loader || draft->package->module != sealed->package->module)
        return OTHER_MODULE;
    if (!(draft->flags & ACC_PUBLIC) && draft->package != sealed->package)
        return OTHER_PACKAGE;
    for (uint32_t i = 0; i < sealed->def->permitted_subclasses.count; i++)
        if (sealed->def->permitted_subclasses.items[i] == draft->name)
            return PERMITTED;
    return NOT_LISTED;
}

static void describe_sealing_side(Buffer *out, Permission permission, const Class *cls)
{
    const Module *module = cls->package->module;
    if (permission == OTHER_MODULE)
        buffer_format(out, "~%s is in module '%s' with loader %s", cls->name->text,
                      module ? module->name : "unnamed module", cls->loader->label);
    else
        buffer_format(out, "~%s is in package '~%s' with classloader %s", cls->name->text,
                      cls->package->name->length ? cls->package->name->text : "unnamed", cls->loader->label);
}

static bool fail_permission(Thread *thread, Permission permission, const Class *draft, const Class *sealed)
{
    if (permission == NOT_LISTED)
        return refuse(thread, ERROR_INCOMPATIBLE_CLASS_CHANGE,
                      "Failed listed permitted subclass check: class ~%s is not a permitted subclass of ~%s",
                      draft, sealed);
    Buffer message = {};
    buffer_append(&message, permission == OTHER_MODULE
                                ? TEXT("Failed same module check: subclass ")
                                : TEXT("Failed same package check: non-public subclass "));
    describe_sealing_side(&message, permission, draft);
    buffer_append(&message, TEXT(", and sealed class "));
    describe_sealing_side(&message, permission, sealed);
    fail_with(thread, ERROR_INCOMPATIBLE_CLASS_CHANGE, &message);
    error_about(thread->error, sealed);
    return false;
}

static bool check_sealed(Thread *thread, const Class *draft, const Class *supertype)
{
    Permission permission =
        supertype->def->sealed && !class_is_dex(draft) ? permission_of(draft, supertype) : PERMITTED;
    if (permission == PERMITTED)
        return true;
    if (thread->vm->feature >= 25)
        return fail_permission(thread, permission, draft, supertype);
    const char *format = !class_is_interface(supertype) ? "class ~%s cannot inherit from sealed class ~%s"
                         : class_is_interface(draft)    ? "class ~%s cannot extend sealed interface ~%s"
                                                        : "class ~%s cannot implement sealed interface ~%s";
    return refuse(thread, ERROR_INCOMPATIBLE_CLASS_CHANGE, format, draft, supertype);
}

static bool check_accessible(Thread *thread, const Class *draft, const Class *supertype)
{
    Access access = class_access(draft, supertype);
    if (access == ACCESS_ALLOWED)
        return true;
    bool interface = class_is_interface(supertype), modern = thread->vm->feature > 8;
    if (class_is_dex(draft))
        return refuse_supertype(thread, ERROR_ILLEGAL_ACCESS,
                                interface ? "Interface ~%s implemented by class ~%s is inaccessible"
                                          : "Class ~%s extended by class ~%s is inaccessible",
                                draft, supertype);
    Buffer message = {};
    if (access == ACCESS_NOT_PUBLIC) {
        buffer_format(&message, "class ~%s cannot access its %s%s ~%s%s", draft->name->text,
                      modern && !interface && (supertype->flags & ACC_ABSTRACT) ? "abstract " : "",
                      interface ? "superinterface" : "superclass", supertype->name->text, modern ? " " : "");
        if (modern)
            describe_places(&message, draft, supertype);
    } else {
        buffer_format(&message, "%s check failed: ", interface ? "superinterface" : "superclass access");
        describe_module_refusal(&message, access, draft, supertype);
    }
    fail_with(thread, ERROR_ILLEGAL_ACCESS, &message);
    error_about(thread->error, supertype);
    return false;
}

static bool check_not_final(Thread *thread, const Class *draft)
{
    if (!(draft->super->flags & ACC_FINAL))
        return true;
    if (class_is_dex(draft))
        return refuse_supertype(thread, ERROR_VERIFY, "Superclass ~%s of ~%s is declared final", draft,
                                draft->super);
    if (thread->vm->feature <= 8)
        return refuse(thread, ERROR_VERIFY, "Cannot inherit from final class", draft, draft->super);
    return refuse(thread, ERROR_INCOMPATIBLE_CLASS_CHANGE, "class ~%s cannot inherit from final class ~%s",
                  draft, draft->super);
}

static void fail_dex_override(Thread *thread, const Class *draft, const MethodDef *def, const Class *ancestor)
{
    Buffer message = {};
    buffer_append(&message, TEXT("Method "));
    describe_method(&message, draft->name, def->name, def->descriptor);
    buffer_format(&message, " overrides final method in class L%s;", ancestor->name->text);
    fail_with(thread, ERROR_LINKAGE, &message);
}

static bool check_final_override(Thread *thread, const Class *draft, const MethodDef *def)
{
    thread->vm->steps += draft->super ? draft->super->depth : 0;
    for (Class *ancestor = draft->super; ancestor; ancestor = ancestor->super) {
        const Method *method =
            ancestor->has_final_methods ? class_declared_method(ancestor, def->name, def->descriptor) : NULL;
        unsigned flags = method ? method->def->flags : 0;
        if (!(flags & ACC_FINAL) || (flags & (ACC_PRIVATE | ACC_STATIC)) ||
            (!(flags & (ACC_PUBLIC | ACC_PROTECTED)) && ancestor->package != draft->package))
            continue;
        if (class_is_dex(draft))
            fail_dex_override(thread, draft, def, ancestor);
        else if (thread->vm->feature <= 8)
            fail(&thread->error, ERROR_VERIFY, "class ~%s overrides final method %s.%s", draft->name->text,
                 def->name->text, def->descriptor->text);
        else
            fail(&thread->error, ERROR_INCOMPATIBLE_CLASS_CHANGE, "class ~%s overrides final method ~%s.%s%s",
                 draft->name->text, ancestor->name->text, def->name->text, def->descriptor->text);
        error_detail(thread->error, DETAIL_METHOD, "%s%s", def->name->text, def->descriptor->text);
        error_about(thread->error, ancestor);
        return false;
    }
    return true;
}

static bool is_like_one_of_objects(const Class *draft, const MethodDef *def)
{
    Class *root = draft->super;
    while (root && root->super)
        root = root->super;
    return root && class_declared_method(root, def->name, def->descriptor);
}

/* HotSpot takes methods in the order of their names' addresses, and makes the names of Object's at startup.
 */
static bool check_final_overrides(Thread *thread, const Class *draft)
{
    bool ok = true;
    for (uint32_t i = 0; i < draft->def->method_count; i++) {
        const MethodDef *def = &draft->def->methods[i];
        if (!(def->flags & (ACC_STATIC | ACC_PRIVATE)) && (def->name->marks & MARK_FINAL_METHOD) &&
            (ok || is_like_one_of_objects(draft, def)))
            ok &= check_final_override(thread, draft, def);
    }
    return ok;
}

bool check_supertypes(Thread *thread, Class *draft)
{
    if (draft->super && !(check_not_final(thread, draft) && check_sealed(thread, draft, draft->super) &&
                          check_accessible(thread, draft, draft->super)))
        return false;
    for (uint32_t i = draft->interface_count; i-- > 0;)
        if (!check_sealed(thread, draft, draft->interfaces[i]) ||
            !check_accessible(thread, draft, draft->interfaces[i]))
            return false;
    return check_final_overrides(thread, draft);
}

static void add_once(Class **all, uint32_t *count, Class *interface, uint64_t visit)
{
    if (interface->visit != visit) {
        interface->visit = visit;
        all[(*count)++] = interface;
    }
}

static bool gather_interfaces(Thread *thread, Class *draft)
{
    uint32_t inherited = draft->all_interface_count, count = 0;
    size_t most = inherited;
    for (uint32_t i = 0; i < draft->interface_count; i++)
        most += draft->interfaces[i]->all_interface_count + 1;
    /* The loop below stops once it is past the limit, which one direct interface can exceed twice at most. */
    if (most > 2 * MAX_SUPERINTERFACES + 1)
        most = 2 * MAX_SUPERINTERFACES + 1;
    Class **all = (Class **)malloc(most * sizeof(Class *));
    if (!all)
        return fail_no_memory(&thread->error);
    uint64_t visit = ++thread->vm->visit;
    for (uint32_t i = 0; i < inherited; i++)
        add_once(all, &count, draft->all_interfaces[i], visit);
    for (uint32_t i = 0; i < draft->interface_count && count <= MAX_SUPERINTERFACES; i++) {
        Class *direct = draft->interfaces[i];
        for (uint32_t j = 0; direct->visit != visit && j < direct->all_interface_count; j++)
            add_once(all, &count, direct->all_interfaces[j], visit);
        add_once(all, &count, direct, visit);
        thread->vm->steps += direct->all_interface_count;
    }
    if (count == inherited || count > MAX_SUPERINTERFACES) {
        free((void *)all);
        return count == inherited || fail(&thread->error, ERROR_LIMIT, "~%s has more than %d superinterfaces",
                                          draft->name->text, MAX_SUPERINTERFACES);
    }
    draft->all_interfaces = all;
    draft->all_interface_count = count;
    return true;
}

bool gather_supertypes(Thread *thread, Class *draft)
{
    if (draft->super) {
        draft->has_defaults = draft->super->has_defaults;
        draft->depth = draft->super->depth + 1;
        draft->height = draft->super->height + 1;
        draft->all_interfaces = draft->super->all_interfaces;
        draft->all_interface_count = draft->super->all_interface_count;
    }
    for (uint32_t i = 0; i < draft->interface_count; i++) {
        draft->has_defaults |= draft->interfaces[i]->has_defaults;
        if (draft->height <= draft->interfaces[i]->height)
            draft->height = draft->interfaces[i]->height + 1;
    }
    if (draft->height > MAX_HIERARCHY_HEIGHT)
        return fail_too_deep(thread, draft, draft->height);
    return !draft->interface_count || gather_interfaces(thread, draft);
}
