"""llama.cpp on this machine: its weights, its server, and requests to it."""
