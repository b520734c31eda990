"use strict";
const { frames, screens, styles } = JSON.parse(document.getElementById("recording").textContent);
const [filter, list, detail, count] = ["filter", "list", "detail", "count"].map((id) =>
  document.getElementById(id));
const bySeq = new Map(frames.map((frame) => [frame.seq, frame]));
const ARROWS = { tx: "→", rx: "←", note: "·" };
const PAGE = 500;

function add(parent, tag, text = "", className = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text, className }));
}

function testOf(term) {
  const [, name, values] = term.match(/^(system|dir|link|kind|status):(.+)/) ?? [];
  const names = (own, value) => (name === "link" && /\d$/.test(value) ? own === value : own.startsWith(value));
  if (name) return (f) => values.split(",").some((v) => names(String(f[name] ?? f.facts?.[name] ?? ""), v));
  const flag = { error: "problem", violation: "violation", routine: "routine" }[term];
  if (typeof flag === "string") return (f) => f[flag];
  const words = term.replace(/^"(.*)"$/, "$1");
  return (f) => [f.summary, f.data, f.link, f.problem].join("\n").toLowerCase().includes(words);
}

function addRows(title, shown, from = 0, before = null) {
  const part = list.insertBefore(document.createElement("section"), before);
  if (!from) add(part, "h2", title);
  for (const frame of shown.slice(from, from + PAGE)) {
    const row = add(part, "button", "", frame.violation ? "violation" : frame.problem ? "error" : frame.dir);
    add(row, "time", frame.t.toFixed(3));
    add(row, "small", frame.link);
    const sign = frame.violation ? "‼ " : frame.problem ? "✗ " : "";
    add(row, "span", `${ARROWS[frame.dir]} ${sign}${frame.summary ?? ""}  ${frame.problem ?? ""}`);
    row.onclick = row.onfocus = () => show(frame);
  }
  if (shown.length > from + PAGE) {
    const more = add(part, "button", `${shown.length - from - PAGE} more`, "more");
    more.onclick = () => (addRows(title, shown, from + PAGE, part.nextSibling), more.remove());
  }
}

function refilter() {
  const tests = (filter.value.toLowerCase().match(/!?"[^"]*"|\S+/g) ?? []).map((term) => {
    const test = testOf(term.replace(/^!(?=.)/, ""));
    return /^!./.test(term) ? (frame) => !test(frame) : test;
  });
  const shown = frames.filter((frame) => tests.every((test) => test(frame)));
  const problems = shown.filter((frame) => frame.problem);
  list.replaceChildren();
  count.textContent = `${shown.length} of ${frames.length} frames`;
  addRows(`Problems: ${problems.length}`, problems);
  addRows("Frames", shown);
  show(problems[0] ?? shown[0]);
}

function pretty(text) {
  try {
    return /^\s*[[{]/.test(text) ? JSON.stringify(JSON.parse(text), null, 2) : text;
  } catch {
    return text;
  }
}

function show(frame) {
  detail.replaceChildren();
  if (!frame) return;
  add(detail, "h2", `Frame ${frame.seq}, ${frame.link}, at ${frame.t.toFixed(3)} s`);
  if (frame.problem) add(detail, "p", frame.problem, frame.violation ? "violation" : "error");
  add(detail, "p", frame.summary);
  const request = bySeq.get(frame.answers);
  if (request) add(detail, "button", `Answers: ${request.summary}`, "more").onclick = () => show(request);
  if (frame.picture) add(detail, "img").src = `data:image/png;base64,${frame.picture}`;
  if (screens[frame.seq]) {
    const screen = add(detail, "div", "", "screen");
    for (const pieces of screens[frame.seq]) {
      const line = add(screen, "div");
      for (const [style, text] of pieces) add(line, "span", text).style.cssText = styles[style];
    }
  } else if (frame.problem) add(detail, "small", "The game's screen was not kept for this problem.");
  const data = frame.data && pretty(frame.data) + (frame.cut ? `\n… and ${frame.cut} more bytes` : "");
  const parts = { Headers: frame.headers, Data: data, Decoded: frame.value, Facts: JSON.stringify(frame.facts) };
  for (const [title, text] of Object.entries(parts)) if (text) add(detail, "h3", title), add(detail, "pre", text);
}

list.onkeydown = (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const rows = [...list.querySelectorAll("button")];
  if (step) event.preventDefault(), rows[rows.indexOf(event.target) + step]?.focus();
};
filter.value = new URLSearchParams(location.hash.slice(1)).get("filter") ?? "";
filter.oninput = refilter;
refilter();
