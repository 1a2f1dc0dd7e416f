/* The part of an audit that looks at files: service providers, and copies of classes. */
#include "base/unicode.h"
#include "classfile/syntax.h"
#include "loader/delegate.h"
#include "loader/loader.h"
#include "loader/machine.h"
#include "loader/search.h"
#include "loader/thread.h"
#include "loader/walk.h"
#include "scan/audit.h"

/* Of all service files together. */
enum { MAX_SERVICE_BYTES = 16 << 20, MAX_PROVIDERS = 100'000 };

typedef bool FileVisitor(Audit *audit, const Tier *tier, const File *file);

static bool visit_files(Audit *audit, const Tier *tier, FileVisitor *visit)
{
    for (size_t position = 0;; position++) {
        const Source *source;
        FileList files;
        if (!thread_poll(audit->thread) ||
            !loader_source(audit->thread, tier->loader, position, &source, &files))
            return false;
        if (!source)
            return true;
        for (size_t i = 0; i < files.count; i++)
            if (!visit(audit, tier, &files.items[i]))
                return false;
    }
}

/* Drops a verdict. False when the work must end. */
static bool carry_on(Thread *thread)
{
    if (thread->error && error_is_verdict(thread->error))
        error_clear(&thread->error);
    return !thread->error;
}

/* A binary name in standard UTF-8 as a request. Its `data` is NULL when memory runs out. */
static Text request_of(Audit *audit, Text name)
{
    Buffer modified = {};
    while (name.length) {
        uint32_t character = unicode_next(&name);
        unicode_append_modified(&modified, character == '.' ? '/' : character == '/' ? '.' : character);
    }
    Text request = {modified.failed ? NULL : arena_string(&audit->arena, buffer_text(&modified)),
                    modified.length};
    buffer_free(&modified);
    if (!request.data)
        fail_no_memory(&audit->thread->error);
    return request;
}

/* Why ServiceLoader refuses a provider, which may be missing. NULL when it does not. */
static const char *refusal_of(const VM *vm, const Class *service, Class *provider, const char **lead)
{
    bool modular = vm->feature > 8;
    *lead = "Provider ";
    if (!provider)
        return "not found";
    if (!class_is_subtype(provider, service)) {
        *lead = modular ? "" : *lead;
        return "not a subtype";
    }
    const Method *constructor = class_declared_method(provider, vm->known.init, vm->known.no_arguments);
    bool is_public = constructor && (constructor->def->flags & ACC_PUBLIC);
    if (!is_public && modular) {
        *lead = "";
        return "Unable to get public no-arg constructor";
    }
    return is_public && (provider->flags & ACC_PUBLIC) && !(provider->flags & ACC_ABSTRACT)
               ? NULL
               : "could not be instantiated";
}

/* Makes the thread's error the fault of one line of a service file. */
static NodeId add_provider_fault(Audit *audit, const Class *service, Text request, const Source *listed_in)
{
    error_detail(audit->thread->error, DETAIL_TARGET, "%s", service->name->text);
    return audit_add_fault(audit, (Fault){.phase = "provider",
                                          .error_name = "ServiceConfigurationError",
                                          .name = request,
                                          .source = listed_in,
                                          .loader = audit->loader,
                                          .own = audit_is_own(audit, request, listed_in)});
}

/* Whatever names the service may get to `node`. */
static bool connect_service(Audit *audit, Class *service, NodeId node)
{
    NodeId named = graph_class_node(&audit->graph, service, NODE_NAMED);
    graph_connect(&audit->graph, named, node, POSSIBLY, 0);
    return !class_is_jdks(service) || VECTOR_PUSH(&audit->jdk_services, named) ||
           fail_no_memory(&audit->thread->error);
}

static bool audit_provider(Audit *audit, Class *service, Text name, const Source *listed_in)
{
    Thread *thread = audit->thread;
    if (++audit->providers > MAX_PROVIDERS)
        return fail(&thread->error, ERROR_LIMIT,
                    "the service files, up to those of %s, list more than %d providers", listed_in->name,
                    MAX_PROVIDERS);
    Text request = request_of(audit, name);
    Class *provider = request.data ? loader_ask(thread, audit->loader, request) : NULL;
    if (!carry_on(thread))
        return false;
    NodeId node = provider ? 0 : audit_load_fault(audit, audit->loader, request);
    const char *lead, *refusal = node ? NULL : refusal_of(thread->vm, service, provider, &lead);
    if (refusal) {
        fail(&thread->error, ERROR_LINKAGE, "~%s: %s~%.*s %s", service->name->text, lead, TEXT_ARGS(request),
             refusal);
        if (provider && class_is_interface(provider))
            error_detail(thread->error, DETAIL_NOTES, "%s", "The provider is an interface");
        node = add_provider_fault(audit, service, request, listed_in);
        if (!node)
            return false;
    }
    return connect_service(audit, service,
                           node ? node : graph_class_node(&audit->graph, provider, NODE_NAMED));
}

/* Takes a line off the front of a provider file, and gives it without its comment and blanks. */
static Text next_provider(Text *lines)
{
    size_t end = 0, start = 0;
    while (end < lines->length && lines->data[end] != '\n' && lines->data[end] != '\r')
        end++;
    const char *comment = memchr(lines->data, '#', end);
    Text line = {lines->data, comment ? (size_t)(comment - lines->data) : end};
    bool is_pair = text_starts_with(text_slice(*lines, end, lines->length), TEXT("\r\n"));
    *lines = text_slice(*lines, end + (end < lines->length) + is_pair, lines->length);
    while (line.length && (uint8_t)line.data[line.length - 1] <= ' ')
        line.length--;
    while (start < line.length && (uint8_t)line.data[start] <= ' ')
        start++;
    return text_slice(line, start, line.length);
}

static bool is_provider_name(Text name)
{
    for (IdentifierRole least = IDENTIFIER_START; name.length; least = IDENTIFIER_PART) {
        uint32_t character = unicode_next(&name);
        if ((character == '.' ? IDENTIFIER_PART : identifier_role(character)) < least)
            return false;
    }
    return true;
}

/* Adds the fault of line `number`, which holds `name`. */
static bool refuse_line(Audit *audit, Class *service, const File *file, size_t number, Text name)
{
    const Source *source = file->entry.source;
    Text request = request_of(audit, name);
    if (!request.data)
        return false;
    bool in_jar = source->kind == SOURCE_ARCHIVE;
    bool has_blank = memchr(name.data, ' ', name.length) || memchr(name.data, '\t', name.length);
    fail(&audit->thread->error, ERROR_LINKAGE, "~%s: %sfile:%s%s/%.*s:%zu: Illegal %s%.*s",
         service->name->text, in_jar ? "jar:" : "", source->name, in_jar ? "!" : "", TEXT_ARGS(file->name),
         number,
         has_blank ? "configuration-file syntax" : "provider-class name: ", has_blank ? 0 : (int)name.length,
         name.data);
    NodeId node = add_provider_fault(audit, service, request, source);
    return node && connect_service(audit, service, node);
}

/* ServiceLoader parses a whole file before it loads any provider. */
static bool audit_listing(Audit *audit, Class *service, const File *file, Text contents)
{
    size_t number = 1;
    for (Text lines = contents; lines.length; number++) {
        Text name = next_provider(&lines);
        if (!is_provider_name(name))
            return refuse_line(audit, service, file, number, name);
    }
    for (Text lines = contents; lines.length;) {
        Text name = next_provider(&lines);
        if (name.length && !audit_provider(audit, service, name, file->entry.source))
            return false;
    }
    return true;
}

/* A copy of a file's bytes in `out`. One that cannot be read is empty. */
static bool read_copy(Thread *thread, const Entry *entry, Buffer *out)
{
    Text bytes;
    if (entry_read(entry, &thread->vm->workbench->reader, &bytes, &thread->error))
        buffer_append(out, bytes);
    return carry_on(thread) && (!out->failed || fail_no_memory(&thread->error));
}

static bool visit_provider_file(Audit *audit, const Tier *tier, const File *file)
{
    static const Text folder = {"META-INF/services/", 18};
    if (!text_starts_with(file->name, folder))
        return true;
    (void)tier;
    Thread *thread = audit->thread;
    Text request = request_of(audit, text_slice(file->name, folder.length, file->name.length));
    /* Nothing can ask for a service whose type is absent. */
    Class *service = request.data ? loader_ask(thread, audit->loader, request) : NULL;
    if (!carry_on(thread) || !service)
        return !thread->error;
    audit->service_bytes += file->entry.size;
    if (audit->service_bytes > MAX_SERVICE_BYTES)
        return fail(&thread->error, ERROR_LIMIT,
                    "the service files, up to %.*s in %s, are larger than the limit of %d MiB",
                    TEXT_ARGS(file->name), file->entry.source->name, MAX_SERVICE_BYTES >> 20);
    Buffer contents = {};
    bool ok = read_copy(thread, &file->entry, &contents) &&
              audit_listing(audit, service, file, buffer_text(&contents));
    buffer_free(&contents);
    return ok;
}

bool audit_providers(Audit *audit, const Tier *tier)
{
    return visit_files(audit, tier, visit_provider_file);
}

static bool compare_copies(Thread *thread, Copy *copy, const Entry *entry)
{
    Loader *loader = (Loader *)copy->winner_loader;
    Route route;
    Entry winner;
    Buffer mine = {}, theirs = {};
    bool ok = route_class(thread, loader, copy->name, &route) &&
              search_class(thread, loader, copy->name, &route, &winner);
    if (ok && winner.source == copy->winner && winner.source && winner.size == entry->size)
        ok = read_copy(thread, entry, &mine) && read_copy(thread, &winner, &theirs);
    copy->identical = mine.length && text_equal(buffer_text(&mine), buffer_text(&theirs));
    buffer_free(&mine);
    buffer_free(&theirs);
    return ok;
}

/* Records the file unless it is the one that the audited loader takes. `cls` is what its own loader gave. */
static bool audit_copy(Audit *audit, const Tier *tier, Text request, const Entry *entry, const Class *cls)
{
    Thread *thread = audit->thread;
    Copy copy = {.name = request, .source = entry->source, .loader = tier->loader};
    const Class *winner = loader_ask(thread, audit->loader, request);
    Steps steps = {};
    bool ok = carry_on(thread) && (winner || loader_walk(thread, audit->loader, request, false, &steps));
    const Step *last = steps.count ? &steps.items[steps.count - 1] : &(Step){};
    copy.winner_loader = winner ? winner->loader : last->loader;
    copy.winner = winner ? winner->source : last->source;
    free(steps.items);
    if (!ok || !copy.winner || (copy.winner == entry->source && copy.winner_loader == tier->loader))
        return carry_on(thread);
    copy.defined = cls && cls->loader == tier->loader && copy.winner_loader != tier->loader;
    return compare_copies(thread, &copy, entry) &&
           (VECTOR_PUSH(&audit->copies, copy) || fail_no_memory(&thread->error));
}

static bool visit_shadowed_file(Audit *audit, const Tier *tier, const File *file)
{
    if (!is_class_file(file->name) || !loader_takes_classes(tier->loader, file->entry.source) ||
        loader_prefers(tier->loader, file))
        return true;
    Text request = class_file_request(&audit->arena, file->name);
    return request.data ? audit_copy(audit, tier, request, &file->entry, NULL)
                        : fail_no_memory(&audit->thread->error);
}

bool audit_copies(Audit *audit, const Tier *tier)
{
    for (size_t i = 0; i < tier->survey.outcomes.count; i++) {
        const Outcome *outcome = &tier->survey.outcomes.items[i];
        bool wins =
            tier->loader == audit->loader && outcome->cls && outcome->cls->source == outcome->entry.source;
        if (!wins && !audit_copy(audit, tier, outcome->request, &outcome->entry, outcome->cls))
            return false;
    }
    return visit_files(audit, tier, visit_shadowed_file);
}
