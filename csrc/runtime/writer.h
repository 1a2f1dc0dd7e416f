/* Writes the small class files that the VM makes for itself. Code is straight-line, so it needs no stack maps
 * and passes the verifier as it is. Names are in internal form and modified UTF-8. Failure is sticky:
 *
 *     Writer writer;
 *     writer_begin(&writer, ACC_FINAL, TEXT("a/B"), TEXT("java/lang/Object"));
 *     writer_method(&writer, ACC_PUBLIC | ACC_NATIVE, TEXT("run"), TEXT("()V"));
 *     writer_method(&writer, ACC_PUBLIC, TEXT("<init>"), TEXT("()V"));
 *     emit_load(&writer, 'L', 0);
 *     emit_member(&writer, OP_INVOKESPECIAL, TEXT("java/lang/Object"), TEXT("<init>"), TEXT("()V"));
 *     emit_return(&writer, 'V');
 *     Buffer bytes = {};
 *     if (writer_finish(&writer, &bytes, &thread->error)) ...
 */
#ifndef RUNTIME_WRITER_H
#define RUNTIME_WRITER_H

#include "base/error.h"
#include "classfile/opcodes.h"
#include "model/classdef.h"

typedef struct WriterSection {
    Buffer bytes;
    uint32_t count;
} WriterSection;

typedef struct Writer {
    WriterSection pool, interfaces, fields, methods;
    uint16_t flags, this_class, super_class, code_name;
    bool too_large;
    /* Of the method being written. */
    bool in_method;
    Buffer code;
    int depth, max_stack, max_locals;
} Writer;

/* The writer keeps none of the texts that it is given. */
void writer_begin(Writer *writer, uint16_t flags, Text name, Text super_name);
void writer_interface(Writer *writer, Text name);
void writer_field(Writer *writer, uint16_t flags, Text name, Text descriptor);
/* Its code is whatever is emitted before the next method: nothing, for a native one. */
void writer_method(Writer *writer, uint16_t flags, Text name, Text descriptor);
/* Appends the class file to `out`, and frees the writer even when it fails. */
bool writer_finish(Writer *writer, Buffer *out, Error **error);

/* An instruction without operands. */
void emit(Writer *writer, Opcode opcode);
/* A `kind` is a descriptor's first character. */
void emit_load(Writer *writer, char kind, unsigned local);
void emit_return(Writer *writer, char kind);
/* Loads each parameter of a method descriptor, the first from `local`. */
void emit_parameters(Writer *writer, Text descriptor, unsigned local);
void emit_string(Writer *writer, Text text);
void emit_short(Writer *writer, int16_t value);
/* new, anewarray, checkcast, instanceof or ldc_w. */
void emit_class(Writer *writer, Opcode opcode, Text name);
/* A field instruction, or a call of a class's method, or invokeinterface. */
void emit_member(Writer *writer, Opcode opcode, Text owner, Text name, Text descriptor);
/* A call of any kind to an interface's method. */
void emit_interface_call(Writer *writer, Opcode opcode, Text owner, Text name, Text descriptor);

#endif
