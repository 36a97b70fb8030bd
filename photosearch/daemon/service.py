"""Has the daemon start at each login: a systemd user unit, a launchd agent or a Windows logon task."""

import getpass
import os
import plistlib
import re
import shlex
import subprocess
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from xml.sax.saxutils import escape

import platformdirs

from photosearch.daemon import control
from photosearch.errors import PhotosearchError

Command = Sequence[str]

_UNIT = """\
[Unit]
Description=photosearch: keeps the photo index fresh

[Service]
ExecStart={command}
{environment}Restart=on-failure
RestartSec=30
KillMode=mixed

[Install]
WantedBy=default.target
"""
# Unlike schtasks's options, this form needs no administrator, and can lift the limits on battery use and run time.
_TASK = """\
<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <Triggers><LogonTrigger><UserId>{user}</UserId></LogonTrigger></Triggers>
  <Principals><Principal><UserId>{user}</UserId><LogonType>InteractiveToken</LogonType></Principal></Principals>
  <Settings>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <Priority>5</Priority>
  </Settings>
  <Actions><Exec><Command>"{program}"</Command><Arguments>{arguments}</Arguments></Exec></Actions>
</Task>
"""


@dataclass(frozen=True)
class Service:
    file: Path
    content: bytes
    register: list[Command]  # these fail where there is no service manager
    start: list[Command]
    remove: list[Command]


def service_for(home: Path, platform: str = sys.platform) -> Service:
    """Each library has a service of its own."""
    real = os.path.realpath(home)
    is_default = real == os.path.realpath(platformdirs.user_data_dir("photosearch", appauthor=False))
    name = "photosearch" if is_default else f"photosearch-{zlib.crc32(os.fsencode(real)):08x}"
    return {"darwin": _launchd, "win32": _logon_task}.get(platform, _systemd)(name, home)


def install(service: Service, home: Path) -> Iterator[str]:
    """Yields what it has done, step by step."""
    service.file.parent.mkdir(parents=True, exist_ok=True)
    service.file.write_bytes(service.content)
    yield f"Wrote {service.file}."
    try:
        yield from map(_run, service.register)
        if control.stop(home):
            yield "Stopped the daemon that was running, so that the service can take over."
        if service.file.suffix == ".plist":
            with suppress(PhotosearchError):  # launchd refuses an agent that it has already loaded
                yield from map(_run, service.remove)
        yield from map(_run, service.start)
    except PhotosearchError as error:
        raise PhotosearchError(
            f"{error} Without a service manager for your user, run `photosearch daemon start`, and add that command "
            "to the programs that start at login (or to `crontab -e`, after `@reboot`)."
        ) from None


def uninstall(service: Service, home: Path) -> Iterator[str]:
    if not service.file.exists():
        yield "No service is installed for this library."
        return
    if control.stop(home):
        yield "Stopped the daemon."
    try:
        yield from map(_run, service.remove)
    except PhotosearchError as error:
        yield str(error)
    service.file.unlink(missing_ok=True)
    yield f"Removed {service.file}."


def _run(command: Command) -> str:
    shown = shlex.join(command)
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace", timeout=60
        )
    except FileNotFoundError:
        raise PhotosearchError(f"This computer has no {command[0]}.") from None
    except subprocess.TimeoutExpired:
        raise PhotosearchError(f"`{shown}` did not answer.") from None
    if done.returncode:
        reason = " ".join((done.stderr or done.stdout).split()).rstrip(".") or f"exit status {done.returncode}"
        raise PhotosearchError(f"`{shown}` failed: {reason}.")
    return f"Ran `{shown}`."


def _systemd(name: str, home: Path) -> Service:
    unit, words = f"{name}.service", control.command(home)
    if re.search(r"""[\x00-\x1f"'\\$*?[]""", words[0]):  # systemd refuses or misreads these in a program's path
        words = ["/bin/sh", "-c", 'exec "$@"', "sh", *words]
    content = _UNIT.format(
        command=" ".join(_quoted(word.replace("$", "$$")) for word in words),
        environment="".join(f"Environment={_quoted('='.join(each))}\n" for each in control.environment().items()),
    )
    folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "systemd", "user")
    systemctl = ("systemctl", "--user")
    return Service(
        folder / unit,
        content.encode(),
        register=[(*systemctl, "daemon-reload"), (*systemctl, "enable", unit)],
        start=[(*systemctl, "restart", unit)],
        remove=[(*systemctl, "disable", "--now", unit)],
    )


def _quoted(word: str) -> str:
    """For a unit file, where `%` begins a specifier and escapes are those of C."""
    escaped = re.sub(r'[\x00-\x1f\x7f"\\\udc80-\udcff]', lambda found: rf"\x{ord(found[0]) & 0xFF:02x}", word)
    return word if re.fullmatch(r"[\w/.=-]+", word) else f'"{escaped.replace("%", "%%")}"'


def _launchd(name: str, home: Path) -> Service:
    label, domain = f"local.{name}", f"gui/{os.getuid()}"
    file = Path.home() / "Library" / "LaunchAgents" / f"{label}.plist"
    agent = {
        "Label": label,
        "ProgramArguments": control.command(home),
        "EnvironmentVariables": control.environment(),
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "ThrottleInterval": 30,
        "ProcessType": "Interactive",  # or launchd would throttle searches; indexing lowers its own priority
    }
    return Service(
        file,
        plistlib.dumps(agent),
        register=[("launchctl", "enable", f"{domain}/{label}")],
        start=[("launchctl", "bootstrap", domain, str(file))],
        remove=[("launchctl", "bootout", f"{domain}/{label}")],
    )


def _logon_task(name: str, home: Path) -> Service:
    windowless = Path(sys.executable).with_name("pythonw.exe")
    program, *arguments = control.command(home, str(windowless) if windowless.exists() else sys.executable)
    user = "\\".join(filter(None, (os.environ.get("USERDOMAIN"), getpass.getuser())))
    task = _TASK.format(
        user=escape(user), program=escape(program), arguments=escape(subprocess.list2cmdline(arguments))
    )
    file = home / "daemon-task.xml"
    return Service(
        file,
        task.encode("utf-16"),
        register=[("schtasks", "/Create", "/F", "/TN", name, "/XML", str(file))],
        start=[("schtasks", "/Run", "/TN", name)],
        remove=[("schtasks", "/Delete", "/F", "/TN", name)],
    )
