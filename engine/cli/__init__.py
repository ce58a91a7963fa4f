"""The `keyframe` command, one module per subcommand."""
