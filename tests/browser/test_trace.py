"""The page's trace view. All captures here are synthetic."""

import json
import re

from selenium.webdriver.common.keys import Keys
from support.builder import EXIT, Wave, enter, in_turn, listing, write_trace
from support.harness import EXAMPLE
from support.page import GUTTER, HOSTILE, PageTest

FIRST, SECOND, WAIT, ADD, BARRIER, END = range(1, 7)
CODE = listing(
    "scratch_load_dword v0, off, off",
    "scratch_load_dword v1, off, off offset:4",
    "s_waitcnt vmcnt(0)",
    "v_add_f32 v0, v0, v1",
    "s_barrier",
    "s_endpgm",
)
# The second round has only one load, and the longest wait: from 120 to 720.
STEPS = [(FIRST, 0, 4), (SECOND, 0, 4), (WAIT, 100, 100), (ADD, 0, 8), (SECOND, 0, 4), (WAIT, 600, 600), (ADD, 0, 8)]
LATE, EARLY = "SE0/CU1/SIMD0/W0#0", "SE0/CU1/SIMD1/W0#0"


def labels_of(picture):
    return [text.text for text in picture.findall("{*}text")]


def paths_of(picture, role):
    return [
        [float(n) for n in re.findall(r"-?[\d.]+", path.get("d"))] for path in picture.findall(f"*[@class='{role}']")
    ]


class Trace(PageTest):
    def write_workgroup(self, *words):
        """One wave works until 728, and the other waits for it at a barrier from 8."""
        late = in_turn(0, [*STEPS, (BARRIER, 12, 12), (END, 0, 4)])
        early = in_turn(0, [(ADD, 0, 8), (BARRIER, 732, 732), (END, 0, 4)], simd=1)
        return self.write_page(write_trace(self.folder / "c/ui", [late, early], CODE), *words)

    def x_of(self, picture, time, start, stop):
        return GUTTER + (time - start) / (stop - start) * (float(picture.get("width")) - GUTTER)

    def test_a_finding_leads_to_its_worst_execution_and_back(self):
        self.write_workgroup()
        self.open()
        self.click(f"instruction {SECOND}", "#findings")
        place = self.place()
        self.assertEqual((place["view"], place["wave"], place["line"], place["at"]), ("trace", LATE, "2", "116"))
        self.assertTrue(float(place.get("from", 0)) <= 116 and float(place.get("to", 744)) >= 720)
        self.assertIn("600 cycles", self.text("#remark"))
        self.assertEqual(self.selected()["line"], "2")
        self.back()
        self.assertEqual(self.text("h1"), "Summary")
        self.click("scratch_wait", "#causes .legend")
        self.assertEqual((self.place()["line"], self.place()["at"]), ("2", "116"))

    def test_a_loop_leads_to_its_longest_iteration(self):
        steps = [step for stall in (10, 300, 20) for step in ((FIRST, 0, 4), (SECOND, 0, 4), (WAIT, stall, stall))]
        self.write_page(write_trace(self.folder / "ui", [in_turn(0, [(ADD, 0, 4), *steps, (END, 0, 4)])], CODE))
        self.open()
        self.click("loop at instruction 1")
        self.assertEqual((self.place()["line"], self.place()["at"]), ("1", "22"))
        self.assertIn("308 cycles", self.text("#remark"))

    def test_a_wait_is_joined_to_the_loads_that_this_execution_retired(self):
        self.write_workgroup()
        for at, loads in ((8, {"2": 6, "1": 2}), (120, {"2": 118})):
            self.open(f"view=trace&projection=wave&wave={LATE.replace('#', '%23')}&line={WAIT}&at={at}")
            self.assertEqual([text.split()[0] for text in self.texts("#loads a")], list(loads))
            picture = self.picture()
            ends = sorted(path[4] for path in paths_of(picture, "link"))
            for end, middle in zip(ends, sorted(loads.values()), strict=True):
                self.assertAlmostEqual(end, self.x_of(picture, middle, 0, 744), delta=1)
        self.find("#loads a").click()
        self.settle()
        self.assertEqual((self.place()["line"], self.place()["at"]), ("2", "116"))
        self.assertIn("for 600 cycles", self.text("#waits"))
        self.back()
        self.assertEqual((self.selected()["line"], self.place()["at"]), ("3", "120"))

    def test_a_barrier_is_joined_to_the_last_wave_to_arrive(self):
        self.write_workgroup()
        for projection in ("cu", "wave"):
            self.open(f"view=trace&projection={projection}&wave={EARLY.replace('#', '%23')}&line={BARRIER}")
            self.assertEqual(self.text("#last"), f"{LATE}, 720 cycles later")
            picture = self.picture()
            [link] = paths_of(picture, "link")
            self.assertAlmostEqual(link[4], self.x_of(picture, 728, 0, 744), delta=1)
            self.assertNotEqual(link[1], link[5])
        self.click(LATE, "#last")
        self.assertEqual((self.place()["at"], self.text("#last")), ("728", "This wave arrived last."))

    def test_a_simds_time_is_coloured_by_its_charge_even_through_a_barrier(self):
        self.write_workgroup()
        self.open("view=trace&projection=charges&line=4")
        self.point_in_lane("SIMD1", 0.5).perform()
        self.assertRegex(self.text("#tip"), r"^scratch_wait, through a barrier: 600 cycles\n2  scratch_load")
        self.point_in_lane("SIMD1", 0.5).click().perform()
        self.assertEqual([self.place()[key] for key in ("wave", "line", "at")], [LATE, "2", "116"])

    def test_the_selection_is_linked_and_survives_views_reloads_and_the_theme(self):
        self.write_page(EXAMPLE)
        self.open("view=trace&projection=wave&line=1")
        wait = self.json("hotspots", EXAMPLE)["rows"][0]
        self.find("#isa input").send_keys("vmcnt")
        self.click(str(wait["line"]), "#isa .body")
        shown = self.selected()
        self.assertEqual([shown[key] for key in ("hits", "cycles")], [f"{wait[key]:,}" for key in ("hits", "cycles")])
        self.assertEqual(self.selected("#source")["source"], "tile.h:5")
        self.assertIn("SOPP", self.text("#reference"))
        outer = wait["source"].split(" -> ")[-1].split("/")[-1]
        self.find("#source .grid").send_keys(Keys.HOME)
        self.wait_for(
            lambda: self.selected("#source")["source"] == outer or self.find("#source .grid").send_keys(Keys.DOWN)
        )
        self.find("#timeline").send_keys(Keys.UP, Keys.UP)
        self.click("Light or dark", "aside")

        def state():
            filter_text = self.find("#isa input").get_property("value")
            theme = self.find("html").get_attribute("class")
            return self.selected(), self.selected("#source"), filter_text, theme, labels_of(self.picture())

        before = state()
        self.assertEqual((before[1]["source"], *before[2:4]), (outer, "vmcnt", "dark"))
        self.click("Hotspots", "nav")
        self.click("Trace", "nav")
        self.assertEqual(state(), before)
        self.reload()
        self.assertEqual(state(), before)

    def small_trace(self):
        code = [("; _Z4gemmPfi", ""), ("s_nop 0", "a.hip:1"), (f"s_waitcnt {HOSTILE}", f"{HOSTILE}.hip:2")]
        waves = [Wave(0, 1000, instructions=[(0, 2, 0, 100, 1), (100, 2, 800, 900, 2)])]
        waves += [Wave(0, 1000, instructions=[(0, 2, 0, 700, 1), (700, 2, 0, 300, 2)], slot=1)]
        return write_trace(self.folder / "c/ui", waves, code, kernels=(HOSTILE,))

    def costs(self):
        return [self.selected()[name] for name in ("hits", "cycles", "stall")]

    def test_a_click_on_the_timeline_selects_and_each_scope_counts_its_own(self):
        self.write_page(self.small_trace())
        self.open("view=trace&line=1")
        self.point_in_lane("SIMD0 slot 1", 0.9).click().perform()
        self.assertEqual((self.place()["line"], self.place()["wave"]), ("2", "SE0/CU1/SIMD0/W1#0"))
        for scope, figures in (
            ("sum", ["2", "1,200", "800"]),
            ("mean", ["2", "600.0", "400.0"]),
            ("wave", ["1", "300", "0"]),
        ):
            self.choose("scope", scope)
            self.assertEqual(self.costs(), figures)
        self.choose("scope", "range")
        self.assertEqual(self.text("#scope option:checked"), "The visible range, of SE0/CU1 alone")
        self.find("#timeline").send_keys(Keys.UP)
        self.wait_for(lambda: self.costs() == ["2", "550", "500"])  # from 250 to 750

    def test_the_order_follows_a_change_of_costs(self):
        self.write_page(self.small_trace())
        self.open("view=trace&line=1&wave=SE0/CU1/SIMD0/W1%230")
        self.click("cycles", "#isa .head")
        self.assertEqual(self.column("cycles", "#isa"), ["1,200", "800"])
        self.choose("scope", "wave")
        self.assertEqual(self.column("cycles", "#isa"), ["700", "300"])

    def test_what_is_left_out_says_so_and_is_never_zero(self):
        done = self.write_page(self.small_trace(), "--max-instructions=3")
        self.assertIn("leaves out the detail of 1 wave", done.stderr)
        self.open("view=trace&line=2")
        self.assertEqual((self.costs()[1], self.text("#omitted")[:33]), ("1,200", "The detail of 1 wave is left out "))
        self.assertEqual(labels_of(self.picture()).count("detail left out of this page"), 2, "on it, and in the legend")
        self.choose("scope", "range")
        partial = self.costs()[1]
        saved = json.loads(self.saved("Save selection")[1])
        self.assertEqual(
            (partial, saved["partial"]), (f"≥{saved['instruction']['cycles']}", ["hits", "cycles", "stall"])
        )
        self.choose("wave", self.find("#wave option:not(:checked)").get_attribute("value"))
        self.choose("scope", "wave")
        self.assertEqual(self.costs(), ["—"] * 3)
        saved = json.loads(self.saved("Save selection")[1])
        self.assertEqual(
            (saved["executions"], saved["instruction"]["hits"], saved["missing"]),
            (None, None, "detail left out of this page"),
        )

    def test_the_engines_share_the_budget_and_any_wave_can_be_chosen(self):
        waves = [in_turn(5000 * se + 50 * i, [(ADD, 0, 8), (END, 0, 4)], se=se) for se in range(4) for i in range(5)]
        self.write_page(
            write_trace(self.folder / "ui", [*waves, Wave(15000, 15212, se=3, cu=2)], CODE), "--max-instructions=16"
        )
        self.open("view=trace")
        for se in range(4):
            self.choose("cu", f"SE{se}/CU1")
            self.assertEqual(["left out" in name for name in self.texts("#wave option")].count(False), 2)
        self.choose("cu", "SE0/CU1")
        self.choose("projection", "residency")
        self.point_in_lane("SE3/CU2", 0.5).click().perform()
        self.assertEqual(self.text("#execution"), "SE3/CU2/SIMD0/W0#0: not traced. worst")
        saved = json.loads(self.saved("Save selection")[1])
        self.assertEqual([saved[key] for key in ("domain", "axis_origin", "from", "to")], ["ui", 15000, 15000, 15212])

    def test_every_projection_has_a_legend_and_the_cu_names_its_scopes(self):
        words = [(0, enter(1)), (700, EXIT)]
        waves = [Wave(**{**vars(in_turn(0, STEPS, simd=simd)), "words": words}) for simd in range(2)]
        self.write_page(write_trace(self.folder / "c/ui", waves, CODE, funcmap="U:1:prefetch\n").parent)
        self.open("view=trace&line=1")
        for projection, entry in {
            "wave": "classes, pale while stalled:",
            "cu": "scopes:",
            "charges": "scratch_wait",
            "simd": "classes:",
            "residency": "resident waves; a full lane is 2",
            "dispatches": "gemm(float*, int)",
        }.items():
            self.choose("projection", projection)
            self.assertIn(entry, labels_of(self.picture()), projection)
        self.choose("projection", "cu")
        picture = self.picture()
        self.assertEqual(labels_of(picture).count("prefetch"), 2, "on the chosen wave, and in the legend")
        self.assertEqual(len(paths_of(picture, "wave")), 1)
        self.assertGreaterEqual(paths_of(picture, "selected")[0][2], 6, "four cycles are wide enough to see")

    def test_saved_pictures_are_the_zoomed_screen(self):
        self.write_workgroup()
        self.open("view=trace&line=2&from=100&to=200")
        (svg_name, svg), (png_name, png) = self.saved("Save SVG"), self.saved("Save PNG")
        self.assertEqual((svg_name, png_name, png[:4]), ("ui-timeline.svg", "ui-timeline.png", b"\x89PNG"))
        labels = labels_of(self.picture())
        self.assertTrue(labels[0].startswith("ui: SE0/CU1") and {"120", "180", "barrier"} <= set(labels))
        self.assertNotIn("300", labels)
        difference = """
            const [svg, done] = arguments, screen = document.getElementById("timeline"), image = new Image();
            const pixels = (source) => {
                const context = new OffscreenCanvas(screen.width, screen.height).getContext("2d");
                context.drawImage(source, 0, 0);
                return context.getImageData(0, 0, screen.width, screen.height).data;
            };
            image.onload = () => {
                const [saved, shown] = [pixels(image), pixels(screen)];
                done(saved.filter((value, i) => Math.abs(value - shown[i]) > 64).length / saved.length);
            };
            image.src = `data:image/svg+xml,${encodeURIComponent(svg)}`;
        """
        from_zoomed = self.browser.execute_async_script(difference, svg.decode())
        self.click("Fit")
        from_whole = self.browser.execute_async_script(difference, svg.decode())
        self.assertLess(from_zoomed, from_whole / 2, "only the edges of letters differ")

    def test_the_panes_fill_the_window_and_can_be_resized(self):
        self.write_page(EXAMPLE)
        self.open("view=trace")

        def box(selector):
            return self.find(selector).rect

        for pane in ("#isa .grid", "#source .grid"):
            self.assertTrue(680 < box(pane)["y"] + box(pane)["height"] <= 720, pane)
        self.find("#isa .grid").send_keys(Keys.END)
        self.assertLessEqual(box("#isa [aria-selected=true]")["y"] + 22, 720)
        before = box("#timeline")["height"], box("#isa")["width"]
        self.point_at(self.find("#split-timeline"), 99, 4).click_and_hold().move_by_offset(0, 100).release().perform()
        self.find("#split-instructions").send_keys(Keys.LEFT)
        self.reload()
        self.assertAlmostEqual(box("#timeline")["height"], before[0] + 100, delta=12)
        self.assertLess(box("#isa")["width"], before[1])

    def test_names_and_source_stay_text_and_source_can_be_left_out(self):
        trace = self.small_trace()
        (trace / "snapshots.json").write_text(json.dumps({"a.hip": "source_0_a.hip"}))
        (trace / "source_0_a.hip").write_text(f"secret {HOSTILE}\n")
        for words, is_embedded in (([], True), (["--no-source"], False)):
            self.write_page(trace, "--title", HOSTILE, *words)
            self.tour(trace)
            self.open("view=summary")
            self.assertEqual((self.browser.title, self.text(".kernel")), (HOSTILE, HOSTILE))
            self.assertEqual("a.hip" in self.text(".notes"), is_embedded)
            self.open("view=trace&line=1")
            self.assertEqual(self.selected("#source").get("text"), f"secret {HOSTILE}" if is_embedded else None)
