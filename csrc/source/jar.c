#include "source/jar.h"

#include "source/signatures.h"
#include "source/spelling.h"

#define VERSIONS TEXT("META-INF/versions/")

/* The first release with multi-release jars, the oldest version folder that they honour, and the first
 * release that ignores META-INF/INDEX.LIST. */
enum { MULTI_RELEASE = 9, OLDEST_VERSION = 8, IGNORES_JAR_INDEX = 18 };

static bool is_true(Text value)
{
    return caseless_equal(value, TEXT("true"));
}

static bool fail_malformed(const Jar *jar, Error **error)
{
    return fail(error, ERROR_IO, "%s (line %zu of the manifest of %s)", jar->manifest.fault,
                jar->manifest.fault_line, jar->base.source.name);
}

/* The release that a member is for, and the name that it serves; 0 when it is no versioned file. */
static int version_of(const Member *member, Text *name)
{
    if (!text_starts_with(member->name, VERSIONS) || text_ends_with(member->name, TEXT("/")))
        return 0;
    *name = text_after(member->name, VERSIONS.length);
    Text digits = text_take_until(name, '/');
    if (!name->length || text_starts_with(*name, META_INF) || digits.length > 4 || digits.data[0] == '0')
        return 0;
    int version = 0;
    for (size_t i = 0; i < digits.length; i++) {
        if (digits.data[i] < '0' || digits.data[i] > '9')
            return 0;
        version = version * 10 + digits.data[i] - '0';
    }
    return version;
}

/* The member that serves a name in a multi-release jar. */
typedef struct Versioned {
    Text name;
    const Member *member;
    int version;
} Versioned;

static bool choose_versions(Jar *jar, NameIndex *chosen)
{
    for (size_t i = 0; i < jar->archive->count; i++) {
        Versioned candidate = {.member = &jar->archive->members[i]};
        candidate.version = version_of(candidate.member, &candidate.name);
        if (candidate.version < OLDEST_VERSION || candidate.version > jar->feature)
            continue;
        const Versioned *best = names_last(chosen, candidate.name);
        if (best && best->version > candidate.version)
            continue;
        const Versioned *copy = arena_copy(&jar->base.arena, &candidate, sizeof candidate);
        if (!copy || !names_add(chosen, copy))
            return false;
    }
    return true;
}

typedef struct Listing {
    Jar *jar;
    const NameIndex *versions; /* NULL unless the jar is multi-release */
    VECTOR(File) unlisted;
} Listing;

static File file_of(const Jar *jar, Text name, const Member *member)
{
    return (File){name, entry_of(&jar->base.source, member, member->size)};
}

static bool list_member(Listing *listing, const Member *member)
{
    Jar *jar = listing->jar;
    Text name = text_after(member->name, jar->folder_length), served;
    if (text_ends_with(name, TEXT("/"))) {
        /* A folder answers without its slash too, unless a file has that name. */
        return VECTOR_PUSH(&listing->unlisted, file_of(jar, name, member)) &&
               (archive_find(jar->archive, text_before_last(member->name, '/')) ||
                VECTOR_PUSH(&listing->unlisted, file_of(jar, text_before_last(name, '/'), member)));
    }
    const Versioned *versioned = NULL;
    if (listing->versions && text_starts_with(name, VERSIONS)) {
        if (!VECTOR_PUSH(&listing->unlisted, file_of(jar, name, member)))
            return false;
        versioned = version_of(member, &served) ? names_last(listing->versions, served) : NULL;
        if (!versioned || versioned->member != member || archive_find(jar->archive, served))
            return true;
        name = served;
    } else if (listing->versions) {
        versioned = names_last(listing->versions, name);
    }
    jar->base.files[jar->base.listed++] = file_of(jar, name, versioned ? versioned->member : member);
    return true;
}

static bool list_files(Jar *jar, Text folder, const NameIndex *versions)
{
    const Archive *archive = jar->archive;
    Listing listing = {.jar = jar, .versions = versions};
    jar->base.files = malloc((archive->count + 1) * sizeof(File));
    bool done = jar->base.files;
    for (size_t i = 0; done && i < archive->count; i++) {
        const Member *member = &archive->members[i];
        /* Node i is member i's, and has a next one when a later entry has the same name. */
        if (member->name.length > folder.length && text_starts_with(member->name, folder) &&
            !archive->names.nodes.items[i].next)
            done = list_member(&listing, member);
    }
    size_t count = jar->base.listed + listing.unlisted.count;
    File *files = done ? realloc(jar->base.files, (count + 1) * sizeof(File)) : NULL;
    if (files) {
        if (listing.unlisted.count)
            memcpy(files + jar->base.listed, listing.unlisted.items, listing.unlisted.count * sizeof(File));
        jar->base.files = files;
        jar->base.count = count;
    }
    free(listing.unlisted.items);
    return files;
}

/* A jar index stands in for the Class-Path: it lists the jars, each on a line of its own. */
static bool read_jar_index(Jar *jar, const Member *index, Reader *reader, Error **error)
{
    Text text;
    if (!archive_read(jar->archive, index, reader, &text, error))
        return false;
    Buffer urls = {};
    while (text.length) {
        Text line = text_take_until(&text, '\n');
        line = text_take_until(&line, '\r');
        if (text_ends_with(line, TEXT(".jar")))
            buffer_format(&urls, "%.*s ", TEXT_ARGS(line));
    }
    const char *copy = urls.failed ? NULL : arena_string(&jar->base.arena, buffer_text(&urls));
    jar->class_path = (Text){copy, urls.length};
    buffer_free(&urls);
    return copy || fail_no_memory(error);
}

/* A manifest section's Sealed attribute. */
typedef struct Seal {
    Text section;
    bool sealed;
} Seal;

/* Sealing is asked about for each class, and a manifest can have millions of attributes. */
static bool index_seals(Jar *jar)
{
    const Manifest *manifest = &jar->manifest;
    jar->sealed = is_true(manifest_main_value(manifest, TEXT("Sealed")));
    for (size_t i = 0; i < manifest->sections.count; i++) {
        const Section *section = &manifest->sections.items[i];
        Text value = manifest_section_value(manifest, section, TEXT("Sealed"));
        if (!value.data)
            continue;
        const Seal *seal = arena_copy(&jar->base.arena, &(Seal){section->name, is_true(value)}, sizeof *seal);
        if (!seal || !names_add(&jar->seals, seal))
            return false;
    }
    return true;
}

/* The JVM searches the manifest's bytes for two attributes, and parses it now only if it finds them. So a
 * malformed manifest costs the whole jar only then. */
static bool read_manifest(Jar *jar, const Member *member, Reader *reader, bool *multi_release, Error **error)
{
    Text bytes;
    Manifest *manifest = &jar->manifest;
    if (member->size > SIGNATURE_MAX_FILE_SIZE)
        return fail(error, ERROR_IO, "its manifest is larger than the JVM's limit of %d bytes",
                    SIGNATURE_MAX_FILE_SIZE);
    if (!archive_read(jar->archive, member, reader, &bytes, error))
        return false;
    if (!manifest_parse(manifest, bytes, jar->feature))
        return fail_no_memory(error);
    if (!archive_spend(jar->archive,
                       manifest->attributes.count * sizeof(Attribute) +
                           manifest->sections.count * sizeof(Section),
                       error))
        return false;
    *multi_release =
        jar->feature >= MULTI_RELEASE &&
        (manifest->fault_in_main || is_true(manifest_main_value(manifest, TEXT("Multi-Release")))) &&
        caseless_contains(bytes, TEXT("Multi-Release: true"));
    if ((manifest->fault_in_main && *multi_release) ||
        (manifest->fault && caseless_contains(bytes, TEXT("Class-Path: "))))
        return fail_malformed(jar, error);
    jar->class_path = manifest_main_value(manifest, TEXT("Class-Path"));
    return index_seals(jar) || fail_no_memory(error);
}

static bool read_metadata(Jar *jar, Reader *reader, bool *multi_release, Error **error)
{
    const Member *manifest = NULL, *index = archive_find(jar->archive, TEXT("META-INF/INDEX.LIST"));
    size_t manifests = 0;
    bool has_signatures = false;
    for (size_t i = 0; i < jar->archive->count; i++) {
        const Member *member = &jar->archive->members[i];
        if (!caseless_starts_with(member->name, META_INF))
            continue;
        has_signatures |= is_signature_file(member->name, jar->feature);
        if (caseless_equal(member->name, TEXT("META-INF/MANIFEST.MF"))) {
            manifest = member;
            manifests++;
        }
    }
    if (manifest && !read_manifest(jar, manifest, reader, multi_release, error))
        return false;
    if (index && jar->feature < IGNORES_JAR_INDEX && !read_jar_index(jar, index, reader, error))
        return false;
    /* A jar with two manifests counts as unsigned. */
    if (!has_signatures || manifests != 1)
        return true;
    jar->signatures = signatures_new(jar->archive, &jar->manifest, jar->feature);
    return jar->signatures || fail_no_memory(error);
}

static PathSource *finish(Jar *jar, bool done)
{
    if (done)
        return &jar->base;
    path_source_free(&jar->base);
    return NULL;
}

PathSource *jar_new(Text name, const Archive *archive, int feature, Error **error)
{
    Jar *jar = path_source_new(sizeof *jar, SOURCE_ARCHIVE, name, error);
    if (!jar)
        return NULL;
    jar->archive = archive;
    jar->feature = feature;
    Reader reader = {};
    NameIndex versions = {};
    bool multi_release = false, done = read_metadata(jar, &reader, &multi_release, error);
    if (done && ((multi_release && !choose_versions(jar, &versions)) ||
                 !list_files(jar, TEXT(""), multi_release ? &versions : NULL)))
        done = fail_no_memory(error);
    names_free(&versions);
    reader_free(&reader);
    return finish(jar, done);
}

PathSource *jar_new_folder(Text name, const Archive *archive, Text folder, Error **error)
{
    Jar *jar = path_source_new(sizeof *jar, SOURCE_ARCHIVE, name, error);
    if (!jar)
        return NULL;
    jar->archive = archive;
    jar->folder_length = folder.length;
    return finish(jar, list_files(jar, folder, NULL) || fail_no_memory(error));
}

void jar_release(Jar *jar)
{
    signatures_free(jar->signatures);
    manifest_free(&jar->manifest);
    names_free(&jar->seals);
    free(jar->base.files);
}

Text jar_entry_name(const Entry *entry)
{
    return text_after(((const Member *)entry->file)->name, ((const Jar *)entry->source)->folder_length);
}

bool jar_read(const Entry *entry, Reader *reader, Text *bytes, Error **error)
{
    const Jar *jar = (const Jar *)entry->source;
    const Member *member = entry->file;
    if (LIKELY(!jar->signatures))
        return archive_read(jar->archive, member, reader, bytes, error);
    if (jar->manifest.fault)
        return fail_malformed(jar, error);
    return signatures_prepare(jar->signatures, error) &&
           archive_read(jar->archive, member, reader, bytes, error) &&
           signatures_check(jar->signatures, member->name, *bytes, error);
}

const void *jar_signers(const Entry *entry)
{
    const Jar *jar = (const Jar *)entry->source;
    return jar->signatures ? signatures_signers(jar->signatures, ((const Member *)entry->file)->name) : NULL;
}

bool jar_seals(const Jar *jar, Text package, bool *sealed, Error **error)
{
    /* An encrypted archive may have been made of a directory, whose manifest no JVM reads. */
    *sealed = jar->sealed && !jar->manifest.fault;
    if (jar->manifest.fault)
        return jar->is_copy || fail_malformed(jar, error);
    if (!jar->seals.nodes.count && !jar->signatures)
        return true;
    Buffer section = {};
    buffer_format(&section, "%.*s/", TEXT_ARGS(package));
    const Seal *seal = names_last(&jar->seals, buffer_text(&section));
    *sealed = seal ? seal->sealed : jar->sealed;
    bool done = section.failed
                    ? fail_no_memory(error)
                    : !jar->signatures || (signatures_prepare(jar->signatures, error) &&
                                           signatures_trust(jar->signatures, buffer_text(&section), error));
    buffer_free(&section);
    return done;
}
