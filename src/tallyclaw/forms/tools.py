"""The tools that fill forms."""

from tallyclaw.agent.tools import Toolset

tools = Toolset("forms", about="fill forms")
