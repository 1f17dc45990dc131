// Finds ops by name, and then ops and sections of the manual by their words.
(() => {
  const SHOWN = 30;
  const WEIGHTS = { title: 6, keywords: 5, aliases: 4, page: 4, summary: 3, text: 1 };
  const ABBREVIATIONS = new Map(
    Object.entries({ np: "numpy", pd: "pandas", df: "dataframe", f: "functional" }),
  );
  const RETRY_DELAYS = [500, 2000]; // milliseconds
  const FILLERS = new Set("a an and by do for how i in is of on or per the to with".split(" "));
  const WORD = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[\p{L}\p{N}]+/gu;

  const stem = (word) => word.replace(/(?<=...)(ing|i?ed|i?es|e|y|(?<!s)s)$/, "");
  const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const humps = (text) => text.replace(/(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/g, " ");
  const words = (text) => folded(humps(text)).match(WORD) ?? [];
  const squashed = (text) => words(text).join("");
  const withoutArguments = (text) => text.replace(/\([^()]*(\(.*\)[^()]*)?\)|\[.*?\]|\(.*/g, "");
  const parts = (name) => withoutArguments(name).replace(/[`'"]/g, "").trim().split(/\.|::|#/);

  // A name's parts run from the right, so that its qualifiers come last.
  function parsed(name) {
    const written = parts(name).reverse();
    return { name, written, keys: written.map(squashed) };
  }

  function prepared(entry) {
    const { title, keywords = [], otherNames = [], summary = "", page = "", text } = entry;
    const spelt = Object.entries(entry.names ?? {});
    // Standing settles a tie: the op's own name, then a language's, then another library's.
    const names = [
      ...(entry.names ? [{ name: title, standing: 2 }] : []),
      ...spelt.flatMap(([label, all]) => all.map((name) => ({ name, label, standing: 1 }))),
      ...otherNames.map((name) => ({ name, label: "Also known as", standing: 0 })),
    ].map((x) => ({ ...x, ...parsed(x.name) }));
    const aliases = [...names.map((x) => x.written[0]), ...otherNames].join(" ");
    const fields = { title, keywords: keywords.join(" "), aliases, page, summary, text };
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
    for (const word of Object.keys(entry.places ?? {}).flatMap(words).map(stem)) {
      if (!weights.has(word)) weights.set(word, WEIGHTS.text);
    }
    // The section "Shapes" of the page "Rules" is about shape rules.
    const titles = page ? [title, `${title} ${page}`, `${page} ${title}`] : [title];
    const phrases = [...titles, ...keywords].map((phrase) => words(phrase).map(stem).join(""));
    return { ...entry, names, weights, phrases, titleTerms: words(title).map(stem) };
  }

  // How well a query is one of an op's names. Its case counts, since `segmentSum` and
  // `segment_sum` may be two ops. Its qualifiers count from the right, so `tf.` may lead them.
  function byName(entry, { written, keys }) {
    let best = { score: 0 };
    for (const name of entry.names) {
      // `sparse.add` is also a way to write `sparse_add`.
      const joined = name.written[0] === `${written[1]}_${written[0]}`;
      if (!keys[0] || (name.keys[0] !== keys[0] && !joined)) continue;
      let shared = joined ? 1.5 : 1;
      while (shared in keys && name.keys[shared] === keys[shared]) shared++;
      const exact = joined || name.written[0] === written[0];
      const qualifiers = keys.slice(joined ? 2 : 1).map((key) => ABBREVIATIONS.get(key) ?? key);
      const isPart = (key) => name.keys.slice(1).some((x) => x.endsWith(key) || x.startsWith(key));
      const fitting = qualifiers.filter(isPart).length;
      const whole = fitting === qualifiers.length || (shared > 1 && shared === name.keys.length);
      const own = entry.names[0].keys[0] === keys[0];
      const score = 1e4 * exact + 1e3 * whole + 100 * shared + 50 * fitting + 10 * name.standing + own;
      const isCalled = whole || best.isCalled;
      best = score > best.score ? { score, name, isCalled } : { ...best, isCalled };
    }
    return best;
  }

  // What in a query may be an op's name, the likeliest first, and the word that asks for a place
  // on its page, as in `segment_sum java`.
  function understood(query, entries) {
    const tokens = withoutArguments(query).trim().split(/\s+/);
    const placeOf = (token) => folded(token).replace(/^cpp$/, "c++").replace(/s$/, "");
    const isPlace = (x) => entries.some((entry) => Object.hasOwn(entry.places ?? {}, placeOf(x)));
    const rest = tokens.filter((token) => !isPlace(token) && !FILLERS.has(token));
    const isCode = (token) => /\w(_|\.|::|#)\w|[a-z][A-Z]|[A-Z]{2}[a-z]/.test(token);
    const candidates = [tokens.join(" "), rest.join(" "), ...rest.filter(isCode)];
    const names = [...new Set(candidates)].map(parsed);
    // In `jax segment_sum`, the first word says whose name the last one is.
    const dotted = parsed(rest.join("."));
    const isCalled = () => entries.some((entry) => byName(entry, dotted).isCalled);
    if (rest.length > 1 && isCode(rest.at(-1)) && isCalled()) names.unshift(dotted);
    const isKnown = (name) => entries.some((entry) => byName(entry, name).score);
    const name = names.find(isKnown) ?? names.findLast((x) => x.keys.length > 1) ?? names[0];
    return { name, place: placeOf(tokens.findLast(isPlace) ?? "") };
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
      const size = entry.titleTerms.length;
      results[i].score *= (place < 0 ? 1 : 3 + 1 / (1 + place)) / (1 + size / 20);
      if (place === 0 && !entry.page) results[i].score *= 2; // a whole page, before a section
      // A further word does not hide an op that the query names.
      const isNamed = entry.names.length && entry.titleTerms.every((x) => terms.includes(x));
      if (isNamed && results[i].terms < terms.length) results[i].terms++;
    });
    return results;
  }

  function search(entries, query) {
    const [{ name, place }, worded] = [understood(query, entries), byWords(entries, query)];
    const all = entries.map((entry, i) => ({ entry, named: byName(entry, name), ...worded[i] }));
    const most = Math.max(...all.map((hit) => hit.terms));
    const hits = all
      .filter((hit) => hit.named.score || hit.terms >= Math.max(1, most - 1))
      .sort((a, b) => b.named.score - a.named.score || b.terms - a.terms || b.score - a.score);
    const isQualified = /^\w+((\.|::|#)[A-Za-z_]\w*)+$/.test(name.name);
    const isMissing = isQualified && !hits.some((hit) => hit.named.isCalled);
    return { hits, place, missing: isMissing ? name.name : "" };
  }

  const scripts = new URL(".", document.currentScript.src);
  const site = new URL("../..", scripts);
  const [opener, dialog] = document.querySelector(".search").children;
  const [form, status, list] = dialog.children;
  const [input, closer] = form.elements;
  let entries;
  let isLoading = false;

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

  function result({ entry, named }, i, place) {
    const link = Object.assign(element("a"), { id: `search-result-${i}`, role: "option" });
    const anchor = place && entry.places?.[place];
    link.href = reachable(new URL(entry.url + (anchor ? `#${anchor}` : ""), site));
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
    if (!entries) return load();
    const query = input.value.trim();
    const { hits = [], place, missing } = query ? search(entries, query) : {};
    list.replaceChildren(...hits.slice(0, SHOWN).map((hit, i) => result(hit, i, place)));
    if (missing) {
      status.textContent = `No op is called ${missing}.${hits.length ? " These come closest:" : ""}`;
    } else {
      status.textContent = hits.length || !query ? "" : "Nothing matches.";
    }
    choose(list.querySelector("a"));
  }

  function fetchIndex() {
    return new Promise((resolve) => {
      const script = Object.assign(element("script"), { src: new URL("index.js", scripts) });
      script.onload = script.onerror = () => {
        script.remove();
        resolve(window.opwrightIndex);
      };
      document.head.append(script);
    });
  }

  async function load() {
    if (isLoading) return;
    isLoading = true;
    status.textContent = "Loading the index …";
    let index = await fetchIndex();
    for (const delay of RETRY_DELAYS) {
      if (index) break;
      await new Promise((resolve) => setTimeout(resolve, delay));
      index = await fetchIndex();
    }
    isLoading = false;
    entries = index?.map(prepared);
    if (entries) show();
    else status.textContent = "The index could not be loaded. Press Enter to try again.";
  }

  function open() {
    dialog.showModal();
    input.select();
    show();
  }

  opener.onclick = open;
  input.oninput = show;
  closer.onclick = list.onclick = () => dialog.close();
  form.onsubmit = (event) => {
    event.preventDefault();
    if (entries) chosen()?.click();
    else load();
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
