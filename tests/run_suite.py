"""Runs one suite for CTest, with a status of its own if every test was skipped."""

import sys
import unittest

SKIPPED = 77


class Result(unittest.TextTestResult):
    has_passed_any = False

    def addSuccess(self, test):
        super().addSuccess(test)
        self.has_passed_any = True


result = unittest.main(module=None, exit=False, testRunner=unittest.TextTestRunner(resultclass=Result)).result
sys.exit(1 if not result.wasSuccessful() else 0 if result.has_passed_any else SKIPPED)
