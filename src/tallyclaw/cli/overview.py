"""What `tallyclaw --help` prints, kept ready because importing Typer is slow. A test compares it with Typer's."""

OVERVIEW = """\
Usage: tallyclaw [OPTIONS] COMMAND [ARGS]...

  Ask questions of your files, and get answers whose figures are checked.

Options:
  --version             Show the version.
  --install-completion  Install completion for the current shell.
  --show-completion     Show completion for the current shell, to copy it or
                        customize the installation.
  --help                Show this message and exit.

Commands:
  serve        Start the console and the API, as `tallyclaw` alone does.
  mcp          Be an MCP server on standard input and output.
  token        Print the token that signs a browser or a program in.
  backup       Save chats, results, uploads and settings as one zip file.
  restore      Put a backup in the place of what is stored, which is...
  ask          Answer a question about some files.
  chat         Ask one question after another.
  demo         Watch the model answer questions about small sample tables.
  eval         Score the model on questions with known answers.
  report       Write a report whose figures are checked.
  replay       Run an answer or a report again, with no model.
  validate     Test what a query shows, or whether tables are ready for a...
  review       Review a report, a page or a chat, or accept a risk.
  publish      Publish a reviewed report, or a page as unchecked.
  reports      List reports and published pages, or read, export or...
  receipt      Show the receipt of a published page, which any edit voids.
  autopilot    List and manage work that starts by itself.
  sql          Run a query over some files or a database.
  read         Show how a file is read: its tables, columns and first rows.
  profile      Show what each column holds, and what looks wrong.
  diff         Show the rows that were added, are gone or have changed.
  search       Find passages in documents, with their pages.
  clean        Clean a table into a new file, with a log of each change.
  fields       List a form's fields, with their labels.
  fill         Fill a form once for each row of a table.
  collect      Read filled forms back into a table.
  convert      Turn Markdown into a PDF, Word, HTML or text file.
  catalog      List the named datasets, or change them.
  kaggle       Find and download Kaggle's data, and submit to competitions.
  notebook     Export a chat as a Jupyter notebook, with its data.
  experiments  Compare the experiments that Python logged.
  project      List the projects, or change them.
  memory       List what is remembered, or change it.
  skills       List and manage skills.
  agents       List the named agents and teams, or change them.
  tools        List the tools, with custom ones and plugins'.
  research     Search for the code that best predicts a column.
  route        Show the tier that a question would get, and why.
  calibrate    Show how the router's choices turned out, and shift its...
  runtime      Show or change which agent thinks: ours, OpenClaw or Hermes.
  openclaw     Sign OpenClaw in, or give it your skills.
  codex        Show Codex's account and models, or sign in or out.
  mcp-servers  List the MCP servers whose tools the agent may use, or...
  cockpit      Show what needs you, and what is going on here and on a...
  timeline     Search what agents did, and what held them up.
  sent         Show exactly what a run sent off this machine.
  approvals    List what waits for you, or settle it.
  doctor       Check that everything works, the model included.
  unload       Free the memory that the embedded model holds between...
"""
