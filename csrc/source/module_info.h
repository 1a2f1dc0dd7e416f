/* A module of the image, and what its module-info.class declares (JVMS 4.7.25). */
#ifndef SOURCE_MODULE_INFO_H
#define SOURCE_MODULE_INFO_H

#include "classfile/parser.h"
#include "model/module.h"
#include "source/image.h"
#include "source/names.h"

/* Stands for every unnamed module, as the target of a grant. */
#define ALL_UNNAMED TEXT("ALL-UNNAMED")

/* A package that is exported or opened. */
typedef struct Grant {
    Text package;
    Text target; /* a module's name; empty for all modules */
    bool opens;
} Grant;

typedef struct Requirement {
    const Symbol *module;
    bool transitive, optional;
} Requirement;

typedef struct SystemModule {
    Module module;
    ImageSource source;
    FileList files; /* once listed */
    size_t number;  /* in the image's list */
    bool resolved;
    const bool *reads; /* by number, once resolved */

    /* From module-info. Services are class names. */
    bool described, open, exports_api, not_default, incubating;
    NameIndex grants;
    VECTOR(Requirement) requirements;
    VECTOR(const Symbol *) uses, provides;
} SystemModule;

/* What reading any module's description takes. Zero is a fresh one; descriptions point into it. */
typedef struct Describer {
    Arena arena;
    SymbolTable *symbols;
    ParseScratch scratch;
    Reader reader;
} Describer;

void describer_free(Describer *describer);
/* Reads the module's description, unless that was done before. */
bool module_describe(Describer *describer, SystemModule *module, Error **error);
/* The texts must outlive the module. False when memory runs out. */
bool module_grant(Describer *describer, SystemModule *module, Grant grant);
/* Frees what the module holds, but not the module. */
void module_release(SystemModule *module);

#endif
