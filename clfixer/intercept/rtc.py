"""Reads a request from hiprtc or NVRTC, whose target must be told from its options alone."""

import os
import re
import shlex

from clfixer.intercept.submission import Submission
from clfixer.intercept.wire import Request
from clfixer.targets import Target, builtin_targets, load_target

_SHORT_FORMS = {"--define-macro=": "-D", "--undefine-macro=": "-U", "--include-path=": "-I"}
_ARCHITECTURE = (
    r"(?:--gpu-architecture|--offload-arch|-arch|-mcpu)[= ](?:(gfx[\da-f]+)|(?:sm|compute)_(\d+[af]?))"
)


def read(request: Request) -> Submission:
    words = []
    for word in map(os.fsdecode, request["option"]):
        long_form = next((each for each in _SHORT_FORMS if word.startswith(each)), "")
        word = _SHORT_FORMS.get(long_form, "") + word.removeprefix(long_form)
        words.append(re.sub(r"^(-[DUI]) +", r"\1", word))
    request["options"] = [os.fsencode(shlex.join(words))]
    suffix = ".cu" if request["library"] == [b"nvrtc"] else ".hip"
    return Submission.read(request, searches_folder=False)._replace(suffix=suffix)


def built_for(submission: Submission) -> Target:
    """The built-in target with the architecture that the options name, or the nearest one."""
    named = re.search(_ARCHITECTURE, submission.options)
    if submission.suffix == ".cu":
        nvidia = load_target("nvidia")
        return nvidia._replace(architecture=f"sm_{named[2]}") if named and named[2] else nvidia
    if not named or not named[1]:
        # hiprtc then builds for the device at hand, which is AMD's and may have either width.
        return load_target("amd-vega")._replace(name="amd", lanes=(32, 64))
    is_narrow = bool(re.fullmatch(r"gfx1\w\w\w", named[1])) and "-mwavefrontsize64" not in submission.options
    nearest = load_target("rdna" if is_narrow else "cdna")._replace(name=named[1], architecture=named[1])
    alike = (each for each in builtin_targets() if each.architecture == named[1])
    return next((each for each in alike if each.lanes == nearest.lanes), nearest)
