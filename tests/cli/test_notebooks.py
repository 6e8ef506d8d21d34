# labels: release-only
import json
import os
import subprocess

from support import POLLAB, ROOT, CliTest

NOTEBOOKS = ROOT / "notebooks"
SMALL = {**os.environ, "POLLAB": POLLAB, "POLLAB_SMALL": "1", "PYTHONDONTWRITEBYTECODE": "1"}


class Notebooks(CliTest):
    def test_each_runs_and_draws_its_figures(self):
        notebooks = sorted(NOTEBOOKS.glob("*.ipynb"))
        self.assertEqual(len(notebooks), 3)
        subprocess.run(["jupyter-nbconvert", "--execute", "--to", "notebook", "--output-dir",
                        self.folder, *notebooks], env=SMALL, check=True)
        for notebook in notebooks:
            cells = json.loads((self.folder / notebook.name).read_text())["cells"]
            figures = [output for cell in cells for output in cell.get("outputs", [])
                       if "image/png" in output.get("data", {})]
            self.assertGreaterEqual(len(figures), 2, notebook.name)

    def test_the_headline_figure_names_every_variant(self):
        subprocess.run([NOTEBOOKS / "headline.py", self.folder / "a.svg"], env=SMALL, check=True)
        drawn = (self.folder / "a.svg").read_text()
        for variant in "send-recv", "full", "targeted", "capped", "capped-filled":
            self.assertIn(f">{variant}<", drawn)
