/* The steps of a path that keeps a loader alive, in words. */
#include "runtime/frames.h"
#include "runtime/heap/marker.h"
#include "runtime/java.h"
#include "runtime/translate/routine.h"

static bool field_holds(const Runtime *runtime, const Field *field, const void *base, const Object *held)
{
    return base && kind_is_reference(field->def->descriptor->text[0]) &&
           ref_target(runtime->near, *(const Ref *)((const char *)base + field->offset)) == held;
}

static void describe_in_object(Buffer *out, const Runtime *runtime, const Object *holder, const Object *held)
{
    for (int32_t i = 0; holder->cls->component && i < holder->length; i++) {
        if (array_get(holder, (size_t)i) == held) {
            buffer_format(out, "element [%d]", i);
            return;
        }
    }
    for (const Class *cls = holder->cls; cls; cls = cls->super) {
        for (const Field *field = cls->fields; field < cls->fields + cls->def->field_count; field++) {
            if (!(field->def->flags & ACC_STATIC) && field_holds(runtime, field, holder, held)) {
                buffer_format(out, "field %s", field->def->name->text);
                return;
            }
        }
    }
}

static void describe_in_loader(Buffer *out, const Runtime *runtime, const Loader *loader, const Object *held)
{
    for (size_t i = 0; i < loader->defined.count; i++) {
        const Class *cls = loader->defined.items[i];
        for (const Field *field = cls->fields; field < cls->fields + cls->def->field_count; field++) {
            if ((field->def->flags & ACC_STATIC) && field_holds(runtime, field, cls->statics, held)) {
                buffer_format(out, "static field ~%s.%s", cls->name->text, field->def->name->text);
                return;
            }
        }
    }
    buffer_format(out, "%s of loader %s", held == loader->object ? "the object" : "a class or constant",
                  loader->name);
}

static bool frame_holds(const Frame *frame, Holder held)
{
    const uint64_t *map = frame_map(frame);
    for (size_t i = 0; map && i < frame->routine->register_count; i++)
        if (map[i / 64] >> i % 64 & 1 && holder_of(frame->registers[i].o, HOLDER_OBJECT) == held)
            return true;
    return holder_of(frame_method(frame)->owner->loader, HOLDER_LOADER) == held;
}

static void describe_in_thread(Buffer *out, const Runtime *runtime, const JavaThread *java, Holder held)
{
    const Frame *frame = holder_address(held) == java->object ? NULL : frame_top(java);
    while (frame && !frame_holds(frame, held))
        frame = frame_caller(frame);
    if (frame)
        buffer_format(out, "a frame of ~%s.%s in ", frame_method(frame)->owner->name->text,
                      frame_method(frame)->def->name->text);
    buffer_append(out, TEXT("thread \""));
    for (const Class *cls = java->object ? java->object->cls : NULL; cls; cls = cls->super)
        for (const Field *field = cls->fields; cls->depth == 1 && field < cls->fields + cls->def->field_count;
             field++)
            if (SYMBOL_IS(field->def->name, "name"))
                string_append(out, runtime,
                              value_load(java->object, object_at(java->object, field->offset), 'L').o);
    buffer_append(out, TEXT("\""));
}

static void describe_between_loaders(Buffer *out, const Loader *holder, const Loader *held)
{
    const Class *used = NULL;
    for (uint32_t i = 0; held != holder->parent && i < holder->recorded.capacity; i++) {
        const Class *cls = holder->recorded.slots[i].value;
        if (cls && cls->loader == held && (!used || strcmp(cls->name->text, used->name->text) < 0))
            used = cls;
    }
    if (used)
        buffer_format(out, "the loader of ~%s, which loader %s uses", used->name->text, holder->name);
    else
        buffer_append(out, TEXT("its parent"));
}

void describe_holding(Buffer *out, const Runtime *runtime, Holder holder, Holder held)
{
    const void *from = holder_address(holder), *to = holder_address(held);
    bool to_loader = holder_kind(held) == HOLDER_LOADER;
    if (!holder)
        buffer_append(out, TEXT("the VM"));
    else if (holder_kind(holder) == HOLDER_THREAD)
        describe_in_thread(out, runtime, from, held);
    else if (holder_kind(holder) == HOLDER_LOADER && to_loader)
        describe_between_loaders(out, from, to);
    else if (holder_kind(holder) == HOLDER_LOADER)
        describe_in_loader(out, runtime, from, to);
    else if (!to_loader)
        describe_in_object(out, runtime, from, to);
    else
        buffer_format(out, "%s",
                      ((const Object *)from)->cls->loader == to ? "its class's loader" : "its loader");
    const Object *object = to;
    if (to_loader) {
        buffer_format(out, ": loader %s", ((const Loader *)to)->name);
    } else if (object->cls->role == OBJECT_MIRROR) {
        buffer_format(out, ": class ~%s", mirror_class(object)->name->text);
    } else if (object->cls->component) {
        buffer_append(out, TEXT(": "));
        describe_type(out, symbol_text(object->cls->name));
    } else {
        buffer_format(out, ": ~%s", object->cls->name->text);
    }
}
