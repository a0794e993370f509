"""The integer built-ins whose overloads make their result's width follow that of their arguments."""

TYPED_BY_ARGUMENTS = frozenset(
    {
        *("abs", "abs_diff", "add_sat", "bitselect", "clamp", "clz", "ctz", "hadd", "mad_hi", "mad_sat"),
        *("max", "min", "mul_hi", "popcount", "rhadd", "rotate", "select", "sub_sat"),
    }
)
