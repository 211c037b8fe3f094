// All text arrives as JSON strings, which Typst never reads as markup.
#let report = json(bytes(sys.inputs.report))
#let (ink, muted, accent) = (rgb("#1f2933"), rgb("#56626f"), rgb("#1f5a9e"))
#let (wash, rule, amber) = (rgb("#f3f6fa"), rgb("#dde3ea"), rgb("#fff6e6"))
#let fonts = ("Libertinus Serif", "WenQuanYi Micro Hei", "DejaVu Sans Mono")

#set document(title: report.name)
#set text(font: fonts, size: 11pt, fill: ink, lang: report.language, hyphenate: false)
#set par(leading: 0.7em, spacing: 0.95em)
#set page(paper: "a4", margin: (x: 2.3cm, top: 2.2cm, bottom: 2.3cm), footer: context text(8.5pt, muted)[
  #report.name #h(1fr) #counter(page).display("1 / 1", both: true)
])
#show raw: set text(font: ("DejaVu Sans Mono", "WenQuanYi Micro Hei"), size: 5.8pt)
#show heading: set block(above: 1.7em, below: 0.8em)

#let query(number, body) = link(label("query-" + str(number)), body)
#let runs(given, numbered: true) = for run in given {
  let words = text(weight: if run.is_bold or run.query > 0 { "bold" } else { "regular" }, run.text + run.mark)
  if run.is_italic { words = emph(words) }
  if not numbered { run.text + run.mark } else if run.query > 0 {
    query(run.query, box(words + super(text(accent, weight: "regular", "[" + str(run.query) + "]"), typographic: false)))
  } else if run.mark != "" { highlight(fill: amber, words) } else { words }
}
#let caption(item) = align(right, text(8.5pt, muted)[#item.at("note", default: "") #query(item.query, item.source)])

#let draw(item) = if item.kind == "Paragraph" {
  if item.style == "bullet" { list(runs(item.runs)) } else if item.style == "small" { par(text(9pt, muted, runs(item.runs))) } else if item.style == "body" { par(runs(item.runs)) } else {
    block(width: 100%, fill: amber, stroke: (left: 2pt + rgb("#d9932b")), inset: (x: 9pt, y: 7pt), text(9.5pt, runs(item.runs)))
  }
} else if item.kind == "Picture" {
  block(breakable: false, width: 100%)[#image(item.file, width: item.width * 1%, alt: item.alt) #v(-0.8em) #caption(item)]
} else if item.is_tiles {
  grid(columns: (1fr,) * item.names.len(), column-gutter: 6pt, fill: white, inset: 8pt, stroke: 0.5pt + rule,
    ..item.names.zip(item.rows.at(0)).map(((name, cell)) => query(item.query)[
      #text(8.5pt, muted, name) \ #text(14pt, weight: "bold", cell)
    ]))
} else {
  set text(9.5pt)
  table(
    columns: item.is_numeric.enumerate().map(((at, is-numeric)) => if is-numeric and at > 0 { auto } else { 1fr }),
    align: item.is_numeric.map(is-numeric => if is-numeric { right } else { left }),
    stroke: (_, row) => (bottom: if row == 0 { 0.7pt + ink } else { 0.4pt + rule }),
    inset: (x: 7pt, y: 4.5pt),
    table.header(..item.names.map(strong)), ..item.rows.flatten(),
  )
  v(-0.4em)
  caption(item)
}

#if report.stamp != "" { box(fill: amber, inset: 5pt, text(9.5pt, rgb("#8a4a00"), weight: "bold", report.stamp)); parbreak() }
#par(leading: 0.45em, text(25pt, weight: "bold", runs(report.title, numbered: false)))
#text(9.5pt, muted, report.byline)

#block(width: 100%, fill: wash, stroke: (top: 2pt + accent), inset: 14pt, above: 1.5em)[
  #text(9pt, accent, weight: "bold", tracking: 0.08em, upper(runs(report.summary.heading, numbered: false)))
  #for item in report.summary.blocks { draw(item) }
]

#for part in report.sections {
  // A short section stays on one page, with its chart.
  block(breakable: not part.is_short, width: 100%, above: 1.9em)[
    #heading(text(14pt, runs(part.heading, numbered: false)))
    #for item in part.blocks { draw(item) }
  ]
}

#set text(10pt)
#for part in report.appendix {
  heading(text(12pt, runs(part.heading, numbered: false)))
  for item in part.blocks { draw(item) }
}

#if report.queries.len() > 0 [
  #heading(text(12pt, report.queries_heading))
  #text(9pt, muted, report.legend)
]
#set par(leading: 0.45em)
#show: columns.with(2, gutter: 1.2em)
#for (at, code) in report.queries.enumerate() [
  #grid(columns: (2.2em, 1fr), text(8.5pt, accent, "[" + str(at + 1) + "]"), raw(code, block: true)) #label("query-" + str(at + 1))
]
