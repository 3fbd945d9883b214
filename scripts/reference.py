"""Build the API reference in build/docs, from the docstrings."""

from pathlib import Path

import pdoc

import cgem_patching

here = Path(__file__).parent
# The package loads its names at their first use, and pdoc sees only those that are there.
vars(cgem_patching).update({name: getattr(cgem_patching, name) for name in cgem_patching.__all__})
pdoc.render.configure(docformat="numpy", show_source=False)
modules = "cgem_patching", "cgem", "cgem.monitoring", "patching", "patching.trees", here / "findings.py"
pdoc.pdoc(*modules, output_directory=here.parent / "build" / "docs")
print(f"Open {here.parent / 'build' / 'docs' / 'index.html'}")
