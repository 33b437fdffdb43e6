// Zoom and search for a flame graph. Names are only ever set as text.
(function () {
  "use strict";

  const PADDING = 4;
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
    const shorter = group.dataset.short ? group.dataset.short.split("\n") : [];
    return {
      group, node, end, x, width, tip, name,
      labels: [name, ...shorter],
      rect: group.querySelector("rect"),
      text: group.querySelector("text"),
    };
  });
  const byGroup = new Map(frames.map((frame) => [frame.group, frame]));
  const inPreorder = frames.slice().sort((a, b) => a.node - b.node);
  const trail = [frames[0]];

  const holds = (outer, inner) => outer.node <= inner.node && inner.node < outer.end;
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
    if (frames.some((frame) => literal(frame.name)))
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
    for (const frame of inPreorder) {
      const hit = frame.node > 0 && matches(frame.name);
      frame.group.classList.toggle("match", hit);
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
  graph.addEventListener("click", (event) => frameOf(event) && zoomTo(frameOf(event)));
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
