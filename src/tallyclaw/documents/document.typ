// All text arrives as JSON strings, which Typst never reads as markup.
#let given = json(bytes(sys.inputs.document))
#let (ink, muted, accent) = (rgb("#1f2933"), rgb("#56626f"), rgb("#1f5a9e"))
#let (wash, rule) = (rgb("#f3f6fa"), rgb("#dde3ea"))
#let mono = ("DejaVu Sans Mono", "WenQuanYi Micro Hei")

#set document(title: given.title)
#set text(font: ("Libertinus Serif", "WenQuanYi Micro Hei", "DejaVu Sans Mono"), size: 11pt, fill: ink, lang: given.language, hyphenate: false)
#set par(leading: 0.7em, spacing: 1.05em)
#set page(paper: "a4", margin: (x: 2.3cm, top: 2.2cm, bottom: 2.3cm), footer: context if counter(page).final().first() > 1 {
  text(8.5pt, muted)[#given.title #h(1fr) #counter(page).display("1 / 1", both: true)]
})
#show raw: set text(font: mono)
#show heading: set block(above: 1.5em, below: 0.8em)
#show heading.where(level: 1): set text(22pt)
#show heading.where(level: 2): set text(14pt)
#show heading.where(level: 3): set text(12pt)
#show link: set text(accent)
// The Chinese font has no bold.
#let thickened(body) = {
  show regex("\p{Han}+"): set text(stroke: 0.025em + ink)
  body
}
#show strong: thickened
#show heading: thickened

#let tabled(node, rows) = {
  set text(9.5pt * node.scale)
  table(
    columns: node.widths.map(width => width * 1fr),
    align: node.children.first().children.map(cell => (right: right, center: center).at(cell.detail, default: left)),
    stroke: (_, row) => (bottom: if row == 0 { 0.7pt + ink } else { 0.4pt + rule }),
    inset: (x: 0.55em, y: 0.5em),
    table.header(..rows.first().map(strong)), ..rows.slice(1).flatten(),
  )
}

#let draw(node) = {
  let (kind, parts) = (node.kind, ())
  for child in node.children { parts.push(draw(child)) }
  if kind == "tr" { return parts }
  if kind == "table" { return tabled(node, parts) }
  let body = [#parts.join()]
  if kind in ("text", "softbreak") { text(node.text) }
  else if kind == "paragraph" { par(body) }
  else if kind == "heading" { heading(level: int(node.detail), body) }
  else if kind == "strong" { strong(body) }
  else if kind == "em" { emph(body) }
  else if kind == "s" { strike(body) }
  else if kind == "link" { link(node.detail, body) }
  else if kind == "hardbreak" { linebreak() }
  else if kind == "code_inline" { highlight(fill: wash, extent: 1pt, raw(node.text)) }
  else if kind == "fence" { block(width: 100%, fill: wash, inset: 9pt, text(10pt, raw(node.text, block: true))) }
  else if kind == "bullet_list" { list(indent: 0.4em, ..parts) }
  else if kind == "ordered_list" { enum(indent: 0.2em, start: int(node.detail), ..parts) }
  else if kind == "list_item" { set par(spacing: 0.7em); body }
  else if kind == "blockquote" { block(stroke: (left: 2pt + rule), inset: (left: 10pt, y: 3pt), text(muted, body)) }
  else if kind == "image" { box(layout(room => image(node.file, width: calc.min(node.width * 1pt, room.width), alt: node.text))) }
  else if kind == "hr" { line(length: 100%, stroke: 0.6pt + rule) }
  else { body }
}

#set page(flipped: given.blocks.any(node => node.at("is_turned", default: false)))
#for node in given.blocks { draw(node) }
