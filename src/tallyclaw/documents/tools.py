"""The tools that write a document."""

from tallyclaw.agent.tools import Toolset

tools = Toolset("documents", about="write a document")
