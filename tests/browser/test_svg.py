"""The flame graph, used in Chromium."""

from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from support.browser import BrowserTest
from support.harness import MARKER_CASES


class FlameGraph(BrowserTest):
    def show(self, case):
        self.sqttlua("svg", MARKER_CASES / case, "--width=920", "-o", "graph.svg")
        self.browser.get((self.folder / "graph.svg").as_uri())

    def box(self, name):
        groups = self.browser.find_elements(By.CSS_SELECTOR, "#frames g")
        return next(g for g in groups if g.get_property("textContent").startswith(name + "\n")).find_element(
            By.TAG_NAME, "rect"
        )

    def text_of(self, name):
        return self.browser.find_element(By.ID, name).get_property("textContent")

    def type_keys(self, *keys):
        webdriver.ActionChains(self.browser).send_keys(*keys).perform()

    def test_hover_shows_cycles_share_calls_and_average(self):
        self.show("nested")
        webdriver.ActionChains(self.browser).move_to_element(self.box("store")).perform()
        self.assertEqual(
            (self.text_of("details"), self.text_of("figures")), ("store", "60 cycles, 20.0%; 1 call, average 60.00")
        )

    def test_click_zooms_and_reset_goes_back(self):
        self.show("nested")
        self.box("store").click()
        self.assertEqual((self.box("store").rect["width"], self.box("load(float*)").is_displayed()), (900, False))
        self.browser.find_element(By.ID, "reset").click()
        self.assertEqual((self.box("store").rect["width"], self.box("load(float*)").is_displayed()), (180, True))

    def test_the_keyboard_reaches_and_zooms_every_frame(self):
        self.show("nested")
        self.type_keys(Keys.TAB, Keys.TAB, *[Keys.ARROW_UP] * 9, Keys.ARROW_RIGHT, Keys.ENTER)
        self.assertEqual((self.text_of("details"), self.box("store").rect["width"]), ("store", 900))
        self.type_keys(Keys.ARROW_DOWN, Keys.ENTER)
        self.assertEqual(self.box("store").rect["width"], 180)

    def test_search_counts_nested_matches_once(self):
        self.show("nested")
        plain = self.box("store").value_of_css_property("fill")
        self.type_keys("/", "^(load|sto)")
        self.assertEqual(self.text_of("matched"), "Matched: 43.3%")
        self.assertNotEqual(self.box("store").value_of_css_property("fill"), plain)
        self.type_keys("|compute")
        self.assertEqual(self.text_of("matched"), "Matched: 100.0%")
        self.type_keys("(")
        self.assertEqual(self.text_of("matched"), "Not a regular expression")
        self.type_keys(Keys.ESCAPE)
        self.assertEqual((self.text_of("matched"), self.box("store").value_of_css_property("fill")), ("", plain))

    def test_a_frames_own_name_matches_in_any_case_and_in_a_colour_of_its_own(self):
        lines = "k;s_waitcnt vmcnt(0);barrier_[o] 1\nk;s_waitcnt vmcnt0;VALU_[o] 3\n[no source] 6\n"
        self.sqttlua("svg", self.write("a.folded", lines), "-o", "graph.svg")
        self.browser.get((self.folder / "graph.svg").as_uri())
        fills = {rect.value_of_css_property("fill") for rect in self.browser.find_elements(By.TAG_NAME, "rect")}
        self.type_keys("/")
        for text, share in (("s_waitcnt vmcnt(0)", 10), ("valu", 30), ("vmcnt.?0", 40), ("[no source]", 60)):
            self.type_keys(Keys.ESCAPE, text)
            self.assertEqual(self.text_of("matched"), f"Matched: {share}.0%", text)
        self.assertNotIn(self.box("[no source]").value_of_css_property("fill"), fills)

    def test_markup_in_a_name_stays_text(self):
        self.show("awkward-names")
        name = '<img src=x onerror=alert(1)> & "q"'
        self.box(name).click()
        self.assertEqual(self.text_of("details"), name)
        self.assertEqual(self.browser.find_elements(By.TAG_NAME, "img"), [])
