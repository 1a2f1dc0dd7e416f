/* Runs whatever the verifier accepts, of a class file or a DEX file: initializes each class, and calls each
 * of its methods with plain arguments. The VM can read only the JDK. */
#include "classfile/code.h"
#include "dex_input.h"
#include "loader/define.h"
#include "runtime/heap/space.h"
#include "runtime/threads.h"
#include "runtime/translate/routine.h"

enum {
    OWN_SAFEPOINTS = 200,      /* for each method of an input, in the input's own code */
    LIBRARY_SAFEPOINTS = 2000, /* for each, in the JDK's code */
    LIBRARY_FUEL = 50,
    STRESSED_INPUTS = 32, /* one in this many is collected at safepoints and allocations of its own code */
    STRESS_COLLECTIONS = 6,
    WILD_ADDRESS = 0x1000,
};

static struct {
    VM *vm;
    unsigned inputs; /* that this VM has had */
    bool spoiled;    /* the class library may have been left half way through something */
    int own, library;
    uint64_t collect_until; /* a count of collections */
    uint64_t tried, executed, calls;
} fuzz;

static bool is_input(const Frame *frame)
{
    return frame && frame_method(frame)->owner->loader->role == ROLE_CUSTOM;
}

/* A collection for each safepoint would be slow, so this does to one frame what a collection could. What the
 * map calls a reference must be an object, and a reference that the map leaves out stops working. */
static void test_frame_map(const Heap *heap, Frame *frame)
{
    const uint64_t *map = frame_map(frame);
    for (size_t i = 0; i < frame->routine->register_count; i++) {
        Value *value = &frame->registers[i];
        bool in_heap = (uint64_t)value->j - (uintptr_t)heap->start < (size_t)heap->high_water * BLOCK_SIZE;
        bool mapped = map[i / 64] >> i % 64 & 1, return_address = (uint64_t)value->j <= UINT16_MAX;
        if (mapped && (in_heap ? !value->o->cls->name : !return_address))
            abort();
        if (!mapped && in_heap)
            value->j = WILD_ADDRESS;
    }
}

/* The VM calls this at each safepoint and before each wait. */
static void supervise(Thread *thread)
{
    JavaThread *java = thread->java;
    Runtime *runtime = runtime_of(thread);
    if (!java || runtime->phase != BOOTED || thread->background)
        return;
    Frame *frame = frame_top(java);
    bool own = is_input(frame);
    for (int tested = 0, passed = 0; frame && tested < 2 && passed < 16;
         frame = frame_caller(frame), passed++)
        if (is_input(frame) && ++tested)
            test_frame_map(runtime->heap, frame);
    java->fuel = own ? 1 : LIBRARY_FUEL;
    bool stressed = own && runtime->heap->collections < fuzz.collect_until;
    runtime->options.collect_every = stressed ? 1 + (unsigned)fuzz.own % 4 : UINT32_MAX;
    /* A class of the JDK whose initializer is cut short stays unusable. */
    if (own ? --fuzz.own < 0 : !runtime->initializers.count && --fuzz.library < 0)
        java->deadline = 1;
}

static bool discard(Thread *, int, Text)
{
    return true;
}

static void replace_vm()
{
    static const Host host = {.detach = supervise,
                              .poll = carry_on,
                              .write = discard,
                              .thread_begin = stay_attached,
                              .thread_end = stay_attached};
    if (fuzz.vm) {
        runtime_free(fuzz.vm);
        vm_free(fuzz.vm);
    }
    fuzz.vm = new_vm(&host);
    fuzz.inputs = fuzz.spoiled = 0;
    RuntimeOptions options = {.max_heap = 16 << 20,
                              .max_stack = 32 << 10,
                              .timeout = 1000 * 1000 * 1000,
                              .java_home = getenv("JAVA_HOME"),
                              .collect_every = UINT32_MAX};
    Error *error = NULL;
    if (!runtime_new(fuzz.vm, &options, &error))
        abort();
}

static Value plain_argument(Thread *thread, Class *cls, Object *self, Type type, int32_t number)
{
    if (!type.name)
        return type.kind == 'F'   ? float_value((float)number / 2)
               : type.kind == 'D' ? double_value(number / 2.0)
                                  : int_value(type.kind == 'Z' ? number & 1 : number);
    Class *wanted = type_class(thread, cls, type);
    if (wanted && wanted->component)
        return object_value(array_new(thread, wanted, 4));
    Object *text = string_new(thread, TEXT("text"));
    return object_value(object_is(text, wanted) ? text : object_is(self, wanted) ? self : NULL);
}

/* Calls the method, or initializes the class if there is none. Gives what a constructor makes. */
static Object *attempt(Thread *thread, Class *cls, Method *method, Object *self)
{
    Scope scope;
    fuzz.own = OWN_SAFEPOINTS;
    fuzz.library = LIBRARY_SAFEPOINTS;
    if (fuzz.spoiled || !settle(thread, scope_enter(thread, &scope)))
        return NULL;
    thread->java->fuel = 0;
    Object *made = NULL;
    if (method) {
        const Signature *signature = signature_of(thread->vm->symbols, method->def->descriptor);
        Value arguments[1 + UINT8_MAX] = {object_value(self)};
        for (int i = 0; i < signature->count; i++)
            arguments[i + 1] = plain_argument(thread, cls, self, signature->parameters[i], i + 1);
        if (method->def->name == thread->vm->known.init)
            made = call_constructor(thread, method, arguments + 1);
        else
            call_method(thread, method, arguments + !!(method->def->flags & ACC_STATIC));
        fuzz.calls += method->routine != NULL;
    } else {
        initialize_class(thread, cls);
    }
    fuzz.spoiled =
        thread->error && (thread->error->kind == ERROR_EXIT || thread->error->kind == ERROR_NO_MEMORY ||
                          (thread->error->kind == ERROR_TIMEOUT && thread->java->deadline != 1));
    error_clear(&thread->error);
    scope_leave(thread, &scope);
    return made;
}

static void run_class(Thread *thread, Class *cls)
{
    attempt(thread, cls, NULL, NULL);
    if (cls->state != STATE_INITIALIZED)
        return;
    Method *end = cls->methods + cls->def->method_count;
    Handle *self = handle_new(thread, NULL);
    for (Method *method = cls->methods; method != end; method++)
        if (method->def->name == thread->vm->known.init)
            self->object = attempt(thread, cls, method, NULL);
    for (Method *method = cls->methods; method != end; method++)
        if (!method_is_initializer(method) && (self->object || method->def->flags & ACC_STATIC))
            attempt(thread, cls, method, self->object);
    handle_release(self);
}

static bool is_dex(Text input)
{
    return input.length >= HEADER_SIZE && text_starts_with(input, TEXT("dex\n"));
}

static void run_input(Thread *thread, Loader *loader, Text input)
{
    if (is_dex(input)) {
        each_dex_class(thread, loader, input, run_class);
        return;
    }
    Class *cls = define_from_bytes(thread, loader, NULL, input, NULL);
    if (settle(thread, cls) && settle(thread, link_class(thread, cls, NULL)))
        run_class(thread, cls);
}

static void report()
{
    fprintf(stderr, "stat::inputs_that_ran: %llu of %llu, in %llu calls\n", (unsigned long long)fuzz.executed,
            (unsigned long long)fuzz.tried, (unsigned long long)fuzz.calls);
}

int LLVMFuzzerInitialize(int *, char ***)
{
    replace_vm();
    return atexit(report);
}

/* An input none of whose methods ran is not kept. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (fuzz.spoiled || ++fuzz.inputs > 10 * INPUTS_PER_VM)
        replace_vm();
    Thread fresh, *thread = thread_enter(fuzz.vm, &fresh);
    Loader *loader = loader_new(fuzz.vm, fuzz.vm->platform, "Fuzz", NULL, &thread->error);
    /* A failure is repeated from one input, which is then the first. */
    bool stressed = fuzz.executed % STRESSED_INPUTS == 0;
    uint64_t calls = fuzz.calls;
    fuzz.collect_until = stressed ? heap_stats(runtime_of(thread)).collections + STRESS_COLLECTIONS : 0;
    loader->host = &fuzz;
    run_input(thread, loader, (Text){(const char *)data, size});
    loader->host = NULL;
    fuzz.tried++;
    fuzz.executed += fuzz.calls != calls;
    thread_leave(thread, &fresh);
    return fuzz.calls != calls ? 0 : -1;
}

/* Some method's instructions; the whole input if it has none. */
static Span choose_bytecode(Text input, unsigned *seed)
{
    ParseScratch scratch = {};
    Error *error = NULL;
    ParseOptions options = {.symbols = fuzz.vm->symbols, .feature = fuzz.vm->feature};
    ClassDef *def = classfile_parse(input, &options, &scratch, &error);
    const MethodDef *method =
        def && def->method_count ? &def->methods[rand_r(seed) % def->method_count] : NULL;
    Span chosen = {0, input.length};
    if (method && method->code) {
        Code code = code_of(def, method);
        const char *found = memmem(input.data, input.length, code.bytes, code.length);
        chosen = (Span){(size_t)(found - input.data), code.length};
    }
    classdef_free(def);
    parse_scratch_free(&scratch);
    error_clear(&error);
    return chosen;
}

/* Little survives the verifier but a change of one byte in a method's code: to a neighbouring opcode or
 * operand, or to one that the method uses elsewhere. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    Text input = {(const char *)data, size};
    int choice = rand_r(&seed) % 16;
    if (!choice || !size)
        return LLVMFuzzerMutate(data, size, max_size);
    Span span = choice < 4      ? (Span){0, size}
                : is_dex(input) ? choose_dex_code(input, &seed)
                                : choose_bytecode(input, &seed);
    uint8_t *byte = data + span.start + rand_r(&seed) % span.length;
    if (choice % 3 == 0)
        mutate_in_place(data, size, span, &seed);
    else if (choice % 3 == 1)
        *byte = (uint8_t)(*byte + rand_r(&seed) % 9 - 4);
    else
        *byte = data[span.start + rand_r(&seed) % span.length];
    return size;
}
