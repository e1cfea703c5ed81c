"""The built-in plugins. They use only what any other plugin may."""
