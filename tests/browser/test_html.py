"""The HTML page, used in Chromium, against the command line's figures."""

import json
import os
import re
import unittest
import xml.etree.ElementTree as ET
from pathlib import Path
from urllib.parse import parse_qs

from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select, WebDriverWait
from support.browser import BrowserTest
from support.builder import Wave, write_trace
from support.harness import EXAMPLE, MARKER_CASES

REPORTS = ("hotspots", "loops", "matrix", "scopes", "occupancy", "fabric", "activity", "counters", "samples")
HOSTILE = "</script><img src=x onerror=alert(1)><!--"


class Page(BrowserTest):
    def write_page(self, *words):
        self.sqttlua("html", *words, "-o", "page.html")

    def open(self, fragment):
        self.browser.get("about:blank")
        self.browser.get((self.folder / "page.html").as_uri() + "#" + fragment)
        self.wait_for(lambda: self.find("main").get_attribute("data-view"))

    def wait_for(self, condition):
        return WebDriverWait(self.browser, 60, 0.02).until(lambda _: condition())

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def cells(self, selector):
        return [cell.get_property("textContent") for cell in self.all(selector + " > div")]

    def place(self):
        return {key: values[0] for key, values in parse_qs(self.browser.current_url.split("#")[1]).items()}

    def choose(self, name, value):
        Select(self.find("#" + name)).select_by_value(value)
        self.browser.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")

    def saved(self, label, name):
        self.browser.execute_cdp_cmd(
            "Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(self.folder)}
        )
        self.browser.find_element(By.XPATH, f"//button[.='{label}']").click()
        self.wait_for(lambda: (self.folder / name).exists() and (self.folder / name).stat().st_size)
        return (self.folder / name).read_bytes()

    def tearDown(self):
        super().tearDown()
        events = [json.loads(entry["message"])["message"] for entry in self.browser.get_log("performance")]
        urls = [event["params"]["request"]["url"] for event in events if event["method"] == "Network.requestWillBeSent"]
        self.assertEqual([url for url in urls if not re.match(r"data:|blob:|about:|file:.*/page\.html", url)], [])

    def tour(self, capture, *domain):
        """Opens every view, and compares the totals and row counts with those of the reports."""
        self.open(f"domain={domain[-1]}" if domain else "")
        for view in [link.get_attribute("id").removeprefix("view-") for link in self.all("nav a")]:
            self.find("#view-" + view).click()
            self.wait_for(lambda view=view: self.find("main").get_attribute("data-view") == view)
            for name in ("projection", "graph"):
                for value in [option.get_attribute("value") for option in self.all(f"#{name} option")]:
                    self.choose(name, value)
            if view in REPORTS:
                report = self.json(view, capture, *(domain if view != "samples" else ()))
                if not report["rows"] and self.all("main > .absence"):
                    self.assertIn(report["notes"][0], self.find(".absence").text)
                    continue
                counts = [count.text.split()[0] for count in self.all("#table-rows .count")]
                self.assertEqual(counts, [f"{len(report['rows']):,}"] if report["rows"] else [], view)
                for name, value in report["summary"].items():
                    if type(value) is int and not re.search("share|utilisation", name):
                        self.assertEqual(self.find("#figure-" + name).text.lstrip("≥"), f"{value:,}", view)


class Synthetic(Page):
    def test_every_view_has_the_figures_of_its_report(self):
        for capture in (EXAMPLE, MARKER_CASES / "awkward-names"):
            self.write_page(capture)
            self.tour(capture)
        self.open("view=counters")
        self.assertIn("--att-activity", self.find(".absence").text)

    def test_the_selection_is_linked_and_kept_in_the_url(self):
        self.write_page(EXAMPLE)
        self.open("view=trace&projection=wave&line=1")
        wait = self.json("hotspots", EXAMPLE)["rows"][0]
        self.all("#isa .body .row")[wait["line"] - 1].click()
        self.assertEqual(
            self.cells("#isa [aria-selected=true]")[:3], [f"{wait[key]:,}" for key in ("line", "hits", "cycles")]
        )
        self.assertEqual(self.cells("#source [aria-selected=true]")[1], "tile.h:5")
        loads = [row["load"] for row in self.rows("capture:wait_links()", EXAMPLE) if row["line"] == wait["line"]]
        self.assertEqual([load.text for load in self.all("#loads button")], [f"line {load}" for load in loads])
        self.assertIn("SOPP", self.find("#reference").text)
        self.find("#loads button").click()
        self.find("#isa .grid").send_keys(Keys.ARROW_DOWN)
        self.assertEqual(self.place()["line"], str(loads[0] + 1))
        self.open(self.browser.current_url.split("#")[1])
        self.assertEqual(self.cells("#isa [aria-selected=true]")[0], str(loads[0] + 1))
        self.browser.find_element(By.XPATH, "//*[@id='source']//div[.='tile.h:5']").click()
        self.assertEqual(self.place()["line"], str(wait["line"]))

    def small_trace(self, folder="c/ui"):
        code = [("; _Z4gemmPfi", ""), ("s_nop 0", "a.hip:1"), (f"s_waitcnt {HOSTILE}", f"{HOSTILE}.hip:2")]
        waves = [Wave(0, 1000, instructions=[(0, 2, 0, 100, 1), (100, 2, 800, 900, 2)])]
        waves += [Wave(0, 1000, instructions=[(0, 2, 0, 700, 1), (700, 2, 0, 300, 2)], slot=1)]
        return write_trace(self.folder / folder, waves, code, kernels=(HOSTILE,))

    def test_a_click_on_the_timeline_selects_and_each_scope_counts_its_own(self):
        self.write_page(self.small_trace())
        self.open("view=trace&line=1")
        canvas = self.find("#timeline")
        webdriver.ActionChains(self.browser).move_to_element_with_offset(
            canvas, canvas.rect["width"] / 2 - 60, -70
        ).click().perform()
        self.assertEqual((self.place()["line"], self.place()["wave"]), ("2", "SE0/CU1/SIMD0/W1#0"))
        for scope, figures in (
            ("sum", ["2", "1,200", "800"]),
            ("mean", ["2", "600", "400"]),
            ("wave", ["1", "300", "0"]),
        ):
            self.choose("scope", scope)
            self.assertEqual(self.cells("#isa [aria-selected=true]")[1:4], figures)
        self.choose("scope", "range")
        canvas.send_keys(Keys.ARROW_UP)
        self.wait_for(lambda: self.place().get("from") == "250")
        self.assertEqual(self.cells("#isa [aria-selected=true]")[1:4], ["1", "300", "0"])
        self.assertEqual(json.loads(self.saved("Save selection", "selection.json"))["executions"][0]["time"], 700)
        self.assertTrue(ET.fromstring(self.saved("Save SVG", "timeline.svg")).findall("{*}rect"))
        self.assertTrue(self.saved("Save PNG", "timeline.png").startswith(b"\x89PNG"))

    def test_the_budget_names_what_it_leaves_out_and_the_totals_stay(self):
        self.write_page(self.small_trace(), "--max-instructions=3")
        self.open("view=trace&line=2")
        self.assertRegex(self.find("#omitted").get_property("textContent"), r"of 1 wave\b.*waves.SE0/CU1/SIMD0/W1#0$")
        self.assertEqual(self.cells("#isa [aria-selected=true]")[2], "1,200")
        self.choose("scope", "range")
        self.assertEqual(self.cells("#isa [aria-selected=true]")[2], "≥900")

    def test_names_and_source_stay_text_and_source_can_be_left_out(self):
        trace = self.small_trace()
        (trace / "snapshots.json").write_text(json.dumps({"a.hip": "source_0_a.hip"}))
        (trace / "source_0_a.hip").write_text(f"secret {HOSTILE}\n")
        for words, is_embedded in (([], True), (["--no-source"], False)):
            self.write_page(trace, "--title", HOSTILE, *words)
            self.tour(trace)
            self.open("view=summary")
            self.assertEqual((self.browser.title, self.find(".kernel").text), (HOSTILE, HOSTILE))
            self.assertEqual("a.hip" in self.find(".notes").text, is_embedded)
            self.open("view=trace")
            self.assertEqual(f"secret {HOSTILE}" in self.find("#source").get_property("textContent"), is_embedded)

    def test_each_domain_has_its_own_figures(self):
        self.small_trace("c/dispatch_10")
        write_trace(
            self.folder / "c/dispatch_1", [Wave(0, 8, instructions=[(0, 2, 0, 8, 1)])], [("; k", ""), ("s_nop 0", "")]
        )
        self.write_page("c")
        self.open("view=hotspots")
        self.assertEqual(self.find("#figure-cycles").text, "8")
        self.choose("domain", "dispatch_10")
        self.wait_for(lambda: self.browser.execute_script("return byId('figure-cycles').textContent") == "2,000")

    def test_flame_graphs_can_be_searched_and_saved_and_a_report_adds_a_view(self):
        script = self.write("mine.lua", "return { run = function(capture) return capture:waves():head(3) end }")
        self.write_page(EXAMPLE, "--section", script)
        self.open("view=section-1")
        self.assertEqual((self.find("h1").text, self.find(".count").text), ("mine", "3 rows"))
        self.open("view=flames")
        self.assertTrue(self.saved("Save PNG", "flame-graph.png").startswith(b"\x89PNG"))
        self.browser.switch_to.frame(self.find("iframe"))
        self.find("#search").send_keys("main loop")
        stacks = self.folded(EXAMPLE)
        share = sum(weight for stack, weight in stacks.items() if "main loop" in stack) / sum(stacks.values())
        self.assertEqual(self.find("#matched").text, f"Matched: {share:.1%}")
        self.find("#frames g:last-child rect").click()
        hidden = len(self.browser.find_elements(By.CSS_SELECTOR, "#frames .hidden"))
        self.browser.switch_to.default_content()
        self.wait_for(lambda: "zoom=" in self.browser.current_url)
        self.open(self.browser.current_url.split("#")[1])
        self.browser.switch_to.frame(self.find("iframe"))
        self.assertEqual(self.find("#search").get_property("value"), "main loop")
        self.assertEqual(len(self.browser.find_elements(By.CSS_SELECTOR, "#frames .hidden")), hidden)
        self.assertGreater(hidden, 0)
        self.browser.switch_to.default_content()


@unittest.skipUnless(os.environ.get("SQTTLUA_TEST_DATA"), "SQTTLUA_TEST_DATA does not name the published captures")
class Published(Page):
    def test_every_view_of_every_capture(self):
        for archive in sorted(Path(os.environ["SQTTLUA_TEST_DATA"]).glob("real/*.tar.xz")):
            with self.subTest(archive.name):
                self.run_program("tar", "-xf", archive)
                capture = self.folder / archive.name.removesuffix(".tar.xz")
                self.write_page(capture)
                self.assertLess((self.folder / "page.html").stat().st_size, 10e6)
                domains = self.rows("capture:domains():where { thread_trace = true }", capture)
                self.tour(capture, *(("--domain", domains[-1]["domain"]) if domains else ()))
