"""A made-up gateway that speaks OpenClaw's protocol, for trying the cockpit without one. It executes nothing."""
