// The cells arrive as JSON, so none of their text is read as markup.
#let given = json(bytes(sys.inputs.table))
#set page(width: auto, height: auto, margin: 12pt, fill: white)
#set text(font: ("WenQuanYi Micro Hei", "DejaVu Sans Mono"), size: 10pt, fill: rgb("#1f2933"))
#show "✓": set text(fill: rgb("#1a7f37"))
#show "⚠": set text(font: "DejaVu Sans Mono", fill: rgb("#b45309"))

#table(
  columns: given.names.len(),
  align: (column, _) => if given.is_numeric.at(column) { right } else { left },
  inset: (x: 7pt, y: 5pt),
  stroke: (_, row) => (bottom: if row == 0 { 0.8pt } else { 0.4pt + luma(220) }),
  ..given.names.map(name => text(fill: luma(90), name)),
  ..given.rows.flatten(),
)
#if given.note != "" { text(size: 8.5pt, fill: luma(100), given.note) }
