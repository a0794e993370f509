import re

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
