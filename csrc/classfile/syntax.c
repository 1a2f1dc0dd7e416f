#include "classfile/syntax.h"

#include "base/hash.h"
#include "base/unicode.h"
#include "model/descriptor.h"

/* The characters that end an unqualified name (JVMS 4.2.2). */
enum { ENDS_ANY_NAME = 1, ENDS_METHOD_NAME = 2 };
static const uint8_t name_enders[256] = {
    ['.'] = ENDS_ANY_NAME, [';'] = ENDS_ANY_NAME,    ['['] = ENDS_ANY_NAME,
    ['/'] = ENDS_ANY_NAME, ['<'] = ENDS_METHOD_NAME, ['>'] = ENDS_METHOD_NAME,
};

/* Runs of characters that have one role: the first of each, shifted left by two, with the role. */
static const uint32_t identifier_runs[] = {
#include "classfile/identifiers.inc"
};

/* Takes a sequence of two or three bytes off the front. Gives its value, or -1 if there is no such thing. */
static int32_t next_sequence(Text *text, bool overlong)
{
    const uint8_t *p = (const uint8_t *)text->data;
    size_t size = p[0] >> 5 == 6 ? 2 : p[0] >> 4 == 14 ? 3 : 0;
    if (!size || size > text->length)
        return -1;
    int32_t value = p[0] & (size == 2 ? 0x1F : 0x0F);
    for (size_t i = 1; i < size; i++) {
        if (p[i] >> 6 != 2)
            return -1;
        value = value << 6 | (p[i] & 0x3F);
    }
    *text = text_slice(*text, size, text->length);
    return overlong || (size == 2 ? !value || value >= 0x80 : value >= 0x800) ? value : -1;
}

/* Whether every byte is from 1 to 127, which is nearly always so. */
static bool is_plain(Text text)
{
    const uint64_t ones = UINT64_C(0x0101010101010101);
    uint64_t bits = 0;
    if (text.length < 8) {
        for (size_t i = 0; i < text.length; i++)
            bits |= (uint8_t)text.data[i] | (uint8_t)(text.data[i] - 1);
    } else {
        uint64_t word = hash_read(text.data + text.length - 8, 8);
        bits = word | (word - ones);
        for (size_t i = 0; i + 8 < text.length; i += 8) {
            word = hash_read(text.data + i, 8);
            bits |= word | (word - ones);
        }
    }
    return !(bits & ones << 7);
}

bool utf8_is_legal(Text text, bool overlong)
{
    if (LIKELY(is_plain(text)))
        return true;
    while (text.length) {
        if ((int8_t)text.data[0] > 0)
            text = text_slice(text, 1, text.length);
        else if (next_sequence(&text, overlong) < 0)
            return false;
    }
    return true;
}

IdentifierRole identifier_role(uint32_t character)
{
    size_t low = 0, high = COUNT_OF(identifier_runs);
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (identifier_runs[middle] >> 2 <= character)
            low = middle;
        else
            high = middle;
    }
    return (IdentifierRole)(identifier_runs[low] & 3);
}

/* Takes one character off the front. */
static IdentifierRole next_identifier_role(Text *text)
{
    char c = text->data[0];
    if ((int8_t)c >= 0) {
        *text = text_slice(*text, 1, text->length);
        if ((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$')
            return IDENTIFIER_START;
        return c >= '0' && c <= '9' ? IDENTIFIER_PART : IDENTIFIER_NONE;
    }
    int32_t value = (uint8_t)c == 0xED ? (int32_t)unicode_next(text) : next_sequence(text, true);
    return value < 0 ? IDENTIFIER_NONE : identifier_role((uint32_t)value);
}

/* How much of the text is identifiers, joined by single slashes if `qualified`. As in HotSpot, only the very
 * first character is held to be an identifier's start, and a slash may come first or last. */
static size_t span_identifiers(Text text, bool qualified)
{
    size_t length = 0;
    while (length < text.length) {
        Text rest = text_slice(text, length, text.length);
        if (qualified && rest.data[0] == '/') {
            if (length && rest.data[-1] == '/')
                return 0;
            length++;
        } else if (next_identifier_role(&rest) >= (length ? IDENTIFIER_PART : IDENTIFIER_START)) {
            length = text.length - rest.length;
        } else {
            break;
        }
    }
    return length;
}

static size_t span_unqualified(Text text, size_t start, unsigned enders)
{
    while (start < text.length && !(name_enders[(uint8_t)text.data[start]] & enders))
        start++;
    return start;
}

/* Whether the text is unqualified names joined by slashes. JDK 8 lets them be empty. */
static bool is_qualified_name(Text text, Dialect dialect)
{
    for (size_t start = 0, end;; start = end + 1) {
        end = span_unqualified(text, start, ENDS_ANY_NAME);
        if (end == start && dialect.feature > 8)
            return false;
        if (end == text.length || text.data[end] != '/')
            return end == text.length;
    }
}

/* Takes a class's name and its semicolon off the front. */
static Spelling next_class_type(Text *text, Dialect dialect)
{
    const char *semicolon = memchr(text->data, ';', text->length);
    Text name = {text->data, semicolon ? (size_t)(semicolon - text->data) : text->length};
    if (dialect.identifiers) {
        if (!name.length || span_identifiers(name, true) != name.length)
            return SPELLING_ILLEGAL;
    } else if (dialect.feature <= 8 ? text_contains(name, '.')
                                    : semicolon && !is_qualified_name(name, dialect)) {
        return SPELLING_BAD_CLASS_IN_DESCRIPTOR;
    }
    if (!semicolon)
        return SPELLING_ILLEGAL;
    *text = text_slice(*text, name.length + 1, text->length);
    return SPELLING_LEGAL;
}

/* Takes a field type off the front. */
static Spelling next_type(Text *text, Dialect dialect)
{
    for (unsigned dimensions = 0; text->length;) {
        char kind = text->data[0];
        *text = text_slice(*text, 1, text->length);
        switch (kind) {
        case 'B':
        case 'C':
        case 'D':
        case 'F':
        case 'I':
        case 'J':
        case 'S':
        case 'Z':
            return SPELLING_LEGAL;
        case 'L':
            return next_class_type(text, dialect);
        case '[':
            if (++dimensions > MAX_DIMENSIONS)
                return SPELLING_TOO_MANY_DIMENSIONS;
            break;
        default:
            return SPELLING_ILLEGAL;
        }
    }
    return SPELLING_ILLEGAL;
}

static Spelling check_field_descriptor(Text text, Dialect dialect)
{
    Spelling spelling = next_type(&text, dialect);
    return spelling == SPELLING_LEGAL && text.length ? SPELLING_ILLEGAL : spelling;
}

static Spelling check_method_descriptor(Text text, Dialect dialect)
{
    if (text.data[0] != '(')
        return SPELLING_ILLEGAL;
    for (text = text_slice(text, 1, text.length); !text.length || text.data[0] != ')';) {
        Spelling spelling = next_type(&text, dialect);
        if (spelling != SPELLING_LEGAL)
            return spelling;
    }
    text = text_slice(text, 1, text.length);
    return text_equal(text, TEXT("V")) ? SPELLING_LEGAL : check_field_descriptor(text, dialect);
}

static bool is_name(Text text, Syntax syntax, Dialect dialect)
{
    if (syntax == SYNTAX_METHOD_NAME && text.data[0] == '<')
        return text_equal(text, TEXT("<init>")) || text_equal(text, TEXT("<clinit>"));
    if (dialect.identifiers) {
        bool refuses_last_slash = dialect.feature >= 21;
        return span_identifiers(text, syntax == SYNTAX_CLASS_NAME) == text.length &&
               !(refuses_last_slash && text.data[text.length - 1] == '/');
    }
    if (syntax == SYNTAX_CLASS_NAME)
        return is_qualified_name(text, dialect);
    unsigned enders = syntax == SYNTAX_METHOD_NAME ? ENDS_ANY_NAME | ENDS_METHOD_NAME : ENDS_ANY_NAME;
    return span_unqualified(text, 0, enders) == text.length;
}

Spelling syntax_check(Text text, Syntax syntax, Dialect dialect)
{
    if (!text.length)
        return SPELLING_ILLEGAL;
    if (syntax == SYNTAX_METHOD_DESCRIPTOR)
        return check_method_descriptor(text, dialect);
    if (syntax == SYNTAX_FIELD_DESCRIPTOR || (syntax == SYNTAX_CLASS_NAME && text.data[0] == '['))
        return check_field_descriptor(text, dialect);
    return is_name(text, syntax, dialect) ? SPELLING_LEGAL : SPELLING_ILLEGAL;
}
