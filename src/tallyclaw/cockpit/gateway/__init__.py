"""An OpenClaw gateway as the cockpit sees it, and the calls that the Admin page may make of it."""
