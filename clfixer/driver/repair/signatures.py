"""Says how the host's view of each kernel maps to the printed one."""

from clfixer.core.results import Printing
from clfixer.core.signatures import Signature
from clfixer.driver.repair.rendering import Rendering
from clfixer.frontend import Node, Unit
from clfixer.frontend.signatures import signature_of


def with_signatures(printing: Printing, unit: Unit, rendering: Rendering) -> Printing:
    modules = {
        each.name: module for module in rendering.modules for each in module.functions if each.is_kernel
    }

    def mapped(kernel: Node) -> Signature:
        module = modules[kernel.name]
        signature = signature_of(kernel).with_added(module.added_arguments.get(kernel.name, {}))
        return signature._replace(replaces_null=module.has_null_flags)

    signatures = tuple(map(mapped, unit.kernels))
    printed = [each.name for each in rendering.inspection.units[0].kernels]
    return printing._replace(
        signatures=signatures, changes_kernel_list=printed != [each.name for each in signatures]
    )
