/* The spelling of a class file's strings: modified UTF-8 (JVMS 4.4.7), names (4.2) and descriptors (4.3),
 * as each release of HotSpot takes them. */
#ifndef CLASSFILE_SYNTAX_H
#define CLASSFILE_SYNTAX_H

#include "base/text.h"

typedef enum Syntax {
    SYNTAX_CLASS_NAME, /* or an array's descriptor */
    SYNTAX_FIELD_NAME,
    SYNTAX_METHOD_NAME,
    SYNTAX_FIELD_DESCRIPTOR,
    SYNTAX_METHOD_DESCRIPTOR,
    SYNTAX_COUNT
} Syntax;

typedef enum IdentifierRole { IDENTIFIER_NONE, IDENTIFIER_PART, IDENTIFIER_START } IdentifierRole;

/* What Character.isJavaIdentifierStart and isJavaIdentifierPart say of a character. */
IdentifierRole identifier_role(uint32_t character);

typedef struct Dialect {
    int feature;      /* the JDK release */
    bool identifiers; /* names are made of Java identifiers, as before version 49 */
} Dialect;

typedef enum Spelling {
    SPELLING_LEGAL,
    SPELLING_ILLEGAL,
    SPELLING_BAD_CLASS_IN_DESCRIPTOR,
    SPELLING_TOO_MANY_DIMENSIONS,
} Spelling;

Spelling syntax_check(Text text, Syntax syntax, Dialect dialect);

/* `overlong` allows a character more bytes than it needs. */
bool utf8_is_legal(Text text, bool overlong);

#endif
