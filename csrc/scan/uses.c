#include "scan/uses.h"

#include "base/table.h"
#include "classfile/attributes.h"
#include "dex/step.h"
#include "loader/describe.h"

static bool is_dynamic(const Pool *pool, uint32_t index)
{
    return pool_tag(pool, index) == TAG_DYNAMIC || pool_tag(pool, index) == TAG_INVOKE_DYNAMIC;
}

/* Lists the bootstrap method and arguments of one dynamic entry, unless `listed` has them already. */
static bool add_bootstrap(const ClassDef *def, uint32_t dynamic, uint16_t offset, Table *listed, Uses *uses)
{
    uint32_t number = pool_first(def->pool, dynamic);
    if (table_get(listed, &def->bootstraps[number]))
        return true;
    Bootstrap bootstrap = bootstrap_at(def, number);
    uses->arguments += bootstrap.argument_count;
    bool ok = !uses_are_excessive(def, uses) && table_put(listed, &def->bootstraps[number], uses);
    for (uint32_t i = 0; ok && i <= bootstrap.argument_count; i++) {
        uint32_t index = i ? bootstrap_argument(bootstrap, i - 1) : bootstrap.handle;
        if (is_reference(def->pool, OP_LDC, index))
            ok = VECTOR_PUSH(uses, (Use){(uint16_t)index, offset, OP_LDC, USE_BOOTSTRAP});
    }
    return ok;
}

static bool add_instruction(const ClassDef *def, Use use, Table *listed, Uses *uses)
{
    if (is_dynamic(def->pool, use.index)) {
        size_t first = uses->count;
        if (!add_bootstrap(def, use.index, use.offset, listed, uses))
            return false;
        /* An argument may be dynamic itself, even in a cycle. */
        for (size_t i = first; i < uses->count; i++)
            if (is_dynamic(def->pool, uses->items[i].index) &&
                !add_bootstrap(def, uses->items[i].index, use.offset, listed, uses))
                return false;
    }
    return VECTOR_PUSH(uses, use);
}

bool method_uses(const ClassDef *def, const MethodDef *method, Uses *uses)
{
    uses->count = 0;
    if (!method->code)
        return true;
    Code code = code_of(def, method);
    Table listed = {};
    bool ok = true;
    Step step;
    for (uint32_t offset = 0; ok && (step = code_step(&code, offset)).length; offset += step.length)
        if (step.index && is_reference(def->pool, (Opcode)step.opcode, step.index))
            ok = add_instruction(def,
                                 (Use){(uint16_t)step.index, (uint16_t)offset, step.opcode, USE_INSTRUCTION},
                                 &listed, uses);
    for (uint32_t i = 0; ok && i < code.handler_count; i++) {
        Handler handler = code_handler(&code, i);
        if (pool_tag(def->pool, handler.catch_type) == TAG_CLASS)
            ok = VECTOR_PUSH(uses, (Use){handler.catch_type, handler.target, OP_LDC, USE_CATCH});
    }
    table_free(&listed);
    return ok;
}

bool fail_uses(Error **error, const ClassDef *def, bool excessive)
{
    if (!excessive)
        return fail_no_memory(error);
    return fail(error, ERROR_LIMIT, "the methods of ~%s use bootstrap arguments too often to be listed",
                def->name->text);
}

bool link_use(Thread *thread, const Method *user, Use use, Target *target)
{
    if (link_reference(thread, user, (Opcode)use.opcode, use.index, target))
        return true;
    if (!thread->error->details[DETAIL_CLASS]) {
        error_detail(thread->error, DETAIL_METHOD, "%s%s", user->def->name->text,
                     user->def->descriptor->text);
        error_offset(thread->error, use.offset);
        error_in_class(thread->error, user->owner);
    }
    return false;
}

UseNames use_names(const Pool *pool, Use use)
{
    uint32_t index =
        pool_tag(pool, use.index) == TAG_METHOD_HANDLE ? pool_second(pool, use.index) : use.index;
    if (pool_tag(pool, index) == TAG_CLASS)
        return (UseNames){.cls = pool_symbol(pool, index)};
    if (pool_tag(pool, index) == TAG_METHOD_TYPE)
        return (UseNames){.descriptor = pool_symbol(pool, index)};
    MemberRef ref = pool_member(pool, index);
    return (UseNames){is_dynamic(pool, index) ? NULL : pool_symbol(pool, ref.owner), ref.name,
                      ref.descriptor};
}
