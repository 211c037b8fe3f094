"""Modules that are copied beside a kernel, or into an export. Other Pythons run them, so they import none of ours."""
