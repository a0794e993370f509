"""The wording of findings about a missing header or name, which the driver writes and the summary counts."""

import re

NO_HEADER = re.compile(r"'(.*)' file not found")
NO_NAME = re.compile(
    r"(?:use of undeclared identifier|unknown type name|call to undeclared function"
    r"|implicit declaration of function) '(\w+)'"
)
ALSO_MISSING = "; also missing: "
