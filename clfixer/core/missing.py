"""How findings say that a header or a name is missing: the driver writes it, and the summary counts it."""

import re

NO_HEADER = re.compile(r"'(.*)' file not found")
NO_NAME = re.compile(
    r"(?:use of undeclared identifier|unknown type name|call to undeclared function"
    r"|implicit declaration of function) '(\w+)'"
)
ALSO_MISSING = "; also missing: "
