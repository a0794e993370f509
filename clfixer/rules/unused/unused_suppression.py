"""Names the finding for a suppression comment that hides nothing, and so could hide a later fault."""

from clfixer.rules.rule import Rule

# Its findings depend on those of all other rules, so they come from `driver/filters/suppression.py`.
RULE = Rule("unused-suppression", lambda unit, target: ())
