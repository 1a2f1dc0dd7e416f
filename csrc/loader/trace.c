#include "loader/trace.h"

#include "base/os.h"

Trace *trace_start(VM *vm)
{
    Trace *trace = calloc(1, sizeof *trace);
    if (!trace || !VECTOR_PUSH(&vm->traces, trace)) {
        free(trace);
        return NULL;
    }
    trace->start = os_now();
    return trace;
}

void trace_clear(Trace *trace)
{
    free(trace->events.items);
    arena_free(&trace->text);
    *trace = (Trace){.start = trace->start};
}

void trace_stop(VM *vm, Trace *trace)
{
    size_t i = 0;
    while (vm->traces.items[i] != trace)
        i++;
    vm->traces.items[i] = vm->traces.items[--vm->traces.count];
    trace_clear(trace);
    free(trace);
}

void traces_free(VM *vm)
{
    while (vm->traces.count)
        trace_stop(vm, vm->traces.items[0]);
    free((void *)vm->traces.items);
}

void trace_record(const Thread *thread, const char *kind, Text name, const Loader *loader)
{
    Buffer trigger = {};
    if (thread->trigger.reason)
        buffer_format(&trigger, "%s ~%s", thread->trigger.reason, thread->trigger.name->text);
    uint64_t now = os_now();
    for (size_t i = 0; i < thread->vm->traces.count; i++) {
        Trace *trace = thread->vm->traces.items[i];
        Event event = {kind,
                       {arena_string(&trace->text, name), name.length},
                       arena_string(&trace->text, text_of(loader->name)),
                       thread->trigger.reason ? arena_string(&trace->text, buffer_text(&trigger)) : NULL,
                       now - trace->start};
        if (trigger.failed || !event.name.data || !event.loader ||
            (thread->trigger.reason && !event.trigger) || !VECTOR_PUSH(&trace->events, event))
            trace->incomplete = true;
    }
    buffer_free(&trigger);
}
