"""Drives Firefox through Marionette, its own protocol, since Debian has no geckodriver."""

import contextlib
import json
import socket
import subprocess
import time


@contextlib.contextmanager
def firefox(profile):
    """Gives a function that sends one WebDriver command, and returns its value."""
    profile.mkdir()
    (profile / "user.js").write_text('user_pref("marionette.port", 0);\nuser_pref("network.dns.disabled", true);\n')
    words = ["firefox-esr", "--headless", "--marionette", "--no-remote", "--profile", profile]
    environment = {"HOME": str(profile), "PATH": "/usr/bin:/bin"}
    with subprocess.Popen(words, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            port = profile / "MarionetteActivePort"
            while not (port.exists() and port.read_text()):
                if process.poll() is not None:
                    raise RuntimeError(f"Firefox ended with status {process.returncode}")
                time.sleep(0.05)
            with socket.create_connection(("127.0.0.1", int(port.read_text()))) as link, link.makefile("rb") as stream:
                yield session(link, stream)
        finally:
            process.terminate()


def session(link, stream):
    def receive():
        length = b"".join(iter(lambda: stream.read(1) or b":", b":"))
        return json.loads(stream.read(int(length)))

    def send(command, **parameters):
        message = json.dumps([0, 1, "WebDriver:" + command, parameters]).encode()
        link.sendall(b"%d:%s" % (len(message), message))
        _, _, error, result = receive()
        if error:
            raise RuntimeError(error["message"])
        return (result or {}).get("value")

    receive()
    send("NewSession", timeouts={"script": 300_000})
    return send
