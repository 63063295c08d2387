"""Deal the core's work out to cores, devices and hosts."""
