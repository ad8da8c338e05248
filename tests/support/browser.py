"""Tests that drive Chromium, and fail on any message in its console."""

import shutil

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from support.harness import CommandTest

FLAGS = ("--headless=new", "--no-sandbox", "--disable-dev-shm-usage", "--disable-background-networking")


def start_chromium():
    options = webdriver.ChromeOptions()
    for flag in (*FLAGS, "--window-size=1400,1000"):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


class BrowserTest(CommandTest):
    @classmethod
    def setUpClass(cls):
        cls.browser = start_chromium()
        cls.addClassCleanup(cls.browser.quit)

    def tearDown(self):
        self.assertEqual(self.browser.get_log("browser"), [])
