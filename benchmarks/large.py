"""How often a result that was fitted to a question holds its answer. This asks no model."""

import random
import statistics
import sys
from collections import Counter

from benchmarks.large_questions import SHAPES, WORDINGS, questions, response
from livectx import samples
from livectx.shrink.fit import Question, fit
from livectx.shrink.tokens import count_tokens

MAX_TOKENS = 2000
KINDS = ["find", "extreme", "count"]


def measure(part: str, seed: int) -> None:
    print(f"\n| Shape, {part} | Whole | Find | Extreme | Count | Median tokens |")
    print("|---|--:|--:|--:|--:|--:|")
    orders = samples.orders(2000, seed)
    for shape in SHAPES:
        text, is_json = response(shape, orders)
        whole = count_tokens(text)
        asked: Counter[str] = Counter()
        held: Counter[str] = Counter()
        sizes = []
        for case in questions(orders, part, random.Random(seed), each=3):
            if shape == "Markdown" and case.kind != "find":
                continue  # Prose has no fields, so it has no figures.
            question = Question(case.question)
            fitted = fit(
                text, MAX_TOKENS, is_json=is_json, question=question, handle="r1", tokens=whole
            )
            asked[case.kind] += 1
            sizes.append(fitted.tokens)
            if case.is_held_by(fitted.text):
                held[case.kind] += 1
            elif "--show" in sys.argv and part == "seen":
                print(f"{shape}: {case.question}")
        scores = [f"{held[kind]} of {asked[kind]}" if asked[kind] else "" for kind in KINDS]
        median = statistics.median(sizes)
        print(f"| {shape} | {whole:,} | {' | '.join(scores)} | {median:,.0f} |", flush=True)


def main() -> None:
    for seed, part in enumerate(WORDINGS, start=1):
        measure(part, seed)


if __name__ == "__main__":
    main()
