"""The Solara page: one widget for each visitor, whose template lays out what a `Session` shows."""

from pathlib import Path
from typing import Any, ClassVar

import ipyvue
import solara
import traitlets

from noisegame._app import presets
from noisegame._app.invitation import invitation_props
from noisegame._app.session import ServerOptions, Session
from noisegame._app.upload import MAX_UPLOAD_BYTES, ROLES, TOO_LARGE, USES
from noisegame._tables import SUFFIXES

_TEMPLATES = Path(__file__).with_name("vue")
_PARTS = ("chart", "bars", "control", "dialog", "guide", "upload", "downloads", "invite", "planner")
_FIXED = {
    "pages": list(presets.PAGES.items()),
    "max_bytes": MAX_UPLOAD_BYTES,
    "too_large": TOO_LARGE,
    "roles": list(ROLES.items()),
    "uses": list(USES.items()),
    "suffixes": SUFFIXES,
}


class PageWidget(ipyvue.VueTemplate):
    options: ClassVar[ServerOptions]  # set by `serve`, before anyone connects

    template_file = str(_TEMPLATES / "page.vue")
    first_page = traitlets.Unicode()
    fixed = traitlets.Dict(_FIXED).tag(sync=True)
    invitations = traitlets.List[dict[str, Any]]().tag(sync=True)
    panel = traitlets.Dict().tag(sync=True)
    view = traitlets.Dict().tag(sync=True)
    playing = traitlets.Bool(False).tag(sync=True)

    def __init__(self, **traits: Any) -> None:
        parts = {f"ng-{p}": (_TEMPLATES / f"{p}.vue").read_text(encoding="utf-8") for p in _PARTS}
        invitations = list(map(invitation_props, self.options.invitations))
        super().__init__(components=parts, invitations=invitations, **traits)
        self._session = Session(self.options, self.first_page, self.set_trait, self._save)

    def vue_ask(self, request: dict[str, Any]) -> None:
        self._session.ask(request)

    def close(self) -> None:
        self._session.close()
        super().close()

    def _save(self, name: str, content: str | bytes) -> None:
        data = content.encode() if isinstance(content, str) else content
        self.send({"method": "save", "args": [name]}, [data])


@solara.component
def Page() -> solara.Element:
    router = solara.use_router()
    return PageWidget.element(first_page=router.path.strip("/"))


@solara.component
def PlainLayout(children: list[solara.Element]) -> solara.Element:
    return solara.Div(children=children)


routes = [solara.Route(path, component=Page, layout=PlainLayout) for path in ("/", *presets.PAGES)]
