"""The only code that knows libclang. These names are what analyses and rules are written in."""

from clfixer.frontend.prefilter import Prefilter as Prefilter
from clfixer.frontend.program import Program as Program
from clfixer.frontend.text import CodeFile as CodeFile
from clfixer.frontend.tree import COMPARISONS as COMPARISONS
from clfixer.frontend.tree import LOOPS as LOOPS
from clfixer.frontend.tree import STEPS as STEPS
from clfixer.frontend.tree import WRITES as WRITES
from clfixer.frontend.tree import Kind as Kind
from clfixer.frontend.tree import Loop as Loop
from clfixer.frontend.tree import Node as Node
from clfixer.frontend.tree import Span as Span
from clfixer.frontend.tree import Type as Type
from clfixer.frontend.tree import TypeKind as TypeKind
from clfixer.frontend.tree import ancestors_of as ancestors_of
from clfixer.frontend.tree import by_function as by_function
from clfixer.frontend.unit import Diagnostic as Diagnostic
from clfixer.frontend.unit import Unit as Unit
