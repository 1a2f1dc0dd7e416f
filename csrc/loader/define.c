#include "loader/define.h"

#include "base/unicode.h"
#include "loader/constraints.h"
#include "loader/describe.h"
#include "loader/dex_path.h"
#include "loader/inheritance.h"
#include "loader/loader.h"
#include "loader/supertypes.h"
#include "loader/thread.h"
#include "loader/trace.h"

enum { USUAL_INTERFACES = 6 };

/* What a hidden class has in place of what its bytes say. */
typedef struct Hiding {
    Symbol *name;
    Package *package;
} Hiding;

static bool check_package_allowed(Thread *thread, const Loader *loader, Text name)
{
    bool privileged = loader->role == ROLE_BOOT || (loader->role == ROLE_PLATFORM && thread->vm->feature > 8);
    if (privileged || !text_starts_with(name, TEXT("java/")))
        return true;
    Text package = text_before_last(name, '/');
    return fail(&thread->error, ERROR_SECURITY, "Prohibited package name: ~%.*s", TEXT_ARGS(package));
}

/* What ClassLoader.defineClass checks before it looks at the bytes. */
static bool check_request(Thread *thread, const Loader *loader, Text request)
{
    if (!text_contains(request, '.') && !text_starts_with(request, TEXT("[")))
        return check_package_allowed(thread, loader, request);
    Buffer message = {};
    buffer_append(&message, TEXT("IllegalName: "));
    describe_request(&message, request);
    fail_with(thread, ERROR_NO_CLASS_DEF_FOUND, &message);
    error_note(thread->error, "A class name has dots between its parts: ~%.*s", TEXT_ARGS(request));
    return false;
}

static bool check_signers(Thread *thread, Package *package, Text request, const void *signers)
{
    if (!package->signers_settled) {
        package->signers_settled = true;
        package->signers = signers;
    }
    if (package->signers == signers || signers_equal(package->signers, signers))
        return true;
    return fail(
        &thread->error, ERROR_SECURITY,
        "class \"~%.*s\"'s signer information does not match signer information of other classes in the "
        "same package",
        TEXT_ARGS(request));
}

static bool check_sealing(Thread *thread, const Loader *loader, Package *package, const Source *source)
{
    if (!package->name->length)
        return true;
    Buffer *name = &thread->vm->workbench->file;
    buffer_clear(name);
    unicode_append_standard(name, symbol_text(package->name));
    bool seals;
    if (name->failed)
        return fail_no_memory(&thread->error);
    if (!source_seals(source, buffer_text(name), &seals, &thread->error))
        return false;
    if (!package->sealing_settled) {
        package->sealing_settled = true;
        package->sealed_by = seals ? source : NULL;
    }
    if (package->sealed_by == (seals ? source : NULL))
        return true;
    if (!package->sealed_by)
        return fail(&thread->error, ERROR_SECURITY, "sealing violation: can't seal package ~%s: already %s",
                    package->name->text,
                    loader->role != ROLE_CUSTOM && thread->vm->feature > 8 ? "defined" : "loaded");
    fail(&thread->error, ERROR_SECURITY, "sealing violation: package ~%s is sealed", package->name->text);
    error_note(thread->error, "The package is sealed by %s", package->sealed_by->name);
    return false;
}

static void add_members(Class *cls)
{
    const ClassDef *def = cls->def;
    for (uint32_t i = 0; i < def->field_count; i++)
        cls->fields[i] = (Field){.owner = cls, .def = &def->fields[i]};
    for (uint32_t i = 0; i < def->method_count; i++) {
        cls->methods[i] = (Method){.owner = cls, .def = &def->methods[i], .slot = NO_SLOT};
        cls->has_defaults |= class_is_interface(cls) &&
                             !(def->methods[i].flags & (ACC_ABSTRACT | ACC_STATIC)) &&
                             !method_is_initializer(&cls->methods[i]);
        if ((def->methods[i].flags & (ACC_FINAL | ACC_PRIVATE | ACC_STATIC)) == ACC_FINAL) {
            cls->has_final_methods = true;
            def->methods[i].name->marks |= MARK_FINAL_METHOD;
        }
    }
}

static bool owns_all_interfaces(const Class *draft)
{
    return draft->all_interface_count > (draft->super ? draft->super->all_interface_count : 0);
}

/* Makes a draft that has passed every check a class of its loader, as one piece of the arena. */
static Class *publish(Thread *thread, const Class *draft)
{
    Loader *loader = draft->loader;
    const ClassDef *def = draft->def;
    bool hidden = draft->kind == CLASS_HIDDEN;
    if (!hidden && !check_recordable(thread, loader, draft))
        return NULL;
    size_t direct = draft->interface_count, all = owns_all_interfaces(draft) ? draft->all_interface_count : 0;
    if (all && !charge_table_bytes(thread, draft, all * sizeof(Class *)))
        return NULL;
    bool room = table_reserve(&loader->recorded, loader->recorded.count + 1) &&
                VECTOR_RESERVE(&loader->defined, loader->defined.count + 1);
    Class *cls = !room ? NULL
                       : arena_alloc(&loader->arena, sizeof(Class) + (direct + all) * sizeof(Class *) +
                                                         def->field_count * sizeof(Field) +
                                                         def->method_count * sizeof(Method));
    if (!cls) {
        fail_no_memory(&thread->error);
        return NULL;
    }
    *cls = *draft;
    cls->interfaces = (Class **)memcpy(cls + 1, (void *)draft->interfaces, direct * sizeof(Class *));
    if (all)
        cls->all_interfaces = (Class **)memcpy((void *)(cls->interfaces + direct),
                                               (void *)draft->all_interfaces, all * sizeof(Class *));
    cls->fields = (Field *)(cls->interfaces + direct + all);
    cls->methods = (Method *)(cls->fields + def->field_count);
    add_members(cls);
    if (!hidden)
        record_class(loader, cls);
    if (!cls->package->first)
        cls->package->first = cls;
    loader->defined.items[loader->defined.count++] = cls;
    cls->package->sealing_settled |= thread->vm->feature > 8;
    thread->vm->stats.classes_loaded++;
    loader->class_bytes += def->file_size;
    thread->vm->stats.bytes_loaded += def->file_size;
    trace_event(thread, "define", symbol_text(cls->name), loader);
    return cls;
}

/* Derives a class from `def`, which it consumes. With a `refusal`, the def is only the head of a file that
 * did not parse, and that error stands unless a superinterface fails first. `hiding` is NULL for an ordinary
 * class. */
static Class *derive(Thread *thread, Loader *loader, ClassDef *def, const Source *source, Error *refusal,
                     const Hiding *hiding)
{
    Class *usual[USUAL_INTERFACES], *cls = NULL;
    uint32_t count = def->interfaces.count;
    Class draft = {.name = hiding ? hiding->name : def->name,
                   .kind = hiding ? CLASS_HIDDEN : CLASS_ORDINARY,
                   .def = def,
                   .loader = loader,
                   .package = hiding ? hiding->package
                                     : loader_package_of(loader, symbol_text(def->name), &thread->error),
                   .interfaces =
                       count <= USUAL_INTERFACES ? usual : (Class **)malloc(count * sizeof(Class *)),
                   .interface_count = count,
                   .flags = def->flags,
                   .source = source};
    bool ok = draft.package && (draft.interfaces || fail_no_memory(&thread->error)) &&
              thread_check_stack(thread) && load_interfaces(thread, &draft) &&
              (!refusal || fail_again(&thread->error, refusal)) && load_superclass(thread, &draft) &&
              (hiding || check_package_allowed(thread, loader, symbol_text(def->name))) &&
              check_supertypes(thread, &draft) && gather_supertypes(thread, &draft);
    if (ok)
        cls = publish(thread, &draft);
    if (!cls) {
        error_in_class(thread->error, &draft);
        classdef_free(def);
    }
    if (owns_all_interfaces(&draft))
        free((void *)draft.all_interfaces);
    if (draft.interfaces != usual)
        free((void *)draft.interfaces);
    return cls;
}

static ParseOptions options_for(const Loader *loader, Text request, const Source *source)
{
    return (ParseOptions){.symbols = loader->vm->symbols,
                          .feature = loader->vm->feature,
                          .enable_preview = loader->vm->enable_preview,
                          .trusted = loader->role == ROLE_BOOT && source && source->kind == SOURCE_MODULE,
                          .system_loader = loader->role <= ROLE_PLATFORM,
                          .expected_name = request};
}

/* Says where the class that was refused came from, unless a supertype of it is at fault. */
static void locate_error(Error *error, const Loader *loader, Text request, const Source *source)
{
    if (error->details[DETAIL_LOADER])
        return;
    if (request.length)
        error_detail(error, DETAIL_CLASS, "%.*s", TEXT_ARGS(request));
    error_detail(error, DETAIL_LOADER, "%s", loader->name);
    if (source)
        error_detail(error, DETAIL_SOURCE, "%s", source->name);
}

/* Names the file that the parser refused: in the message when it is corrupt, since that is all that many
 * logs keep, and otherwise in a note. */
static void name_refused_file(Error **slot, const Entry *entry)
{
    Buffer name = {};
    entry_append_name(entry, &name);
    SourceKind kind = entry->source->kind;
    if ((*slot)->kind == ERROR_CLASS_FORMAT && kind != SOURCE_MEMORY)
        fail(slot, ERROR_CLASS_FORMAT, "%s (in %s%s/%s)", (*slot)->message, entry->source->name,
             kind == SOURCE_ARCHIVE ? "!" : "", buffer_string(&name));
    else
        error_note(*slot, "The file is %s in %s", buffer_string(&name), entry->source->name);
    error_detail(*slot, DETAIL_ENTRY, "%s", buffer_string(&name));
    buffer_free(&name);
}

/* `entry->file` is NULL when the bytes came from no file. */
static Class *parse_and_derive(Thread *thread, Loader *loader, Text request, Text bytes, const Entry *entry)
{
    ParseOptions options = options_for(loader, request, entry->source);
    ParseScratch *scratch = &thread->vm->workbench->parse;
    Error *refusal = NULL;
    ClassDef *def = classfile_parse(bytes, &options, scratch, &refusal);
    if (!def) {
        if (entry->file)
            name_refused_file(&refusal, entry);
        locate_error(refusal, loader, request, entry->source);
        def = classfile_parse_header(bytes, &options, scratch, &thread->error);
    }
    Class *cls = def ? derive(thread, loader, def, entry->source, refusal, NULL) : NULL;
    if (!def && !thread->error)
        fail_again(&thread->error, refusal);
    error_clear(&refusal);
    return cls;
}

Class *define_for_java(Thread *thread, Loader *loader, Text request, Text bytes, const Source *source)
{
    return parse_and_derive(thread, loader, request, bytes, &(Entry){.source = source});
}

Class *define_from_bytes(Thread *thread, Loader *loader, const Text *request, Text bytes,
                         const Source *source)
{
    if (request) {
        Package *package = check_request(thread, loader, *request)
                               ? loader_package_of(loader, *request, &thread->error)
                               : NULL;
        if (!package || !check_signers(thread, package, *request, NULL)) {
            locate_error(thread->error, loader, *request, source);
            return NULL;
        }
    }
    return define_for_java(thread, loader, request ? *request : TEXT(""), bytes, source);
}

Class *define_hidden(Thread *thread, const Class *lookup, Text name, Text bytes)
{
    VM *vm = thread->vm;
    ParseOptions options = options_for(lookup->loader, TEXT(""), lookup->source);
    ClassDef *def = classfile_parse(bytes, &options, &vm->workbench->parse, &thread->error);
    if (!def)
        return NULL;
    Buffer unique = {};
    buffer_append(&unique, name.length ? name : symbol_text(def->name));
    buffer_format(&unique, ".0x%016llx", (unsigned long long)++vm->hidden_classes);
    Hiding hiding = {unique.failed ? NULL : symbol_intern(vm->symbols, buffer_text(&unique)),
                     lookup->package};
    buffer_free(&unique);
    if (hiding.name)
        return derive(thread, lookup->loader, def, lookup->source, NULL, &hiding);
    classdef_free(def);
    fail_no_memory(&thread->error);
    return NULL;
}

ClassDef *parse_entry(const Loader *loader, Text request, const Entry *entry, Workbench *workbench)
{
    ParseOptions options = options_for(loader, request, entry->source);
    Error *error = NULL;
    Text bytes;
    ClassDef *def = NULL;
    if (entry->source->kind == SOURCE_DEX)
        def = dex_entry_parse_ahead(entry, options.symbols, &workbench->parse, &error);
    else if (entry_read(entry, &workbench->reader, &bytes, &error))
        def = classfile_parse(bytes, &options, &workbench->parse, &error);
    error_clear(&error);
    return def;
}

static void fail_unreadable(Thread *thread, Text request)
{
    Buffer name = {};
    describe_request(&name, request);
    fail_because(&thread->error, ERROR_CLASS_NOT_FOUND, "%s", buffer_string(&name));
    if (thread->error->cause)
        error_note(thread->error, "It could not be read: %s", thread->error->cause->message);
    buffer_free(&name);
}

static ClassDef *take_prefetched(const Thread *thread, const Entry *entry)
{
    return thread->prefetch ? thread->prefetch->take(thread->prefetch, entry) : NULL;
}

static Class *define_from_dex(Thread *thread, Loader *loader, Text request, const Entry *entry)
{
    ClassDef *def = dex_path_begin_define(thread, loader, request, entry)
                        ? dex_entry_parse(thread, entry, take_prefetched(thread, entry))
                        : NULL;
    if (!def) {
        locate_error(thread->error, loader, request, entry->source);
        return NULL;
    }
    Class *cls = derive(thread, loader, def, entry->source, NULL, NULL);
    if (!cls)
        dex_path_fail_define(thread, loader, request);
    return cls;
}

Class *define_from_entry(Thread *thread, Loader *loader, Text request, const Entry *entry)
{
    if (entry->source->kind == SOURCE_DEX)
        return define_from_dex(thread, loader, request, entry);
    /* The boot loader and the JDK's modules know nothing of manifests. */
    bool plain = loader->role == ROLE_BOOT || entry->source->kind == SOURCE_MODULE;
    ClassDef *def = take_prefetched(thread, entry);
    Package *package = loader_package_of(loader, request, &thread->error);
    Text bytes = {};
    bool ok = package && (plain || check_sealing(thread, loader, package, entry->source)) &&
              (def || entry_read(entry, &thread->vm->workbench->reader, &bytes, &thread->error)) &&
              check_request(thread, loader, request) &&
              (plain || check_signers(thread, package, request, entry_signers(entry)));
    if (ok)
        return def ? derive(thread, loader, def, entry->source, NULL, NULL)
                   : parse_and_derive(thread, loader, request, bytes, entry);
    classdef_free(def);
    if (thread->error->kind == ERROR_IO)
        fail_unreadable(thread, request);
    locate_error(thread->error, loader, request, entry->source);
    return NULL;
}
