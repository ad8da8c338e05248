"""What the page shows of bounds, registers, changes and damage, and how it keeps its place. All is synthetic."""

import json
import re
import shutil
import sys

from selenium.webdriver.common.keys import Keys
from support.advising import END, FILLER, LOAD, MATRIX, VM_WAIT, Advising
from support.builder import edit_json, in_turn, listing, write_trace
from support.harness import EXAMPLE, ROOT
from support.page import PageTest

ADD, BARRIER = "v_add_f32_e32 v2, v0, v0", "s_barrier"
IS_ON_SCREEN = """const box = arguments[0].getBoundingClientRect();
    return box.top >= 0 && box.bottom <= innerHeight && box.right <= innerWidth"""


class Explaining(PageTest, Advising):
    def is_on_screen(self, selector):
        return self.browser.execute_script(IS_ON_SCREEN, self.find(selector))

    def waiting_loop(self, waited=600, **settings):
        return self.looping([(LOAD, 0, 4), (VM_WAIT, waited, waited), (ADD, 0, 4), (MATRIX, 0, 32)], **settings)

    def damaged(self, waited=600):
        trace = self.waiting_loop(waited, others=[in_turn(0, [(6, 0, 4)], slot=1)])
        (trace / "se0_sm0_sl1_wv0.json").unlink()
        return trace


class Knowledge(Explaining):
    def test_the_first_screen_has_the_bound_the_roofline_and_the_gain(self):
        self.write_page(EXAMPLE)
        self.open()
        self.assertTrue(all(map(self.is_on_screen, ("#roofline", ".facts", "#findings .gain"))))
        self.assertIn(self.json("advise", EXAMPLE)["rows"][0]["gain"], self.text("#findings .gain"))

    def test_the_trace_has_bytes_in_flight_live_registers_and_dataflow(self):
        trace = self.waiting_loop()
        self.write_page(trace)
        self.open("view=trace&line=3&from=0&to=1000")
        self.point_in_lane("bytes in flight", 0.3).perform()
        self.assertIn("256 bytes in flight", self.text("#tip"))
        self.assertEqual(self.selected()["live vgprs"], str(self.json("registers", trace)["rows"][2]["live_vgprs"]))
        self.assertEqual((self.texts("#producers a"), self.texts("#consumers a")), ([f"1  {LOAD}"], [f"4  {MATRIX}"]))
        self.find("#producers a").click()
        self.settle()
        self.assertEqual(self.selected()["line"], "1")

    def test_a_prediction_is_marked_on_each_view(self):
        self.sqttlua("whatif", self.waiting_loop(), "--edit=defer=_load", "--save=next.tar.gz")
        self.write_page("next.tar.gz")
        for view in ("summary", "trace", "waits", "flames"):
            self.open(f"view={view}")
            self.assertIn("is a prediction", self.text(".warning"))


class Damage(Explaining):
    def test_each_view_of_a_diff_names_the_damaged_side_and_the_loop_is_not_called_slower(self):
        self.sqttlua("diff", self.waiting_loop(), self.damaged(300), "-o", "page.html")
        for view in ("verdict", "flames", "loop"):
            self.open(f"view={view}")
            self.assertIn("after, the instructions of some waves are absent", self.text("main p"))
        self.assertNotIn("delta", self.texts("#table-rows .head > div"))

    def test_lost_waves_are_not_shown_as_none_and_their_domain_is_named(self):
        for name, trace in (("whole", self.waiting_loop()), ("broken", self.damaged())):
            shutil.move(trace, self.folder / "both" / name)
        (self.folder / "both/broken/se0_sm0_sl0_wv0.json").unlink()
        self.write_page("both")
        self.open("view=evidence")
        self.assertEqual(self.texts("#domain option"), ["broken, damaged", "whole"])
        self.assertIn("absent-file in broken", self.text(".warning"))
        self.assertEqual(self.column("traced", "#table-coverage"), ["2", "1"])
        self.assertEqual(self.column("files absent", "#table-coverage"), ["2", "0"])
        self.open("view=fabric&domain=broken")
        self.assertIn("broken lacks 2 wave files", self.text(".warning"))
        self.assertNotIn("traced", self.texts("#table-rows .head > div"))

    def test_a_simds_utilisation_is_at_least_so_much(self):
        self.write_page(self.damaged())
        self.open("view=matrix")
        self.assertRegex(self.column("utilisation")[0], r"^≥[\d.]+%$")


class Variants(Explaining):
    def variant(self, name, *waits):
        """Two kernels, each with three repeats."""
        for number in range(6):
            trace = self.waiting_loop(waits[number % 2] + 4 * number, kernels=(f"kernel{number % 2}",))
            if name == "new":
                edit_json(trace / "code.json", lambda document: document["code"][1].__setitem__(0, LOAD + " nt"))
            shutil.move(trace, self.folder / name / f"ui_output_agent_1_dispatch_{number}")
        return name

    def test_each_pair_has_its_changes_and_causes_for_each_kernel(self):
        self.sqttlua("compare", self.variant("old", 600, 900), self.variant("new", 300, 1000), "-o", "page.html")
        self.open()
        self.assertIn("new is the fastest", self.text(".lead"))
        self.click("new → old", "nav")
        self.assertIn("It is slower", self.text(".lead"))
        self.assertEqual(self.column("kernel", "#table-changes"), ["kernel0", "kernel1"])
        self.assertEqual(self.column("cycles", "#table-changes"), ["2,400", "-800"])
        self.assertEqual(self.column("name", "#table-causes")[:2], ["memory_wait"] * 2)
        bars = [
            cell.value_of_css_property("background-image")
            for cell in self.all("#table-changes .body .row > :first-child")
        ]
        self.assertEqual(len({re.search(r"rgba\(.*?\)", bar)[0] for bar in bars}), 2, "a gain has another colour")


class Place(Explaining):
    def test_the_visible_range_is_clipped_and_can_be_saved(self):
        self.write_page(self.waiting_loop())
        self.open("view=trace&line=2&scope=range&from=100&to=435")
        self.assertEqual([self.selected()[name] for name in ("hits", "cycles", "stall")], ["1", "335", "335"])
        saved = json.loads(self.saved("Save table")[1])
        self.assertEqual((saved["from"], saved["to"], sum(row["cycles"] for row in saved["rows"])), (100, 435, 335))

    def test_a_charge_through_a_barrier_does_not_deny_the_waves_own_executions(self):
        early = in_turn(0, [(1, 0, 4), (2, 904, 904), (3, 0, 4)])
        late = in_turn(0, [(1, 96, 100), *[(4, 0, 8)] * 100, (2, 8, 8), (3, 0, 4)], simd=1)
        self.write_page(self.trace([early, late], listing(ADD, BARRIER, END, FILLER)), "--max-instructions=10")
        self.open("view=trace&worst=charge&cause=vector_stall")
        self.assertIn("it ran this instruction 1 time", self.text("#execution"))
        self.assertIn("waited for SE0/CU1/SIMD1/W0#0 (detail left out", self.text("#remark"))

    def test_choosing_a_wave_brings_it_into_sight(self):
        self.write_page(self.trace([in_turn(at, [(1, 0, 996), (2, 0, 4)]) for at in (0, 2000)], listing(FILLER, END)))
        self.open("view=trace&from=100&to=300")
        self.choose("wave", "SE0/CU1/SIMD0/W0#1")
        self.assertGreater(float(self.place()["to"]), 2000)

    def test_a_source_line_with_no_instruction_clears_the_selection_and_the_pane_has_room(self):
        lines = [f"        const float value{number} = first[i] * second[i];" for number in range(30)]
        self.write("src/k.hip", "\n".join(lines))
        trace = write_trace(self.folder / "c/ui", [in_turn(0, [(1, 0, 4)])], [("; k", ""), (END, "/src/k.hip:2")])
        self.write_page(trace, "--source-dir=src")
        self.open("view=trace")
        self.assertTrue(self.is_on_screen("#source .body .row:nth-child(10) .text"))
        self.find("#source .body .row:nth-child(5)").click()
        self.settle()
        self.assertEqual(self.all("#isa [aria-selected=true]"), [])
        self.assertIn("No instruction", self.text("#details"))

    def test_next_stays_under_the_pointer_and_keeps_the_focus(self):
        self.write_page(self.waiting_loop(times=3))
        self.open("view=trace&worst=charge&line=1")
        place = self.find("#next").rect
        self.find("#next").click()
        self.settle()
        self.browser.switch_to.active_element.send_keys(Keys.ENTER)
        self.settle()
        self.assertIn("Execution 3 of 3", self.text("#details"))
        self.assertEqual((self.find("#next").rect, self.browser.switch_to.active_element), (place, self.find("#next")))

    def test_the_filter_sees_only_shown_digits_and_clearing_it_keeps_the_row(self):
        rows = "local rows = {} for i = 1, 2000 do rows[i] = { n = i, third = i + 0.000973 } end return rows"
        self.write_page(EXAMPLE, "--section", self.write("own.lua", f"return {{ run = function() {rows} end }}"))
        self.open("view=section-1")
        self.find("#table-rows input").send_keys("973")
        self.assertEqual(self.column("n"), ["973", "1,973"])
        self.find("#table-rows .body .row").click()
        self.find("#table-rows input").send_keys(Keys.BACKSPACE * 3)
        self.settle()
        self.assertEqual(self.selected("#table-rows")["n"], "973")

    def test_back_returns_to_where_the_summary_was_scrolled(self):
        self.write_page(EXAMPLE)
        self.open()
        self.browser.execute_script("document.querySelector('main').scrollTop = 200")
        self.click("Waits", "nav")
        self.back()
        self.assertEqual(self.find("main").get_property("scrollTop"), 200)


class Reading(Explaining):
    def test_waits_has_room_for_the_load(self):
        self.write_page(EXAMPLE)
        self.open("view=waits")
        position = self.texts("#table-rows .head > div").index("waits for") + 1
        self.assertTrue(self.is_on_screen(f"#table-rows .body .row > :nth-child({position})"))

    def test_kernel_names_lose_their_namespaces_before_their_ends(self):
        name = "void at::native::(anonymous namespace)::first_of_its_kind<at::Half>(int)"
        self.write_page(self.waiting_loop(kernels=(name,)))
        self.open("view=dispatches")
        self.assertEqual(self.column("kernel", "#table-thread_traces"), ["first_of_its_kind<Half>(int)"])

    def test_a_name_has_one_colour_in_a_legend(self):
        self.write_page(EXAMPLE)
        self.open("view=trace&projection=wave")
        shapes, colours = list(self.picture()), {}
        for swatch, label in zip(shapes, shapes[1:], strict=False):
            if label.text in ("matrix", "barrier") and label.get("x") != "8":
                colours.setdefault(label.text, []).append(swatch.get("fill"))
        self.assertEqual([(len(own), len(set(own))) for own in colours.values()], [(2, 1)] * 2)

    def test_no_note_tells_the_reader_to_give_an_option(self):
        self.run_program(sys.executable, ROOT / "examples/make_capture.py", "made")
        for capture in ("made", self.waiting_loop()):
            self.write_page(capture, "--max-instructions=10")
            self.open()
            for view in [link.get_attribute("id") for link in self.all("nav a")]:
                self.find("#" + view).click()
                self.settle()
                said = [text for text in self.texts("main :is(p, li, small)") if "rocprofv3" not in text]
                self.assertNotRegex("\n".join(said), r"--(?!att|kernel-trace)\w", view)

    def test_each_word_of_a_search_counts(self):
        self.write_page(EXAMPLE)
        self.open("view=isa")
        self.find("#instruction").send_keys("mfma bf16")
        names = self.column("name")
        self.assertTrue(names and all("mfma" in name.lower() and "bf16" in name.lower() for name in names))
