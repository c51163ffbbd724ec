"""Reports as a browser shows them. The tests of one class share one browser."""
from browser import Browser, needs_browser
from harness import MeteTest


@needs_browser
class PageTest(MeteTest):
    """No page may log a problem, or fetch anything."""

    kind = Browser

    @classmethod
    def setUpClass(cls):
        cls.browser = cls.kind()
        cls.addClassCleanup(cls.browser.close)

    def setUp(self):
        super().setUp()
        self.page = self.folder / "report.html"

    def tearDown(self):
        self.assertEqual(self.browser.problems, [])
        # Firefox draws a menu's arrow with a font of its own, from a data: address.
        own = (self.page.resolve().as_uri(), "data:font/")
        self.assertEqual([url for url in self.browser.requests if not url.startswith(own)], [])

    def show(self, *command, width=1200, env=None):
        self.mete(*command, "--report", self.page, env=env)
        self.browser.open(self.page, width)

    def readout(self):
        """With its heading under "", or None."""
        heading, labels, values = (self.browser.texts(f".tooltip {tag}")
                                   for tag in ("b", "dt", "dd"))
        return {"": heading[0], **dict(zip(labels, values))} if heading else None

    def point_at(self, chart, across, down=0.5):
        self.browser.wait_for(f"{chart} .dygraph-axis-label")
        self.browser.hover(f"{chart} .plot", across, down)
        return self.readout()

    def rows(self, table):
        """The cells of each visible row of a table's body, by the row's name."""
        return {name: cells for name, *cells in self.browser.evaluate(f"""
            [...document.querySelectorAll("{table} tbody tr")].filter(row => row.offsetHeight)
                .map(row => [...row.cells].map(cell => cell.textContent))""")}

    def assert_accessible(self):
        for scheme in ("light", "dark"):
            self.browser.emulate(scheme)
            self.assertEqual(self.browser.serious_faults(), [], scheme)
