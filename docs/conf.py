"""Sphinx's settings for `python tasks.py docs`. The site, with its search, needs no network."""

project = "noisegame"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
html_title = "noisegame"
html_show_copyright = False
myst_heading_anchors = 4
default_role = "code"
autodoc_typehints = "none"  # the docstrings say in words what each argument takes
autodoc_member_order = "bysource"
autodoc_inherit_docstrings = False
napoleon_use_ivar = True
