"""The methods. Each is a function from a `Sample` to a `Result`."""
