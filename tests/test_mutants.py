"""Mutants of real classes get HotSpot's verdict. `--mutants=50000 -s` is the full run, with its counts."""

from collections import Counter

from support import mutants

BATCH = 2000


def test_mutants_get_hotspots_verdict(referee, ours, corpus, old_corpus, pytestconfig):
    count = pytestconfig.getoption("mutants")
    originals = mutants.originals(corpus, old_corpus, referee, each=min(count // 30, 300))
    # A VerifyError may come from another faulty method than HotSpot's.
    # JDK 8 words a violated loader constraint in its own way.
    ours_to_word = ("VerifyError", "LinkageError") if referee.jdk.feature == 8 else ("VerifyError",)
    verdicts, differences, worded_otherwise = Counter(), [], []
    for start in range(0, count, BATCH):
        batch = [mutants.mutant(originals, number) for number in range(start, min(start + BATCH, count))]
        for mutant, expected, answer in mutants.compare(batch, [*corpus, *old_corpus], referee, ours):
            verdicts[(expected.error or "accepted") if expected else "the JVM died"] += 1
            if expected and answer.verdict != expected.verdict:
                differences.append(f"{mutant.change} of {mutant.name}:\n  {expected}\n  {answer}")
            elif answer != expected and expected.error not in ours_to_word:
                worded_otherwise.append(f"{mutant.change}:\n  {expected.message}\n  {answer.message}")
    print(f"\n{count} mutants of {len(originals)} classes: {dict(verdicts.most_common())}")
    print(f"{len(differences)} other verdicts, {len(worded_otherwise)} other messages")
    assert not differences, "\n".join(differences[:20])
    assert not worded_otherwise, "\n".join(worded_otherwise[:20])
    assert min(verdicts[verdict] for verdict in ("accepted", "ClassFormatError", "VerifyError")) > count / 10
