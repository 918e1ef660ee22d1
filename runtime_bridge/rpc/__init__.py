"""The compiler and the bridge for other languages, over JSON-RPC."""
