from clfixer.rules._rule import Rule

# Its findings come from a real compiler, in `clfixer.compilers`, and none from the source alone.
RULE = Rule("compile-failed", lambda unit, target: ())
