"""The printer's sharp test: with no pass applied, the printed program is the same LLVM IR."""

import re
import subprocess

from clfixer.frontend.arguments import clang_arguments
from clfixer.frontend.parser import parse
from clfixer.lowering.ir.lifting.modules import lift
from clfixer.lowering.ir.printer.programs import print_program


def reprinted(program, target):
    with parse(program, target) as unit:
        assert not unit.errors, unit.errors[0].message
        return print_program([lift(unit, unit.declarations)], unit, target).source


def llvm_ir(source, program, target):
    """Unoptimised, without what depends on the names of types and the order of definitions."""
    arguments = [each for each in clang_arguments(program.options, target) if not each.startswith("-isystem")]
    folder = program.path.rpartition("/")[0] or "."
    command = [
        "clang-22",
        *arguments,
        f"-iquote{folder}",
        "-w",
        "-Xclang=-disable-llvm-passes",
        "-O0",
        "-S",
        "-emit-llvm",
        "-o-",
        "-",
    ]
    done = subprocess.run([*command, "-fdiscard-value-names"], input=source, capture_output=True, check=False)
    assert not done.returncode, done.stderr.decode()[:2000]
    return _normalised(done.stdout.decode("latin-1"))


def _normalised(text):
    named = dict(re.findall(r"^(?:attributes )?([%#!][\w.]+) = (?:type |distinct )?(.*)$", text, re.M))
    for name, value in re.findall(r"^(@[\w.]+) = (.*)$", text, re.M):
        named[name] = value

    def spelled_out(part, seen=()):
        def meaning(match):
            name = match[0]
            return (
                name if name not in named else "" if name in seen else spelled_out(named[name], (*seen, name))
            )

        return re.sub(r"[%#!@][\w.]+", meaning, part)

    text = re.sub(r" !kernel_arg_(base_)?type !\d+", "", text)
    return sorted(map(spelled_out, re.findall(r"^define .*?^}", text, re.M | re.S)))
