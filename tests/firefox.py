"""Driving the system's Firefox through Marionette. Playwright drives only its own build."""

import json
import socket
import subprocess
from contextlib import contextmanager

from conftest import wait_until

ENTER, CONTROL = "\ue007", "\ue009"


class Firefox:
    def __init__(self, connection):
        self._stream = connection.makefile("rwb")
        self._receive()
        self.command("NewSession")

    def _receive(self):
        length = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(length)))

    def command(self, name, **parameters):
        message = json.dumps([0, 0, f"WebDriver:{name}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert not error, error
        return result

    def find(self, xpath):
        """The first such element, once there is one."""
        found = []

        def look():
            found.extend(self.command("FindElements", using="xpath", value=xpath))
            return found

        wait_until(look)
        return next(iter(found[0].values()))

    def click(self, xpath):
        self.command("ElementClick", id=self.find(xpath))

    def press(self, *keys):
        """Each is a key, or several that are held together."""
        actions = [
            {"type": kind, "value": key}
            for chord in keys
            for kind, order in (("keyDown", chord), ("keyUp", chord[::-1]))
            for key in order
        ]
        self.command("PerformActions", actions=[{"type": "key", "id": "keys", "actions": actions}])


@contextmanager
def firefox(program, folder):
    """Its downloads go into `folder`. It can look up no host's name."""
    (profile := folder / "profile").mkdir()
    settings = {
        "marionette.port": 0,
        "network.dns.disabled": True,
        "browser.download.folderList": 2,
        "browser.download.dir": str(folder),
        "browser.download.alwaysOpenPanel": False,
    }
    lines = [f"user_pref({json.dumps(name)}, {json.dumps(x)});\n" for name, x in settings.items()]
    (profile / "user.js").write_text("".join(lines))
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            port = profile / "MarionetteActivePort"
            wait_until(lambda: port.exists() and port.read_text())
            with socket.create_connection(("127.0.0.1", int(port.read_text())), 120) as connection:
                yield Firefox(connection)
        finally:
            process.terminate()
