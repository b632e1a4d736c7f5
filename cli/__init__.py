"""The `swarmdesk` command."""
