"""Does what `struct_calls` does, for large structs and before `memory`, so that `large_copies` sees them."""

from clfixer.lowering.ir import features
from clfixer.lowering.ir.types import Type
from clfixer.lowering.passes.struct_calls import StructCalls


class LargeCalls(StructCalls):
    needs_any = removes = (features.LARGE_CALL,)
    needs_absent = (features.UNION, *features.UNPREPARED)
    introduces = (features.LARGE_COPY, features.AGGREGATE_COPY, features.COMMA_STATEMENT)

    def is_by_address(self, type: Type) -> bool:
        return features.is_large_record(type)
