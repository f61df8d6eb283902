"""The verifier over HTTP, and a page to speak into. It needs the extra `serve`."""
