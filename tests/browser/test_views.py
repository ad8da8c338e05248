"""The page's views but for the trace, against the command line. All captures here are synthetic."""

import json
import xml.etree.ElementTree as ET

from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from support.builder import Wave, edit_json, in_turn, listing, write_trace
from support.harness import EXAMPLE, MARKER_CASES
from support.page import CLIPPED, PageTest

CODE = listing("global_load_dword v0, v1, off", "s_waitcnt vmcnt(0)", "v_add_f32 v0, v0, v0", "s_nop 0", "s_endpgm")


def waiting(cycles, **place):
    return in_turn(0, [(1, 0, 4), (2, cycles, cycles), (5, 0, 4)], **place)


class Summary(PageTest):
    def test_every_view_has_the_figures_of_its_report(self):
        for capture in (EXAMPLE, MARKER_CASES / "awkward-names"):
            self.write_page(capture)
            self.tour(capture)
        self.open("view=counters")
        self.assertIn("--att-activity", self.text(".absence"))

    def test_it_leads_with_the_time_its_causes_and_the_findings(self):
        self.write_page(EXAMPLE)
        self.open()
        elapsed, advice = self.json("elapsed", EXAMPLE), self.json("advise", EXAMPLE)["rows"]
        self.assertEqual(self.text("#figure-elapsed_cycles"), f"{elapsed['summary']['elapsed_cycles']:,}")
        self.assertEqual(
            self.texts("#causes .legend span"), [f"{c['cause']} {c['share']:.1%}" for c in elapsed["causes"]]
        )
        self.assertEqual(self.texts("#findings .lead"), [row["finding"] for row in advice])
        self.assertLess(self.find("#findings .lead").rect["y"], 720)
        self.assertNotIn("sqttlua", self.text("main"))

    def test_each_domain_has_its_own_figures_and_warnings(self):
        write_trace(self.folder / "c/dispatch_1", [waiting(92)], CODE)
        lost = write_trace(self.folder / "c/dispatch_10", [waiting(992)], CODE)
        (lost / "se0_sm0_sl0_wv0.json").unlink()
        self.write_page("c")
        self.open()
        self.assertEqual((self.texts(".figures dd")[::2], self.all(".warning")), (["100", "1 launched, 1 traced"], []))
        self.choose("domain", "dispatch_10")
        self.assertEqual(self.texts(".figures dd")[::2], ["1,000", "1 launched, 1 listed, files absent"])
        self.assertIn("absent-file", self.text(".warning"))

    def test_a_trace_without_stalls_says_why_it_has_no_causes(self):
        self.write_page(write_trace(self.folder / "ui", [waiting(88)], CODE, layout="V2"))
        self.open()
        self.assertIn("rocprofv2 records no stall", self.text(".absence"))
        self.assertEqual(self.all("#causes"), [])

    def test_a_long_name_takes_one_line_until_it_is_opened(self):
        name = "k" * 5000
        self.write_page(write_trace(self.folder / "ui", [waiting(92)], CODE, kernels=(name,)))
        self.tour()
        self.open()
        self.assertLess(self.find(".kernel").rect["height"], 30)
        self.find(".kernel summary").click()
        self.assertGreater(self.find(".kernel").rect["height"], 200)

    def test_dispatches_beyond_the_limit_are_named_and_each_median_comes_first(self):
        for number, (kernel, cycles) in enumerate((("a", 900), ("a", 800), ("b", 100), ("a", 700))):
            write_trace(self.folder / f"c/d{number}", [waiting(cycles - 8)], CODE, kernels=(kernel,))
        self.assertIn("leaves out 2 dispatches", self.write_page("c", "--max-domains=2").stderr)
        self.open("view=dispatches")
        self.assertEqual(self.texts("#domain option"), ["d1", "d2"])
        self.assertIn("leaves out 2 dispatches", self.text("#omission"))
        self.assertEqual(self.column("elapsed cycles", "#table-thread_traces"), ["900", "800", "100", "700"])
        self.click("d2", "#table-thread_traces")
        self.assertEqual(self.text("#figure-elapsed_cycles"), "100")


class Tables(PageTest):
    def setUp(self):
        super().setUp()
        code = listing(*(f"v_op{line % 2} v{line}" for line in range(1, 301)))
        steps = [(line, 0, 154_928 if line == 7 else 4 * (line * 37 % 101) + 4) for line in range(1, 301)]
        self.write_page(write_trace(self.folder / "ui", [in_turn(0, steps)], code))
        self.open("view=hotspots")

    def filter_by(self, text):
        self.find("#table-rows input[type=search]").send_keys(Keys.CONTROL, "a", Keys.NULL, text)
        return self.column("line")

    def test_the_columns_are_the_command_lines_and_empty_ones_are_hidden(self):
        heading = self.sqttlua("hotspots", "ui").stdout.split("\n")[0].split()
        self.assertEqual([name.replace(" ", "_") for name in self.texts("#table-rows .head > div")], heading)
        self.find("#table-rows [type=checkbox]").click()
        self.assertEqual(self.texts("#table-rows .head > div")[len(heading) :], ["class", "code object", "address"])

    def test_the_filter_finds_values_as_they_are_shown(self):
        for text, lines in (
            ("154,928", ["7"]),
            ("154928", ["7"]),
            ("0x101c", ["7"]),
            ("V_OP1 V299", ["299"]),
            ("null", []),
        ):
            self.assertEqual(self.filter_by(text), lines, text)

    def test_the_order_outlasts_a_filter_and_a_reload_and_sorting_scrolls_to_the_top(self):
        grid = self.find("#table-rows .grid")
        self.browser.execute_script("arguments[0].scrollTop = 2000", grid)
        self.click("line", "#table-rows .head")
        self.assertEqual((grid.get_property("scrollTop"), self.column("line")[0]), (0, "300"))
        self.assertEqual(self.filter_by("v_op1")[:2], ["299", "297"])
        self.reload()
        self.assertEqual((self.column("line")[:2], self.text("[aria-sort=descending]")), (["299", "297"], "line"))
        name, saved = self.saved("Save JSON", "#table-rows")
        self.assertEqual(
            (name, [row["line"] for row in json.loads(saved)["rows"]]), ("ui-hotspots-rows.json", [*range(299, 0, -2)])
        )

    def test_a_clipped_number_is_noticed(self):
        self.assertEqual(self.browser.execute_script(CLIPPED), [])
        self.browser.execute_script("arguments[0].style.setProperty('--columns', 'repeat(9, 5ch)')", self.find(".grid"))
        self.assertIn("grid-hotspots.rows: 154,928", self.browser.execute_script(CLIPPED))

    def test_a_line_leads_to_the_trace(self):
        self.click("7", "#table-rows .body")
        self.assertEqual(self.selected()["cycles"], "154,928")
        self.back()
        self.assertEqual(self.selected("#table-rows")["line"], "7")


class Pictures(PageTest):
    def hover(self, selector, position, share=0.5):
        """The tip at a share of the width of an area or a cell of the plot."""
        script = """
            const [selector, position, share] = arguments;
            const svg = document.querySelector(".plot").shadowRoot.querySelector("svg");
            const node = svg.querySelectorAll(selector)[position];
            node.scrollIntoView({ block: "center" });
            const box = node.getBBox(), own = [box.x, box.y, box.width, box.height];
            const [x, y, width, height] = node.dataset.area?.split(" ").map(Number) ?? own;
            return new DOMPoint(x + share * width, y + height / 2).matrixTransform(svg.getScreenCTM()).toJSON();
        """
        point = self.browser.execute_script(script, selector, position, share)
        self.point_at(self.find("html"), point["x"], point["y"]).perform()
        return self.text("#tip")

    def test_a_plot_gives_the_time_and_value_and_keeps_engines_apart(self):
        samples = {
            f"se{se}_perfcounter": {"data": [[start + 100 * i, (se + 1) * (i + 1), 0, 0, 0, 1, 0] for i in range(4)]}
            for se, start in enumerate((1000, 1200))
        }
        trace = write_trace(
            self.folder / "ui", [waiting(92), waiting(192, se=1), Wave(0, 100, se=1, slot=1)], CODE, **samples
        )
        edit_json(trace / "filenames.json", lambda document: document.update(counter_names=["SQ_WAVES"]))
        self.write_page(trace)
        self.open("view=counters")
        self.assertRegex(self.hover("[data-area]", 0, 0.6), r"^at 2[34]\d cycles\nse 0: 3 counts in 100 cycles$")
        self.assertRegex(self.hover("[data-area]", 1, 0.1), r"^at [34]\d cycles\nse 1: 2 counts in 100 cycles$")
        self.open("view=occupancy")
        self.assertRegex(self.hover("[data-area]", 1, 0.25), r"^at (49|50) cycles\nse 1: 2 waves$")
        self.assertEqual(self.saved("Save SVG")[0], "ui-occupancy.svg")
        self.open("view=fabric")
        self.assertRegex(self.hover("rect[fill='#215496']", 0), r"^se 1, cu.simd 1.0: 2$")

    def test_a_flame_graph_is_kept_and_saved_with_its_zoom_and_search(self):
        def on_screen():
            self.browser.switch_to.frame(self.find("iframe"))
            self.wait_for(lambda: self.text("#figures"))
            state = [self.texts(selector) for selector in ("#frames .hidden title", ".match title", "#matched")]
            self.browser.switch_to.default_content()
            return state

        self.write_page(EXAMPLE)
        self.open("view=flames")
        self.browser.switch_to.frame(self.find("iframe"))
        self.find("#search").send_keys("MAIN loop")
        stacks = self.folded(EXAMPLE)
        share = sum(weight for stack, weight in stacks.items() if "main loop" in stack) / sum(stacks.values())
        self.assertEqual(self.text("#matched"), f"Matched: {share:.1%}")
        self.find("#frames g:last-child rect").click()
        self.browser.switch_to.default_content()
        shown = on_screen()
        self.assertTrue(all(shown))
        self.reload()
        self.assertEqual(on_screen(), shown)
        name, saved = self.saved("Save SVG")
        self.assertEqual(name, "ui_output_synthetic_dispatch_1-flame-graph-markers.svg")
        groups = ET.fromstring(saved).find("*[@id='frames']")
        for kind, titles in zip(("hidden", "match"), shown, strict=False):
            self.assertEqual([group[0].text for group in groups if kind in group.get("class", "")], titles)
        self.assertTrue(self.saved("Save PNG")[1].startswith(b"\x89PNG"))

    def test_each_dispatch_is_a_row_and_a_span(self):
        header = "Kind,Agent_Id,Queue_Id,Dispatch_Id,Kernel_Name,Start_Timestamp,End_Timestamp\n"
        origin = 2**60
        lines = [
            f"KERNEL_DISPATCH,1,1,{i},k,{origin + 100 * i + 1},{origin + 100 * i + 10 * i + 1}\n" for i in (1, 2, 3)
        ]
        self.write_page(self.write("1_kernel_trace.csv", header + "".join(lines)))
        self.open("view=dispatches")
        self.assertEqual(
            (self.column("start ns"), self.column("duration ns")), (["0", "100", "200"], ["10", "20", "30"])
        )
        [label] = [text.text for text in self.picture().findall("{*}text[@x='8']") if text.text.endswith("queue 1")]
        self.point_in_lane(label, 110 / 230).click().perform()
        self.assertEqual(self.selected("#table-rows")["dispatch"], "2")


class Others(PageTest):
    def test_the_reference_finds_any_instruction(self):
        self.write_page(EXAMPLE)
        self.open("view=isa")
        search = self.find("#instruction")
        search.send_keys("V_SIN_F32_e32 v1, v2")
        self.assertEqual(set(self.column("name")), {"v_sin_f32"})
        search.send_keys(Keys.CONTROL, "a", Keys.NULL, "mfma*16x16x32_bf16")
        self.assertEqual(
            [self.column(name, "#table-matrix")[0] for name in ("input", "cdna3", "cdna4")], ["bf16", "no", "16"]
        )
        self.assertIn("bf16", self.column("type", "#table-matrix_types"))
        self.choose("architecture", "rdna4")
        self.assertEqual(self.column("name"), [])
        self.open("view=trace&line=13")
        self.click("ISA reference", "#details")
        self.assertEqual(self.column("name")[0], "s_waitcnt")

    def test_a_report_adds_a_view(self):
        script = self.write("mine.lua", "return { run = function(capture) return capture:waves():head(3) end }")
        self.write_page(EXAMPLE, "--section", script)
        self.open("view=section-1")
        self.assertEqual((self.text("h1"), self.text(".count")), ("mine", "3 rows"))

    def test_diff_and_compare_write_pages_with_the_aligned_loops(self):
        for name, body in (
            ("fast", [(1, 0, 4), (2, 92, 92), (3, 0, 4)]),
            ("slow", [(1, 0, 4), (2, 92, 92), (3, 0, 4), (4, 50, 50)]),
        ):
            write_trace(self.folder / name, [in_turn(0, [*body * 4, (5, 0, 4)])], CODE)
        self.sqttlua("diff", "fast", "slow", "-o", "page.html", "--fail-above=5%", status=3)
        self.tour()
        self.open()
        self.assertRegex(self.text(".lead"), r"^\+49.5%: 404 → 604 elapsed cycles")
        self.assertRegex(self.text("main p"), r"Before is \S*fast; after is \S*slow")
        self.assertTrue(self.text(".warning").startswith("Gate exceeded"))
        for words, view in ((["diff", "fast", "slow"], "loop"), (["compare", "slow", "fast"], "loop-1")):
            self.sqttlua(*words, "-o", "page.html")
            self.open("view=" + view)
            self.assertEqual(self.column("delta"), ["0.000", "0.000", "0.000", "50.00"])
            self.assertEqual(
                self.find("#table-rows .is-only-after").find_elements(By.TAG_NAME, "div")[-1].text, "s_nop 0"
            )
        self.tour()
        self.open()
        self.assertEqual((self.column("input"), self.column("change")), (["fast", "slow"], ["0.0%", "+49.5%"]))
