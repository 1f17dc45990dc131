// Finds ops by name, and then ops and sections of the manual by their words.
(() => {
  const SHOWN = 30;
  const WEIGHTS = { title: 6, keywords: 5, aliases: 4, summary: 3, text: 1 };
  const FILLERS = new Set("a an and by do for how i in is of on or per the to with".split(" "));
  const WORD = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[\p{L}\p{N}]+/gu;

  const stem = (word) => word.replace(/(?<=...)(ing|i?ed|i?es|e|y|(?<!s)s)$/, "");
  const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const humps = (text) => text.replace(/(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/g, " ");
  const words = (text) => folded(humps(text)).match(WORD) ?? [];
  const squashed = (text) => words(text).join("");
  const parts = (name) => name.replace(/\(.*|[`'"]/g, "").trim().split(/\.|::|#/).reverse();

  function prepared(entry) {
    const { title, keywords = [], otherNames = [], summary = "", text } = entry;
    const spelt = Object.entries(entry.names ?? {});
    // Standing settles a tie: the op's own name, then a language's, then another library's.
    const names = [
      ...(entry.names ? [{ name: title, standing: 2 }] : []),
      ...spelt.flatMap(([label, all]) => all.map((name) => ({ name, label, standing: 1 }))),
      ...otherNames.map((name) => ({ name, label: "Also known as", standing: 0 })),
    ].map((x) => ({ ...x, parts: parts(x.name), keys: parts(x.name).map(squashed) }));
    const aliases = [...names.map((x) => x.parts[0]), ...otherNames].join(" ");
    const fields = { title, keywords: keywords.join(" "), aliases, summary, text };
    const weights = new Map();
    for (const [field, content] of Object.entries(fields)) {
      // `SparseMatMul` is also found as `matmul`, and as `sparsemat` while it is being typed.
      const found = words(content);
      const joined = field === "text" ? [] : found.slice(1).map((word, i) => found[i] + word);
      const whole = folded(content).match(WORD) ?? [];
      for (const word of [...found, ...joined, ...whole].map(stem)) {
        const old = weights.get(word) ?? 0;
        weights.set(word, Math.max(WEIGHTS[field], old + 0.1 * (old < 2)));
      }
    }
    const phrases = [title, ...keywords].map((phrase) => words(phrase).map(stem).join(""));
    return { ...entry, names, weights, phrases, size: words(title).length };
  }

  // How well a query is one of an op's names. Its case counts, since `segmentSum` and
  // `segment_sum` may be two ops. Its qualifiers count from the right, so `tf.` may lead them.
  function byName(entry, query, keys) {
    let best = { score: 0 };
    for (const name of entry.names) {
      // `sparse.add` is also a way to write `sparse_add`.
      const joined = name.parts[0] === `${query[1]}_${query[0]}`;
      if (name.keys[0] !== keys[0] && !joined) continue;
      let shared = joined ? 1.5 : 1;
      while (shared in keys && name.keys[shared] === keys[shared]) shared++;
      const exact = joined || name.parts[0] === query[0];
      const own = entry.names[0].keys[0] === keys[0];
      const score = 1e4 * exact + 100 * shared + 10 * name.standing + own;
      if (score > best.score) best = { score, name };
    }
    return best;
  }

  function byWords(entries, query) {
    const all = words(query);
    const telling = all.filter((word) => !FILLERS.has(word));
    const terms = [...new Set((telling.length ? telling : all).map(stem))].slice(0, 12);
    const results = entries.map(() => ({ terms: 0, score: 0 }));
    for (const term of terms) {
      const weights = entries.map((entry) => {
        let best = entry.weights.get(term) ?? 0;
        for (const [word, weight] of entry.weights) {
          if (word.startsWith(term)) best = Math.max(best, weight / 2);
        }
        return best;
      });
      const rarity = Math.log(2 + entries.length / (1 + weights.filter(Boolean).length));
      weights.forEach((weight, i) => {
        results[i].terms += weight > 0;
        results[i].score += weight * rarity;
      });
    }
    const phrase = all.map(stem).join("");
    entries.forEach((entry, i) => {
      const place = entry.phrases.indexOf(phrase);
      results[i].score *= (place < 0 ? 1 : 3 + 1 / (1 + place)) / (1 + entry.size / 20);
    });
    return results;
  }

  function search(entries, query) {
    const [written, worded] = [parts(query), byWords(entries, query)];
    const keys = written.map(squashed);
    const hits = entries.map((entry, i) => ({
      entry,
      named: byName(entry, written, keys),
      ...worded[i],
    }));
    const most = Math.max(1, ...hits.map((hit) => hit.terms));
    return hits
      .filter((hit) => hit.named.score || hit.terms === most)
      .sort((a, b) => b.named.score - a.named.score || b.score - a.score);
  }

  const site = new URL("..", document.currentScript.src);
  const [opener, dialog] = document.querySelector(".search").children;
  const [form, status, list] = dialog.children;
  const [input, closer] = form.elements;
  let entries, loader;

  function element(tag, text) {
    return Object.assign(document.createElement(tag), { textContent: text });
  }

  function excerpt(text, query) {
    const places = words(query).map((word) => text.toLowerCase().indexOf(stem(word)));
    const place = places.filter((x) => x >= 0).sort((a, b) => a - b)[0] ?? 0;
    const start = place > 60 ? text.indexOf(" ", place - 60) + 1 : 0;
    const rest = text.slice(start);
    return (start ? "… " : "") + rest.slice(0, 160) + (rest.length > 160 ? " …" : "");
  }

  function result({ entry, named }, i) {
    const link = Object.assign(element("a"), { id: `search-result-${i}`, role: "option" });
    link.href = reachable(new URL(entry.url, site));
    link.append(element("b", entry.title));
    const note = named.name?.label ? `${named.name.label}: ${named.name.name}` : entry.page;
    if (note) link.append(element("small", note));
    link.append(element("span", entry.summary || excerpt(entry.text, input.value)));
    const item = Object.assign(element("li"), { role: "presentation" });
    item.append(link);
    return item;
  }

  const chosen = () => list.querySelector("[aria-selected=true]");

  function choose(link) {
    if (!link) return;
    chosen()?.removeAttribute("aria-selected");
    link.ariaSelected = "true";
    link.scrollIntoView({ block: "nearest" });
    input.setAttribute("aria-activedescendant", link.id);
  }

  function show() {
    if (!entries) return;
    const hits = input.value.trim() ? search(entries, input.value) : [];
    list.replaceChildren(...hits.slice(0, SHOWN).map(result));
    status.textContent = hits.length || !input.value.trim() ? "" : "Nothing matches.";
    choose(list.querySelector("a"));
  }

  function open() {
    dialog.showModal();
    input.select();
    loader ??= document.head.appendChild(
      Object.assign(element("script"), {
        src: new URL("assets/opwright-index.js", site),
        onload: () => show((entries = window.opwrightIndex.map(prepared))),
        onerror: () => (status.textContent = "The index could not be loaded."),
      }),
    );
  }

  opener.onclick = open;
  input.oninput = show;
  closer.onclick = list.onclick = () => dialog.close();
  form.onsubmit = (event) => {
    event.preventDefault();
    chosen()?.click();
  };
  dialog.onkeydown = (event) => {
    event.stopPropagation(); // the theme turns the page at `n` and `p`
    const way = { ArrowDown: "nextSibling", ArrowUp: "previousSibling" }[event.key];
    if (way && !event.isComposing) {
      event.preventDefault();
      choose(chosen()?.parentNode[way]?.firstChild);
    }
  };
  document.addEventListener("keydown", (event) => {
    const typing = event.target.matches("input:not([type=radio]), textarea");
    if (event.ctrlKey || event.metaKey ? event.key === "k" : event.key === "/" && !typing) {
      event.preventDefault();
      open();
    }
  });
})();
