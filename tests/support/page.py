"""Tests that use an HTML page in Chromium, in a window of 1280 by 720."""

import json
import re
import tempfile
import xml.etree.ElementTree as ET
from pathlib import Path
from urllib.parse import parse_qs

from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import Select, WebDriverWait
from support.browser import BrowserTest

HOSTILE = "</script><img src=x onerror=alert(1)><!--"
REPORTS = ["elapsed", "hotspots", "waits", "loops", "matrix", "scopes", "occupancy", "fabric", "counters", "samples"]
GUTTER = 128
# Numbers that are cut or that have no room in the window, and instructions that are cut.
CLIPPED = """
    return [...document.querySelectorAll(".grid")].flatMap((grid) => {
        const names = [...grid.querySelector(".head").children].map((cell) => cell.textContent);
        const isMain = grid.closest("#isa, #source, #table-rows");
        return [...grid.querySelectorAll(".body .row")].flatMap((row) => [...row.children].filter((cell, i) => {
            const isNumber = cell.className === "number";
            const isOutside = cell.getBoundingClientRect().right > grid.getBoundingClientRect().right;
            const isCut = cell.scrollWidth > cell.clientWidth;
            return isNumber ? isCut || (isMain && isOutside) : names[i] === "text" && isCut;
        })).map((cell) => `${grid.id}: ${cell.textContent}`);
    });
"""


class PageTest(BrowserTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        window = {"width": 1280, "height": 720, "deviceScaleFactor": 1, "mobile": False}
        cls.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", window)

    def tearDown(self):
        super().tearDown()
        events = [json.loads(entry["message"])["message"] for entry in self.browser.get_log("performance")]
        urls = [event["params"]["request"]["url"] for event in events if event["method"] == "Network.requestWillBeSent"]
        self.assertEqual([url for url in urls if not re.match(r"data:|blob:|about:|file:.*/page\.html", url)], [])

    def write_page(self, *words):
        return self.sqttlua("html", *words, "-o", "page.html")

    def open(self, fragment=""):
        self.browser.get("about:blank")
        self.browser.get((self.folder / "page.html").as_uri() + "#" + fragment)
        self.settle()

    def settle(self):
        """Waits until a click has had its effect, and the view is drawn."""
        self.browser.execute_async_script("""
            const done = arguments[0];
            const look = () => document.querySelector("main").dataset.view
                ? requestAnimationFrame(() => requestAnimationFrame(done)) : setTimeout(look, 5);
            setTimeout(look, 5);
        """)

    def wait_for(self, condition):
        return WebDriverWait(self.browser, 60, 0.02).until(lambda _: condition())

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((node) => node.textContent)"
        return self.browser.execute_script(script, selector)

    def text(self, selector):
        return "\n".join(self.texts(selector))

    def with_text(self, text, within="main"):
        return self.find(within).find_element(By.XPATH, f".//*[not(*) and .='{text}']")

    def click(self, text, within="main"):
        self.with_text(text, within).click()
        self.settle()

    def back(self):
        before = self.browser.current_url
        self.browser.back()
        self.wait_for(lambda: self.browser.current_url != before)
        self.settle()

    def choose(self, name, value):
        Select(self.find("#" + name)).select_by_value(value)
        self.settle()

    def selected(self, within="#isa"):
        """The cells of the selected row, by their headings."""
        headings, cells = self.texts(f"{within} .head > div"), self.texts(f"{within} [aria-selected=true] > div")
        return dict(zip(headings, cells, strict=True))

    def column(self, name, within="#table-rows"):
        position = self.texts(f"{within} .head > div").index(name) + 1
        return self.texts(f"{within} .body .row > div:nth-child({position})")

    def fragment(self):
        """The address is written at most ten times a second."""
        return self.browser.execute_async_script("setTimeout(() => arguments[0](location.hash.slice(1)), 130)")

    def place(self):
        return {key: values[0] for key, values in parse_qs(self.fragment()).items()}

    def reload(self):
        self.open(self.fragment())

    def saved(self, label, within="main"):
        """The name and the bytes of the file that a button saves."""
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        self.browser.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(folder)})
        self.with_text(label, within).click()
        endings = (".json", ".svg", ".png")
        [path] = self.wait_for(lambda: [p for p in folder.iterdir() if p.suffix in endings and p.stat().st_size])
        return path.name, path.read_bytes()

    def picture(self):
        """The timeline as SVG, which one painter draws with the screen."""
        return ET.fromstring(self.saved("Save SVG")[1])

    def point_at(self, node, x, y):
        """Moves the pointer to a place within an element, from its top left corner."""
        box = self.browser.execute_script("return arguments[0].getBoundingClientRect()", node)
        actions = webdriver.ActionChains(self.browser, duration=0)
        actions.w3c_actions.pointer_action.move_to_location(round(box["x"] + x), round(box["y"] + y))
        return actions

    def point_in_lane(self, label, share):
        """At a share of the timeline's visible range."""
        [y] = [float(text.get("y")) for text in self.picture().findall("{*}text[@x='8']") if text.text == label]
        canvas = self.find("#timeline")
        return self.point_at(canvas, GUTTER + share * (canvas.rect["width"] - GUTTER), y - 3)

    def tour(self, capture=None, *domain):
        """Opens every view, and compares the totals and row counts with those of the reports."""
        self.open(f"domain={domain[-1]}" if domain else "")
        for view in [link.get_attribute("id").removeprefix("view-") for link in self.all("nav a")]:
            self.find("#view-" + view).click()
            self.settle()
            self.assertEqual(self.find("main").get_attribute("data-view"), view)
            self.assertEqual(self.browser.execute_script(CLIPPED), [], view)
            self.assertNotRegex(self.text("main :is(p, li, dd):not(.kernel)"), "`|undefined|NaN", view)
            for name in ("projection", "graph"):
                for value in [option.get_attribute("value") for option in self.all(f"#{name} option")]:
                    self.choose(name, value)
            if capture and view in REPORTS:
                self.compare_with_report(view, self.json(view, capture, *(domain if view != "samples" else ())))

    def compare_with_report(self, view, report):
        if not report["rows"] and self.all("main > .absence"):
            self.assertIn(report["notes"][0].split("`")[0], self.text(".absence"))
            return
        counts = [count.split()[0] for count in self.texts("#table-rows .count")]
        self.assertEqual(counts, [f"{len(report['rows']):,}"] if report["rows"] else [], view)
        for name, value in report["summary"].items():
            if type(value) is int and not re.search("share|utilisation|coverage", name):
                self.assertEqual(self.text("#figure-" + name).lstrip("≥"), f"{value:,}", view)
