"""Where a project's files can be read on the web."""

import re
from pathlib import Path
from urllib.parse import quote, urlsplit

from opwright_codegen.model import Project

# An address that goes on to a branch, and perhaps a folder, as a browser shows it.
_WITH_BRANCH = re.compile(r"(https?://[^/]+/[^/]+/.+?)(?:/-)?/(?:tree|blob|src)/.+")
_FILES = {"bitbucket.org": "src/HEAD", "codeberg.org": "src/branch/main"}


def home_url(project: Project) -> str:
    """`site.repository`, or else the repository that the project names for package indexes."""
    published = project.publishing.scm.get("url", "").rstrip("/").removesuffix(".git")
    return project.site.repository or (published if re.match("https?://", published) else "")


def name_of(url: str) -> str:
    """`me/geom`."""
    match = _WITH_BRANCH.fullmatch(url)
    return urlsplit(match[1] if match else url).path.strip("/")


def files_url(project: Project) -> str | None:
    """The address of the project's folder, which a file's path continues."""
    url = home_url(project)
    if not url or _WITH_BRANCH.fullmatch(url):
        return f"{url}/" if url else None
    files = _FILES.get(urlsplit(url).netloc, "blob/HEAD")
    return f"{url}/{files}/" + "".join(f"{quote(x)}/" for x in _folders_to(project.root.resolve()))


def _folders_to(root: Path) -> tuple[str, ...]:
    """From the top of its repository."""
    top = next((x for x in (root, *root.parents) if (x / ".git").exists()), root)
    return root.relative_to(top).parts
