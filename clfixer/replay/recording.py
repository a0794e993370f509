"""Reads and writes recorded launches, in the format that docs/replay.md describes."""

import hashlib
import io
import json
import os
import shlex
import zlib
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

from clfixer.core.errors import ClfixerError
from clfixer.core.paths import options_path
from clfixer.core.permissions import write_owner_only
from clfixer.frontend import Program
from clfixer.replay.images import ImageLayout, Sampler
from clfixer.replay.launch import Argument, Buffer, Image, Launch, Local

VERSIONS = (1, 2)
"""Version 2 adds images and samplers. Only a launch that has one gets it."""
MOST_LAUNCH_BYTES = 64 << 20
_DESCRIPTION = "launch.json"


class Omission(NamedTuple):
    """A launch that could not be recorded."""

    kernel: str
    reason: str


def write_recording(folder: str, program: Program, entry: Launch | Omission) -> Path:
    source = os.path.join(folder, program.path)
    archive = _archive(entry)
    name = f"{entry.kernel[:100]}-{hashlib.sha256(archive).hexdigest()[:10]}.zip"
    write_owner_only(source, program.source)
    write_owner_only(options_path(source), os.fsencode(shlex.join(program.options.words()) + "\n"))
    write_owner_only(str(_launches_folder(source) / name), archive)
    return _launches_folder(source) / name


def recordings_of(source_path: str) -> list[Path]:
    return sorted(_launches_folder(source_path).glob("*.zip"))


def read_recording(path: Path) -> Launch | Omission:
    try:
        with ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > 2 * MOST_LAUNCH_BYTES:
                raise ValueError("it is too large")
            description = json.loads(archive.read(_DESCRIPTION))
            if description["version"] not in VERSIONS:
                raise ValueError(f"it has version {description['version']}, and this clfixer reads 1 and 2")
            if "not_recorded" in description:
                return Omission(str(description["kernel"]), str(description["not_recorded"]))
            memories = tuple(archive.read(f"memory-{n}") for n in range(description["memories"]))
        return _launch(description, memories)
    except (OSError, EOFError, BadZipFile, zlib.error, KeyError, TypeError, ValueError) as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ClfixerError(f"cannot read the launch {path}: {reason}") from None


def _launches_folder(source_path: str) -> Path:
    return Path(source_path).with_suffix(".launches")


def _archive(entry: Launch | Omission) -> bytes:
    description: dict[str, object] = {"version": 1, "kernel": entry.kernel}
    members = {}
    if isinstance(entry, Omission):
        description["not_recorded"] = entry.reason
    else:
        description |= entry._asdict()
        if any(isinstance(each, Image | Sampler) for each in entry.arguments):
            description["version"] = 2
        description |= {"arguments": list(map(_describe, entry.arguments)), "memories": len(entry.memories)}
        members = {f"memory-{n}": data for n, data in enumerate(entry.memories)}
    stream = io.BytesIO()
    with ZipFile(stream, "w") as archive:
        for name, data in {_DESCRIPTION: json.dumps(description).encode(), **members}.items():
            # With no date, the same launch gives the same file.
            archive.writestr(ZipInfo(name), data, ZIP_DEFLATED, compresslevel=1)
    return stream.getvalue()


def _describe(argument: Argument) -> dict[str, Any]:
    if isinstance(argument, bytes):
        return {"value": argument.hex()}
    if isinstance(argument, Image):
        type, order, data_type, region = argument.layout
        names = {"image": type.name, "order": order.name, "data_type": data_type.name}
        return {**names, "region": region, "memory": argument.memory}
    return {"local": argument.size} if isinstance(argument, Local) else argument._asdict()


def _launch(description: dict[str, Any], memories: tuple[bytes, ...]) -> Launch:
    global_size = _numbers(description["global_size"], least=0)
    local_size = description["local_size"] and _numbers(description["local_size"], least=1)
    offset = description["global_offset"] and _numbers(description["global_offset"], least=0)
    dimensions = {len(each) for each in (global_size, local_size, offset) if each}
    if not 1 <= len(global_size) <= 3 or len(dimensions) > 1:
        raise ValueError("its sizes do not agree in one to three dimensions")
    arguments = tuple(_argument(each, memories) for each in description["arguments"])
    return Launch(str(description["kernel"]), arguments, memories, global_size, local_size, offset)


def _argument(description: dict[str, Any], memories: tuple[bytes, ...]) -> Argument:
    if "value" in description:
        return bytes.fromhex(description["value"])
    if "local" in description:
        return Local(*_numbers([description["local"]], least=1))
    if "addressing" in description:
        sampler = Sampler(bool(description["normalized"]), description["addressing"], description["filter"])
        return Sampler.of_literal(sampler.literal)
    if "image" in description:
        names = description["image"], description["order"], description["data_type"]
        layout = ImageLayout.named(*names, _numbers(description["region"], least=1))
        (memory,) = _numbers([description["memory"]], least=0)
        if memory >= len(memories) or len(memories[memory]) != layout.size:
            raise ValueError("an image does not have the size of its memory")
        return Image(memory, layout)
    buffer = Buffer(*_numbers([description[field] for field in Buffer._fields], least=0))
    if buffer.memory >= len(memories) or not 0 < buffer.size <= len(memories[buffer.memory]) - buffer.offset:
        raise ValueError("a buffer lies outside its memory")
    return buffer


def _numbers(values: list[int], least: int) -> tuple[int, ...]:
    if not all(type(value) is int and least <= value < 1 << 32 for value in values):
        raise ValueError(f"{values} are not all whole numbers from {least} to 2^32 - 1")
    return tuple(values)
