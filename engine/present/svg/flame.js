// Zoom, folds and search for a flame graph. Names are only ever set as text.
(function () {
  "use strict";

  const PADDING = 4;
  const ROW_HEIGHT = 18;
  const BASELINE = 13;
  const MIN_LABEL_WIDTH = 24;
  const graph = document.getElementById("frames");
  const page = graph.ownerSVGElement;
  const header = document.getElementById("header");
  const footer = document.getElementById("footer");
  const search = document.getElementById("search");
  const matched = document.getElementById("matched");
  const reset = document.getElementById("reset");
  const details = document.getElementById("details");
  const ruler = document.createElementNS("http://www.w3.org/1999/xhtml", "canvas").getContext("2d");

  // `node` and `end` number the tree in preorder, so they tell who is under whom.
  const frames = Array.from(graph.children, (group) => {
    const [node, end, x, width] = group.dataset.box.split(" ").map(Number);
    const tip = group.querySelector("title").textContent;
    const name = tip.slice(0, tip.indexOf("\n"));
    return {
      group, node, end, x, width, tip, name,
      labels: group.dataset.labels ? group.dataset.labels.split("\n") : [name],
      isFold: group.classList.contains("fold"),
      // The first node of the closed fold that hides it.
      fold: group.dataset.fold === undefined ? null : Number(group.dataset.fold),
      rect: group.querySelector("rect"),
      text: group.querySelector("text"),
    };
  });
  const byGroup = new Map(frames.map((frame) => [frame.group, frame]));
  const inPreorder = frames.filter((frame) => !frame.isFold).sort((a, b) => a.node - b.node);
  const closedFolds = new Map(frames.filter((frame) => frame.isFold).map((fold) => [fold.node, fold]));
  const trail = [frames[0]];

  const holds = (outer, inner) => outer.node <= inner.node && inner.node < outer.end;
  const texts = (frame) => [frame.name, frame.labels[0]];
  const percent = (share) => `${(100 * share).toFixed(4)}%`;

  function fit(labels, room) {
    const whole = labels.find((label) => label.length < room && ruler.measureText(label).width <= room);
    if (whole !== undefined)
      return whole;
    const letters = Array.from(labels[labels.length - 1].slice(0, room));
    const width = ruler.measureText(letters.join("")).width;
    letters.length = Math.min(letters.length, Math.ceil((letters.length * room) / width));
    while (letters.length > 0 && ruler.measureText(`${letters.join("")}…`).width > room)
      letters.pop();
    return letters.length > 0 ? `${letters.join("")}…` : "";
  }

  function draw() {
    const zoom = trail[trail.length - 1];
    const pixels = graph.width.baseVal.value;
    for (const frame of frames) {
      const inside = holds(zoom, frame);
      const above = !inside && holds(frame, zoom);
      frame.group.classList.toggle("hidden", !inside && !above);
      frame.group.classList.toggle("ancestor", above);
      if (!inside && !above)
        continue;
      const x = inside ? (frame.x - zoom.x) / zoom.width : 0;
      const width = inside ? frame.width / zoom.width : 1;
      frame.rect.setAttribute("x", percent(x));
      frame.rect.setAttribute("width", percent(width));
      frame.text.setAttribute("x", percent(x));
      frame.text.textContent =
        width * pixels < MIN_LABEL_WIDTH ? "" : fit(frame.labels, width * pixels - 2 * PADDING);
    }
    reset.disabled = trail.length === 1;
  }

  function keepBarsInView() {
    const bottom = Math.min(page.height.baseVal.value, window.scrollY + window.innerHeight);
    header.setAttribute("y", window.scrollY);
    footer.setAttribute("y", bottom - footer.height.baseVal.value);
  }

  // A closed fold's frames all have the row of its first.
  function assignRows() {
    const callers = [];
    for (const frame of inPreorder) {
      while (callers.length > 0 && !holds(callers[callers.length - 1], frame))
        callers.pop();
      const below = callers.length > 0 ? callers[callers.length - 1].row : -1;
      frame.row = frame.fold === null || frame.fold === frame.node ? below + 1 : below;
      if (frame.fold === frame.node)
        closedFolds.get(frame.node).row = frame.row;
      callers.push(frame);
    }
    return inPreorder.reduce((most, frame) => Math.max(most, frame.row + 1), 0);
  }

  function unfold(fold) {
    closedFolds.delete(fold.node);
    fold.group.classList.add("folded");
    for (const frame of inPreorder.filter((each) => each.fold === fold.node)) {
      frame.fold = null;
      frame.group.classList.remove("folded");
    }
    const height = assignRows() * ROW_HEIGHT;
    const growth = height - graph.height.baseVal.value;
    const isIcicle = graph.classList.contains("icicle");
    for (const frame of [...inPreorder, ...closedFolds.values()]) {
      const y = isIcicle ? frame.row * ROW_HEIGHT : height - (frame.row + 1) * ROW_HEIGHT;
      frame.rect.setAttribute("y", y);
      frame.text.setAttribute("y", y + BASELINE);
    }
    graph.setAttribute("height", height);
    page.setAttribute("height", page.height.baseVal.value + growth);
    window.scrollBy(0, isIcicle ? 0 : growth);
    keepBarsInView();
  }

  function zoomTo(frame) {
    if (frame === frames[0])
      trail.length = 1;
    else if (frame !== trail[trail.length - 1])
      trail.push(frame);
    draw();
  }

  // What is typed matches as it stands, or else as a regular expression.
  function matcher(typed) {
    const lower = typed.toLowerCase();
    const literal = (name) => name.toLowerCase().includes(lower);
    if (inPreorder.some((frame) => texts(frame).some(literal)))
      return literal;
    try {
      const expression = new RegExp(typed, "i");
      return (name) => expression.test(name);
    } catch {
      return literal;
    }
  }

  function highlight() {
    const matches = search.value ? matcher(search.value) : () => false;
    let share = 0;
    let counted = 0;
    for (const fold of closedFolds.values())
      fold.group.classList.remove("match");
    for (const frame of inPreorder) {
      const hit = frame.node > 0 && texts(frame).some(matches);
      frame.group.classList.toggle("match", hit);
      if (hit && frame.fold !== null)
        closedFolds.get(frame.fold).group.classList.add("match");
      if (hit && frame.node >= counted) {
        share += frame.width;
        counted = frame.end;
      }
    }
    const number = share.toLocaleString(undefined, { style: "percent", maximumFractionDigits: 1 });
    matched.textContent = search.value ? matched.dataset.format.replace("%s", number) : "";
  }

  function onKey(event) {
    if (event.key === "/" && event.target !== search ||
        event.key === "f" && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      search.select();
    } else if (event.key === "Escape" && search.value) {
      search.value = "";
      highlight();
    } else if (event.key === "Escape" && trail.length > 1) {
      trail.pop();
      draw();
    }
  }

  const frameOf = (event) => byGroup.get(event.target.parentNode);
  const hint = details.textContent;
  graph.addEventListener("click", (event) => {
    const frame = frameOf(event);
    if (frame)
      (frame.isFold ? unfold : zoomTo)(frame);
  });
  graph.addEventListener("mouseover", (event) => {
    details.textContent = frameOf(event) ? frameOf(event).tip.replaceAll("\n", "  ·  ") : hint;
  });
  graph.addEventListener("mouseleave", () => { details.textContent = hint; });
  reset.addEventListener("click", () => zoomTo(frames[0]));
  search.addEventListener("input", highlight);
  window.addEventListener("keydown", onKey);
  window.addEventListener("resize", draw);
  window.addEventListener("resize", keepBarsInView);
  window.addEventListener("scroll", keepBarsInView);
  // A tall graph opens at its root.
  window.addEventListener("load", () => window.scrollTo(0, frames[0].rect.y.baseVal.value));

  // Without scripts the picture scales as a whole; with them it takes the window's width.
  page.removeAttribute("viewBox");
  page.setAttribute("width", "100%");
  page.classList.add("interactive");
  ruler.font = getComputedStyle(details).font;
  draw();
})();
