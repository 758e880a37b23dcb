"""The messages of plugin.proto, made by sdk/wire/generate."""
