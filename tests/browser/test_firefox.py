"""Every view of the pages opens in Firefox, and draws what it has."""

import os
from pathlib import Path

from support.firefox import firefox
from support.harness import EXAMPLE, ROOT, CommandTest

# Gives the errors, and for each view what it shows: rows, areas of a plot, and colours of a timeline.
TOUR = """
    const done = arguments[0], errors = [], shown = {};
    window.addEventListener("error", (event) => errors.push(event.message));
    window.addEventListener("unhandledrejection", (event) => errors.push(String(event.reason)));
    const pause = () => new Promise((resolve) => window.setTimeout(resolve, 20));
    const frame = () => new Promise((resolve) => window.requestAnimationFrame(resolve));
    async function settle() {
        do await pause(); while (!document.querySelector("main").dataset.view && !errors.length);
        await frame();
        await frame();
    }
    function measure() {
        const canvas = document.getElementById("timeline"), plot = document.querySelector("div.plot");
        const pixels = canvas?.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
        return {
            rows: document.querySelectorAll(".body .row, #findings li, .absence, .facts dd, iframe").length,
            height: plot?.shadowRoot.querySelector("svg").getBoundingClientRect().height ?? null,
            colours: pixels ? new Set(new Uint32Array(pixels.buffer)).size : null,
        };
    }
    async function tour() {
        await settle();
        for (const id of [...document.querySelectorAll("nav a")].map((link) => link.id)) {
            document.getElementById(id).click();
            await settle();
            shown[id] = measure();
            for (const { value, parentNode } of [...document.querySelectorAll("#projection option, #graph option")]) {
                const select = document.getElementById(parentNode.id);
                select.value = value;
                select.dispatchEvent(new Event("change"));
                await settle();
                shown[`${id} ${value}`] = measure();
            }
        }
    }
    tour().catch((error) => errors.push(String(error))).then(() => done([errors, shown]));
"""

TEXT_ONCE_THERE = """
    const [selector, done] = arguments;
    (function look() {
        const found = document.querySelector(selector);
        found ? done(found.textContent) : setTimeout(look, 20);
    })();
"""


class Firefox(CommandTest):
    def test_every_view_opens(self):
        commands = [
            ["html", EXAMPLE, ROOT / "examples/host/trace.atp"],
            ["diff", EXAMPLE, EXAMPLE],
            ["compare", EXAMPLE, ROOT / "examples/raw"],
        ]
        if data := os.environ.get("SQTTLUA_TEST_DATA"):
            commands += [["html", Path(data) / f"real/{name}.tar.xz"] for name in ("gemm-counters", "pc-sampling")]
        with firefox(self.folder / "profile") as send:
            for number, words in enumerate(commands):
                page = self.folder / f"{number}.html"
                self.sqttlua(*words, "-o", page)
                send("Navigate", url=page.as_uri())
                errors, shown = send("ExecuteAsyncScript", script=TOUR, args=[])
                self.assertEqual(errors, [], words)
                self.assertIn(
                    "view-trace charges" if number == 0 else "view-ranking" if words[0] == "compare" else "view-flames",
                    shown,
                )
                for view, figures in shown.items():
                    is_drawn = figures["rows"] and figures["height"] != 0 and (figures["colours"] or 99) > 3
                    self.assertTrue(is_drawn, (words, view, figures))

    def test_a_flame_graph_can_be_searched(self):
        self.sqttlua("html", EXAMPLE, "-o", "page.html")
        stacks = self.folded(EXAMPLE)
        share = sum(weight for stack, weight in stacks.items() if "main loop" in stack) / sum(stacks.values())
        with firefox(self.folder / "profile") as send:
            send("Navigate", url=(self.folder / "page.html").as_uri() + "#view=flames&search=main+loop")
            send("ExecuteAsyncScript", script=TEXT_ONCE_THERE, args=["iframe"])
            send("SwitchToFrame", id=0)
            # A frame starts with a blank document. A script that runs there gives None once the picture replaces it.
            matched = None
            while matched is None:
                matched = send("ExecuteAsyncScript", script=TEXT_ONCE_THERE, args=["#matched:not(:empty)"])
            self.assertEqual(matched, f"Matched: {share:.1%}")
