"""The built program on a desktop: as a screen reader finds it through AT-SPI, translated, and launched twice.

Usage: desktop_test.py DRAY LUPDATE LRELEASE, with a display and a session bus of its own.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import time
import unittest
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pyatspi

DRAY, LUPDATE, LRELEASE = sys.argv[1:4]
ROOT = Path(__file__).resolve().parents[2]
PATIENCE = 60
# Every word of the chat starts with a "z", which tells it from the window's own.
QUESTION = "zQuestion"
REPLY = "# zHeading\n\nzWords\n\n|zHead|\n|---|\n|zCell|\n\n```\nzCode\n```"
VAGUE_ROLES = {"filler", "unknown", "invalid", "panel"}


def chat_export() -> list[Any]:
    def node(name: str, parent: str | None, role: str, text: str) -> dict[str, Any]:
        message = {"id": name, "author": {"role": role}, "content": {"content_type": "text", "parts": [text]}}
        return {"id": name, "parent": parent, "children": [] if parent else ["a"], "message": message}

    mapping = {"q": node("q", None, "user", QUESTION), "a": node("a", "q", "assistant", REPLY)}
    return [{"id": "c", "title": "zChat", "update_time": time.time(), "current_node": "a", "mapping": mapping}]


def is_control(node: Any) -> bool:
    """Qt also calls every label focusable."""
    return bool(node.getState().contains(pyatspi.STATE_FOCUSABLE) and node.getRoleName() != "label")


def showing(node: Any) -> Iterator[Any]:
    for child in node:
        if child is not None and child.getState().contains(pyatspi.STATE_SHOWING):
            yield child
            yield from showing(child)


class DesktopTest(unittest.TestCase):
    def setUp(self) -> None:
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.environment = os.environ | {
            "HOME": str(self.home),
            "DRAY_HOME": str(self.home),
            "HF_HUB_CACHE": str(self.home),
            "HF_HUB_OFFLINE": "1",
            "QT_LINUX_ACCESSIBILITY_ALWAYS_ON": "1",
        }
        (self.home / "settings.json").write_text(json.dumps({"last_model": "z/zModel"}))
        (self.home / "conversations.json").write_text(json.dumps(chat_export()))
        self.dray("history", "import", str(self.home / "conversations.json"))

    def dray(self, *arguments: str) -> str:
        return subprocess.check_output(
            [DRAY, *arguments], env=self.environment, timeout=PATIENCE, stderr=subprocess.STDOUT, text=True
        )

    def launch(self, **variables: str) -> None:
        self.window = self.enterContext(subprocess.Popen([DRAY], env=self.environment | variables))
        self.addCleanup(self.window.kill)
        self.find("zChat")

    def screen(self) -> list[Any]:
        programs = [
            each for each in pyatspi.Registry.getDesktop(0) if each and each.get_process_id() == self.window.pid
        ]
        for program in programs:
            program.clearCache()
        return [node for program in programs for node in showing(program)]

    def until(self, look: Callable[[], Any], about: str) -> Any:
        deadline = time.monotonic() + PATIENCE
        while not (found := look()):
            if time.monotonic() > deadline:
                self.fail(f"No {about} among {[node.name for node in self.screen()]}")
            time.sleep(0.1)
        return found

    def find(self, name: str) -> Any:
        return self.until(lambda: [node for node in self.screen() if node.name == name], name)[-1]

    def press(self, name: str) -> None:
        actions = self.find(name).queryAction()
        actions.doAction([actions.getName(index) for index in range(actions.nActions)].index("Press"))

    def tour(self, spell: Callable[[str], str]) -> Iterator[Any]:
        """Everything that shows on the way through the window."""
        self.press("zChat")
        self.find("zCode")
        yield from self.screen()
        for button, sign in (
            ("Chat settings", "System prompt"),
            ("More sampling", "Top-k"),
            ("Model settings", "Devices"),
            ("Settings", "Picture detail"),
            ("Downloads", "Speed limit"),
        ):
            self.press(spell(button))
            self.until(lambda sign=sign: any(spell(sign) in node.name for node in self.screen()), sign)  # type: ignore[misc]
            yield from self.screen()

    def test_a_reply_has_its_roles(self) -> None:
        self.launch()
        self.press("zChat")
        roles = {name: self.find(name).getRoleName() for name in ("zHeading", "zWords", "zCell", "Message", "Send")}
        self.assertEqual(list(roles.values()), ["heading", "paragraph", "table cell", "text", "push button"])
        self.assertTrue(self.find("Message").getState().contains(pyatspi.STATE_EDITABLE))

    def test_whatever_takes_the_keyboard_has_a_name_and_a_role(self) -> None:
        self.launch()
        controls = {(node.getRoleName(), node.name, node.parent.name) for node in self.tour(str) if is_control(node)}
        self.assertGreater(len(controls), 40)
        self.assertEqual([control for control in controls if control[0] in VAGUE_ROLES or not control[1]], [])

    def test_a_translation_reaches_every_control_and_mirrors_the_window(self) -> None:
        source = self.home / "dray_he.ts"
        subprocess.run([LUPDATE, "-silent", "-I", ROOT, ROOT / "ui", "-ts", source], check=True)
        catalogue = ElementTree.parse(source)
        for message in catalogue.iter("message"):
            message.remove(message.findall("translation")[0])
            ElementTree.SubElement(message, "translation").text = f"«{message.findtext('source')}»"
        catalogue.write(source, encoding="utf-8")
        (self.home / "translations").mkdir()
        subprocess.run([LRELEASE, "-silent", source, "-qm", self.home / "translations/dray_he.qm"], check=True)

        self.launch(LANGUAGE="he", LC_ALL="he_IL.UTF-8")
        left_edges = [self.find(name).queryComponent().getExtents(0).x for name in ("zChat", "«Message»")]
        self.assertGreater(*left_edges)
        untranslated = {node.name for node in self.tour("«{}»".format) if not node.name.startswith(("«", "z"))}
        names = {"", "Dray", "Ctrl+N", str(self.home)}
        self.assertEqual([name for name in untranslated - names if name not in Path("/proc/cpuinfo").read_text()], [])

    def test_a_second_launch_gives_way_to_the_first(self) -> None:
        self.launch()
        self.assertIn("already open", self.dray())
        self.until(lambda: self.screen()[0].getState().contains(pyatspi.STATE_ACTIVE), "active window")

    def test_a_file_from_the_desktop_opens_in_the_window_that_is_there(self) -> None:
        self.launch()
        self.assertIn("already open", self.dray("--open"))
        (self.home / "zNo #1 é.gguf").write_text("Only words.")
        self.dray("--open", os.path.relpath(self.home / "zNo #1 é.gguf"))
        self.until(lambda: any("zNo #1 é.gguf" in node.name for node in self.screen()), "word of the file")


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], *sys.argv[4:]], verbosity=2)
