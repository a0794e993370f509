"""Random integer code that logs values as it runs, to hold the value analysis against a device."""

import random
import re

LOG_LENGTH = 600
PRELUDE = f"""
#define ADDRESS_AS(T) (T *)&
#define SET(v, e) v = e
#define CAT(a, b) a ## b
#define LEAST(a, b) ((a) < (b) ? (a) : (b))
void see(global long *log, int site, long value)
{{
    if (log[0] < {LOG_LENGTH - 2}) {{ log[++log[0]] = site; log[++log[0]] = value; }}
}}
"""
# `$name` is any choice for that name, and `$name'` is the same choice throughout one template.
# No expression has two unsequenced writes, no division traps, and every loop ends.
GRAMMAR = {
    "integer": ["char", "uchar", "short", "ushort", "int", "int", "uint", "uint", "long", "ulong"],
    "type": ["$integer"] * 5 + ["size_t", "bool"],
    "constant": [
        *("0", "1", "2", "3", "7", "31", "100", "255", "256", "1000u", "65535", "'a'", "(-1)", "(-5)"),
        *("(-128)", "0x7fffffff", "0x80000000", "0xffffffffu", "INT_MIN", "5L", "0x100000003L", "(-1UL)"),
    ],
    "operator": ["+", "-", "*", "&", "|", "^", "<<", ">>"],
    "division": ["/", "%"],
    "comparison": ["<", ">", "<=", ">=", "==", "!="],
    "logic": ["&&", "||"],
    "variable": ["a", "b", "c", "d"],
    "query": ["get_global_id(0)", "get_local_id(0)", "get_local_size(0)"],
    "leaf": ["$variable"] * 5 + ["$constant"] * 3 + ["$query", "x", "y"],
    "divisor": ["3", "8", "7u", "-3", "1000L", "((int)($leaf & 7) - 9)"],
    "small": ["$value", "($value & 255)", "($value & 7)", "($value % 10)", "($value % 1000)"],
    "value": [
        *["$leaf"] * 16,
        *["($value $operator $value)"] * 4,
        *("(+$value)", "(-$value)", "(~$value)", "(!$value)", "(($type)$value)"),
        "($value $division $divisor)",
        *("($test ? $value : $value)", "($test)", "LEAST($leaf, $leaf)", "$call"),
        "$binary_builtin(($integer')$value, ($integer')$value)",
        "$unary_builtin(($integer)$value)",
        "clamp(($integer')$value, ($integer')3, ($integer')90)",
        "(($integer'2)(($integer')$small, ($integer')$leaf) $operator ($integer')5).x",
        "(($integer'2)(($integer')$leaf) $comparison ($integer')5).y",
    ],
    "binary_builtin": ["min", "max", "rotate", "mul_hi"],
    "unary_builtin": [
        "clz",
        "popcount",
        "abs",
        "convert_uchar",
        "convert_uchar_sat",
        "convert_int",
        "convert_ulong_sat",
    ],
    "tested": ["$variable"] * 3 + ["($type)$variable"],
    "test": ["$tested $comparison $leaf"] * 4
    + ["$value $comparison $tested", "$tested", "!$tested", "($test $logic $test)"],
    "change": ["$variable++", "(--$variable)", "($variable += 200)", "($variable = $leaf)"],
    "changing_test": ["$change $comparison $constant"],
    "condition": ["$test"] * 3 + ["$changing_test", "$test $logic $changing_test"],
    "see": ["see(log, $number, $variable);"],
    "simple": [
        *["$variable = $small;", "$variable $operator= $leaf;", "see(log, $number, $value);"] * 4,
        *("$variable $division= $divisor;", "see(log, $number, $change);", "if ($test) $jump"),
    ]
    * 3
    + [
        "SET($variable, $small);",
        "{ $variable' &= 15; $variable' *= $test ? 2.5f : get_local_id(0); see(log, $number, $variable'); }",
        "CAT(, $variable) CAT(+, =) 77;",
        "$variable = ({ int t = $small; t + 1; });",
        "{ __typeof__($variable') *p = ADDRESS_AS(void) $variable'; $variable' = 1; *p = $leaf; }",
        "{ int2 w = (int2)(3, $leaf & 7); w.x = $leaf; w.y++; see(log, $number, w.y); $variable = w.x; }",
    ],
    "block": ["{ $see $statement }", "{ $see $statement $statement }"],
    "body": ["{ $see $statement if ($test) break; $simple }", "{ $simple if ($test) continue; $statement }"],
    "label": ["default", "case 2"],
    "end": ["", "break;", "if ($test) break;"],
    "statement": [
        *["$simple"] * 14,
        "if ($condition) $block",
        "{ int t = x; if (($integer)t $comparison 7u) see(log, $number, t); else see(log, $number, t); }",
        "if ($condition) $block else $block",
        "for (int k = 0; k < 5; k += 2) { see(log, $number, k); $body }",
        "for (uchar k = 250; k != 2; k += 4) { see(log, $number, k); $body }",
        "{ uint k = 4; while (k-- && ($condition)) $body see(log, $number, k); }",
        "{ int k = 0; do $body while (++k < 3); see(log, $number, k); }",
        "switch ($small) { case 0: $block $end $label: $block $end case 1: $block }",
        "switch ($variable) { case 0: $block $end $label: $block }",
    ],
}
_HELPER = """$type h_{0}(global long *log, uint x, uint y, $type a) {{
    $type b = x % 5, c = 1, d = a; $statement $see return $small;
}}"""
_FUNCTION = """void f_{0}(global long *log, uint x, uint y) {{
    $type a = x; $type b = y % 1000; $type c = (int)(x ^ y) % 100; $type d = $constant;
    {1}
}}"""
_SYMBOL = re.compile(r"\$([a-z_]+)('?)")


def random_program(seed, functions):
    """A kernel `k(logs, in)`, which gives each work-item one log for each function."""
    chance, numbers = random.Random(seed), iter(range(1, 1 << 20))

    def expand(template, grammar):
        kept = {}

        def replace(symbol):
            name, is_kept = symbol.groups()
            text = str(next(numbers)) if name == "number" else expand(chance.choice(grammar[name]), grammar)
            return kept.setdefault(name, text) if is_kept else text

        return _SYMBOL.sub(replace, template)

    texts, calls = [PRELUDE], []
    for index in range(functions):
        in_helper = {"call": ["$leaf"], "jump": ["return $value;"]}
        in_function = {"call": [f"h_{index}(log, x, y, $small)"], "jump": ["if (x == 5) return;"]}
        texts.append(expand(_HELPER.format(index), GRAMMAR | in_helper))
        texts.append(expand(_FUNCTION.format(index, "$statement $see\n    " * 8), GRAMMAR | in_function))
        calls.append(f"f_{index}(logs + (i * {functions} + {index}) * {LOG_LENGTH}, x, y);")
    head = "kernel void k(global long *logs, global const uint *in)"
    start = "uint i = get_global_id(0), x = in[2 * i], y = in[2 * i + 1];"
    return "\n".join([*texts, head, "{", start, *calls, "}"])
