import tomllib

from command import clfixer, on_terminal, put

from clfixer.rules import all_rules
from clfixer.targets import builtin_targets, load_target
from clfixer.version import VERSION


def first_column(done):
    return [line.split()[0] for line in done.stdout.decode().splitlines()[1:]]


def test_rules_lists_every_rule_and_shows_a_page():
    assert first_column(clfixer("rules")) == sorted(all_rules())
    assert clfixer("rules", "int64").stdout.decode() == all_rules()["int64"].page()
    shown = on_terminal("rules", "int64")
    assert b"int64" in shown and b"```" not in shown


def test_misspelt_rule_gets_a_suggestion():
    done = clfixer("rules", "narrow-division")
    assert done.returncode == 2 and b"narrowed-division" in done.stderr


def test_targets_lists_every_target_and_shows_one_as_toml():
    assert first_column(clfixer("targets")) == [target.name for target in builtin_targets()]
    keys = tomllib.loads(clfixer("targets", "clvk-v3d").stdout.decode())
    assert (keys["int64"], keys["local_memory_bytes"], keys["compiler"]) == (False, 16384, "clspv")


def test_a_target_file_read_from_a_device_loads(tmp_path):
    done = clfixer("targets", "--from-device", "pocl")
    assert done.stdout.startswith(b"# Read from the device: OpenCL ")
    target = load_target(str(put(tmp_path / "device.toml", done.stdout)))
    assert (target.device_type, target.size_t_bits, target.fp64) == ("cpu", 64, True)
    assert target.work_item_sizes == (target.work_group_size,) * 3


def test_help_and_version():
    for command in ("check", "fix", "verify", "run", "rules", "targets"):
        assert clfixer(command, "--help").stdout.startswith(f"Usage: clfixer {command} ".encode())
    assert clfixer("--version").stdout == f"clfixer {VERSION}\n".encode()
