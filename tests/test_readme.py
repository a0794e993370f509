import re
import shutil

from command import ROOT, clfixer

README = (ROOT / "README.md").read_text()


def test_session_shows_real_output():
    [(command, shown)] = re.findall(r"```console\n\$ clfixer (.*?)\n(.*?)```", README, re.DOTALL)
    output = clfixer(*command.split(), cwd=ROOT).stdout.decode()
    for line in shown.splitlines():
        assert line.removesuffix(", ...") in output


def test_links_lead_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for link in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
            assert (page.parent / link).exists(), f"{page.name}: {link}"


def test_the_raspberry_pi_page_ends_with_a_kernel_that_builds(tmp_path):
    shutil.copytree(ROOT / "corpus/examples", tmp_path / "corpus/examples")
    page = (ROOT / "docs/raspberry-pi.md").read_text()
    commands = re.findall(r"^clfixer ((?:check|fix|verify) .*)", page, re.MULTILINE)
    assert [clfixer(*command.split(), cwd=tmp_path).returncode for command in commands] == [1, 0, 0]
