/* Call sites, signature-polymorphic calls and the constants of java.lang.invoke (JVMS 5.4.3.5 and 5.4.3.6),
 * which the JDK links when the VM calls up to MethodHandleNatives. */
#include "runtime/invoke/linkage.h"

#include "link/reference.h"
#include "link/resolve.h"
#include "loader/thread.h"
#include "runtime/invoke/linkers.h"
#include "runtime/invoke/shape.h"
#include "runtime/java.h"

#define UPCALL "java/lang/invoke/MethodHandleNatives."
#define OBJECT "Ljava/lang/Object;"
#define CLASS "Ljava/lang/Class;"
#define STRING "Ljava/lang/String;"
#define INVOKE(name) "Ljava/lang/invoke/" name ";"
/* The parameters that every bootstrap method of a call site starts with. */
#define SITE_PARAMETERS "(" INVOKE("MethodHandles$Lookup") STRING INVOKE("MethodType")

void linkers_free(Runtime *runtime)
{
    if (runtime->linkers)
        table_free(&runtime->linkers->concatenators);
    free(runtime->linkers);
    runtime->linkers = NULL;
}

static Value mirror_value(Thread *thread, Class *cls)
{
    return object_value(class_mirror(thread, cls));
}

static Object *objects_new(Thread *thread, uint32_t length)
{
    return array_new(thread, known_class(thread, "[" OBJECT), length);
}

/* A MethodType, or for a field's descriptor a Class. */
static Value type_value(Thread *thread, Class *from, Symbol *descriptor)
{
    Shape shape;
    if (!shape_resolve(thread, from, descriptor, &shape))
        return NO_VALUE;
    Value result = mirror_value(thread, shape.result);
    if (descriptor->text[0] != '(')
        return result;
    Object *parameters = array_new(thread, known_class(thread, "[" CLASS), shape.count);
    for (unsigned i = 0; i < shape.count; i++)
        array_set(parameters, i, class_mirror(thread, shape.parameters[i]));
    return CALL(thread, UPCALL "findMethodHandleType(" CLASS "[" CLASS ")" INVOKE("MethodType"), result,
                object_value(parameters));
}

static Object *make_handle(Thread *thread, const Method *user, uint32_t index)
{
    Class *from = user->owner;
    const Pool *pool = from->def->pool;
    MemberRef ref = pool_member(pool, pool_second(pool, index));
    Target target;
    if (!link_reference(thread, user, OP_LDC, index, &target))
        return NULL;
    /* A field's type need not be accessible. */
    Value type = target.field ? object_value(result_mirror(thread, from, ref.descriptor))
                              : type_value(thread, from, ref.descriptor);
    return CALL(thread,
                UPCALL "linkMethodHandleConstant(" CLASS "I" CLASS STRING OBJECT ")" INVOKE("MethodHandle"),
                mirror_value(thread, from), int_value((int32_t)pool_first(pool, index)),
                mirror_value(thread, target.cls), name_value(thread, ref.name), type)
        .o;
}

static Object *constant_object(Thread *thread, const Method *user, uint32_t index);

/* As the JDK takes them: null for none, and a lone one by itself unless that would be ambiguous. */
static Object *static_arguments(const Site *site)
{
    uint32_t count = site->bootstrap.argument_count;
    Object *arguments = count ? objects_new(site->thread, count) : NULL, *last = NULL;
    for (uint32_t i = 0; i < count; i++) {
        last = constant_object(site->thread, site->user, bootstrap_argument(site->bootstrap, i));
        array_set(arguments, i, last);
    }
    return count == 1 && last && !last->cls->component ? last : arguments;
}

/* Only an Error leaves a bootstrap method as it is. */
static void wrap_failure(Thread *thread)
{
    const Error *error = thread->error;
    if (!error || error_is_linkage(error) || error->kind == ERROR_STACK_OVERFLOW ||
        !error_is_catchable(error))
        return;
    Object *thrown = catch_error(thread);
    if (thrown && !object_is(thrown, known_class(thread, "java/lang/Error")))
        thrown = NEW(thread, "java/lang/BootstrapMethodError.<init>(Ljava/lang/Throwable;)V",
                     object_value(thrown));
    throw_object(thread, thrown);
}

/* Calls `upcall`, or in a JDK without that `indexed`, which also takes the pool index. A call site's upcall
 * ends with `appendix`. */
static Object *run_bootstrap(const Site *site, uint32_t index, const char *upcall, const char *indexed,
                             const Object *appendix)
{
    Thread *thread = site->thread;
    Method *method = known_method(thread, upcall);
    Value arguments[7], *next = arguments;
    *next++ = mirror_value(thread, site->user->owner);
    if (!method) {
        method = known_method(thread, indexed);
        *next++ = int_value((int32_t)index);
    }
    *next++ = object_value(constant_object(thread, site->user, site->bootstrap.handle));
    *next++ = name_value(thread, site->ref.name);
    *next++ = type_value(thread, site->user->owner, site->ref.descriptor);
    *next++ = object_value(static_arguments(site));
    *next = object_value(appendix);
    Object *result = call_method(thread, method, arguments).o;
    wrap_failure(thread);
    return result;
}

static Site site_at(Thread *thread, const Method *user, uint32_t index)
{
    const ClassDef *def = user->owner->def;
    MemberRef ref = pool_member(def->pool, index);
    return (Site){thread, user, def->pool, ref, bootstrap_at(def, ref.owner)};
}

/* The pool keeps the outcome of a dynamic constant as an array of these: its value, boxed if primitive, and
 * the LinkageError that it threw. */
enum { OUTCOME_VALUE, OUTCOME_FAILURE, OUTCOME_LENGTH };

static Object *make_outcome(Thread *thread, const Method *user, uint32_t index)
{
    /* A constant can be among its own static arguments. */
    if (!thread_check_stack(thread)) {
        fail(&thread->error, ERROR_STACK_OVERFLOW, "%s", "");
        return NULL;
    }
    Site site = site_at(thread, user, index);
    Object *outcome = objects_new(thread, OUTCOME_LENGTH);
    array_set(outcome, OUTCOME_VALUE,
              run_bootstrap(
                  &site, index, UPCALL "linkDynamicConstant(" OBJECT OBJECT OBJECT OBJECT OBJECT ")" OBJECT,
                  UPCALL "linkDynamicConstant(" OBJECT "I" OBJECT OBJECT OBJECT OBJECT ")" OBJECT, NULL));
    if (thread->error && error_is_linkage(thread->error))
        array_set(outcome, OUTCOME_FAILURE, catch_error(thread));
    return outcome;
}

/* A new throwable of the same class and message; the same one if its class has no constructor for that. */
static Object *renew(Thread *thread, Object *throwable)
{
    const VM *vm = thread->vm;
    Method *constructor = class_declared_method(throwable->cls, vm->known.init,
                                                symbol_find(vm->symbols, TEXT("(" STRING ")V")));
    Value message = GET(thread, throwable, "java/lang/Throwable.detailMessage");
    return constructor ? call_constructor(thread, constructor, &message) : throwable;
}

/* HotSpot remembers the classes and messages of a failure and of its cause. */
static void throw_again(Thread *thread, Object *failure)
{
    Object *cause = keep_local(thread, GET(thread, failure, "java/lang/Throwable.cause").o);
    Object *renewed = renew(thread, failure);
    if (renewed != failure && cause && cause != failure)
        SET(thread, renewed, "java/lang/Throwable.cause", object_value(renew(thread, cause)));
    throw_object(thread, renewed);
}

static Object *resolve_once(Thread *thread, const Method *user, uint32_t index)
{
    Class *from = user->owner;
    const Pool *pool = from->def->pool;
    Tag tag = pool_tag(pool, index);
    uintptr_t known = resolution_of(from, index);
    Object *made = NULL;
    if (!known) {
        made = tag == TAG_METHOD_TYPE     ? type_value(thread, from, pool_symbol(pool, index)).o
               : tag == TAG_METHOD_HANDLE ? make_handle(thread, user, index)
                                          : make_outcome(thread, user, index);
        keep_with_loader(thread, from->loader, made);
        /* A failure that linking has just recorded keeps all that is known of it. */
        if (thread->error && (resolution_of(from, index) & RESOLUTION_FAILED))
            return NULL;
    }
    Object *result = known ? resolution_recall(thread, known)
                           : resolution_settle(thread, from, index, thread->error ? NULL : made);
    if (!result || tag != TAG_DYNAMIC)
        return result;
    Object *failure = array_get(result, OUTCOME_FAILURE);
    if (failure && result == made)
        throw_object(thread, failure);
    else if (failure)
        throw_again(thread, failure);
    return array_get(result, OUTCOME_VALUE);
}

/* Any loadable constant, with numbers boxed. Sticky. */
static Object *constant_object(Thread *thread, const Method *user, uint32_t index)
{
    if (thread->error)
        return NULL;
    const Pool *pool = user->owner->def->pool;
    Tag tag = pool_tag(pool, index);
    switch (tag) {
    case TAG_INTEGER:
    case TAG_FLOAT:
        return box(thread, tag == TAG_FLOAT ? 'F' : 'I', int_value((int32_t)pool_bits32(pool, index)));
    case TAG_LONG:
    case TAG_DOUBLE:
        return box(thread, tag == TAG_LONG ? 'J' : 'D', long_value((int64_t)pool_bits64(pool, index)));
    case TAG_STRING:
        return name_value(thread, pool_symbol(pool, index)).o;
    case TAG_CLASS:
        return class_mirror(thread, resolve_class(thread, user->owner, index));
    default:
        return resolve_once(thread, user, index);
    }
}

Value resolve_dynamic_constant(Thread *thread, const Method *user, uint32_t index)
{
    const Pool *pool = user->owner->def->pool;
    Value value = object_value(constant_object(thread, user, index));
    if (pool_tag(pool, index) == TAG_DYNAMIC &&
        !kind_is_reference(pool_member(pool, index).descriptor->text[0]))
        unbox(thread, value.o, &value);
    return thread->error ? NO_VALUE : value;
}

/* From what an upcall gave: a resolved MemberName, and an array that holds the appendix. */
static bool take_linkage(Thread *thread, const Object *member, const Object *appendix, Linkage *linkage)
{
    if (thread->error)
        return false;
    Method *adapter = member ? *object_link(member) : NULL;
    if (!adapter)
        return fail(&thread->error, ERROR_LINKAGE, "bad value from MethodHandleNatives");
    *linkage = (Linkage){adapter, array_get(appendix, 0)};
    return initialize_class(thread, adapter->owner);
}

/* Only the JDK defines classes in java.*, so these names identify their methods with nothing loaded. */
static bool link_in_c(const Site *site, Linkage *linkage)
{
    const Pool *pool = site->pool;
    uint32_t member = pool_second(pool, site->bootstrap.handle);
    Runtime *runtime = runtime_of(site->thread);
    if (runtime->options.jdk_linkers || pool_first(pool, site->bootstrap.handle) != HANDLE_INVOKE_STATIC ||
        pool_tag(pool, member) != TAG_METHOD)
        return false;
    if (!runtime->linkers)
        runtime->linkers = calloc(1, sizeof *runtime->linkers);
    if (!runtime->linkers)
        return fail_no_memory(&site->thread->error);
    MemberRef ref = pool_member(pool, member);
    const Symbol *owner = pool_symbol(pool, ref.owner);
    if (SYMBOL_IS(owner, "java/lang/invoke/StringConcatFactory"))
        return SYMBOL_IS(ref.name, "makeConcatWithConstants") &&
               SYMBOL_IS(ref.descriptor, SITE_PARAMETERS STRING "[" OBJECT ")" INVOKE("CallSite")) &&
               link_concatenation(site, linkage);
    if (!SYMBOL_IS(owner, "java/lang/invoke/LambdaMetafactory"))
        return false;
    if (SYMBOL_IS(ref.name, "altMetafactory"))
        return SYMBOL_IS(ref.descriptor, SITE_PARAMETERS "[" OBJECT ")" INVOKE("CallSite")) &&
               link_lambda(site, true, linkage);
    return SYMBOL_IS(ref.name, "metafactory") &&
           SYMBOL_IS(ref.descriptor, SITE_PARAMETERS INVOKE("MethodType") INVOKE("MethodHandle")
                                         INVOKE("MethodType") ")" INVOKE("CallSite")) &&
           link_lambda(site, false, linkage);
}

bool link_call_site(Thread *thread, const Method *user, uint32_t index, Linkage *linkage)
{
    Site site = site_at(thread, user, index);
    if (link_in_c(&site, linkage))
        return true;
    Object *appendix = objects_new(thread, 1);
    Object *member = run_bootstrap(
        &site, index,
        UPCALL "linkCallSite(" OBJECT OBJECT OBJECT OBJECT OBJECT "[" OBJECT ")" INVOKE("MemberName"),
        UPCALL "linkCallSite(" OBJECT "I" OBJECT OBJECT OBJECT OBJECT "[" OBJECT ")" INVOKE("MemberName"),
        appendix);
    return take_linkage(thread, member, appendix, linkage);
}

bool link_polymorphic_call(Thread *thread, Class *from, const Method *resolved, Symbol *descriptor,
                           Linkage *linkage)
{
    Value type = type_value(thread, from, descriptor);
    Object *appendix = objects_new(thread, 1);
    Object *member =
        CALL(thread, UPCALL "linkMethod(" CLASS "I" CLASS STRING OBJECT "[" OBJECT ")" INVOKE("MemberName"),
             mirror_value(thread, from), int_value(HANDLE_INVOKE_VIRTUAL),
             mirror_value(thread, resolved->owner), name_value(thread, resolved->def->name), type,
             object_value(appendix))
            .o;
    return take_linkage(thread, member, appendix, linkage);
}
