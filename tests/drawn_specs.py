"""Draws the spec of an op, with rules of every form. The reader refuses some of them."""

INPUTS, SIZES, SPLATS = ("a", "b", "c"), ("n", "m", "k"), ("s", "t")


class SpecDrawer:
    def __init__(self, rng):
        self._rng = rng
        self._arrays, self._sizes, self._splats = [], ["count"], []
        self._by_item = []

    def _one(self, *makers):
        chosen = self._rng.choice(makers)
        return chosen() if callable(chosen) else chosen

    def _sometimes(self, share):
        return self._rng.random() < share

    def _array(self):
        return self._rng.choice(self._arrays)

    def number(self, depth=2):
        plain = ["1", "2", "limit", *self._sizes, *self._sizes]
        if not depth or self._sometimes(0.5):
            return self._one(*plain)
        number, sizes = self.number(depth - 1), self.sizes(depth - 1)
        other = self.number(depth - 1)
        return self._one(
            f"({number} {self._one('+', '-', '*', '//', '%')} {other})",
            f"{self._one('min', 'max')}({number}, {other})",
            f"{self._one('len', 'sum', 'prod', 'max')}({sizes})",
            f"{sizes}[{self._one('0', '-1', 'axis')}]",
            f"({number} if {self.condition(depth - 1)} else {other})",
            *(f"{x}({self._array()})" for x in ("rank", "size") if self._arrays),
        )

    def sizes(self, depth=2):
        plain = ["axes", *self._splats, *self._by_item, *(f"shape({x})" for x in self._arrays)]
        if not depth or self._sometimes(0.5):
            return self._one(*plain)
        sizes, number = self.sizes(depth - 1), self.number(depth - 1)
        return self._one(
            f"reduced({sizes}, {self._one('axis', 'axes')}, flag)",
            f"broadcast({sizes}, {self.sizes(depth - 1)})",
            f"replaced({sizes}, axis, {number})",
            f"inserted({sizes}, axis)",
            f"picked({sizes}, axes)",
            f"{sizes}[1:]",
            f"({sizes} + 1)",
        )

    def condition(self, depth=2):
        if not depth:
            return self._one("flag", "not flag", "given(limit)", "given(axes)")
        number, other = self.number(depth - 1), self.number(depth - 1)
        return self._one(
            f"{number} {self._one('<=', '>=', '!=', '==')} {other}",
            f"0 <= {number} <= {other}",
            f"({self.condition(depth - 1)} {self._one('and', 'or')} {self.condition(depth - 1)})",
            self.condition(0),
        )

    def _new(self, names, known):
        name = self._rng.choice(names)
        known.append(name)
        return name

    def shape(self, is_list, may_branch=True):
        if may_branch and self._sometimes(0.2):
            condition = self.condition(self._one(0, 0, 1))
            return f"{self.shape(is_list, False)} if {condition} else {self.shape(is_list, False)}"
        if self._sometimes(0.15):
            return f"(*{self.sizes()})"
        sizes, items = [], []
        for _ in range(self._rng.randrange(3)):
            new = [lambda: self._new(SIZES, sizes)] * 3
            items.append(self._one(*new, "_", self.number, *(["_each"] if is_list else [])))
        if self._sometimes(0.15):
            items = ["*before", f"{self._new(SIZES, sizes)} @ axis", "*after"]
            self._splats += ["before", "after"]
        elif self._sometimes(0.5):
            splat = self._one("_", lambda: self._new(SPLATS, self._splats))
            items.insert(self._rng.randrange(len(items) + 1), f"*{splat}")
        self._sizes += sizes
        self._by_item += ["_each"] if "_each" in items else []
        return f"({', '.join(items)})"

    def _input(self, name):
        is_list = self._sometimes(0.2)
        entry = {"type": "list(int64)" if is_list else "int64", "shape": self.shape(is_list)}
        if self._sometimes(0.25):
            entry["optional"] = True
        if self._sometimes(0.3):
            rule = self._one("sorted", "nonnegative", f"index({self.number(1)})")
            entry["values"] = [self._one(rule, f"{rule} if {self.condition(1)}")]
        self._arrays += [] if is_list else [name]
        return entry

    def _output(self):
        is_list = self._sometimes(0.25)
        entry = {"type": "list(int64)" if is_list else "int64", "shape": self.shape(False)}
        if is_list:
            entry["length"] = self._one(self.number, "count", "found")
        if self._sometimes(0.2):
            entry["present_if"] = self.condition(0)
        if self._sometimes(0.2):
            entry["view"] = True
        return entry

    def op(self, kernel):
        return {
            "summary": "S.",
            "attrs": {
                "count": {"type": "int", "default": 2},
                "limit": {"type": "int", "optional": True},
                "axis": {"type": "int", "default": 0},
                "axes": {"type": "one_or_list(int)", "optional": True},
                "flag": {"type": "bool", "default": False},
            },
            "inputs": {x: self._input(x) for x in INPUTS[: self._rng.randint(1, 3)]},
            "requires": [self.condition() for _ in range(self._rng.randrange(2))],
            "outputs": {x: self._output() for x in "yz"[: self._rng.randint(1, 2)]},
            "kernel": kernel,
        }
