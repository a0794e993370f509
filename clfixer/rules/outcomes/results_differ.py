from clfixer.rules.rule import Rule

# Its findings come from running the program, in `clfixer.replay`.
RULE = Rule("results-differ", lambda unit, target: ())
