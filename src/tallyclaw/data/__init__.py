"""What the agent is told about the data, and the tools that it queries it with."""
