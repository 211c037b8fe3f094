"""What `tallyclaw --help` prints, kept ready because importing Typer is slow. A test compares it with Typer's."""

OVERVIEW = """\
Usage: tallyclaw [OPTIONS] COMMAND [ARGS]...

  Ask questions of your files, and get answers whose figures are checked.

  tallyclaw ask "Which region sells most?" sales.xlsx
  tallyclaw    (alone, it opens the console in your browser)

Ask:
  ask          Answer a question about some files.
  chat         Ask one question after another.
  serve        Start the console and the API, as `tallyclaw` alone does.
  demo         Watch the model answer questions about small sample tables.

Look at data:
  read         Show how a file is read: its tables, columns and first rows.
  profile      Show what each column holds, and what looks wrong.
  sql          Run a query over some files or a database.
  diff         Show the rows that were added, are gone or have changed.
  search       Find passages in documents, with their pages.
  validate     Test what a query shows, or if tables are fit for a purpose.
  catalog      List the named datasets, or change them.

Clean, fill and convert:
  clean        Clean a table into a new file, with a log of each change.
  fields       List a form's fields, with their labels.
  fill         Fill a form once for each row of a table.
  collect      Read filled forms back into a table.
  convert      Turn Markdown into a PDF, Word, HTML or text file.

Report and repeat:
  report       Write a report whose figures are checked.
  review       Review a report, a page or a chat, or accept a risk.
  publish      Publish a reviewed report, or a page as unchecked.
  reports      List reports and pages, or read, export or delete one.
  receipt      Show the receipt of a published page, which any edit voids.
  replay       Run an answer or a report again, with no model.
  autopilot    List and manage work that starts by itself.

Keep watch:
  cockpit      Show what needs you, and what is going on.
  approvals    List what waits for you, or settle it.
  timeline     Search what agents did, and what held them up.
  sent         Show exactly what a run sent off this machine.

Python and research:
  project      List the projects, or change them.
  notebook     Export a chat as a Jupyter notebook, with its data.
  experiments  Compare the experiments that Python logged.
  research     Search for the code that best predicts a column.
  kaggle       Find and download Kaggle's data, and submit to competitions.

Teach and extend:
  memory       List what is remembered, or change it.
  skills       List and manage skills.
  agents       List the named agents and teams, or change them.
  tools        List the tools, with custom ones and plugins'.
  mcp-servers  List the MCP servers that the agent uses, or change them.
  mcp          Be an MCP server on standard input and output.

Models:
  eval         Score the model on questions with known answers.
  route        Show the tier that a question would get, and why.
  calibrate    Show how the router did, and shift its thresholds.
  runtime      Show or change which agent thinks: ours, OpenClaw or Hermes.
  openclaw     Sign OpenClaw in, or give it your skills.
  codex        Show Codex's account and models, or sign in or out.
  unload       Free the memory that the embedded model holds.

Upkeep:
  doctor       Check that everything works, the model included.
  token        Print the token that signs a browser or a program in.
  backup       Save chats, results, uploads and settings as one zip file.
  restore      Put a backup in the home's place.

Options:
  --version             Show the version.
  --install-completion  Install completion for the current shell.
  --show-completion     Show completion for the current shell, to copy it or
                        customize the installation.
  --help                Show this message and exit.
"""
