"""What the chats of a project share: instructions, datasets, a workspace, a Python and the tools allowed."""
