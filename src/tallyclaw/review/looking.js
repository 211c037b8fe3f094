// Runs in a page that is under review, and leaves what it finds in the page's title.
addEventListener("load", () => {
  const found = new Set();
  const brief = (node) => JSON.stringify((node.textContent || node.alt || node.tagName).trim().slice(0, 40));
  const page = document.documentElement;
  const isFolded = (node) => node.closest("[popover], details:not([open]) > :not(summary), script, style");
  const channels = (colour) => (colour.match(/[\d.]+/g) ?? [0, 0, 0, 0]).map(Number);
  const light = (colour) =>
    colour
      .slice(0, 3)
      .map((each) => (each <= 10 ? each / 3294 : ((each / 255 + 0.055) / 1.055) ** 2.4))
      .reduce((sum, each, at) => sum + each * [0.2126, 0.7152, 0.0722][at], 0);
  const over = (top, under) => under.map((each, at) => top[at] * (top[3] ?? 1) + each * (1 - (top[3] ?? 1)));
  const backdrop = (node) =>
    node ? over(channels(getComputedStyle(node).backgroundColor), backdrop(node.parentElement)) : [255, 255, 255];
  const hasPicture = (node) => node && (getComputedStyle(node).backgroundImage !== "none" || hasPicture(node.parentElement));

  if (page.scrollWidth > page.clientWidth + 1) found.add("overflow|The page is wider than the window.");
  const lines = [];
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const [text, parent] = [texts.currentNode, texts.currentNode.parentElement];
    if (!text.data.trim() || isFolded(parent)) continue;
    const range = document.createRange();
    range.selectNode(text);
    const [style, boxes] = [getComputedStyle(parent), [...range.getClientRects()]];
    const isShown = parent.checkVisibility({ opacityProperty: true, visibilityProperty: true });
    if (!isShown || !boxes.some((box) => box.height >= 8 && box.right > 0 && box.bottom > 0)) {
      if (parent.closest("[data-required]")) found.add(`hidden|${brief(text)} cannot be seen.`);
      continue;
    }
    const behind = backdrop(parent);
    const [a, b] = [over(channels(style.color), behind), behind].map((each) => light(each) + 0.05);
    const needed = Number.parseFloat(style.fontSize) >= 24 ? 3 : 4.5;
    if (Math.max(a / b, b / a) < needed && !hasPicture(parent) && !parent.closest("svg"))
      found.add(`contrast|${brief(text)} has a contrast below ${needed}.`);
    if (!parent.closest(".scrolls")) lines.push(...boxes.map((box) => ({ box, text })));
  }
  lines.sort((one, other) => one.box.top - other.box.top);
  lines.forEach(({ box, text }, at) => {
    for (const other of lines.slice(at + 1, at + 30)) {
      const across = Math.min(box.right, other.box.right) - Math.max(box.left, other.box.left);
      const down = Math.min(box.bottom, other.box.bottom) - other.box.top;
      if (across > 4 && down > Math.min(box.height, other.box.height) / 2)
        found.add(`overlap|${brief(text)} overlaps ${brief(other.text)}.`);
    }
  });
  for (const picture of document.querySelectorAll("img, canvas, figure")) {
    const { width, height } = picture.getBoundingClientRect();
    const isBroken = picture.tagName === "IMG" && !picture.naturalWidth;
    if (!isFolded(picture) && (isBroken || (picture.closest("figure") && Math.min(width, height) < 20)))
      found.add(`empty chart|${brief(picture)} shows nothing.`);
  }
  document.title = `looked:${encodeURIComponent(JSON.stringify({ found: [...found], height: page.scrollHeight }))}:`;
});
