/* Classes, with their members and annotations. The tables of ids have been checked. */
#include "dex/check.h"
#include "model/classdef.h"

enum {
    VISIBILITY = ACC_PUBLIC | ACC_PRIVATE | ACC_PROTECTED,
    CONSTANT = ACC_PUBLIC | ACC_STATIC | ACC_FINAL,
    NEVER_ABSTRACT = ACC_PRIVATE | ACC_STATIC | ACC_FINAL | ACC_NATIVE | ACC_STRICT | ACC_SYNCHRONIZED,
    NEVER_INIT = ACC_STATIC | ACC_FINAL | ACC_SYNCHRONIZED | ACC_BRIDGE,
};

static DexMemberId member_id(const DexFile *file, const DexMembers *member)
{
    return dex_member_id(file, member->group < DEX_DIRECT_METHODS ? file->fields : file->methods,
                         member->index);
}

/* The type whose members a class_data_item starts with, or DEX_NO_INDEX. */
static uint32_t data_owner(const DexFile *file, uint32_t offset)
{
    DexMembers members = dex_members(file, offset);
    return dex_next_member(&members) ? member_id(file, &members).owner : DEX_NO_INDEX;
}

static uint32_t directory_owner(const DexFile *file, uint32_t offset)
{
    const uint8_t *head = file->base + offset;
    if (!offset || !(dex_u4(head + 4) | dex_u4(head + 8) | dex_u4(head + 12)))
        return DEX_NO_INDEX;
    return dex_member_id(file, dex_u4(head + 4) ? file->fields : file->methods, dex_u4(head + 16)).owner;
}

static bool check_class_type(DexCheck *check, uint32_t type, const char *what)
{
    return dex_check_index(check, type, check->file->types, what) &&
           (check->initials[type] == 'L' ||
            dex_reject(check, "Invalid %s: '%s'", what, dex_type(check->file, type).data));
}

static bool check_supertype(DexCheck *check, uint32_t number, uint32_t type, const char *what)
{
    const DexFile *file = check->file;
    return check_class_type(check, type, what) &&
           (file->version < DEX_STRICT_VERSION || file->class_of_type[type] <= number ||
            dex_reject(check, "Invalid class definition ordering: '%s' is not defined after its %s '%s'",
                       dex_type(file, dex_class(file, number).type).data, what, dex_type(file, type).data));
}

static bool check_class(DexCheck *check, uint32_t number)
{
    const DexFile *file = check->file;
    DexClass item = dex_class(file, number);
    uint32_t superclass = dex_u4(dex_row(file, file->classes, number, 32) + 8);
    if (item.flags > UINT16_MAX)
        return dex_reject(check, "Invalid class flags: '%x'", item.flags);
    if (!dex_check_optional(check, item.interfaces, SECTION_TYPE_LISTS, "a type list") ||
        !dex_check_optional(check, item.annotations, SECTION_DIRECTORIES, "an annotations directory") ||
        !dex_check_optional(check, item.data, SECTION_CLASS_DATA, "class data") ||
        !dex_check_optional(check, item.static_values, SECTION_ARRAYS, "an encoded array") ||
        (item.source_file != DEX_NO_INDEX &&
         !dex_check_index(check, item.source_file, file->strings, "class_def.source_file")) ||
        (superclass != DEX_NO_INDEX && superclass != UINT16_MAX &&
         !check_supertype(check, number, superclass, "superclass")))
        return false;
    DexList interfaces = dex_list(file, item.interfaces);
    for (uint32_t i = 0; i < interfaces.count; i++) {
        uint32_t type = dex_list_type(interfaces, i);
        if (!check_supertype(check, number, type, "interface"))
            return false;
        if (check->implementer[type] == number + 1)
            return dex_reject(check, "Duplicate interface: '%s'", dex_type(file, type).data);
        check->implementer[type] = number + 1;
    }
    uint32_t owners[] = {data_owner(file, item.data), directory_owner(file, item.annotations)};
    for (size_t i = 0; i < COUNT_OF(owners); i++)
        if (owners[i] != DEX_NO_INDEX && owners[i] != item.type)
            return dex_reject(check, "'%s' has another class's members", dex_type(file, item.type).data);
    return dex_spend(check, interfaces.count);
}

/* These give what is wrong, or NULL. */
static const char *field_fault(const DexFile *file, const DexMembers *field, bool in_interface)
{
    uint32_t flags = field->flags;
    if (flags > UINT16_MAX)
        return "has bad access flags";
    if (!(flags & ACC_STATIC) == (field->group == DEX_STATIC_FIELDS))
        return "is in the wrong list of static or instance fields";
    if (!in_interface)
        return flags & ACC_VOLATILE && flags & ACC_FINAL ? "may not be volatile and final" : NULL;
    return file->version >= DEX_STRICT_VERSION &&
                   (flags & (CONSTANT | ACC_VOLATILE | ACC_TRANSIENT | ACC_ENUM)) != CONSTANT
               ? "of an interface is not just public final static"
               : NULL;
}

static const char *constructor_fault(const DexFile *file, const DexMembers *method, Text name)
{
    bool is_init = text_equal(name, TEXT("<init>"));
    if (!is_init && !text_equal(name, TEXT("<clinit>")))
        return "has a bad name";
    if (file->version >= DEX_STRICT_VERSION && (!(method->flags & ACC_STATIC) != is_init || !method->code))
        return "is a constructor, and is not flagged correctly as static, abstract or native";
    if (is_init && method->code && method->flags & NEVER_INIT)
        return "is a constructor with flags that none may have";
    Text shorty = dex_string(file, dex_proto(file, dex_method_id(file, method->index).type).shorty);
    return *shorty.data == 'V' && (is_init || shorty.length == 1) ? NULL : "has a descriptor that it may not";
}

static const char *method_fault(const DexFile *file, const DexMembers *method, bool in_interface)
{
    uint32_t flags = method->flags;
    Text name = dex_string(file, dex_method_id(file, method->index).name);
    bool constructor = *name.data == '<';
    if (flags & ~(uint32_t)(UINT16_MAX | DEX_ACC_CONSTRUCTOR | DEX_ACC_DECLARED_SYNCHRONIZED))
        return "has bad access flags";
    if (flags & DEX_ACC_CONSTRUCTOR && !constructor)
        return "is marked constructor, but doesn't match name";
    if ((constructor || flags & (ACC_STATIC | ACC_PRIVATE)) != (method->group == DEX_DIRECT_METHODS))
        return "is in the wrong list of direct or virtual methods";
    if (!method->code == !(flags & (ACC_NATIVE | ACC_ABSTRACT)))
        return method->code ? "has code, but is marked native or abstract"
                            : "has no code, but is not marked native or abstract";
    if (flags & ACC_ABSTRACT && flags & NEVER_ABSTRACT)
        return "is abstract, and has disallowed access flags";
    if (in_interface && file->version >= DEX_STRICT_VERSION &&
        (method->code ? !(flags & (ACC_PUBLIC | ACC_STATIC | ACC_PRIVATE))
                      : ~flags & (ACC_PUBLIC | ACC_ABSTRACT)))
        return "of an interface is not public, or is native";
    return constructor ? constructor_fault(file, method, name) : NULL;
}

static bool value_fits(DexValueKind kind, char initial)
{
    static const char initials[32] = {
        [DEX_VALUE_BYTE] = 'B',   [DEX_VALUE_SHORT] = 'S',  [DEX_VALUE_CHAR] = 'C',   [DEX_VALUE_INT] = 'I',
        [DEX_VALUE_LONG] = 'J',   [DEX_VALUE_FLOAT] = 'F',  [DEX_VALUE_TYPE] = 'L',   [DEX_VALUE_NULL] = 'L',
        [DEX_VALUE_DOUBLE] = 'D', [DEX_VALUE_STRING] = 'L', [DEX_VALUE_BOOLEAN] = 'Z'};
    return initials[kind] == (initial == '[' ? 'L' : initial);
}

static bool check_static_values(DexCheck *check, uint32_t data, DexClass item)
{
    const DexFile *file = check->file;
    Cursor values = dex_cursor(file, item.static_values);
    DexMembers fields = dex_members(file, data);
    for (uint32_t left = item.static_values ? dex_uleb(&values) : 0; left; left--) {
        if (!dex_next_member(&fields) || fields.group != DEX_STATIC_FIELDS)
            return dex_reject(check, "too many static field initial values in '%s'",
                              dex_type(file, item.type).data);
        if (!value_fits(dex_value(&values).kind, check->initials[dex_field_id(file, fields.index).type]))
            return dex_reject(check, "unexpected static field initial value type in '%s'",
                              dex_type(file, item.type).data);
    }
    return true;
}

/* `direct` has been just before the first direct method, and moves along beside the virtual ones. */
static bool is_also_direct(DexMembers *direct, uint32_t index)
{
    while (direct->group < DEX_DIRECT_METHODS ||
           (direct->group == DEX_DIRECT_METHODS && direct->index < index))
        dex_next_member(direct);
    return direct->group == DEX_DIRECT_METHODS && direct->index == index;
}

static bool check_class_data(DexCheck *check, uint32_t offset)
{
    const DexFile *file = check->file;
    uint32_t owner = data_owner(file, offset);
    if (owner == DEX_NO_INDEX)
        return true;
    if (!file->class_of_type[owner])
        return dex_reject(check, "Could not find declaring class for non-empty class data item.");
    DexClass item = dex_class(file, file->class_of_type[owner] - 1U);
    DexMembers member = dex_members(file, offset), direct = member;
    while (dex_next_member(&member)) {
        bool is_field = member.group < DEX_DIRECT_METHODS;
        DexMemberId id = member_id(file, &member);
        uint32_t visibility = member.flags & VISIBILITY;
        const char *fault =
            id.owner != owner               ? "is among another class's members"
            : visibility & (visibility - 1) ? "may have only one of public/protected/private"
            : member.group == DEX_VIRTUAL_METHODS && is_also_direct(&direct, member.index)
                ? "is both direct and virtual"
                : (is_field ? field_fault : method_fault)(file, &member, item.flags & ACC_INTERFACE);
        if (fault)
            return dex_reject(check, "%s %s.%s %s", is_field ? "Field" : "Method",
                              dex_type(file, id.owner).data, dex_string(file, id.name).data, fault);
        if (!dex_check_optional(check, member.code, SECTION_CODE, "code"))
            return false;
    }
    return check_static_values(check, offset, item);
}

static bool check_set_list(DexCheck *check, uint32_t offset)
{
    DexList sets = dex_list(check->file, offset);
    for (uint32_t i = 0; i < sets.count; i++)
        if (!dex_check_optional(check, dex_list_offset(sets, i), SECTION_ANNOTATION_SETS,
                                "an annotation set"))
            return false;
    return true;
}

static bool check_set(DexCheck *check, uint32_t offset)
{
    DexList set = dex_list(check->file, offset);
    for (uint32_t i = 0, last = 0; i < set.count; i++) {
        if (!dex_check_offset(check, dex_list_offset(set, i), SECTION_ANNOTATIONS, "an annotation"))
            return false;
        Cursor cursor = dex_cursor(check->file, dex_list_offset(set, i) + 1);
        uint32_t type = dex_uleb(&cursor);
        if (i && type <= last)
            return dex_reject(check, "Out-of-order entry types: %x then %x", last, type);
        last = type;
    }
    return true;
}

static bool check_directory(DexCheck *check, uint32_t offset)
{
    const DexFile *file = check->file;
    const uint8_t *head = file->base + offset, *pair = head + 16;
    uint32_t owner = directory_owner(file, offset);
    for (size_t target = DEX_ON_FIELD; target <= DEX_ON_PARAMETERS; target++) {
        DexTable table = target == DEX_ON_FIELD ? file->fields : file->methods;
        DexSection section = target == DEX_ON_PARAMETERS ? SECTION_SET_LISTS : SECTION_ANNOTATION_SETS;
        for (uint32_t left = dex_u4(head + 4 * target); left; left--, pair += 8) {
            if (dex_member_id(file, table, dex_u4(pair)).owner != owner)
                return dex_reject(check, "Mismatched defining class for an annotated member");
            if (!dex_check_offset(check, dex_u4(pair + 4), section, "a member's annotations"))
                return false;
        }
    }
    return dex_check_optional(check, dex_u4(head), SECTION_ANNOTATION_SETS, "an annotation set");
}

static bool check_each(DexCheck *check, DexSection section, bool (*check_one)(DexCheck *, uint32_t))
{
    for (uint32_t offset = check->sections[section].start; offset < check->sections[section].end; offset++)
        if (dex_item_starts(check, offset) && !check_one(check, offset))
            return false;
    return true;
}

bool dex_check_classes(DexCheck *check)
{
    DexFile *file = check->file;
    for (uint32_t i = 0; i < file->classes.count; i++) {
        uint32_t type = dex_u4(dex_row(file, file->classes, i, 32));
        if (!check_class_type(check, type, "class descriptor"))
            return false;
        if (file->class_of_type[type])
            return dex_reject(check, "Redefinition of class '%s'", dex_type(file, type).data);
        file->class_of_type[type] = (uint16_t)(i + 1);
    }
    for (uint32_t i = 0; i < file->classes.count; i++)
        if (!check_class(check, i))
            return false;
    return check_each(check, SECTION_CLASS_DATA, check_class_data) &&
           check_each(check, SECTION_SET_LISTS, check_set_list) &&
           check_each(check, SECTION_ANNOTATION_SETS, check_set) &&
           check_each(check, SECTION_DIRECTORIES, check_directory);
}
