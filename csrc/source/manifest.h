/* A manifest or signature file, read as java.util.jar.Manifest reads it. */
#ifndef SOURCE_MANIFEST_H
#define SOURCE_MANIFEST_H

#include "base/arena.h"
#include "source/names.h"

typedef struct Attribute {
    Text name, value;
} Attribute;

typedef struct Section {
    Text name;
    Text bytes;          /* as they stand in the file, with the blank line that ends them */
    size_t first, count; /* in Manifest.attributes */
} Section;

/* Zero is an empty manifest. */
typedef struct Manifest {
    Arena arena;
    Text bytes;
    Section main;
    VECTOR(Section) sections;
    NameIndex names; /* of the sections; those of one name count as one */
    VECTOR(Attribute) attributes;
    const char *fault; /* why it is malformed, or NULL; what came before the fault is kept */
    size_t fault_line;
    bool fault_in_main;
} Manifest;

/* Copies `bytes`. False only when memory runs out. Free the manifest whatever the result. */
bool manifest_parse(Manifest *manifest, Text bytes, int feature);
void manifest_free(Manifest *manifest);

/* An attribute's value, found in time that grows with its section; its `data` is NULL when there is none. */
Text manifest_main_value(const Manifest *manifest, Text name);
Text manifest_section_value(const Manifest *manifest, const Section *section, Text name);
Text manifest_value(const Manifest *manifest, Text section, Text name);

#endif
