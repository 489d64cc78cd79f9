"""Images that are built once, gated, and sent to where a trainer can pull them."""
