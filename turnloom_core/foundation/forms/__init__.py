"""What every form on the site shares. docs/architecture.md says how to use it."""
