// Mends the theme for a site that is opened from disk, and for a reader who uses a keyboard.

// A server answers a folder's address with its index.html, but a disk answers with a listing.
function reachable(address) {
  const url = new URL(address);
  if (url.protocol === "file:" && url.pathname.endsWith("/")) url.pathname += "index.html";
  return url.href;
}

if (location.protocol === "file:") {
  for (const link of document.querySelectorAll("a[href], link[rel=next], link[rel=prev]")) {
    if (link.href.startsWith?.("file:")) link.href = reachable(link.href);
  }
}

// A closed menu is out of the Tab order, so what opens it must be in.
for (const label of document.querySelectorAll(".md-header [for=__drawer], .md-sidebar-button")) {
  label.tabIndex = 0;
  label.role = "button";
  label.ariaLabel = label.htmlFor === "__drawer" ? "Menu" : "On this page";
}
