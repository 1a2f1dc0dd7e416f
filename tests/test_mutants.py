"""Mutants of real classes get HotSpot's answer. `--mutants=50000 -s` is the full run, with its counts."""

import math
from collections import Counter

import pytest

from support import mutants
from support.scenario import IDENTITY_HASH
from support.verification import without_dump

BATCH = 2000
MOST_OTHER_VERDICTS = 0.0005

pytestmark = pytest.mark.filterwarnings("ignore::classloader.ClassPathWarning")


def comparable(answer, jdk):
    """JDK 8 words a violated loader constraint in its own way, and HotSpot cuts one message short."""
    if answer.error == "IncompatibleClassChangeError" and " can not implement " in answer.message:
        return answer._replace(step=None, message=answer.message.encode()[:240])  # Before any half of a hash.
    if jdk.feature == 8 and answer.error == "LinkageError":
        return answer._replace(step=None, message=None)
    return without_dump(answer)._replace(step=None)


def wording(answer):
    """Without offsets, which an Answer keeps only in a VerifyError."""
    return IDENTITY_HASH.sub("", str(answer.message))


def test_mutants_get_hotspots_answer(jdk, referee, ours, corpus, old_corpus, pytestconfig):
    def answers(specimens):
        for specimen, *pair in mutants.compare(specimens, [*corpus, *old_corpus], referee, ours):
            yield specimen, *(answer and comparable(answer, jdk) for answer in pair)

    def is_down_to_method_order(mutant, *errors):
        """Both sides agree on each method alone, and each of `errors` is that of some method."""
        alone = list(answers(list(mutants.each_method_alone(mutant))))
        agreed = [expected for _, expected, answer in alone if expected == answer]
        kinds, messages = {one.error for one in agreed} - {None}, {wording(one) for one in agreed}
        return len(agreed) == len(alone) and all(e.error in kinds and wording(e) in messages for e in errors)

    count = pytestconfig.getoption("mutants")
    originals = mutants.originals(corpus, old_corpus, referee, each=min(count // 30, 300))
    verdicts, reordered, overread, unexplained = Counter(), Counter(), 0, []
    for start in range(0, count, BATCH):
        batch = [mutants.mutant(originals, number) for number in range(start, min(start + BATCH, count))]
        for mutant, expected, answer in answers(batch):
            verdicts[(expected.error or "accepted") if expected else "the JVM died"] += 1
            if answer == expected:
                continue
            if "cut at" in mutant.change and answer.verdict == expected.verdict:
                overread += 1  # HotSpot read past the end of the file, and reports what it found there.
            elif mutants.is_readable(mutant) and is_down_to_method_order(mutant, expected, answer):
                reordered["message" if answer.error == expected.error else "verdict"] += 1
            else:
                unexplained.append(f"{mutant.change} of {mutant.name}:\n  {expected}\n  {answer}")
    print(f"\n{count} mutants of {len(originals)} classes: {dict(verdicts.most_common())}")
    print(f"The error of another faulty method: {dict(reordered)}. Read past the end: {overread}")
    assert overread <= math.ceil(count / 10_000)
    assert not unexplained, "\n".join(unexplained[:200])
    assert reordered["verdict"] <= math.ceil(count * MOST_OTHER_VERDICTS)
    assert min(verdicts[verdict] for verdict in ("accepted", "ClassFormatError", "VerifyError")) > count / 10
