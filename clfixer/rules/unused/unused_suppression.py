from clfixer.rules.rule import Rule

# Its findings depend on those of all other rules, so they come from `clfixer.sifting.suppression`.
RULE = Rule("unused-suppression", lambda unit, target: ())
