"""The tools that clean a table."""

from tallyclaw.agent.tools import Toolset

tools = Toolset("cleaning", about="clean a table")
