/** Whether pasted text is cells from a spreadsheet, and not a question or indented code. */
export function isCells(text: string, html: string): boolean {
  const lines = text.replace(/[\r\n]+$/, "").split(/\r\n|\r|\n/);
  if (lines.length < 2) return false;
  if (/<table[\s>]/i.test(html)) return true;
  const widths = new Set(lines.map((line) => line.split("\t").length));
  return widths.size === 1 && !widths.has(1) && !lines.every((line) => line.startsWith("\t"));
}
