"""`install` and `uninstall`, against fake service managers in a temporary home folder."""

import os
import plistlib
import sys
from xml.etree import ElementTree

import pytest
from samples import run

from photosearch.cli.daemon import daemon
from photosearch.daemon import service

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the fakes are shell scripts")
ODD = """my "photos" 100% $HOME <&> \\ 照片"""


@pytest.fixture(autouse=True)
def calls(tmp_path, monkeypatch):
    """Only the fakes are on the PATH."""
    (tools := tmp_path / "bin").mkdir()
    for name in ("systemctl", "launchctl", "schtasks"):
        fake = f'#!/bin/sh\necho {name} "$@" >> "$HOME/calls"\n[ -z "$REFUSAL" ] || {{ echo "$REFUSAL" >&2; exit 1; }}'
        (tools / name).write_text(fake)
        (tools / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tools))
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME"):
        monkeypatch.delenv(name, raising=False)
    return lambda: (tmp_path / "calls").read_text().splitlines()


def installed(home, platform):
    home.mkdir(exist_ok=True)
    made = service.service_for(home, platform)
    assert f"Wrote {made.file}." in list(service.install(made, home))
    return made


@pytest.mark.parametrize(
    ("platform", "verbs"),
    [
        ("linux", ["daemon-reload", "enable", "restart", "disable"]),
        ("darwin", ["enable", "bootout", "bootstrap", "bootout"]),
        ("win32", ["/Create", "/Run", "/Delete"]),
    ],
)
def test_each_library_has_a_service_of_its_own(tmp_path, calls, platform, verbs):
    first = installed(tmp_path / "a", platform)
    second = service.service_for(tmp_path / "b", platform)
    assert (first.file, first.remove) != (second.file, second.remove)
    assert list(service.uninstall(second, tmp_path / "b")) == ["No service is installed for this library."]
    assert list(service.uninstall(first, tmp_path / "a"))[-1] == f"Removed {first.file}."
    assert not first.file.exists()
    assert [call.replace(" --user", "").split()[1] for call in calls()] == verbs


def test_paths_are_quoted_for_each_service_manager(tmp_path, monkeypatch):
    home = tmp_path / ODD
    monkeypatch.setenv("PHOTOSEARCH_HOME", str(home))
    unit = installed(home, "linux").file.read_text()
    assert f' run --home "{tmp_path}/my \\x22photos\\x22 100%% $$HOME <&> \\x5c 照片"\n' in unit
    assert f'Environment="PHOTOSEARCH_HOME={tmp_path}/my \\x22photos\\x22 100%% $HOME <&> \\x5c 照片"\n' in unit
    agent = plistlib.loads(installed(home, "darwin").file.read_bytes())
    assert agent["ProgramArguments"][-1] == agent["EnvironmentVariables"]["PHOTOSEARCH_HOME"] == str(home)
    arguments = ElementTree.parse(installed(home, "win32").file).find(".//{*}Arguments").text
    assert arguments.endswith(f' run --home "{tmp_path}/my \\"photos\\" 100% $HOME <&> \\ 照片"')
    assert (
        "\\xff\\x0aExecStartPre" in service.service_for(tmp_path / os.fsdecode(b"\xff\nExecStartPre")).content.decode()
    )


@pytest.mark.skipif(sys.platform != "linux", reason="uses systemd's commands")
def test_install_says_what_it_did_or_what_to_do_without_systemd(tmp_path, monkeypatch):
    monkeypatch.delenv("PHOTOSEARCH_HOME")
    unit = tmp_path / ".config/systemd/user/photosearch.service"
    said = run("daemon", "install").stderr
    assert f"Wrote {unit}" in said
    assert "Ran `systemctl --user enable photosearch.service`" in said
    monkeypatch.setenv("REFUSAL", "Failed to connect to bus: No medium found")
    said = run("daemon", "install", expect=1).stderr
    assert "No medium found" in said
    assert "photosearch daemon start" in said
    (tmp_path / "bin" / "systemctl").unlink()
    assert f"Removed {unit}" in run("daemon", "uninstall").stderr


@pytest.mark.parametrize("name", daemon.commands)
def test_each_command_has_an_example(name):
    assert f"  photosearch daemon {name}\n" in daemon.commands[name].help + "\n"
