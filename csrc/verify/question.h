/* Everything that verification needs to know about other classes, put as questions whose usual answer is
 * yes. A live run answers each as it comes. A precheck only lists them, for questions_replay. */
#ifndef VERIFY_QUESTION_H
#define VERIFY_QUESTION_H

#include "verify/verifier.h"

typedef enum QuestionKind {
    /* May a `value`, which is a class or an array, stand where the class `subject` is wanted? */
    ASK_ASSIGNABLE,
    /* May this class use `member`, named through `subject`, on a `value` (JVMS 4.10.1.8)? */
    ASK_PROTECTED,
    ASK_INTERFACE,
    ASK_NOT_INTERFACE,
    /* The rest are for type inference alone. Is `subject` a superclass of this class? */
    ASK_SUPERCLASS,
    /* If a superclass has the name `subject`, is it the class that this class's loader means by it? */
    ASK_UNAMBIGUOUS,
    /* Is `member`, named through `subject`, free of the rule for protected members? */
    ASK_UNGUARDED,
    /* Is it either that, or is the class `value` a subclass of this one? */
    ASK_UNGUARDED_OR_OWN,
} QuestionKind;

typedef struct Question {
    SymbolId subject;
    VType value;             /* a name, or null */
    uint16_t member;         /* a pool index */
    uint16_t kind;           /* a QuestionKind */
    uint16_t method, offset; /* where it first came up */
} Question;

/* False for no, and when the run has stopped. */
bool ask(Verifier *v, QuestionKind kind, SymbolId subject, VType value, uint32_t member);

/* Whether `name` can be that of a superclass, judging by the def alone. */
static inline bool may_name_superclass(const Verifier *v, SymbolId name)
{
    return v->super_name != v->space->known.object || name == v->super_name;
}

/* Empties the list of questions asked. */
bool questions_reset(Verifier *v);
/* Whether the answer to each is yes. It ends at the first that is not. */
bool questions_replay(Verifier *v, const Question *questions, size_t count);

/* For a live run: the class that `name` means to the one being verified; NULL stops
 * the run. */
Class *verifier_load(Verifier *v, SymbolId name);

#endif
