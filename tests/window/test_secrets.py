"""What the window saves holds no secret, unless its check box says so."""

from formats.test_secrets import TOKEN, holds_token
from formats.views import write
from support.programs import cli

CHECK_BOX = "Keep whole command lines and log messages, which may hold secrets"


def test_each_way_of_saving_asks_anew(launch, tmp_path):
    """This capture has no better title than its command."""
    text = write(tmp_path, f"# cmdline : app -p{TOKEN}\napp 1 1.000000: cycles:\n\t10 f (/app)\n")
    cli("export", text, "--with-arguments", "-o", tmp_path / "run.opflame")
    window = launch(tmp_path / "run.opflame")

    def saved_has_token(name):
        window.choose_file(tmp_path / name)
        window.wait((tmp_path / name).exists, name)
        return holds_token(tmp_path / name)

    window.key("ctrl+s")
    window.find(role="file chooser").find(CHECK_BOX, "check box").click()
    assert saved_has_token("whole.opflame")
    window.key("ctrl+s")
    assert not saved_has_token("copy.opflame")
    window.press("Flame Graph Options")
    window.press("Export as SVG…")
    assert not saved_has_token("out.svg")
