from clfixer.core.language import EVERY_LANGUAGE
from clfixer.rules.rule import Rule

# Its findings come from a real compiler, in `clfixer.compilers`, and none from the source alone.
RULE = Rule("compile-failed", lambda unit, target: (), languages=EVERY_LANGUAGE)
