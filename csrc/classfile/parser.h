/* Class file to ClassDef, with the format checks of JVMS 4.8 as HotSpot makes them: the same checks in the
 * same order, for each JDK release. Checks that need a supertype are the loader's. */
#ifndef CLASSFILE_PARSER_H
#define CLASSFILE_PARSER_H

#include "base/error.h"
#include "model/classdef.h"

typedef struct ParseOptions {
    SymbolTable *symbols; /* it remembers which strings are legal, and so serves one `feature` only */
    /* The JDK release whose rules apply: 8, 17, 25... With 0 any version is read, and module-info too. */
    int feature;
    bool enable_preview;
    bool trusted;       /* for the JDK's own classes: skips the checks that HotSpot skips, and stays safe */
    bool system_loader; /* the boot or extension loader defines it: JDK 8 then takes any name */
    bool from_dex; /* dex/convert.c wrote the bytes: code is Dalvik's, and a static may be any constant */
    Text expected_name; /* in internal form, or empty; a class of another name is refused */
} ParseOptions;

/* Working memory that one thread reuses from class to class. Zero is a fresh one. */
typedef struct ParseScratch {
    struct ParseMemory *memory;
    bool bulk; /* the defs that it makes will live about as long as each other */
    Slabs slabs;
} ParseScratch;

void parse_scratch_free(ParseScratch *scratch);

/* The result is the caller's to free, and keeps no pointer into `bytes`. Thread-safe, given a
 * scratch of the thread's own. */
ClassDef *classfile_parse(Text bytes, const ParseOptions *options, ParseScratch *scratch, Error **error);

/* HotSpot loads each superinterface as it reads it, so a failure to load one outranks a later fault in the
 * file. For bytes that classfile_parse refused, this gives a def with only the name and the interfaces that
 * come before the fault, or NULL if there are none. `error` is set only when memory runs out. */
ClassDef *classfile_parse_header(Text bytes, const ParseOptions *options, ParseScratch *scratch,
                                 Error **error);

#endif
