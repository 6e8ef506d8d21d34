"""What the tests of the report share: one browser, and ways to read its page."""
import functools
import unittest
from xml.etree import ElementTree

from browser import Browser
from support import CliTest, parse_csv

SVG = "{http://www.w3.org/2000/svg}"


@functools.cache
def shared_browser():
    browser = Browser()
    unittest.addModuleCleanup(browser.close)
    unittest.addModuleCleanup(shared_browser.cache_clear)
    return browser


class ReportTest(CliTest):
    def setUp(self):
        super().setUp()
        self.page = shared_browser()
        self.page.resize(1100)

    def tearDown(self):
        self.assertEqual(self.page.take_complaints(), [])

    def show(self, *folders, view=""):
        self.pollab("report", *folders)
        self.page.open((self.folder / folders[0] / "report.html").as_uri() + view)

    def choose(self, section, **choices):
        for name, value in choices.items():
            self.page.choose(f"#{section} select[name={name}]", value)

    def chart_text(self, section):
        return " ".join(self.page.each(f"#{section} svg text"))

    def saved_csv(self, section):
        path = self.page.download(f"#{section} [aria-label^='Save CSV']")
        return parse_csv(path.read_text(encoding="utf-8"))

    def saved_svg(self, section):
        return ElementTree.parse(self.page.download(f"#{section} [aria-label^='Save SVG']"))

    def table_column(self, section, name):
        at = self.page.each(f"#{section} th").index(name)
        return self.page.each(f"#{section} td:nth-child({at + 1})")
