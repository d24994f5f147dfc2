"""Prints seeded random expressions as C: each as a text, and as a function for the compiler."""

import random
import re

random.seed(7)
ARITHMETIC = ["+", "-", "*", "/ 3 +", "/ (c + 1) *", "<", "<=", ">", ">=", "==", "!=", "&&", "||"]


def expression(depth, reals):
    """Few brackets, so that precedence decides. Reals go only where C allows them."""
    choice = random.random()
    if depth == 0 or choice < 0.1:
        return random.choice(["a", "b", "c", str(random.randrange(10)), *(["2.5", "1e-1"] * reals)])
    parts = [expression(depth - 1, reals) for _ in range(3)]
    if choice < 0.2:
        return f"{random.choice('-+!' if reals else '-+!~')} {parts[0]}"
    if choice < 0.3:
        return f"({parts[0]} ? {parts[1]} : {parts[2]})"
    if choice < 0.4:
        return f"({parts[0]})"
    operator = random.choice(
        ARITHMETIC + ([] if reals else ["% 7 -", "&", "|", "^", ">> 1 <", "< c + 1 << 2 + 1 <"])
    )
    return f"{parts[0]} {operator} {parts[1]}"


texts = [expression(3, number % 3 == 0) for number in range(600)]
for number, text in enumerate(texts):
    wide = re.sub(r"(?<![\w.])(?<!e-)(\d+)(?![\w.])", r"\1L", text)
    print(f"static double compiled_{number}(long a, long b, long c) {{ return {wide}; }}")
print(
    "static const struct { const char *text; double (*compiled)(long, long, long); }",
    "random_expressions[] = {",
)
for number, text in enumerate(texts):
    print(f'{{"{text}", compiled_{number}}},')
print("};")
