"""What makes a site its author's: the title, the logo, the color and the stylesheets."""

from dataclasses import dataclass

from opwright_codegen.model import Setting
from opwright_codegen.site import repository
from opwright_codegen.site.findings import Findings
from opwright_codegen.site.links import Linker
from opwright_codegen.site.sources import Sources


@dataclass(frozen=True)
class Branding:
    title: str
    color: str
    repository: str
    logo: str | None  # an address in the site, as the stylesheets are
    stylesheets: list[str]


def branding_of(sources: Sources, linker: Linker, findings: Findings) -> Branding:
    def address(setting: Setting, kind: str) -> str | None:
        source = linker.asset(setting.value, kind, lambda x: findings.error_at(setting.location, x))
        return source.address if source else None

    site = sources.project.site
    stylesheets = list(filter(None, (address(x, "stylesheet") for x in site.css)))
    _warn_of_idle_stylesheets(sources, stylesheets, findings)
    return Branding(
        sources.project.site_title,
        site.color,
        repository.home_url(sources.project),
        address(site.logo, "image") if site.logo else None,
        stylesheets,
    )


def _warn_of_idle_stylesheets(sources: Sources, loaded: list[str], findings: Findings) -> None:
    files = sources.by_origin.values()
    for source in files:
        if source.origin.endswith(".css") and source.address not in loaded:
            name = source.origin.rpartition("/")[2].encode()
            if not any(name in other.data for other in files if other is not source):
                message = "no page loads this; list it under `site: {css: ...}` in opwright.yaml"
                findings.warn_of(source.origin, message)
