"""The top-level help, which leads with asking and lists the commands by what they are for."""

from typing import Any

from typer.core import TyperGroup

SECTIONS = {
    "Ask": ("ask", "chat", "serve", "demo"),
    "Look at data": ("read", "profile", "sql", "diff", "search", "validate", "catalog"),
    "Clean, fill and convert": ("clean", "fields", "fill", "collect", "convert"),
    "Report and repeat": ("report", "review", "publish", "reports", "receipt", "replay", "autopilot"),
    "Keep watch": ("cockpit", "approvals", "timeline", "sent"),
    "Python and research": ("project", "notebook", "experiments", "research", "kaggle"),
    "Teach and extend": ("memory", "skills", "agents", "tools", "mcp-servers", "mcp"),
    "Models": ("eval", "route", "calibrate", "runtime", "openclaw", "codex", "unload"),
    "Upkeep": ("doctor", "token", "backup", "restore"),
}


class Sectioned(TyperGroup):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for title, names in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), self.commands[name].get_short_help_str(200)) for name in names])
        super().format_options(ctx, formatter)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """They stand above the options."""
