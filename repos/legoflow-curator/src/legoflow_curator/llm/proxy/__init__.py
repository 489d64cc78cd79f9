"""Serves Anthropic's Messages API on loopback, in front of an OpenAI-compatible endpoint."""
