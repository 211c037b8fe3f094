"""The folder that a chat, or the chats of a project, may read and write."""
