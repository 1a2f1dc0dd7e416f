#include "loader/access.h"

#include "loader/describe.h"
#include "loader/loader.h"
#include "loader/thread.h"
#include "source/jdk.h"

enum { JAVA_5_VERSION = 49 };

static bool is_granted(const Grantee *grant, const Class *cls)
{
    const void *module = cls->package->module ? (const void *)cls->package->module : cls->loader;
    while (grant && grant->module != module)
        grant = grant->next;
    return grant;
}

/* Whether the Jdk can answer for it. */
static bool is_described(const Module *module)
{
    return !module || module->role != ROLE_CUSTOM;
}

static bool reads(const Module *user, const Class *to)
{
    const Module *provider = to->package->module;
    return (is_described(user) && is_described(provider) && module_reads(user, provider)) ||
           (!provider && user->reads_unnamed) || (provider && !strcmp(provider->name, "java.base")) ||
           is_granted(user->reads, to);
}

static bool exports(Package *package, const Class *from)
{
    const Module *user = from->package->module;
    if (package->exported_to_all || (!user && package->exported))
        return true;
    if (is_described(package->module) && module_exports(package->module, symbol_text(package->name), user)) {
        package->exported |= !user;
        return true;
    }
    return is_granted(package->exports, from);
}

Access class_access(const Class *from, const Class *to)
{
    if (from->package == to->package || from->loader->reflective)
        return ACCESS_ALLOWED;
    if (!(to->flags & ACC_PUBLIC))
        return ACCESS_NOT_PUBLIC;
    const Module *user = from->package->module, *provider = to->package->module;
    /* ART has no modules, but confinement rests on the JDK's internals being hidden from DEX code too. */
    if (user == provider)
        return ACCESS_ALLOWED;
    if (user && !reads(user, to))
        return ACCESS_NOT_READ;
    return !provider || exports(to->package, from) ? ACCESS_ALLOWED : ACCESS_NOT_EXPORTED;
}

void describe_module_refusal(Buffer *out, Access access, const Class *from, const Class *to)
{
    buffer_format(out, "class ~%s (in ", from->name->text);
    describe_module(out, from);
    buffer_format(out, ") cannot access class ~%s (in ", to->name->text);
    describe_module(out, to);
    buffer_append(out, TEXT(") because "));
    describe_module(out, access == ACCESS_NOT_READ ? from : to);
    if (access == ACCESS_NOT_READ)
        buffer_append(out, TEXT(" does not read "));
    else
        buffer_format(out, " does not export ~%s to ", to->package->name->text);
    describe_module(out, access == ACCESS_NOT_READ ? to : from);
}

bool access_is_waived(const Class *from, const Class *to)
{
    return from->def->major < JAVA_5_VERSION && to->def->major < JAVA_5_VERSION &&
           from->loader == to->loader && from->loader->role != ROLE_CUSTOM &&
           (from->source == to->source || from->loader->role == ROLE_BOOT);
}

bool check_class_access(Thread *thread, const Class *from, const Class *to)
{
    Access access = to->primitive ? ACCESS_ALLOWED : class_access(from, to);
    if (access == ACCESS_ALLOWED || (access == ACCESS_NOT_PUBLIC && access_is_waived(from, to)))
        return true;
    Buffer message = {};
    if (access != ACCESS_NOT_PUBLIC) {
        describe_module_refusal(&message, access, from, to);
    } else if (thread->vm->feature <= 8) {
        buffer_format(&message, "tried to access class ~%s from class ~%s", to->name->text, from->name->text);
    } else {
        buffer_format(&message, "failed to access class ~%s from class ~%s ", to->name->text,
                      from->name->text);
        describe_places(&message, to, from);
    }
    fail_with(thread, ERROR_ILLEGAL_ACCESS, &message);
    error_about(thread->error, to);
    if (access == ACCESS_NOT_EXPORTED)
        error_note(thread->error, "To allow it: --add-exports %s/~%s=ALL-UNNAMED", to->package->module->name,
                   to->package->name->text);
    return false;
}

static bool lists_member(const Class *host, const Class *member)
{
    for (uint32_t i = 0; i < host->def->nest_members.count; i++)
        if (host->def->nest_members.items[i] == member->name)
            return true;
    return false;
}

/* Leaves `out` empty if `host` accepts the class. A NULL host failed to load, with `error`. */
static void describe_nest_refusal(Buffer *out, const Class *cls, const Class *host, const Error *error)
{
    if (!host)
        buffer_format(out, "Nest host resolution of ~%s with host %s failed: java.lang.%s: %s",
                      cls->name->text, cls->def->nest_host->text, error_kind_name(error->kind),
                      error->message);
    else if (host->package != cls->package || !lists_member(host, cls))
        buffer_format(out, "Type ~%s (loader: %s) is not a nest member of type ~%s (loader: %s): %s",
                      cls->name->text, cls->loader->label, host->name->text, host->loader->label,
                      host->package != cls->package ? "types are in different packages"
                                                    : "current type is not listed as a nest member");
}

Class *class_nest_host(Thread *thread, Class *cls)
{
    if (!cls->nest_host && !cls->def->nest_host)
        cls->nest_host = cls;
    if (cls->nest_host)
        return cls->nest_host;
    Trigger outer = trigger_push(thread, "nest host of", cls->name);
    Class *host = loader_load_class(thread, cls->loader, cls->def->nest_host);
    thread->trigger = outer;
    if (host && !check_class_access(thread, cls, class_element(host)))
        host = NULL;
    if (!host && thread->error->kind < ERROR_CLASS_NOT_FOUND)
        return NULL;
    Buffer refusal = {};
    describe_nest_refusal(&refusal, cls, host, thread->error);
    error_clear(&thread->error);
    /* The load gives up the lock, so another thread may have settled it. */
    if (!cls->nest_host && !refusal.failed) {
        const char *text = buffer_string(&refusal);
        cls->nest_error = *text ? arena_copy(&cls->loader->arena, text, strlen(text) + 1) : NULL;
        cls->nest_host = !*text ? host : cls->nest_error ? cls : NULL;
    }
    buffer_free(&refusal);
    if (!cls->nest_host)
        fail_no_memory(&thread->error);
    return cls->nest_host;
}

void describe_nest_errors(Buffer *out, const Class *from, const Class *owner, unsigned flags)
{
    const char *first = from->nest_error, *second = owner->nest_error;
    if ((flags & ACC_PRIVATE) && (first || second))
        buffer_format(out, ", (%s%s%s)", first ? first : "", first && second ? ", " : "",
                      second ? second : "");
}

static bool protected_access(const Class *from, const Class *named, const Class *owner, unsigned flags)
{
    return class_is_subclass(from, owner) &&
           ((flags & ACC_STATIC) || named == owner || class_is_subclass(from, named) ||
            class_is_subclass(named, from));
}

bool member_access(Thread *thread, Class *from, const Class *named, Class *owner, unsigned flags,
                   bool *allowed)
{
    *allowed = (flags & ACC_PUBLIC) || from == owner || from->loader->reflective ||
               ((flags & ACC_PROTECTED) && protected_access(from, named, owner, flags)) ||
               (!(flags & ACC_PRIVATE) && from->package == owner->package) || access_is_waived(from, owner);
    if (*allowed || !(flags & ACC_PRIVATE))
        return true;
    if (!class_nest_host(thread, from) || !class_nest_host(thread, owner))
        return false;
    *allowed = from->nest_host == owner->nest_host;
    return true;
}
