"""The decisions that make up one program."""

import random
import textwrap


class Choices:
    """`pick` chooses among right ways to write a thing; `risk` marks a place where a program may go wrong.

    Only the risk numbered `taken` is taken, so that JAX's first error is about it. The same seed with no risk taken
    gives the same program without that change.
    """

    def __init__(self, seed, taken=None, is_plain=False):
        self._random, self._seed, self._taken = random.Random(seed), seed, taken
        self._is_plain = is_plain
        self.weights = []

    def pick(self, *options):
        return options[int(self._random.random() * len(options))]

    def ornament(self, plain, *options):
        """A pick that a plain program goes without."""
        picked = self.pick(*options)
        return plain if self._is_plain else picked

    def chance(self, probability):
        return self._random.random() < probability

    def risk(self, right, *doubtful):
        """The doubtful options need not be wrong: JAX is the judge."""
        self.weights.append(len(doubtful) ** 0.7)
        if len(self.weights) - 1 == self._taken:
            return random.Random(f"{self._seed} risk").choice(doubtful)
        return right


def lines(*parts):
    return "\n".join(part for part in parts if part)


def block(head, *body):
    return f"{head}\n{textwrap.indent(lines(*body), '    ')}"


def tuple_of(items):
    items = list(items)
    return f"({', '.join(items)}{',' * (len(items) == 1)})"
