"""The tools that write or edit a workbook."""

from tallyclaw.agent.tools import Toolset

tools = Toolset("workbooks", about="write or edit a workbook")
