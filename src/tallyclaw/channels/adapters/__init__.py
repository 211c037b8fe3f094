"""One module for each platform. Each imports its SDK, so none is imported until its channel is set up."""
